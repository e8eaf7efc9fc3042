"""The tracked background of each band, and how far the sound stands above it."""

from typing import NamedTuple

import numpy as np

from sedboard import Samples
from sedboard_plugins.sentinel.grains import FRAME_S, Grain
from sedboard_plugins.sentinel.sliding import Sliding

CELL_S = 0.5
_SAMPLING_S = 0.06
_FLOOR_QUANTILE = 0.35
_QUIETEST_QUANTILE = 0.08
_LEAST_SPREAD_DB = 0.3


class Maps(NamedTuple):
    """One row per step."""

    excess: Samples
    """Per band, the smoothed level above the background, in its spreads, compressed."""
    sharp: Samples
    """Per band, the unsmoothed level in dB."""
    base: Samples
    """Per band, the level in dB up to which sound counts as background."""
    texture: Samples
    """Per group of bands, how far from flat the power is over time, and over frequency."""
    total: Samples
    """The smoothed level of all bands together in dB."""


class Floor:
    """Tracks each band's background as a low quantile of its level in the surrounding seconds.

    The background is renewed for each cell of half a second. When causal, a cell uses only what
    came before it, but for the first, which waits for its own end.
    """

    def __init__(self, grain: Grain, causal: bool) -> None:
        step_s = grain.frames * FRAME_S
        self._grain = grain
        self._cell = max(round(CELL_S / step_s), 1)
        self._stride = max(round(_SAMPLING_S / step_s), 1)
        self._span = max(round(grain.floor_s / step_s), self._cell)
        self.delay = 0 if causal else (self._span + self._cell) // 2
        """The steps that it holds back."""
        self._sliding = Sliding(self._span + self._cell, self.delay)
        self._waiting = self._cell
        self._floor: Samples | None = None
        self._margin: Samples
        self._gain: Samples

    def push(self, *columns: Samples, last: bool) -> Maps:
        """Take the columns of `Smoother.push`."""
        grain = self._grain
        self._waiting -= len(columns[0])
        window = self._sliding.push(*columns, last=last, wait=self._waiting > 0)
        (level, sharp, texture, total), start, stop, origin = window
        base, gain = np.empty((2, stop - start, level.shape[1]), np.float32)
        lowest = total[start:stop, None] - np.float32(grain.range_db)
        at = start
        while at < stop:
            into = (origin + at) % self._cell
            if self._floor is None or into == 0:
                self._floor = self._renewed(level, total, at, origin)
            rows = slice(at - start, at - start + self._cell - into)
            np.add(np.maximum(self._floor, lowest[rows]), self._margin, out=base[rows])
            gain[rows] = self._gain
            at += self._cell - into
        excess = np.log(np.maximum(level[start:stop] - base, 0) * gain + 1)
        excess *= (1 + grain.knee) / 2
        return Maps(excess, sharp[start:stop], base, texture[start:stop], total[start:stop])

    def _renewed(self, level: Samples, total: Samples, at: int, origin: int) -> Samples:
        grain = self._grain
        end = min(max(at + self.delay, self._cell - origin), len(level))
        around = slice(max(end - self._span, 0), end, self._stride)
        ranked = level[around].T.copy()
        ranked.sort()
        floor = ranked[:, int(ranked.shape[1] * _FLOOR_QUANTILE)]
        widths = floor - ranked[:, int(ranked.shape[1] * _QUIETEST_QUANTILE)]
        padded = np.concatenate([widths[:1], widths, widths[-1:]])
        spread = (padded[:-2] + widths + padded[2:]) / 3
        spread = np.minimum(np.maximum(spread, _LEAST_SPREAD_DB), grain.most_spread_db)
        self._margin, self._gain = grain.margin * spread, spread**-grain.whitening / grain.knee
        floor = np.maximum(floor, total[around].max() - grain.range_db)
        if self._floor is not None:
            # It falls only where the sound has fallen, or the end of a long sound would be
            # uncovered, and look like an onset.
            lately = level[at - self._cell : at].min(axis=0)
            floor = np.maximum(floor, np.minimum(self._floor, lately))
        return np.asarray(floor)
