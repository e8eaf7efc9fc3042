"""Filters along frequency and along time, mostly as matrix products that skip the zeros."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedboard import Floats, Ints, Samples, compiled

_OUTPUTS_PER_PRODUCT = 16


class Banded:
    """A matrix, inputs x outputs, held as small dense blocks along its diagonal."""

    def __init__(self, matrix: Floats, block_outputs: int = _OUTPUTS_PER_PRODUCT) -> None:
        self._outputs = matrix.shape[1]
        self._blocks: list[tuple[slice, slice, Samples]] = []
        for first in range(0, self._outputs, block_outputs):
            outputs = slice(first, first + block_outputs)
            used = np.flatnonzero(matrix[:, outputs].any(axis=1))
            inputs = slice(used[0], used[-1] + 1) if len(used) else slice(0, 1)
            self._blocks.append((inputs, outputs, matrix[inputs, outputs].astype(np.float32)))

    def apply(self, frames: Samples, out: Samples | None = None) -> Samples:
        """frames @ matrix."""
        if out is None:
            out = np.empty((len(frames), self._outputs), np.float32)
        for inputs, outputs, weights in self._blocks:
            np.matmul(frames[:, inputs], weights, out=out[:, outputs])
        return out


def mirrored(indices: Ints, length: int) -> Ints:
    """Indices folded into range(length), as if there were a mirror at each end."""
    folded = indices % (2 * length)
    return np.asarray(np.minimum(folded, 2 * length - 1 - folded))


def filter_matrix(kernel: Floats, length: int) -> Samples:
    """The matrix that correlates a row with a centred kernel, mirrored at the ends."""
    outputs = np.arange(length)[:, None]
    inputs = mirrored(outputs + np.arange(len(kernel)) - len(kernel) // 2, length)
    matrix = np.zeros((length, length))
    np.add.at(matrix, (inputs, outputs), kernel)
    return matrix.astype(np.float32)


def correlate(frames: Samples, kernel: Floats, stride: int = 1) -> Samples:
    """Row t of the result is the sum of kernel[k] * frames[t * stride + k], wherever that fits."""
    chunk, taps, bands = _OUTPUTS_PER_PRODUCT, len(kernel), frames.shape[1]
    rows = np.arange(chunk)[:, None]
    toeplitz = np.zeros((chunk, (chunk - 1) * stride + taps), np.float32)
    toeplitz[rows, rows * stride + np.arange(taps)] = kernel
    count = (len(frames) - taps) // stride + 1
    whole = count - count % chunk
    result = np.empty((count, bands), np.float32)
    if whole:
        spans = sliding_window_view(frames, toeplitz.shape[1], axis=0)[:: chunk * stride]
        np.matmul(toeplitz, spans.transpose(0, 2, 1), out=result[:whole].reshape(-1, chunk, bands))
    rest = frames[whole * stride :][: toeplitz.shape[1]]
    np.matmul(toeplitz[: count - whole, : len(rest)], rest, out=result[whole:])
    return result


def leaky_sums(start: Floats, frames: Floats, keep: float) -> Floats:
    """`start`, then y(t) = keep * y(t - 1) + frames[t] for each frame, in float64."""
    sums = np.concatenate([start[None], frames], dtype=np.float64)
    _leak(sums, keep)
    return sums


@compiled()
def _leak(sums: Floats, keep: float) -> None:
    for t in range(1, len(sums)):
        for band in range(sums.shape[1]):
            sums[t, band] += keep * sums[t - 1, band]


def gaussian(positions: Floats | Ints, deviation: float) -> Floats:
    """A bell of height 1 at position 0."""
    return np.asarray(np.exp(-0.5 * (positions / deviation) ** 2))
