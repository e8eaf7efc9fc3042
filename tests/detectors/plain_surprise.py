"""Echoic log-surprise in plain NumPy, straight from the equations. The fast code must equal it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

EMPTY = 1e-10


def mel_power(samples):
    """Frames x 150 HTK bands at 22,000 Hz, and the bands' centres."""
    padded = np.pad(samples.astype(float), (110, 440), mode="reflect")
    frames = sliding_window_view(padded, 440)[::220][: len(samples) // 220]
    power = np.abs(np.fft.rfft(frames * np.hamming(441)[:-1], 1024)) ** 2
    edges = 700 * (np.exp(np.linspace(0, 1125 * np.log(1 + 11_000 / 700), 152) / 1125) - 1)
    hz = np.fft.rfftfreq(1024, 1 / 22_000)
    filters = np.array([np.interp(hz, edges[i : i + 3], [0, 1, 0]) for i in range(150)])
    return power @ filters.T, edges[1:-1]


def surprise(x, n):
    """The KL divergence of each frame and band. The prior has n frames, the posterior one more."""
    padded = np.pad(x, ((n + 1, 0), (0, 0)), mode="reflect")
    sums, squares = np.cumsum(padded, axis=0), np.cumsum(padded**2, axis=0)
    m0 = (sums[n:-1] - sums[: -n - 1]) / n
    v0 = (squares[n:-1] - squares[: -n - 1]) / n - m0**2
    m1 = (sums[n + 1 :] - sums[: -n - 1]) / (n + 1)
    v1 = (squares[n + 1 :] - squares[: -n - 1]) / (n + 1) - m1**2
    return (m1 - m0) ** 2 / (2 * v0) + (v1 / v0 - 1 - np.log(v1 / v0)) / 2


def log_surprise(x, n):
    curve = np.maximum(np.log(surprise(x, n).mean(axis=1) * (n + 1) ** 2 / 4), 0)
    return curve / (curve.max() or 1)


def histograms(curve, window=50, bins=20):
    numbers = np.pad(np.minimum(curve * bins, bins - 1).astype(int), (window, 0))
    counts = np.cumsum(numbers[:, None] == np.arange(bins), axis=0)
    return (counts[window:] - counts[:-window]) / window


def entropy(p):
    return -(p * np.log(np.maximum(p, EMPTY))).sum(axis=-1)


def over_neighbours(distance):
    return lambda h: sum(map(distance, h[:-1], h[1:]))


def ratio(p, q):
    return np.maximum(p, EMPTY) / np.maximum(q, EMPTY)


FUSIONS = {
    "jsd": lambda h: entropy(h.mean(axis=0)) - entropy(h).mean(axis=0),
    "renyi-1": over_neighbours(lambda p, q: (p * np.log(ratio(p, q))).sum(axis=1)),
    "renyi-inf": over_neighbours(lambda p, q: np.log(ratio(p, q).max(axis=1))),
    "cramer": over_neighbours(lambda p, q: ((p - q) ** 2).sum(axis=1)),
    "bhattacharyya": over_neighbours(lambda p, q: -np.log(np.sqrt(p * q).sum(axis=1).clip(EMPTY))),
}


def amplitudes(samples):
    power, centres = mel_power(samples)
    return np.sqrt(power[:, centres >= 150])


def echoic(samples, fusion="jsd", depth=5, memory_frames=34):
    x = amplitudes(samples)
    scales = [log_surprise(x, memory_frames * 2**scale) for scale in range(depth)]
    return FUSIONS[fusion](np.array([histograms(scale) for scale in scales]))
