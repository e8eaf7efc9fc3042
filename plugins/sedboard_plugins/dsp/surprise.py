"""Gaussian Bayesian surprise, at any number of memories, in bounded memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from sedboard import Audio, Floats, Samples, compiled
from sedboard_plugins.dsp.frontend import FrontEnd, joined

MAX_MEMORY_FRAMES = 1 << 16
VARIANCE_FLOOR = 1e-11
"""Times the highest power up to a block ahead. It exceeds the rounding error of the running sums,
and that which a resampler leaves in the silence around a sound."""


@dataclass(frozen=True)
class Surprise:
    """S(t), the mean over bands of KL(posterior || prior) in nats, on band amplitudes x.

    The prior is the Gaussian (m, v) fitted to the N frames before t; the posterior is fitted to
    those and frame t. With z2 = (x - m)^2 / v and r = N / (N + 1) * (1 + z2 / (N + 1)),

        KL = z2 / (2 (N + 1)^2) + (r - 1 - ln r) / 2.

    Before the start, the memory holds the recording mirrored. Frames under the floor have S = 0.
    """

    front_end: FrontEnd
    """It must give power."""
    low_hz: float
    """Bands centred below this are left out."""

    def curves(self, audio: Audio, memories: Sequence[int]) -> Sequence[Floats]:
        """One curve for each N in `memories`, shared between the detectors that ask for it."""
        if audio.is_streamed:  # every pass decodes it again
            return audio.shared(_one_pass, self, tuple(memories))
        return [audio.shared(_one_pass, self, (memory,))[0] for memory in memories]


def log_surprise(surprise: Floats, memory_frames: int, tolerance: float) -> Floats:
    """max(0, ln(S / (tolerance * S0))), scaled so that its maximum is 1.

    S0 = 1 / (N + 1)^2 is, to first order, the mean surprise of steady Gaussian noise. Clipping
    a little above it gives the background the value 0 at every memory.
    """
    curve = np.log(np.maximum(surprise * np.float32((memory_frames + 1) ** 2 / tolerance), 1))
    return np.asarray(curve / (curve.max(initial=0) or 1))


def _one_pass(audio: Audio, surprise: Surprise, memories: tuple[int, ...]) -> list[Floats]:
    frequencies = surprise.front_end.frequencies(audio.sample_rate)
    first_band = min(int(np.searchsorted(frequencies, surprise.low_hz)), len(frequencies) - 1)
    blocks = surprise.front_end.blocks(audio)
    head: list[Samples] = []
    for block in blocks:
        head.append(block)
        if sum(map(len, head)) > max(memories):
            break
    if not head:
        return [joined([]) for _ in memories]
    start = np.concatenate(head)[:, first_band:]
    priors = [_Prior(start, memory) for memory in memories]
    parts, loudest = [], 0.0
    for block, following in pairwise(chain(head, blocks, head[:1])):
        loudest = max(loudest, *(float(each[:, first_band:].max()) for each in (block, following)))
        parts.append([prior.update(block, VARIANCE_FLOOR * loudest + 1e-200) for prior in priors])
    return [joined(scale) for scale in zip(*parts, strict=True)]


class _Prior:
    """The amplitudes of the last N frames in a ring, with their sums in float64."""

    def __init__(self, start: Samples, memory: int) -> None:
        rows = np.arange(min(len(start), memory + 1))
        self._ring = np.sqrt(start[np.pad(rows, (memory, 0), mode="reflect")[:memory]], order="C")
        squares = np.square(self._ring, dtype=np.float64)
        self._sum, self._sum_squares = self._ring.sum(0, dtype=np.float64), squares.sum(0)
        self._frames = 0

    def update(self, block: Samples, floor: float) -> Floats:
        """The surprise of a block of power, whose top bands are those of `start`."""
        surprise = np.zeros(len(block), np.float32)
        _update(block, self._ring, self._frames, self._sum, self._sum_squares, floor, surprise)
        self._frames += len(block)
        return surprise


@compiled(fastmath={"reassoc", "contract"})
def _update(
    block: Samples,
    ring: Samples,
    done: int,
    sums: Floats,
    squares: Floats,
    floor: float,
    surprise: Floats,
) -> None:
    n, bands = ring.shape
    per_n, keep, step = 1 / n, n / (n + 1), n / (n + 1) ** 2
    z2 = np.empty(bands)
    for t in range(len(block)):
        new, old = block[t, block.shape[1] - bands :], ring[(done + t) % n]
        power = 0.0
        for band in range(bands):
            leaving, mean = np.float64(old[band]), sums[band] * per_n
            old[band] = math.sqrt(new[band])
            x = np.float64(old[band])
            variance = squares[band] * per_n - mean * mean
            z2[band] = (x - mean) * (x - mean) / (variance if variance > floor else floor)
            power += x * x
            sums[band] += x - leaving
            squares[band] += x * x - leaving * leaving
        # The sum of ln r takes one logarithm, of the product, unless that overflows.
        total, product = 0.0, 1.0
        for band in range(bands):
            total += z2[band]
            product *= keep + step * z2[band]
        if power <= floor * bands:
            continue
        if 1e-300 < product < 1e300:
            log_r = math.log(product)
        else:
            log_r = 0.0
            for band in range(bands):
                log_r += math.log(keep + step * z2[band])
        # The two terms in z2 add up to z2 / (N + 1).
        surprise[t] = ((total / bands - 1) / (n + 1) - log_r / bands) / 2
