"""The windows of a log. Their readings are copied only when they are needed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..data import Columns, Samples
from ..errors import InputError
from .holdout import held_apart

MOST_BYTES, _PIECE_BYTES = 2 << 30, 128 << 20


class RowCounts(NamedTuple):
    """What became of a whole file's rows."""

    rows: int
    windows: int
    stretches: int
    left_over_rows: int
    unlabelled_rows: int

    def in_words(self, window: int) -> str:
        lacking = f", and {self.unlabelled_rows:,} more for lack of a label" * bool(self.unlabelled_rows)
        return (
            f"{self.rows:,} rows give {self.windows:,} window{'s' * (self.windows != 1)} of {window}, in "
            f"{self.stretches:,} stretch{'es' * (self.stretches != 1)}, with {self.left_over_rows:,} left over{lacking}"
        )


@dataclass(frozen=True, eq=False)
class Windows(Samples):
    """Samples that were cut from a log, and so may overlap."""

    apart: NDArray[np.bool_] = field(kw_only=True)
    """Marks some that share no reading, which cross-validation needs."""
    counts: RowCounts = field(kw_only=True)

    def take(self, rows: slice | NDArray[np.integer]) -> Self:
        return replace(self, x=self.x[rows], y=None if self.y is None else self.y[rows], apart=self.apart[rows])


def without_overlaps(samples: Samples) -> Samples:
    if isinstance(samples, Windows) and samples.apart.any() and not samples.apart.all():
        return samples.take(np.flatnonzero(samples.apart))
    return samples


@dataclass(frozen=True, eq=False)
class Log:
    """What `load_log` gives: some windows of a log, in order of time. Its length is their number.

    Parameters
    ----------
    readings : moments × channels.
    window : the moments in a window.
    starts : each window's first moment, as an index of `readings`.
    first_rows : the number of that row in the file, as a spreadsheet counts.
    stretches : the number of the unbroken stretch that each window lies in.
    apart : marks some windows that share no reading.
    y : each window's label, if all have one.
    columns : the channels' columns.
    counts : the whole file's rows, windows and stretches, and the rows that are in no window.
    """

    readings: NDArray[Any]
    window: int
    starts: NDArray[np.int64]
    first_rows: NDArray[np.int64]
    stretches: NDArray[np.int64]
    apart: NDArray[np.bool_]
    y: NDArray[Any] | None
    columns: Columns
    counts: RowCounts

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, windows: slice | NDArray[Any]) -> Self:
        """Only these `windows`."""
        parts = {name: getattr(self, name)[windows] for name in ("starts", "first_rows", "stretches", "apart")}
        return replace(self, y=None if self.y is None else self.y[windows], **parts)

    def samples(self) -> Windows:
        """The windows as samples × channels × length."""
        if (size := len(self) * self._window_bytes) > MOST_BYTES:
            raise InputError(
                f"{len(self):,} windows would take {size / (1 << 30):.1f} GiB, and the limit is {MOST_BYTES >> 30}; "
                f"make --hop {size // MOST_BYTES + 1} times as large, or take fewer with --limit"
            )
        x = np.ascontiguousarray(sliding_window_view(self.readings, self.window, axis=0)[self.starts])
        return Windows(x, self.y, self.columns, apart=self.apart, counts=self.counts)

    def pieces(self) -> Iterator[Windows]:
        """The samples, a part at a time, so that any number fit in memory."""
        size = max(_PIECE_BYTES // self._window_bytes, 1)
        return (self.take(slice(start, start + size)).samples() for start in range(0, len(self), size))

    def hold_out(self, share: float) -> tuple[Self, Self]:
        """A training part, and a test part with about this `share` of each label. They have no reading in common."""
        if self.y is None:
            raise InputError("the log has no labels, so no share of each can be held out")
        train, test = held_apart(self.y, self.stretches, self.starts, self.window, share)
        return self.take(train), self.take(test)

    @property
    def _window_bytes(self) -> int:
        return self.window * self.readings[0].nbytes
