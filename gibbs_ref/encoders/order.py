"""An order of a table's columns that follows from their values, and not from where they stand."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .encoder import column_blocks, fitting_rows, spread_rows

_RANKED_ROWS = 2000


def column_order(x: NDArray[Any], classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """First those in whose ranks the classes lie farthest apart.

    So a unit, a few wild cells or a useless column hardly moves the others. A checksum of the values breaks ties.
    """
    rows = fitting_rows(x)
    ranked = spread_rows(len(rows), _RANKED_ROWS)
    classes = classes[rows][ranked]
    columns = (column for block in column_blocks(x, rows) for column in block.T)
    keys = [(-_separation(column[ranked], classes), zlib.crc32(column + 0.0)) for column in columns]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def _separation(column: NDArray[np.float64], classes: NDArray[np.int64]) -> float:
    ordered = np.sort(column)
    centred_ranks = np.searchsorted(ordered, column) + np.searchsorted(ordered, column, side="right") - len(column)
    return float(np.square(np.bincount(classes, centred_ranks)).sum())
