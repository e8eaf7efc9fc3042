"""Pitch by autocorrelation in auditory channels."""

from collections.abc import Iterator

import numpy as np

from sedboard import Audio, Floats
from sedboard_plugins.dsp.frontend import FrontEnd, analysed
from sedboard_plugins.dsp.mel import band_edges, triangles

_LOWEST_HZ, _HIGHEST_HZ = 70, 1000
_CHANNELS, _TOP_CHANNEL_HZ = 16, 5000


def pitches(audio: Audio, hop_s: float) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of each frame's pitch in Hz, and its strength from 0 to 1.

    Each channel's autocorrelation over 40 ms is divided by the channel's amplitude, so that one
    formant cannot outweigh the rest. The pitch is the highest peak of their sum. An
    autocorrelation is the inverse transform of a power spectrum, so one transform gives the sum.
    """
    rate = audio.sample_rate
    shortest, longest = rate // _HIGHEST_HZ, rate // _LOWEST_HZ
    n_fft = 64 * -(-(round(0.04 * rate) + longest + 1) // 64)  # so that no lag wraps round
    front_end = FrontEnd(0.04, hop_s, n_fft, window="hann")
    edges = band_edges(_CHANNELS, 0, _TOP_CHANNEL_HZ, "htk")
    channels = triangles(edges, front_end.frequencies(rate), "htk").astype(np.float32)
    for power in analysed(audio, front_end):
        weights = 1 / np.sqrt(power @ channels + 1e-37)
        lags = np.fft.irfft(power * (weights @ channels.T))
        inner = lags[:, shortest:longest]
        rises = inner > lags[:, shortest - 1 : longest - 1]
        peaks = inner * (rises & (inner >= lags[:, shortest + 1 : longest + 1]))
        strength = peaks.max(axis=1, initial=0) / np.maximum(lags[:, 0], 1e-37)
        yield rate / (shortest + peaks.argmax(axis=1)), strength
