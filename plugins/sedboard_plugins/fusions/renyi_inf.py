"""The Rényi divergence of infinite order."""

import numpy as np

from sedboard import Floats, Fusion, hookimpl
from sedboard_plugins.fusions import EMPTY_BIN


class RenyiInf(Fusion):
    """The largest log ratio of two bins, summed over neighbouring scales.

    ln max(p / q) in nats, where p has the shorter memory. Rodríguez-Hidalgo et al. (2018),
    section 4.2.1 and table 1. The floor for empty bins is ours.
    """

    name = "renyi-inf"
    depth = 4
    memory_frames = 16

    def fuse(self, histograms: Floats) -> Floats:
        ratios = histograms[:-1] / np.maximum(histograms[1:], EMPTY_BIN)
        return np.asarray(np.log(ratios.max(axis=2)).sum(axis=0))


@hookimpl
def sedboard_fusions() -> list[type[Fusion]]:
    return [RenyiInf]
