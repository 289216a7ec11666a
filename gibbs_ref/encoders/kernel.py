"""The step from a user's values to codes, for all features in one pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..batches import batches
from ..kernels.compiler import kernel
from ..kernels.support import in_parallel, read_only

# Cells that take several times as long as starting a thread.
_CELLS_FOR_A_THREAD = 1 << 18
# The widened copy of a batch should stay in the CPU's cache.
_BATCH_DIVISOR = 32
# Fewer features than this fill no vector, and a search for each is faster.
_LEAST_FEATURES = 32


def quantise(rows: NDArray[Any], sources: NDArray[np.int64], cuts: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Feature j is `np.searchsorted(cuts[j], rows[:, sources[j]])`."""
    codes = np.empty((len(rows), len(cuts)), dtype=np.uint8)
    # NumPy compares long doubles and objects without rounding them to float64.
    if len(cuts) < _LEAST_FEATURES or not np.can_cast(rows.dtype, np.float64):
        for feature, (source, levels) in enumerate(zip(sources, cuts, strict=True)):
            codes[:, feature] = np.searchsorted(levels, rows[:, source])
        return codes
    if len(sources) != len(cuts):
        raise ValueError(f"{len(cuts)} features need as many sources, not {len(sources)}")
    # The kernel checks no bounds, so let NumPy refuse a column that is not there.
    columns = read_only(np.arange(rows.shape[1], dtype=np.uintp)[sources])
    by_level = read_only(_for_bytes(cuts.T) if rows.itemsize == 1 else np.asarray(cuts.T, dtype=np.float64))

    def work(part: slice) -> None:
        for batch in batches(part.stop - part.start, width=rows.shape[1] * _BATCH_DIVISOR):
            values = read_only(np.asarray(rows[part][batch], dtype=by_level.dtype, order="C"))
            _count_cuts_below(values, columns, by_level, codes[part][batch])

    in_parallel(work, len(rows), least=max(1, _CELLS_FOR_A_THREAD // len(cuts)))
    return codes


def _for_bytes(cuts: NDArray[np.float64]) -> NDArray[np.int16]:
    """Cuts that lie below the same bytes, signed or not. A vector holds four times as many of these."""
    limits = np.iinfo(np.int16)
    return np.floor(np.fmin(cuts, limits.max).clip(min=limits.min)).astype(np.int16)


@kernel
def _count_cuts_below(rows: Any, columns: Any, by_level: Any, codes: Any) -> None:
    """Comparing with every cut, a vector of features at a time, is faster than a binary search."""
    values = np.empty(len(columns), rows.dtype)
    counts = np.empty(len(columns), np.int16)
    for row in range(len(rows)):
        for feature in range(len(columns)):
            values[feature] = rows[row, columns[feature]]
            counts[feature] = 0
        for level in range(len(by_level)):
            for feature in range(len(columns)):
                cut = by_level[level, feature]
                # As in NumPy's order, NaN lies above every number.
                counts[feature] += (not values[feature] <= cut) & (cut == cut)
        for feature in range(len(columns)):
            codes[row, feature] = counts[feature]
