"""A 0 or 1 for each category. With many categories, they are spelled out only for the rows or columns in use."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

_FEW_VALUES, _FEW_VALUES_A_CELL = 1 << 20, 8


@dataclass(frozen=True, eq=False)
class Indicators(NDArrayOperatorsMixin):
    """Stands in for an array of samples × values. Whatever it does not do itself, it does on the whole array."""

    counts: tuple[int, ...]
    """The categories of each column, or 0 if it holds numbers."""
    cells: NDArray[np.float64]
    """For each sample and column, its number, or the index of its category, or -1 for an unknown one."""
    ndim, dtype = 2, np.dtype(np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), sum(count or 1 for count in self.counts)

    @property
    def size(self) -> int:
        return len(self) * self.shape[1]

    def __len__(self) -> int:
        return len(self.cells)

    def of_rows(self, rows: Any) -> Self:
        return replace(self, cells=self.cells[rows].reshape(-1, len(self.counts)))

    def of_values(self, part: slice) -> NDArray[np.float64]:
        """The array's `[:, part]`, for a slice with a start and a stop."""
        x, start = np.zeros((len(self), part.stop - part.start)), -part.start
        for count, cells in zip(self.counts, self.cells.T, strict=True):
            if count and -count < start < x.shape[1]:
                rows = np.flatnonzero((cells >= max(-start, 0)) & (cells < x.shape[1] - start))
                x[rows, start + cells[rows].astype(np.int64)] = 1
            elif not count and 0 <= start < x.shape[1]:
                x[:, start] = cells
            start += count or 1
        return x

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple) or np.ndim(index) > 1:
            return np.asarray(self)[index]
        return np.asarray(self.of_rows(index)).reshape(*self.cells[index].shape[:-1], self.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float64]:
        return self.of_values(slice(0, self.shape[1]))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(*(np.asarray(x) if isinstance(x, Indicators) else x for x in inputs), **options)

    def __getattr__(self, name: str) -> Any:
        # NumPy and pickle probe for private names, and must not get those of an array that is gone at once.
        return object.__getattribute__(self, name) if name.startswith("_") else getattr(np.asarray(self), name)


def samples_of(cells: NDArray[np.float64], counts: tuple[int, ...]) -> Any:
    """An array; or `Indicators`, if the array would be both large and far larger than the table."""
    if not any(counts):
        return cells
    x = Indicators(counts, cells)
    return x if x.size > max(_FEW_VALUES, _FEW_VALUES_A_CELL * cells.size) else np.asarray(x)
