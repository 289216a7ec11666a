"""The pseudo-random bit strings that define the perceptrons.

Weight j of perceptron i is +1 where t[i] ^ r[i + j] ^ s[j] is 1, and −1 elsewhere.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .front_ends.image.settings import MAX_PATCH

GENERATOR_BITS = 32
# The first hexadecimal digits of π's fraction: any words would do that keep the state from zero.
STATE_FILL = (0x243F6A88, 0x85A308D3, 0x13198A2E)
# Enough steps for every seed bit to reach the whole state.
WARM_UP_STEPS = 32
SHIFT, ROTATION = 9, 11
# A filter's weight is the majority of a 3 × 3 box in a field of random bits, so that neighbours tend to agree.
BOX = 3
FIELD_SIDE = MAX_PATCH + BOX - 1
# A smaller patch takes the middle of each box alone: smoothed, too many of its filters would be alike.
SMALLEST_SMOOTH_PATCH = 5
_MASK = (1 << GENERATOR_BITS) - 1


class Strings(NamedTuple):
    """Element k of each string is one of the top four bits of output k, with `r` the highest."""

    r: NDArray[np.uint8]
    s: NDArray[np.uint8]
    t: NDArray[np.uint8]
    tie: NDArray[np.uint8]


def xoshiro128_plus(a: int, b: int, c: int, d: int) -> Iterator[int]:
    """Blackman and Vigna's generator xoshiro128+, from the given state."""
    while True:
        yield (a + d) & _MASK
        mixed = b ^ d
        rotated = (mixed << ROTATION | mixed >> (GENERATOR_BITS - ROTATION)) & _MASK
        a, b, c, d = a ^ mixed, a ^ b ^ c, a ^ c ^ (b << SHIFT & _MASK), rotated


def outputs(seed: int) -> Iterator[int]:
    """The generator's outputs from this seed, once it has warmed up."""
    return islice(xoshiro128_plus(seed, *STATE_FILL), WARM_UP_STEPS, None)


def strings(seed: int, length: int) -> Strings:
    """The first `length` bits of each string."""
    words = np.fromiter(outputs(seed), dtype=np.uint32, count=length)
    return Strings(*((words >> (GENERATOR_BITS - 1 - place) & 1).astype(np.uint8) for place in range(4)))


def sign_matrix(seed: int, perceptrons: int, features: int) -> NDArray[np.int8]:
    """The ±1 weights, a row for each perceptron."""
    r, s, t, _ = strings(seed, perceptrons + features)
    windows = np.lib.stride_tricks.sliding_window_view(r, features)[:perceptrons]
    return (windows ^ s[:features] ^ t[:perceptrons, None]).astype(np.int8) * np.int8(2) - np.int8(1)


def patterns(seed: int, count: int, patch: int) -> NDArray[np.bool_]:
    """`count` squares of `patch` × `patch` bits. Filter 2p is pattern p, and filter 2p + 1 its opposite."""
    fields = strings(seed, count * FIELD_SIDE**2).r.reshape(count, FIELD_SIDE, FIELD_SIDE)
    boxes = np.lib.stride_tricks.sliding_window_view(fields, (BOX, BOX), axis=(1, 2))[:, :patch, :patch]
    if patch < SMALLEST_SMOOTH_PATCH:
        return boxes[..., BOX // 2, BOX // 2] > 0
    return boxes.sum(axis=(3, 4)) > BOX**2 // 2
