"""A thermometer that gives its bits to the columns that tell the classes apart.

All weights are ±1, so the only way for a column to count for more is to have more features.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .encoder import WEIGHTED, Quantiser, column_blocks, spread_rows

_FIT_CELLS = 1 << 22
_BITS_A_COLUMN, _FEWEST_BITS = 16, 128
_MOST_BINS, _SAMPLES_A_BIN = 8, 20


def weighted_thermometer(
    x: NDArray[Any], classes: NDArray[np.int64], max_features: int, order: NDArray[np.int64] | None = None
) -> Quantiser | None:
    """None if no column, taken alone, says more of the class than chance would. Bits are dealt out in `order`."""
    columns = x[0].size
    rows = spread_rows(len(x), max(_FIT_CELLS // columns, 1000))
    values, classes = [column for block in column_blocks(x, rows) for column in block.T], classes[rows]
    order = np.arange(columns) if order is None else order
    relevance = np.array([_relevance(values[source], classes) for source in order])
    if not relevance.any():
        return None
    features = min(max(_BITS_A_COLUMN * np.count_nonzero(relevance), _FEWEST_BITS), max_features)
    bits = np.diff(np.round(relevance.cumsum() / relevance.sum() * features), prepend=0).astype(np.int64)
    # Every class counts alike, so that cuts fall among the samples of a rare one too.
    shares = 1 / np.bincount(classes)[classes]
    cuts = [_cuts(values[source], shares, count) for source, count in zip(order, bits, strict=True) if count]
    return Quantiser(WEIGHTED, columns, np.repeat(order, bits), np.concatenate(cuts)[:, None])


def _cuts(column: NDArray[np.float64], shares: NDArray[np.float64] | None, count: int) -> NDArray[np.float64]:
    """Halfway between values seen, at quantiles of the samples' shares. With few values, cuts repeat."""
    levels, level_of = np.unique(column, return_inverse=True)
    mass = np.bincount(level_of, weights=shares).cumsum()
    wanted = np.arange(1, count + 1) / (count + 1) * mass[-1]
    above = np.searchsorted((mass[:-2] + mass[1:-1]) / 2, wanted) + 1
    return levels[above - 1] / 2 + levels[above] / 2


def _relevance(column: NDArray[np.float64], classes: NDArray[np.int64]) -> float:
    """The G statistic of the column's bins against the classes, less what chance could give."""
    if column.min() == column.max():
        return 0.0
    bin_count = min(max(len(column) // _SAMPLES_A_BIN, 2), _MOST_BINS)
    bins = np.searchsorted(_cuts(column, None, bin_count - 1), column)
    class_count = int(classes.max()) + 1
    seen = np.bincount(bins * class_count + classes, minlength=bin_count * class_count).reshape(bin_count, -1)
    in_bin, in_class = seen.sum(axis=1), seen.sum(axis=0)
    expected = np.outer(in_bin, in_class) / len(column)
    statistic = 2 * np.sum(seen[seen > 0] * np.log(seen[seen > 0] / expected[seen > 0]))
    freedom = (np.count_nonzero(in_bin) - 1) * (np.count_nonzero(in_class) - 1)
    # Under chance, its mean is the degrees of freedom, and its variance twice that.
    return max(float(statistic - freedom - np.sqrt(2 * freedom)), 0.0)
