"""Levels of a whole recording, by which detectors make themselves independent of gain.

Each takes a pass over it, so call them through `audio.shared`. All are above 0, even in silence.
"""

import numpy as np

from sedboard import Audio, Floats
from sedboard_plugins.dsp.frontend import FrontEnd

_SAMPLED_FRAMES = 2048
_BACKGROUND_PERCENTILE = 25
_LOWEST_BACKGROUND = 1e-8


def mean_square(audio: Audio) -> float:
    """The mean of the squared samples."""
    total, count = 0.0, 0
    for block in audio.blocks():
        total += float(np.einsum("i,i", block, block, dtype=np.float64))
        count += len(block)
    return total / count if total else 1.0


def bin_power(audio: Audio, front_end: FrontEnd) -> float:
    """Roughly the power in one bin, if the recording's were spread evenly in time and frequency."""
    return 0.4 * front_end.window_size(audio.sample_rate) * audio.shared(mean_square)


def loudest(audio: Audio, front_end: FrontEnd) -> float:
    """The highest value in any frame and band."""
    return max((float(block.max()) for block in front_end.blocks(audio)), default=0) or 1.0


def background(audio: Audio, front_end: FrontEnd) -> Floats:
    """Each band's 25th percentile of power, from a few thousand frames spread over the recording.

    It is never more than 80 dB under the recording's level.
    """
    step = max(int(audio.duration / front_end.hop_s / _SAMPLED_FRAMES), 1)
    sample = [block[::step].copy() for block in front_end.blocks(audio)]
    lowest = np.float32(bin_power(audio, front_end) * _LOWEST_BACKGROUND)
    if not sample:
        return np.full(1, lowest)
    usual = np.percentile(np.concatenate(sample), _BACKGROUND_PERCENTILE, axis=0)
    return np.asarray(np.maximum(usual, lowest), np.float32)
