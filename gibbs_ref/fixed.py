"""The chip's fixed-point operations. Each has a hardware block of the same name."""

import math
from typing import Any, NamedTuple

from .spec import EXPONENT_FRACTION_BITS, MANTISSA_BITS, WEIGHT_MAX

# exp(−x) is 2^(−x·log2 e): a table gives the fraction's power of two, and a shift the rest.
LOG2_E_FRACTION_BITS = 12
LOG2_E = round(math.log2(math.e) * (1 << LOG2_E_FRACTION_BITS))
TABLE_INDEX_BITS = 8
TABLE_GUARD_BITS = 4
POWER_SHIFT = EXPONENT_FRACTION_BITS + LOG2_E_FRACTION_BITS - TABLE_INDEX_BITS
# Each entry is the value at the middle of its interval, which halves the error.
EXP_TABLE = tuple(
    round((WEIGHT_MAX << TABLE_GUARD_BITS) * 2 ** (-(index + 0.5) / (1 << TABLE_INDEX_BITS)))
    for index in range(1 << TABLE_INDEX_BITS)
)


class Ratio(NamedTuple):
    """The number mantissa / 2^shift."""

    mantissa: int
    shift: int


def ratio(numerator: int, denominator: int) -> Ratio:
    """The quotient, rounded down to 16 significant bits. Zero if either number is zero."""
    if numerator == 0 or denominator == 0:
        return Ratio(0, 0)
    spare = denominator.bit_length() + MANTISSA_BITS
    quotient = (numerator << spare) // denominator
    excess = quotient.bit_length() - MANTISSA_BITS
    return Ratio(quotient >> excess, spare - excess)


def scale(value: Any, factor: Ratio, extra_fraction_bits: int) -> Any:
    """⌊value · factor · 2^extra_fraction_bits⌋, for an int or an int64 array."""
    product = value * factor.mantissa
    shift = factor.shift - extra_fraction_bits
    return product >> shift if shift >= 0 else product << -shift


def exp(exponent: int) -> int:
    """255 · exp(−exponent / 1024), to within 1."""
    whole, fraction = divmod(exponent * LOG2_E >> POWER_SHIFT, 1 << TABLE_INDEX_BITS)
    return ((EXP_TABLE[fraction] >> whole) + (1 << (TABLE_GUARD_BITS - 1))) >> TABLE_GUARD_BITS
