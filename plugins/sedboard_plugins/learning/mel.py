"""Mel spectrograms of one window."""

from dataclasses import dataclass
from functools import cached_property

import librosa
import numpy as np
import torch

from sedboard import Floats, Samples


@dataclass(frozen=True)
class Mel:
    """Slaney mel bands up to half the rate. Sizes are in samples; frame i is centred on i * hop."""

    rate: int
    fft: int
    window: int
    hop: int
    bands: int
    taper: str = "hann"
    power: bool = True

    @cached_property
    def _filters(self) -> torch.Tensor:
        return torch.from_numpy(
            librosa.filters.mel(sr=self.rate, n_fft=self.fft, n_mels=self.bands)
        )

    @cached_property
    def _taper(self) -> torch.Tensor:
        return torch.from_numpy(librosa.filters.get_window(self.taper, self.window)).float()

    @cached_property
    def _centres_hz(self) -> Floats:
        return librosa.mel_frequencies(self.bands + 2, fmax=self.rate / 2)

    def __call__(self, samples: Samples) -> Floats:
        """Frames x bands of power, or of magnitude."""
        spectrum = torch.stft(
            torch.tensor(samples), self.fft, self.hop, self.window, self._taper,
            pad_mode="constant", return_complex=True,
        ).T  # fmt: skip
        power = spectrum.real.square() + spectrum.imag.square()
        bands: Floats = ((power if self.power else power.sqrt()) @ self._filters.T).numpy()
        return bands

    def columns(self, seconds: Floats) -> Floats:
        """Times as positions in the picture, where frame i spans i to i + 1."""
        return seconds * self.rate / self.hop + 0.5

    def seconds(self, columns: Floats) -> Floats:
        times: Floats = np.maximum(columns - 0.5, 0) * self.hop / self.rate
        return times

    def rows(self, hz: Floats) -> Floats:
        """Frequencies as positions in the picture, where band i spans i to i + 1."""
        return np.interp(hz, self._centres_hz, np.arange(self.bands + 2) - 0.5)

    def hz(self, rows: Floats) -> Floats:
        return np.interp(rows, np.arange(self.bands + 2) - 0.5, self._centres_hz)
