"""Sentinel: onsets, offsets and confidences, with no labels and no training."""

from sedboard import Detector, hookimpl
from sedboard_plugins.sentinel.detector import Sentinel
from sedboard_plugins.sentinel.listener import Heard, Listener

__all__ = ["Heard", "Listener", "Sentinel"]


@hookimpl
def sedboard_detectors() -> list[type[Detector]]:
    return [Sentinel]
