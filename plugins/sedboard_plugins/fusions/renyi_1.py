"""The Rényi divergence of order 1."""

import numpy as np

from sedboard import Floats, Fusion, hookimpl
from sedboard_plugins.fusions import EMPTY_BIN


class Renyi1(Fusion):
    """Kullback-Leibler divergence, summed over neighbouring scales.

    The sum of p ln(p / q) in nats, where p has the shorter memory. Rodríguez-Hidalgo et al.
    (2018), section 4.2.1 and table 1. The floor for empty bins is ours.
    """

    name = "renyi-1"
    depth = 4
    memory_frames = 22

    def fuse(self, histograms: Floats) -> Floats:
        logs = np.log(np.maximum(histograms, EMPTY_BIN))
        return np.asarray((histograms[:-1] * (logs[:-1] - logs[1:])).sum(axis=(0, 2)))


@hookimpl
def sedboard_fusions() -> list[type[Fusion]]:
    return [Renyi1]
