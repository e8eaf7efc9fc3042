"""Sentinel on live sound."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sedboard import Events, InputError, Samples
from sedboard_plugins.dsp.frontend import Analyser
from sedboard_plugins.sentinel.detector import WINDOW_S, Sentinel


class Heard(NamedTuple):
    """Each event is reported twice, with times counted from the start of the stream."""

    begun: Events
    """Their onsets and confidences are final. Their offsets say how far they have been heard."""
    ended: Events


class Listener:
    """Takes mono samples in blocks of any size, and gives the events that `detect` would."""

    def __init__(
        self, sample_rate: int, detector: Sentinel | None = None, threshold: float | None = None
    ) -> None:
        """The default is `Sentinel(causal=True)`, with the threshold of its rule."""
        if sample_rate <= 0:
            raise InputError(f"the sample rate must be positive, not {sample_rate}")
        detector = detector or Sentinel(causal=True)
        threshold = detector.rule.threshold if threshold is None else threshold
        self._analyser = Analyser(detector.front_end(sample_rate), sample_rate)
        self._tracker = detector.tracker(sample_rate, threshold)
        self._finished = False
        self.latency_s = self._tracker.delay * self._tracker.step_s + WINDOW_S / 2
        """An onset is reported by the first `push` that ends this long after it, or sooner.

        Nothing is reported until the first half second has given a background.
        """

    def push(self, samples: ArrayLike) -> Heard:
        block = np.asarray(samples, dtype=np.float32)
        if block.ndim != 1:
            raise InputError(f"a Listener takes mono samples, not shape {block.shape}")
        if not np.isfinite(block).all():
            raise InputError("the audio holds NaN or infinite samples")
        return self._heard(self._analyser.push(block), last=False)

    def finish(self) -> Heard:
        """End the stream, and with it every event that is still sounding."""
        return self._heard(self._analyser.finish(), last=True)

    def _heard(self, power: Samples, last: bool) -> Heard:
        if self._finished:
            raise InputError("this Listener has finished; make a new one for a new stream")
        self._finished = last
        return Heard(*map(self._tracker.events, self._tracker.push(power, last)))
