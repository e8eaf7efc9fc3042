"""Where an event begins and ends, in time and in frequency. Times are in steps."""

from dataclasses import dataclass

import numpy as np

from sedboard import Ints, Samples, compiled
from sedboard_plugins.sentinel.cues import band_rms
from sedboard_plugins.sentinel.floor import Maps
from sedboard_plugins.sentinel.grains import Grain


@compiled(fastmath=True)
def _height(sharp: Samples, base: Samples, weights: Samples, row: int) -> float:
    """The weighted mean, over the bands, of the dB by which a row stands above `base`."""
    total = norm = 1e-12
    for band in range(len(weights)):
        total += weights[band] * max(sharp[row, band] - base[band], 0)
        norm += weights[band]
    return total / norm


@compiled(fastmath=True)
def risen(excess: Samples, at: int, back: int, forward: int) -> Samples:
    """Per band, the squared gain around a candidate: which bands the new sound occupies."""
    gain = band_rms(excess, at, at + forward + 1)
    before = band_rms(excess, at - back - 2, at - back)
    for band in range(len(gain)):
        rise = max(gain[band] - before[band], 0)
        gain[band] = rise * rise + 1e-9
    return gain


@compiled(fastmath=True)
def traced(maps: Maps, steps: Ints, back: int, forward: int, share: float) -> Ints:
    """Each candidate, moved to where its own bands, unsmoothed, have made `share` of their rise."""
    onsets = np.empty(len(steps), np.int64)
    heights = np.empty(back + forward + 1)
    for index in range(len(steps)):
        at = steps[index]
        weights = risen(maps.excess, at, back, forward)
        first = max(at - back, 0)
        lowest = foot = peak = 0
        for row in range(min(at + forward + 1, len(maps.sharp)) - first):
            heights[row] = _height(maps.sharp, maps.base[at], weights, first + row)
            if heights[row] < heights[lowest]:
                lowest = row
            if heights[row] > heights[peak]:
                foot, peak = lowest, row
        level = heights[foot] + share * (heights[peak] - heights[foot])
        while foot < peak and heights[foot] < level:
            foot += 1
        onsets[index] = first + foot
    return onsets


@compiled(fastmath=True)
def _follow(
    sharp: Samples, base: Samples, weights: Samples, first: int, offset: int, peak: float,
    hold: int, least_db: float, share: float,
) -> tuple[int, float]:  # fmt: skip
    for row in range(first, len(sharp)):
        if row >= offset + hold:
            break
        height = _height(sharp, base, weights, row)
        peak = max(peak, height)
        if height > max(least_db, share * peak):
            offset = row + 1
    return offset, peak


@dataclass(slots=True)
class Sounding:
    """An event that has begun. It lasts while its bands stay above what they held before it."""

    onset: int
    confidence: float
    gains: Samples
    weights: Samples
    """Per band, what it gained at the onset, and how much it counts towards the offset."""
    base: Samples
    offset: int
    followed: int
    peak: float = 0.0

    def follow(self, sharp: Samples, origin: int, grain: Grain, longest: int) -> bool:
        """Read on through rows that start at step `origin`. True if the event is now over."""
        sharp = sharp[: self.onset + longest - origin]
        offset, self.peak = _follow(
            sharp, self.base, self.weights, self.followed - origin, self.offset - origin,
            self.peak, grain.hold, grain.audible_db, grain.fade_share,
        )  # fmt: skip
        self.offset, self.followed = origin + offset, origin + len(sharp)
        return self.followed >= min(self.offset + grain.hold, self.onset + longest)
