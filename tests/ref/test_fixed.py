"""The fixed-point operations, against fractions and math.exp."""

import hashlib
import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gibbs_ref.fixed import EXP_TABLE, Ratio, exp, ratio, scale

EVERY_EXP = [exp(code) for code in range(1 << 14)]


@given(st.integers(1, 2**32 - 1), st.integers(1, 2**25))
@example(1, 1)
@example(1, 2**24)
@example(1, 2**24 - 1)
@example(2**32 - 1, 1)
def test_ratio_is_the_quotient_rounded_down_to_16_bits(numerator, denominator):
    mantissa, shift = ratio(numerator, denominator)
    assert mantissa.bit_length() == 16
    assert mantissa == math.floor(Fraction(numerator, denominator) * Fraction(2) ** shift)


@pytest.mark.parametrize("operands", [(0, 5), (5, 0), (0, 0)])
def test_ratio_with_a_zero_is_zero(operands):
    assert ratio(*operands) == (0, 0)


@given(st.integers(-(2**24), 2**24), st.integers(0, 2**16 - 1), st.integers(15, 40), st.sampled_from([-23, 24, 30]))
@example(-1, 1, 40, 24)
def test_scale_rounds_towards_minus_infinity(value, mantissa, shift, extra):
    expected = math.floor(value * mantissa * Fraction(2) ** (extra - shift))
    assert scale(value, Ratio(mantissa, shift), extra) == expected
    assert scale(np.array([value], dtype=np.int64), Ratio(mantissa, shift), extra).tolist() == [expected]


def test_exp_is_within_one_lsb_at_every_code():
    assert max(abs(value - 255 * math.exp(-code / 1024)) for code, value in enumerate(EVERY_EXP)) < 0.81


def test_exp_never_rises():
    assert {before - after for before, after in pairwise(EVERY_EXP)} == {0, 1}


def test_exp_runs_from_full_to_zero_and_stays_there():
    assert EVERY_EXP[0] == 255
    assert EVERY_EXP[6385] == 1
    assert set(EVERY_EXP[6386:]) == {0}


def test_exp_is_pinned():
    assert (len(EXP_TABLE), EXP_TABLE[0], EXP_TABLE[-1]) == (256, 4074, 2043)
    assert hashlib.sha256(np.array(EXP_TABLE, "<u2").tobytes()).hexdigest()[:16] == "4c1bae3fa9d266de"
    assert hashlib.sha256(bytes(EVERY_EXP)).hexdigest()[:16] == "0c17272ef2071740"
