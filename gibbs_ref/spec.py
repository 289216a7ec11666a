"""The number formats and run-time settings that the reference and the hardware share.

No format depends on a core's size, so a model gives the same bits on every core that holds it.
"""

import math
from dataclasses import dataclass
from numbers import Real

from .errors import InputError, check_range

MAX_FEATURES = 1 << 16
MAX_PLANES = 8
MAX_PERCEPTRONS = 1 << 16
MIN_CLASSES = 2
MAX_CLASSES = 1 << 8

SEED_BITS = 32
TALLY_BITS = 24
TALLY_MAX = (1 << TALLY_BITS) - 1
BETA_BITS = 32
BETA_FRACTION_BITS = 16
BETA_MAX = (1 << (BETA_BITS - BETA_FRACTION_BITS)) - 1
MANTISSA_BITS = 16
RATE_FRACTION_BITS = 24
EXPONENT_BITS = 14
EXPONENT_FRACTION_BITS = 10
EXPONENT_MAX = (1 << EXPONENT_BITS) - 1
# The fraction bits that an exponent has beyond those of the product (rate × β) that it comes from.
EXPONENT_EXTRA_BITS = EXPONENT_FRACTION_BITS - RATE_FRACTION_BITS - BETA_FRACTION_BITS
WEIGHT_BITS = 8
WEIGHT_MAX = (1 << WEIGHT_BITS) - 1
SCORE_BITS = 32
SCORE_FRACTION_BITS = 30
UNSEEN_SCORE = -(1 << (SCORE_BITS - 1))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What an engine is told at run time."""

    features: int
    planes: int = 4
    perceptrons: int = 1024
    classes: int = 2
    seed: int = 0
    beta: float = 16.0
    balanced: bool = False

    def __post_init__(self) -> None:
        for name, low, high in [
            ("features", 1, MAX_FEATURES),
            ("planes", 1, MAX_PLANES),
            ("perceptrons", 1, MAX_PERCEPTRONS),
            ("classes", MIN_CLASSES, MAX_CLASSES),
            ("seed", 0, (1 << SEED_BITS) - 1),
        ]:
            object.__setattr__(self, name, check_range(name, getattr(self, name), low, high))
        if not isinstance(self.beta, Real) or not 0 <= self.beta <= BETA_MAX:
            raise InputError(f"beta must be a number from 0 to {BETA_MAX}, not {self.beta}")
        object.__setattr__(self, "beta", float(self.beta))
        object.__setattr__(self, "balanced", bool(self.balanced))

    @property
    def beta_code(self) -> int:
        """β as the chip holds it."""
        return round(self.beta * (1 << BETA_FRACTION_BITS))

    @property
    def paper_rule(self) -> bool:
        """Whether two classes share one set of weights. Otherwise each class stands against the rest."""
        return self.classes == 2 and not self.balanced


def paper_beta(features: int) -> float:
    """The paper's best β for Gaussian data."""
    if features < 3:
        raise InputError(f"the paper's beta, π·√(d−2), needs at least 3 features, and the data has {features}")
    return math.pi * math.sqrt(features - 2)
