"""What the clauses of all contracts share."""

import numpy as np
from numpy.typing import ArrayLike


class ContractError(AssertionError):
    """A plugin broke the contract."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ContractError(otherwise)


def alike(first: ArrayLike, second: ArrayLike, tolerance: float = 1e-5) -> bool:
    """Whether two arrays differ by no more than this share of their largest value."""
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    return a.shape == b.shape and bool((abs(a - b) <= tolerance * abs(a).max(initial=0)).all())
