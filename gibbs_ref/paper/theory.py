"""The paper's asymptotic model of the loss profile."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..spec import paper_beta


def xi(beta: ArrayLike, features: int) -> NDArray[np.float64]:
    """ξ(β) of equation 2, whose maximiser should be the best β.

    Parameters
    ----------
    beta : one value of β, or an array of them.
    features : d, at least 3.
    """
    sigma = 1 / paper_beta(features)
    u = np.asarray(beta, dtype=np.float64) * sigma
    # Both sides of the fraction are divided by exp(u²), which would overflow.
    fading = np.exp(-(u**2) / 2)
    return u * sigma * fading / np.sqrt(1 - (2 * u * sigma * fading) ** 2)


def xi_maximiser(features: int) -> float:
    """Found by search, so that the closed form has something to be checked against."""
    grid = np.geomspace(0.1, 1e4, 200_001)
    return float(grid[xi(grid, features).argmax()])


def finite_sample_beta(features: int, samples: int) -> float:
    """Our correction. π·√(d−2) is one over the losses' deviation, and counting N samples adds a variance of 1/(4N)."""
    return 1 / math.sqrt(paper_beta(features) ** -2 + 1 / (4 * samples))
