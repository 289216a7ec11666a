"""A model's encoder for `float` readings, which compares their bits as integers."""

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.encoders.encoder import Quantiser

from .c_text import INT32_MAX


def float_cuts(quantiser: Quantiser) -> NDArray[np.int64]:
    """For each cut, the rank of the largest float that is not above it. A float is above both or neither.

    A float's rank is its bits without the sign, negated if it is negative. Ranks are in the order of the values.
    """
    with np.errstate(over="ignore", under="ignore"):
        nearest = quantiser.cuts.astype(np.float32)
    magnitudes = nearest.view(np.uint32).astype(np.int64) & INT32_MAX
    return np.where(np.signbit(nearest), -magnitudes, magnitudes) - (nearest > quantiser.cuts)
