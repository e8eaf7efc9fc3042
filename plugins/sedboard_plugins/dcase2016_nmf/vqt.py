"""The variable-Q spectrogram, at a hop that librosa's own transform handles only slowly."""

from functools import cache

import librosa
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedboard import Floats, Samples

RATE = 44_100
HOP = 441

_PER_OCTAVE = 60
FREQUENCIES_HZ = 27.5 * 2 ** (np.arange(20, 576) / _PER_OCTAVE)


@cache
def _kernels() -> list[Floats]:
    """Per octave, samples x (real and imaginary part of each bin), of the length that it needs."""
    kernels = []
    for octave in np.array_split(FREQUENCIES_HZ, len(FREQUENCIES_HZ) // _PER_OCTAVE):
        filters, _ = librosa.filters.wavelet(freqs=octave, sr=RATE, gamma=30, pad_fft=False)
        kernels.append(np.ascontiguousarray(filters.T, np.complex64).view(np.float32))
    return kernels


def spectrogram(samples: Samples) -> Floats:
    """Frames x bins, with frame i centred on sample i * HOP. A sine gives half its amplitude."""
    parts = []
    for kernel in _kernels():
        padded = np.pad(samples, (len(kernel) // 2, len(kernel)))
        frames = sliding_window_view(padded, len(kernel))[: len(samples) + 1 : HOP]
        parts.append(np.abs((np.ascontiguousarray(frames) @ kernel).view(np.complex64)))
    return np.concatenate(parts, axis=1)
