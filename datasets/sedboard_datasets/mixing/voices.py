"""Events made in code. Each function draws one sound of its class, at any level."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from sedboard import Audio, Floats, Recording
from sedboard_datasets.mixing.ambience import band_noise
from sedboard_datasets.mixing.sources import SAMPLE_RATE, fingerprint


def _times(seconds: float) -> Floats:
    return np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _tone(hz: Floats, weights: Floats) -> Floats:
    """A pitch track played with one weight per harmonic."""
    phase = 2 * np.pi * np.cumsum(hz) / SAMPLE_RATE
    return np.asarray(weights @ np.sin(np.outer(np.arange(1, len(weights) + 1), phase)))


def _struck(times: Floats, hz: Floats, decays_s: Floats) -> Floats:
    modes = np.sin(2 * np.pi * np.outer(hz, times)) * np.exp(-times / decays_s[:, None])
    return np.asarray(modes.sum(axis=0))


def _repeated(random: Generator, sound: Floats, count: int, period_s: float) -> Floats:
    starts = (np.arange(count) + random.uniform(0, 0.15, count)) * period_s * SAMPLE_RATE
    out = np.zeros(int(starts[-1]) + len(sound))
    for start in starts.astype(int):
        out[start : start + len(sound)] += sound * random.uniform(0.6, 1)
    return out


def bell(random: Generator) -> Floats:
    hz = random.uniform(500, 1100) * np.array([1, 2.76, 5.4, 8.93])
    return _struck(_times(1.5), hz, random.uniform(0.15, 0.4) / np.arange(1, 5))


def knock(random: Generator) -> Floats:
    times = _times(0.12)
    hit = _struck(times, random.uniform(120, 700, 5), random.uniform(0.008, 0.03, 5))
    hit = hit + band_noise(random, len(times), 200, 2500) * np.exp(-times / 0.006)
    return _repeated(random, hit, int(random.integers(2, 6)), random.uniform(0.15, 0.28))


def chirp(random: Generator) -> Floats:
    times = _times(random.uniform(0.06, 0.14))
    first_hz, last_hz = random.uniform(2200, 5500, 2)
    hz = np.geomspace(first_hz, last_hz, len(times))
    note = _tone(hz, np.array([1, 0.1])) * np.hanning(len(times))
    return _repeated(
        random, note, int(random.integers(2, 6)), times[-1] + random.uniform(0.03, 0.1)
    )


def hiss(random: Generator) -> Floats:
    times = _times(random.uniform(0.5, 1.8))
    centre = random.uniform(1500, 6000)
    rise = np.minimum(times / random.uniform(0.02, 0.2), 1) * np.sqrt(1 - times / times[-1])
    return np.asarray(band_noise(random, len(times), centre / 2, centre * 1.5) * rise)


def horn(random: Generator) -> Floats:
    times = _times(random.uniform(0.4, 1.6))
    hz = random.uniform(180, 420) * (1 + 0.02 * np.sin(2 * np.pi * random.uniform(3, 7) * times))
    edges = np.minimum(np.minimum(times, times[::-1]) / 0.04, 1)
    return np.asarray(_tone(hz, random.uniform(0.3, 1, 6) / np.arange(1, 7)) * edges)


VOICES: dict[str, Callable[[Generator], Floats]] = {
    voice.__name__: voice for voice in (bell, chirp, hiss, horn, knock)
}


@dataclass(frozen=True)
class Voice(Recording):
    """One draw of one of `VOICES`."""

    label: str
    seed: int

    @property
    def duration(self) -> float:
        return self.open().duration

    @property
    def digest(self) -> str:
        return fingerprint("voice", self.label, self.seed)

    def open(self) -> Audio:
        sound = VOICES[self.label](np.random.default_rng(self.seed))
        return Audio(sound / np.abs(sound).max(), SAMPLE_RATE)
