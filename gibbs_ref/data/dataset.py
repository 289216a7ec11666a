"""Samples and labels, as every reader hands them over."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..batches import batches
from ..errors import InputError
from .columns import Columns

MAX_ARRAY_BYTES = 16 << 30


def check_size(source: object, size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise InputError(f"{source} claims {size / 2**30:,.0f} GiB, and the limit is {MAX_ARRAY_BYTES >> 30} GiB")


@contextmanager
def within_memory(source: object) -> Iterator[None]:
    """What is within the limits may still be too much for this machine."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"{source} does not fit in memory") from error


@dataclass(frozen=True, eq=False)
class Samples:
    """`x` has a row of finite numbers, or an image, for each sample. `y` has their labels, if known.

    `columns` says how a table's columns became `x`, if the samples come from one.
    """

    x: NDArray[Any]
    y: NDArray[Any] | None = None
    columns: Columns | None = None

    def __len__(self) -> int:
        return len(self.x)

    @classmethod
    def checked(
        cls, x: ArrayLike, y: ArrayLike | None = None, *, source: object = "the data", columns: Columns | None = None
    ) -> Self:
        """Check the arrays. `source` names them in an error."""
        values = _checked_values(_array(x, "X", source), source)
        if columns is not None and values[0].size != columns.width:
            raise InputError(f"{source}: a sample has {values[0].size} values, and its columns make {columns.width}")
        labels = None if y is None else checked_labels(_array(y, "y", source), len(values), source)
        return cls(values, labels, columns)

    def take(self, rows: slice | NDArray[np.integer]) -> Self:
        return type(self)(self.x[rows], None if self.y is None else self.y[rows], self.columns)


@dataclass(frozen=True, eq=False)
class Dataset:
    train: Samples
    test: Samples | None = None

    @property
    def held_out(self) -> Samples:
        """The part to predict: the test part if there is one, else everything."""
        return self.train if self.test is None else self.test


def _array(values: ArrayLike, name: str, source: object) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"{source}: the rows of {name} differ in length") from error


def _checked_values(x: NDArray[Any], source: object) -> NDArray[Any]:
    if x.dtype.kind not in "biuf":
        raise InputError(f"{source}: X must hold real numbers, not {x.dtype}")
    if x.ndim < 2:
        raise InputError(f"{source}: X needs a row for each sample, and has the shape {x.shape}")
    if x.size == 0:
        raise InputError(f"{source}: X is empty, with the shape {x.shape}")
    if x.dtype.kind == "f":
        for rows in batches(len(x), width=x[0].size):
            bad = np.argwhere(~_are_finite(x[rows]))
            if len(bad):
                place = [rows.start + int(bad[0][0]), *bad[0][1:].tolist()]
                raise InputError(f"{source}: X{place} is {x[tuple(place)]!s}; every value must be finite")
    return x


def _are_finite(values: NDArray[np.floating]) -> NDArray[np.bool_]:
    """As float64, in which encoders are fitted, and which a long double may overflow."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.isfinite(values if np.can_cast(values.dtype, np.float64) else values.astype(np.float64))


def checked_labels(y: NDArray[Any], samples: int, source: object = "the data") -> NDArray[Any]:
    """The labels as a model holds them, whichever type they were saved in."""
    if y.shape not in [(samples,), (samples, 1), (1, samples)]:
        raise InputError(f"{source}: {samples} samples need one label each, and y has the shape {y.shape}")
    y = y.ravel()
    if y.dtype.kind == "S":
        try:
            return np.char.decode(y, "utf-8")
        except UnicodeDecodeError as error:
            raise InputError(f"{source}: the labels are bytes that are not UTF-8 text") from error
    if y.dtype.kind not in "biufU":
        raise InputError(f"{source}: labels must be numbers or text, not {y.dtype}")
    if y.dtype.kind == "f":
        if not (finite := _are_finite(y)).all():
            row = int(np.argmin(finite))
            raise InputError(f"{source}: y[{row}] is {y[row]!s}; every sample needs a label")
        # 3.0 and 3 are the same label, whichever way the file was saved.
        if (y == np.round(y)).all() and float(np.abs(y).max()) < 2**53:
            return y.astype(np.int64)
        if y.dtype != np.float64:
            # So are 0.1 in float32 and in float64, which only their shortest spellings show.
            return y.astype(str).astype(np.float64)
    return y
