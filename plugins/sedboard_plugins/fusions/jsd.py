"""The Jensen-Shannon divergence."""

import numpy as np

from sedboard import Floats, Fusion, hookimpl
from sedboard_plugins.fusions import EMPTY_BIN


class JensenShannon(Fusion):
    """Jensen-Shannon divergence of all the scales at once.

    H(mean of p_i) - mean of H(p_i), from 0 to ln(depth) nats. Rodríguez-Hidalgo et al. (2018),
    equation 5 and table 1.
    """

    name = "jsd"
    depth = 5
    memory_frames = 34

    def fuse(self, histograms: Floats) -> Floats:
        # As the mean KL divergence from the mixture, it subtracts no nearly equal entropies.
        floored = np.maximum(histograms, EMPTY_BIN)
        log_ratio = np.log(floored / floored.mean(axis=0))
        return np.asarray((histograms * log_ratio).sum(axis=(0, 2)) / len(histograms))


@hookimpl
def sedboard_fusions() -> list[type[Fusion]]:
    return [JensenShannon]
