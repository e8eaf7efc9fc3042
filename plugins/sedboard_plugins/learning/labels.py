"""What the detectors read off the labels of their training clips."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sedboard import Events, Example, Floats, InputError


def event_roll(
    events: Events, labels: Sequence[str], frames: int, hop_s: float
) -> NDArray[np.bool_]:
    """Frames x classes, with frame i centred on i * hop_s. An onset alone marks one frame."""
    roll = np.zeros((frames, len(labels)), bool)
    for onset, offset, label in zip(
        events.onsets, events.offsets, events.labels or (), strict=True
    ):
        roll[round(onset / hop_s) : round(offset / hop_s) + 1, labels.index(label)] = True
    return roll


def require_events(examples: Sequence[Example]) -> None:
    if not any(len(example.events) for example in examples):
        raise InputError("the training clips hold no labelled event to learn from")


def event_durations(examples: Sequence[Example]) -> Floats:
    """The seconds that each labelled event lasts."""
    require_events(examples)
    return np.concatenate([each.events.offsets - each.events.onsets for each in examples])


def is_one_event(example: Example) -> bool:
    """Whether it is an isolated sound, with next to no background before or after."""
    events = example.events
    return len(events) == 1 and events.offsets[0] - events.onsets[0] > 0.9 * example.duration
