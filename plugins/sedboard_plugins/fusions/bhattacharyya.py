"""The Bhattacharyya distance."""

import numpy as np

from sedboard import Floats, Fusion, hookimpl
from sedboard_plugins.fusions import EMPTY_BIN


class Bhattacharyya(Fusion):
    """Bhattacharyya distance, summed over neighbouring scales.

    -ln of the sum of sqrt(p q). Rodríguez-Hidalgo et al. (2018), equation 4 and table 1.
    The floor for histograms that do not overlap is ours.
    """

    name = "bhattacharyya"
    depth = 5
    memory_frames = 34

    def fuse(self, histograms: Floats) -> Floats:
        overlap = np.sqrt(histograms[:-1] * histograms[1:]).sum(axis=2)
        # Equal histograms overlap by their own sum, which is 1 only to within rounding.
        overlap /= histograms[1:].sum(axis=2)
        return np.asarray(-np.log(np.maximum(overlap, EMPTY_BIN)).sum(axis=0))


@hookimpl
def sedboard_fusions() -> list[type[Fusion]]:
    return [Bhattacharyya]
