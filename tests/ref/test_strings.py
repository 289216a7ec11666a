"""The generator, and the perceptrons that come from it."""

from itertools import islice

import numpy as np
import pytest

from gibbs_ref.strings import sign_matrix, strings, xoshiro128_plus


def test_generator_gives_the_published_outputs():
    # The outputs of the authors' C code, as the Rust crate rand_xoshiro records them.
    published = [5, 12295, 25178119, 27286542, 39879690, 1140358681, 3276312097, 4110231701, 399823256, 2144435200]
    assert list(islice(xoshiro128_plus(1, 2, 3, 4), 10)) == published


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1])
def test_strings_are_the_top_bits_after_the_warm_up(seed):
    words = islice(xoshiro128_plus(seed, 0x243F6A88, 0x85A308D3, 0x13198A2E), 32, 132)
    r, s, t, tie = strings(seed, 100)
    assert (8 * r + 4 * s + 2 * t + tie).tolist() == [word >> 28 for word in words]


def test_seed_0_is_pinned():
    """Saved models hold only the seed, so a change here would spoil them all."""
    assert {name: "".join(map(str, bits)) for name, bits in strings(0, 32)._asdict().items()} == {
        "r": "10001000101010000010001100101011",
        "s": "00110001001001111101110000010001",
        "t": "00010001011011111011110110111001",
        "tie": "00100110110001101011001100101101",
    }


@pytest.mark.parametrize(("perceptrons", "features"), [(1, 1), (1, 9), (9, 1), (13, 33)])
def test_a_weight_is_a_product_of_three_signs(perceptrons, features):
    r, s, t, _ = (2 * bits.astype(int) - 1 for bits in strings(5, 100))
    expected = [[t[i] * r[i + j] * s[j] for j in range(features)] for i in range(perceptrons)]
    assert sign_matrix(5, perceptrons, features).tolist() == expected


def test_perceptrons_are_as_uncorrelated_as_independent_ones():
    signs = sign_matrix(0, 256, 400).astype(float)
    overlaps = (signs @ signs.T)[np.triu_indices(256, 1)] / np.sqrt(400)
    assert abs(overlaps.mean()) < 0.03
    assert overlaps.std() == pytest.approx(1, abs=0.1)


def test_seeds_one_bit_apart_differ_from_the_start():
    first = np.array(strings(0, 16))
    differing = [np.mean(np.array(strings(1 << bit, 16)) != first) for bit in range(32)]
    assert 0.25 < min(differing) <= max(differing) < 0.75
