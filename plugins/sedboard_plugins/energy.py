"""Energy thresholding, the plainest baseline."""

import numpy as np
from pydantic import Field

from sedboard import Audio, Detector, Scores, hookimpl
from sedboard_plugins.dsp.frontend import joined
from sedboard_plugins.dsp.level import background
from sedboard_plugins.dsp.spectral import SpectralDetector


class Energy(SpectralDetector):
    """Frame energy above its mean.

    E(t) = sum over bands of |X(f, t)|^2, as in Rodríguez-Hidalgo et al. (2018), section 5.1.1.
    The defaults are the paper's. The other parameters serve the tuned row.
    """

    name = "energy"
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
            weights /= audio.shared(background, front_end)
        curve = joined(block @ weights for block in front_end.blocks(audio))
        return front_end.scores(curve, audio.sample_rate)


@hookimpl
def sedboard_detectors() -> list[type[Detector]]:
    return [Energy]
