"""What a model's first training data looked like, so that later data of another shape or scale is noticed."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..batches import batches
from ..data import Columns
from ..errors import InputError

_PLAIN_RATIO = 4
"""Values are on another scale once they are this many times too large or small, or this many ranges away."""
_MOST_ROWS, _MOST_VALUES = 1000, 1 << 17
# A few values may be tiny, or rather large, by chance.
_FEWEST_VALUES = 16
_FAINT_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Outline:
    shape: tuple[int, ...]
    """Of one sample."""
    whole_numbers: bool
    """Whether no value had a fraction. Unlike the rest, this covers all that the model has learned since."""
    ranges: NDArray[np.float64]
    """The lowest and the highest value of each column of the flattened samples, as two rows."""
    faint_peak: float
    """A sample's peak is its largest magnitude. All but a hundredth of those above 0 reach this."""

    @classmethod
    def of(cls, x: NDArray[Any]) -> Self:
        parts = (x[rows] for rows in batches(len(x), width=x[0].size))
        ends = np.array([[part.min(axis=0).ravel(), part.max(axis=0).ravel()] for part in parts], dtype=np.float64)
        ranges = np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])
        peaks = _peaks(_some_rows(x))
        faint_peak = float(np.quantile(peaks, _FAINT_SHARE, method="lower")) if len(peaks) else 0.0
        return cls(x.shape[1:], are_whole(x), ranges, faint_peak)

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if not self.takes_shape(shape):
            ours, theirs = map(spelled_shape, (self.shape, shape))
            raise InputError(f"the model learned samples of {ours}, and the data has samples of {theirs}")

    def takes_shape(self, shape: tuple[int, ...]) -> bool:
        """A flat row has no shape to contradict, and an axis of 1 changes no order."""
        ours, theirs = ([side for side in sides if side > 1] for sides in (self.shape, shape))
        return len(ours) < 2 or len(theirs) < 2 or ours == theirs

    def scale_difference(self, x: NDArray[Any], columns: Columns | None) -> str | None:
        """In words, how these samples lie on a plainly different scale, if they do."""
        rows = _some_rows(x)
        return self._odd_peak(rows) or self._odd_column(rows, columns)

    def _odd_peak(self, rows: NDArray[np.float64]) -> str | None:
        peaks, greatest = _peaks(rows), float(np.abs(self.ranges).max())
        if not len(peaks) or not greatest:
            return None
        usual, few = float(_middle(peaks)), len(peaks) * rows.shape[1] < _FEWEST_VALUES
        low, high = (0, greatest * _PLAIN_RATIO) if few else (self.faint_peak, greatest)
        if low / _PLAIN_RATIO <= usual <= high * _PLAIN_RATIO:
            return None
        return f"a sample's largest value is about {usual:.3g}, and was {self.faint_peak:.3g} to {greatest:.3g}"

    def _odd_column(self, rows: NDArray[np.float64], columns: Columns | None) -> str | None:
        if len(rows) < _FEWEST_VALUES:
            return None
        (low, high), usual = self.ranges, _middle(rows)
        with np.errstate(over="ignore"):
            far = np.maximum(low - usual, usual - high) > _PLAIN_RATIO * (high - low)
        one_sided = (low > 0) | (high < 0)
        shrunk = one_sided & (usual != 0) & (np.abs(usual) < np.abs(self.ranges).min(axis=0) / _PLAIN_RATIO)
        odd = (far | shrunk) & (low < high)
        if not odd.any():
            return None
        first = int(odd.argmax())
        # A column of a log gives a whole run of a sample's values.
        name = _column_of_value(columns, first * columns.width // len(odd)) if columns else f"value {first} of a sample"
        return f"{name} is about {usual[first]:.6g}, and was {low[first]:.6g} to {high[first]:.6g}"


def _column_of_value(columns: Columns, index: int) -> str:
    column = [at for at, texts in enumerate(columns.categories) for _ in texts or [None]][index]
    return f"the column {columns.names[column]!r}" if columns.names else f"feature column {column + 1}"


def are_whole(x: NDArray[Any]) -> bool:
    if x.dtype.kind != "f":
        return True
    return all((x[rows] == np.rint(x[rows])).all() for rows in batches(len(x), width=x[0].size))


def spelled_shape(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))


def _some_rows(x: NDArray[Any]) -> NDArray[np.float64]:
    most = min(max(_MOST_VALUES // x[0].size, 2 * _FEWEST_VALUES), _MOST_ROWS)
    rows = x[:: -(-len(x) // most)]
    return rows.reshape(len(rows), -1).astype(np.float64)


def _peaks(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without blank samples, which suit every scale."""
    peaks = np.abs(rows).max(axis=1)
    return peaks[peaks > 0]


def _middle(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A median that adds no two values, which could overflow."""
    return np.quantile(values, 0.5, axis=0, method="lower")
