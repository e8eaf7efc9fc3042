"""The Cramér distance, as the echoic paper defines it."""

import numpy as np

from sedboard import Floats, Fusion, hookimpl


class Cramer(Fusion):
    """Squared distance between histograms, summed over neighbouring scales.

    The sum of (p - q)^2. Rodríguez-Hidalgo et al. (2018), equation 3 and table 1. Elsewhere the
    name means a distance between cumulative distributions; this follows the paper.
    """

    name = "cramer"
    depth = 4
    memory_frames = 42

    def fuse(self, histograms: Floats) -> Floats:
        return np.asarray(np.square(histograms[:-1] - histograms[1:]).sum(axis=(0, 2)))


@hookimpl
def sedboard_fusions() -> list[type[Fusion]]:
    return [Cramer]
