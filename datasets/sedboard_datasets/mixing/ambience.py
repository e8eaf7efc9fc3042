"""Backgrounds made in code: coloured noise that swells, drifts, hums and patters."""

from dataclasses import dataclass

import numpy as np

from sedboard import Audio, Floats, Recording
from sedboard_datasets.mixing.sources import SAMPLE_RATE, fingerprint

KINDS = ("room", "wind", "traffic", "rain")
_LENGTH = 1 << 19


def band_noise(
    random: np.random.Generator, size: int, low_hz: float, high_hz: float, slope: float = 0
) -> Floats:
    """Unit-RMS noise between two soft corners, its amplitude falling as frequency ** -slope."""
    padded = 1 << (size - 1).bit_length()
    hz = np.fft.rfftfreq(padded, 1 / SAMPLE_RATE).astype(np.float32) + 1
    shape = hz**-slope / np.sqrt((1 + (low_hz / hz) ** 4) * (1 + (hz / high_hz) ** 4))
    spectrum = random.standard_normal(2 * len(hz), np.float32).view(np.complex64) * shape
    noise: Floats = np.fft.irfft(spectrum)[:size]
    noise /= noise.std()
    return noise


def _swell(random: np.random.Generator, period_s: float, depth_db: float) -> Floats:
    """A gain that wanders through a new level every period, and ends where it began."""
    knots = random.uniform(-depth_db, depth_db, round(_LENGTH / SAMPLE_RATE / period_s))
    gains = 10 ** (np.append(knots, knots[0]) / 20)
    return np.asarray(np.interp(np.linspace(0, len(knots), _LENGTH), np.arange(len(gains)), gains))


@dataclass(frozen=True)
class Ambience(Recording):
    """Twelve seconds of one of `KINDS`."""

    kind: str
    seed: int

    @property
    def duration(self) -> float:
        return _LENGTH / SAMPLE_RATE

    @property
    def digest(self) -> str:
        return fingerprint("ambience", self.kind, self.seed)

    def open(self) -> Audio:
        random = np.random.default_rng(self.seed)
        sound = band_noise(random, _LENGTH, 60, 16_000, random.uniform(0.2, 0.5))
        sound = sound * _swell(random, 4, 2)
        if self.kind == "room":
            phase = 2 * np.pi * random.uniform(90, 130) / SAMPLE_RATE * np.arange(_LENGTH)
            sound += 0.5 * np.sin(phase) + 0.3 * np.sin(3 * phase)
        elif self.kind == "wind":
            centre = random.uniform(300, 900)
            sound += band_noise(random, _LENGTH, centre / 2, centre * 2) * _swell(random, 0.8, 8)
        elif self.kind == "traffic":
            sound += band_noise(random, _LENGTH, 80, 3000, 0.3) * _swell(random, 2, 10)
        else:
            drops = random.exponential(1, _LENGTH // 256) ** 1.5
            patter = np.outer(drops, np.exp(-np.arange(256) / 60)).ravel()
            sound += band_noise(random, _LENGTH, 1500, 9000) * patter * _swell(random, 3, 4)
        return Audio(sound / np.abs(sound).max(), SAMPLE_RATE)
