"""Notice a log that is being read as a table of separate samples."""

import numpy as np

from ..data import Dataset
from ..front_ends.signal.settings import MAX_CHANNELS
from .breaks import changes

_FEWEST_ROWS, _MOST_ROWS, _SHORTEST_RUN = 100, 20_000, 24
_LAGS, _LEAST_CORRELATION, _STANDARD_ERRORS = (1, 2, 3), 0.2, 6


def looks_like_a_log(data: Dataset) -> bool:
    """Labels come in long runs, as in any sorted table; but there is a clock too, or a row follows from the last."""
    train = data.train
    if train.columns is None or train.y is None or len(train.columns) > MAX_CHANNELS or len(train) < _FEWEST_ROWS:
        return False
    if (changes(train.y).sum() + 1) * _SHORTEST_RUN > len(train):
        return False
    if data.read_clock:
        return True
    is_number = [texts is None for texts in train.columns.categories for _ in texts or [None]]
    if not any(is_number) or len(is_number) > 4 * MAX_CHANNELS:
        return False
    x, runs = train.x[:_MOST_ROWS][:, is_number], np.r_[0, changes(train.y[:_MOST_ROWS]).cumsum()]
    x = x / np.maximum(np.abs(x).max(axis=0), np.finfo(np.float64).tiny)
    x -= np.stack([np.bincount(runs, column) / np.bincount(runs) for column in x.T], axis=1)[runs]
    likeness = np.max([np.abs((x[lag:] * x[:-lag]).sum(axis=0)) for lag in _LAGS], axis=0)
    needed = max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(len(x))) * (x * x).sum(axis=0)
    # One column may only be what the table is sorted by.
    return bool(2 * (likeness > needed).sum() > x.shape[1])
