"""From band powers to smoothed levels and texture, one row per step."""

import numpy as np

from sedboard import Samples, compiled
from sedboard_plugins.sentinel.grains import Grain
from sedboard_plugins.sentinel.sliding import Sliding

_TEXTURE_BANDS = 8
_ROUGHEST = 2  # in nepers; it also keeps digital silence from making texture depend on gain
_SILENCE = 1e-36
_DEPTH = 1e-9  # how far under a frame's total power a band may lie


@compiled(fastmath=True)
def _pooled(power: Samples, frames: int, bands: int) -> Samples:
    """Means over tiles of frames x bands, each kept within reach of its row's total."""
    steps, width = len(power) // frames, power.shape[1] // bands
    out = np.empty((steps, width), np.float32)
    row = np.zeros(power.shape[1], np.float32)
    for step in range(steps):
        whole = np.float32(0)
        for frame in range(step * frames, (step + 1) * frames):
            for band in range(len(row)):
                row[band] += power[frame, band]
                whole += power[frame, band]
        least = np.float32(whole * _DEPTH + _SILENCE)
        for band in range(width):
            total = least
            for member in range(band * bands, (band + 1) * bands):
                total, row[member] = total + row[member], 0
            out[step, band] = total * np.float32(1 / (frames * bands))
    return out


@compiled(fastmath=True)
def _means(rows: Samples, start: int, stop: int, size: int, stride: int) -> Samples:
    """For each step of `stride` rows, the mean over the `size` steps around it."""
    out = np.zeros((stop - start, rows.shape[1]), np.float32)
    for step in range(start, stop):
        first = max(step - size // 2, 0) * stride
        end = min((step - size // 2 + size) * stride, len(rows))
        mean, share = out[step - start], np.float32(1 / (end - first))
        for row in range(first, end):
            for band in range(len(mean)):
                mean[band] += rows[row, band] * share
    return out


def _decibels(power: Samples) -> Samples:
    return np.asarray(np.log(power) * np.float32(10 / np.log(10)))


class Smoother:
    """Pools frames into steps, and gives their smoothed and sharp levels, texture and total."""

    def __init__(self, grain: Grain) -> None:
        self._grain = grain
        self.delay = (grain.smoothing - 1) // 2
        """The steps that it holds back."""
        frames = grain.frames
        self._sliding = Sliding(grain.smoothing // 2 * frames, self.delay * frames, frames)

    def push(self, power: Samples, last: bool) -> tuple[Samples, Samples, Samples, Samples]:
        grain = self._grain
        (power,), start, stop, _ = self._sliding.push(power, last=last)
        start, stop = start // grain.frames, stop // grain.frames
        steps = _pooled(power, grain.frames, 1)
        smooth = _means(steps, start, stop, grain.smoothing, 1)
        texture = np.empty((stop - start, 0), np.float32)
        if grain.textured:
            groups = _pooled(power, 1, _TEXTURE_BANDS)
            mean = np.log(_means(groups, start, stop, grain.smoothing, grain.frames))
            over_time = mean - _means(np.log(groups), start, stop, grain.smoothing, grain.frames)
            logs = np.log(smooth[:, : mean.shape[1] * _TEXTURE_BANDS])
            sums = np.einsum("sgb->sg", logs.reshape(*mean.shape, _TEXTURE_BANDS))
            over_bands = mean - sums / _TEXTURE_BANDS
            texture = np.sqrt(np.hstack([over_time, over_bands]).clip(0, _ROUGHEST))
        levels = [_decibels(_pooled(rows, 1, grain.bands)) for rows in (smooth, steps[start:stop])]
        return levels[0], levels[1], texture, _decibels(np.einsum("sb->s", smooth))
