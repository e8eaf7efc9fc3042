"""Energy thresholding, the plainest baseline."""

import numpy as np
from pydantic import Field

from sedboard import Audio, Detector, Floats, Scores, hookimpl
from sedboard_plugins.dsp.frontend import FrontEnd, joined
from sedboard_plugins.dsp.spectral import SpectralDetector

_SAMPLED_FRAMES = 2048
_BACKGROUND_PERCENTILE = 25
_LOWEST_BACKGROUND = 1e-6  # of the mean over the bands


class Energy(SpectralDetector):
    """Frame energy above its mean.

    E(t) = sum over bands of |X(f, t)|^2, as in Rodríguez-Hidalgo et al. (2018), section 5.1.1.
    The defaults are the paper's. The other parameters serve the tuned row.
    """

    settings = ({"whiten": True, "low_hz": 150},)
    developed_on = ("dcase2016-task2",)

    low_hz: float = Field(0, ge=0, le=10_000)
    """Bands centred below this are left out."""
    whiten: bool = False
    """Divide each band by its background, its 25th percentile over the recording."""

    def detect(self, audio: Audio) -> Scores:
        front_end = self.front_end
        weights = (front_end.frequencies(audio.sample_rate) >= self.low_hz).astype(np.float32)
        if self.whiten:
            weights /= audio.shared(_background, front_end)
        curve = joined(block @ weights for block in front_end.blocks(audio))
        return front_end.scores(curve, audio.sample_rate)


def _background(audio: Audio, front_end: FrontEnd) -> Floats:
    """Each band's usual power, from a few thousand frames spread evenly over the recording."""
    step = max(int(audio.duration / front_end.hop_s / _SAMPLED_FRAMES), 1)
    sample = [block[::step].copy() for block in front_end.blocks(audio)]
    if not sample or not (level := (frames := np.concatenate(sample)).mean()):
        return np.ones(1, np.float32)
    usual = np.percentile(frames, _BACKGROUND_PERCENTILE, axis=0)
    return np.asarray(np.maximum(usual, level * _LOWEST_BACKGROUND))


@hookimpl
def sedboard_detectors() -> list[type[Detector]]:
    return [Energy]
