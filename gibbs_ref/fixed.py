"""The chip's fixed-point operations. Each has a hardware block of the same name."""

import math
from itertools import accumulate
from typing import Any, NamedTuple

from . import spec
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
# The exp unit only falls, so exp(+x) is 32 · exp(−(ln 32 − x)).
RISE_BITS = 5
RISE_OFFSET = round(math.log(1 << RISE_BITS) * (1 << EXPONENT_FRACTION_BITS))
# From β × an odd number of half steps to an exponent, and from a sum of two of the unit's results to a cosh.
HALF_STEP_SHIFT = spec.BETA_FRACTION_BITS - EXPONENT_FRACTION_BITS + 1
COSH_SHIFT = spec.WEIGHT_BITS + 1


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


def sinh(beta_code: int) -> list[int]:
    """sinh(β·k) / β for k from 0 to 127, stopping at 255. Summing its slope, cosh, needs no division by β."""
    middles = [min(beta_code * (2 * k + 1) >> HALF_STEP_SHIFT, spec.EXPONENT_MAX) for k in range(spec.COUNTER_MAX)]
    slopes = [(exp(max(RISE_OFFSET - x, 0)) << RISE_BITS) + exp(x) for x in middles]
    return [min(total >> COSH_SHIFT, WEIGHT_MAX) for total in accumulate(slopes, initial=1 << (COSH_SHIFT - 1))]


def mean(total: Any, count: int) -> Any:
    """total / count, rounded, for an int or an int64 array. The reciprocal has 16 fraction bits."""
    one = 1 << spec.MEAN_FRACTION_BITS
    return (total * (one // count) + one // 2) >> spec.MEAN_FRACTION_BITS
