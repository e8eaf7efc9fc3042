"""A plugin registry and benchmark harness for sound event detection."""

from sedboard.audio import Audio, Samples
from sedboard.clips import Clip, Download, Split
from sedboard.compiled import compiled
from sedboard.decision import Rule
from sedboard.errors import DetectorError, InputError, SedboardWarning
from sedboard.events import Events, Floats, Ints, Output, Scores
from sedboard.recordings import AUDIO_SUFFIXES, AudioFile, Recording, file_digest
from sedboard.specs import Dataset, Detector, Fusion, hookimpl
from sedboard.trainable import Example, Predictor, TrainableDetector, Training, Weights

__all__ = [
    "AUDIO_SUFFIXES", "Audio", "AudioFile", "Clip", "Dataset", "Detector", "DetectorError",
    "Download", "Events", "Example", "Floats", "Fusion", "InputError", "Ints", "Output",
    "Predictor", "Recording", "Rule", "Samples", "Scores", "SedboardWarning", "Split",
    "TrainableDetector", "Training", "Weights", "compiled", "file_digest", "hookimpl",
]  # fmt: skip
