"""Triangular mel filters. They equal librosa's, whose import would cost more than a short run."""

from typing import Literal

import numpy as np

from sedboard import Floats

MelScale = Literal["htk", "slaney"]

_SLANEY_BREAK_HZ = 1000.0
_SLANEY_BREAK_MEL = 15.0
_SLANEY_LOG_STEP = np.log(6.4) / 27


def band_edges(n_mels: int, low_hz: float, high_hz: float, scale: MelScale) -> Floats:
    """n_mels + 2 frequencies: band i rises from edge i, peaks at i + 1 and ends at i + 2."""
    hz = np.array([low_hz, high_hz], dtype=np.float64)
    if scale == "htk":
        low, high = np.log1p(hz / 700)
        return np.asarray(700 * np.expm1(np.linspace(low, high, n_mels + 2)))
    ratio = hz / _SLANEY_BREAK_HZ
    above = np.log(np.maximum(ratio, 1)) / _SLANEY_LOG_STEP
    low, high = _SLANEY_BREAK_MEL * np.minimum(ratio, 1) + above
    mel = np.linspace(low, high, n_mels + 2)
    growth = np.exp(_SLANEY_LOG_STEP * np.maximum(mel - _SLANEY_BREAK_MEL, 0))
    return np.asarray(_SLANEY_BREAK_HZ * np.minimum(mel / _SLANEY_BREAK_MEL, 1) * growth)


def triangles(edges: Floats, bin_hz: Floats, scale: MelScale) -> Floats:
    """Weights, bins x bands. HTK filters have unit height and Slaney's have unit area."""
    left, centre, right, hz = edges[:-2], edges[1:-1], edges[2:], bin_hz[:, None]
    slopes = np.minimum((hz - left) / (centre - left), (right - hz) / (right - centre))
    return np.asarray(np.maximum(slopes, 0) * (1 if scale == "htk" else 2 / (right - left)))
