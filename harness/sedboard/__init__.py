"""A plugin registry and benchmark harness for sound event detection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sedboard.audio import Audio, Samples
from sedboard.clips import Clip, Download, Split
from sedboard.compiled import compiled
from sedboard.decision import Rule
from sedboard.errors import DetectorError, InputError, SedboardWarning
from sedboard.events import Events, Floats, Ints, Output, Scores
from sedboard.recordings import AUDIO_SUFFIXES, AudioFile, Recording, file_digest
from sedboard.specs import Dataset, Detector, Fusion, hookimpl
from sedboard.trainable import Example, Predictor, TrainableDetector, Training, Weights

if TYPE_CHECKING:
    from sedboard.api import detect, run, sweep, train
    from sedboard.publishing import leaderboard
    from sedboard.registry import Registry
    from sedboard.scoring.api import score

_LOADED_ON_USE = {
    "detect": "api",
    "run": "api",
    "sweep": "api",
    "train": "api",
    "leaderboard": "publishing",
    "score": "scoring.api",
    "Registry": "registry",
}

__all__ = [
    "AUDIO_SUFFIXES", "Audio", "AudioFile", "Clip", "Dataset", "Detector", "DetectorError",
    "Download", "Events", "Example", "Floats", "Fusion", "InputError", "Ints", "Output",
    "Predictor", "Recording", "Registry", "Rule", "Samples", "Scores", "SedboardWarning", "Split",
    "TrainableDetector", "Training", "Weights", "compiled", "detect", "file_digest", "hookimpl",
    "leaderboard", "run", "score", "sweep", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'sedboard' has no attribute {name!r}")
    return getattr(import_module(f"sedboard.{_LOADED_ON_USE[name]}"), name)
