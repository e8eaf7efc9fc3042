"""Progress of a training that has several stages."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from sedboard import Training

T = TypeVar("T")

_INTERVAL_S = 1.0


class Stage:
    """The part of a training that lies between two shares of the whole."""

    def __init__(self, training: Training, start: float, end: float) -> None:
        self._progress, self._start, self._end = training.progress, start, end
        self._due = 0.0

    def report(self, share: float, note: str) -> None:
        """Pass on the share of this stage that is done, at most once a second."""
        if (now := time.monotonic()) >= self._due:
            self._due = now + _INTERVAL_S
            self._progress(self._start + share * (self._end - self._start), note)

    def each(self, items: Sequence[T], note: str) -> Iterator[T]:
        """The items, with progress."""
        for number, item in enumerate(items):
            self.report(number / len(items), note)
            yield item
