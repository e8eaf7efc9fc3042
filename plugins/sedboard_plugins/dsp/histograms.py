"""Sliding histograms of several curves, reduced to one value per frame."""

from collections.abc import Callable

import numpy as np

from sedboard import Floats, Ints, compiled

MAX_BINS = 256
_CHUNK_FRAMES = 1000


def bin_numbers(curve: Floats, bins: int) -> Ints:
    """Which of `bins` equal parts of [0, 1] each value lies in."""
    return np.minimum(curve * bins, bins - 1).astype(np.uint8)


def reduce_histograms(
    numbers: Ints, bins: int, window: int, reduce: Callable[[Floats], Floats]
) -> Floats:
    """`reduce` of the histograms (curves, frames, bins) of the last `window` bin numbers.

    Frames before the start count as lying in bin 0. `reduce` sees only the frames at which some
    histogram changes, which in a steady background is few of them.
    """
    curves, frames = numbers.shape
    padded = np.concatenate([np.zeros((curves, window), np.uint8), numbers], axis=1)
    changed = (numbers != padded[:, :frames]).any(axis=0)
    changed[:1] = True
    changes = np.flatnonzero(changed)
    counts = np.zeros((curves, bins), np.int64)
    counts[:, 0] = window
    values = np.empty(len(changes), np.float32)
    for start in range(0, len(changes), _CHUNK_FRAMES):
        at = changes[start : start + _CHUNK_FRAMES]
        # Frames vary fastest in memory, so that NumPy's sums over bins run on whole rows.
        histograms = np.empty((curves, bins, len(at)), np.float32)
        _slide(padded, at, window, counts, histograms)
        reduced = reduce(histograms.transpose(0, 2, 1))
        if np.shape(reduced) != at.shape:
            raise ValueError(f"the fusion gave shape {np.shape(reduced)} for {len(at)} frames")
        values[start : start + len(at)] = reduced
    return np.repeat(values, np.diff(changes, append=frames))


@compiled()
def _slide(padded: Ints, at: Ints, window: int, counts: Ints, histograms: Floats) -> None:
    curves, bins = counts.shape
    share = 1 / window
    for curve in range(curves):
        for column in range(len(at)):
            counts[curve, padded[curve, at[column]]] -= 1
            counts[curve, padded[curve, at[column] + window]] += 1
            for number in range(bins):
                histograms[curve, number, column] = counts[curve, number] * share
