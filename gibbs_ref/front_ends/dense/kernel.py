"""The votes of perceptrons that see every feature, from Hamming distances between packed bits.

No weight matrix is built. With `s` folded into the sample and `t` into the result, perceptron i is the window of `r`
that starts at bit i, so neighbouring perceptrons, one to a lane, read neighbouring entries of one table of words.

Like the chip's array, the kernel counts one bit for two features. Feature j pairs with j + half, and their distance is

    (w ^ x) + (w' ^ x') = 2 · ((w ^ x') & (w' ^ x) ^ (x != x')) + (w != w') − (x != x')

where the second term does not depend on the sample, nor the third on the perceptron.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.batches import batches
from gibbs_ref.kernels.compiler import kernel
from gibbs_ref.kernels.lanes import LANES, WORD_BITS, load, plane_word, popcounts, spread, store_negative
from gibbs_ref.kernels.support import in_parallel, popcount, read_only
from gibbs_ref.spec import Settings
from gibbs_ref.strings import strings

# Steps of the inner loop that take a little longer than starting a thread.
_STEPS_FOR_A_THREAD = 1 << 16


class DensePerceptrons:
    """Gives `plain.votes` for many samples at once."""

    def __init__(self, settings: Settings) -> None:
        self._perceptrons, self._planes, features = settings.perceptrons, settings.planes, settings.features
        lanes = _round_up(settings.perceptrons, LANES)
        half = _round_up(features, 2 * WORD_BITS) // 2
        r, s, t, tie = strings(settings.seed, lanes + 2 * half)
        self._r = _words(r)
        self._s = _words(np.pad(s[:features], (0, 2 * half - features)))[::WORD_BITS].copy()

        # Samples are padded with zeros, so each one in `r` past the last feature adds to the distance.
        padding = _window_sums(r[features:], 2 * half - features)[:lanes]
        fixed_distance = _window_sums(r[:-half] ^ r[half:], half)[:lanes] - padding
        level_sum = (1 << settings.planes) - 1
        # Before `t` negates it, the sum is level_sum · (features − 2 · fixed_distance) − 2 · the kernel's distance.
        self._limits = ((level_sum * (features - 2 * fixed_distance) + (tie ^ t)[:lanes] + 1) // 2).astype(np.int32)
        self._negated = -t[:lanes].astype(np.int32)

    def votes(self, codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Whether each perceptron (column) fires on each sample (row). The codes must have been checked."""
        fired = np.empty((len(codes), self._perceptrons), dtype=np.bool_)
        tables = [read_only(table) for table in (self._r, self._s, self._limits, self._negated)]

        def work(part: slice) -> None:
            # In batches, because codes in another layout are copied.
            for rows in batches(part.stop - part.start, width=codes.shape[1]):
                _vote(read_only(codes[part][rows]), self._planes, *tables, fired[part][rows])

        steps = self._planes * len(self._s) // 2 * len(self._limits) // LANES
        in_parallel(work, len(codes), least=max(1, _STEPS_FOR_A_THREAD // steps))
        return fired


def _round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def _words(bits: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The word that starts at each bit."""
    windows = np.lib.stride_tricks.sliding_window_view(bits, WORD_BITS)
    return np.ascontiguousarray(np.packbits(windows, axis=1, bitorder="little")).view(np.int32).ravel()


def _window_sums(bits: NDArray[np.uint8], length: int) -> NDArray[np.int64]:
    """The ones among the `length` bits that start at each bit."""
    before = np.concatenate([[0], np.cumsum(bits, dtype=np.int64)])
    return before[length:] - before[: len(before) - length]


@kernel
def _pack(padded: Any, s: Any, packed: Any) -> int:
    """Fill `packed[plane, word]` with x, x' and x != x'. Return the unequal pairs, weighted by plane."""
    planes, words, _ = packed.shape
    unequal = 0
    for plane in range(planes):
        for word in range(words):
            first = plane_word(padded, word * WORD_BITS, plane) ^ s[word]
            second = plane_word(padded, (words + word) * WORD_BITS, plane) ^ s[words + word]
            packed[plane, word, 0] = first
            packed[plane, word, 1] = second
            packed[plane, word, 2] = first ^ second
            unequal += popcount(np.uint32(first ^ second)) << plane
    return unequal


@kernel
def _vote(codes: Any, planes: int, r: Any, s: Any, limits: Any, negated: Any, fired: Any) -> None:
    words, perceptrons = len(s) // 2, fired.shape[1]
    # Numba aligns its own arrays for vector loads, and NumPy does not.
    r = r.copy()
    padded = np.zeros(len(s) * WORD_BITS, np.uint8)
    packed = np.empty((planes, words, 3), np.int32)
    last_votes = np.empty(LANES, np.bool_)
    for row in range(len(codes)):
        for feature in range(codes.shape[1]):
            padded[feature] = codes[row, feature]
        unequal = _pack(padded, s, packed)
        for start in range(0, perceptrons, LANES):
            distance = spread(0)
            for plane in range(planes - 1, -1, -1):
                for word in range(words):
                    first = load(r, start + word * WORD_BITS) ^ spread(packed[plane, word, 1])
                    second = load(r, start + (words + word) * WORD_BITS) ^ spread(packed[plane, word, 0])
                    distance = distance + popcounts(first & second ^ spread(packed[plane, word, 2]))
                # Horner's rule. The doubling after the lowest plane is the formula's factor of two.
                distance = distance + distance
            excess = (distance - spread(unequal) - load(limits, start)) ^ load(negated, start)
            if start + LANES <= perceptrons:
                store_negative(fired, row * perceptrons + start, excess)
            else:
                store_negative(last_votes, 0, excess)
                for lane in range(perceptrons - start):
                    fired[row, start + lane] = last_votes[lane]
