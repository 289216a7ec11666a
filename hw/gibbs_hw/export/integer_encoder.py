"""A model's encoder for 32-bit integer readings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.encoders.encoder import Quantiser

from .c_text import INT32_MAX, INT32_MIN


@dataclass(frozen=True, eq=False)
class IntegerEncoder:
    """The code of feature j is `least[j]`, and one more for each of `cuts[j]` below reading `sources[j]`."""

    sources: NDArray[np.int64]
    least: NDArray[np.int64]
    cuts: NDArray[np.int64]

    @classmethod
    def of(cls, quantiser: Quantiser) -> Self:
        # An integer is above a cut exactly when it is above the cut's floor. No reading is above INT32_MAX, which so
        # stands for the cuts above all readings, and for those below all, which `least` counts.
        floors = np.floor(quantiser.cuts)
        cuts = np.where((floors >= INT32_MIN) & (floors <= INT32_MAX), floors, INT32_MAX).astype(np.int64)
        return cls(quantiser.sources, (floors < INT32_MIN).sum(axis=1), cuts)
