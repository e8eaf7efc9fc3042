"""Test sounds, and a detector's answer to them."""

import numpy as np

from sedboard import Audio, Registry

REGISTRY = Registry.discover()
RATE = 22_000


def noise(seconds, rate=RATE, level=0.01, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate))


def tone(seconds, start, stop, hz, level, rate=RATE):
    """A sine between two times, with 5 ms ramps. `hz` may be a function of time."""
    t = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * np.cumsum(hz(t) if callable(hz) else np.full(len(t), hz)) / rate
    return level * np.sin(phase) * np.clip(np.minimum(t - start, stop - t) / 0.005, 0, 1)


def scene(seconds, rate=RATE):
    """Noise with a decaying burst every 1.7 s from 1 s on, each louder or softer than the last."""
    samples = noise(seconds, rate)
    decay = np.geomspace(1, 0.03, rate // 3)
    for number, start in enumerate(np.arange(1, seconds - 0.5, 1.7)):
        samples[round(start * rate) :][: len(decay)] *= 1 + (10, 30, 5)[number % 3] * decay
    return samples.astype(np.float32)


def scores(spec, samples, rate=RATE):
    detector = REGISTRY.detector(spec)
    audio = samples if isinstance(samples, Audio) else Audio(samples, rate)
    return detector.detect(audio.resampled(detector.sample_rate))


def events(spec, samples, rate=RATE):
    return REGISTRY.detector(spec).decide(scores(spec, samples, rate))


def between(curve, start, stop):
    return curve.values[(curve.times[:-1] >= start) & (curve.times[:-1] < stop)]
