"""What a model's first training data looked like, so that later data of another shape or scale is noticed."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .batches import batches
from .errors import InputError

_PLAIN_RATIO = 4
"""Values are on another scale once they are this many times too large or small, or this many ranges away."""
_MOST_ROWS = 1000
# A few values may be tiny or huge by chance.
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
        ranges = np.array([x.min(axis=0).ravel(), x.max(axis=0).ravel()], dtype=np.float64)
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

    def odd_peak(self, x: NDArray[Any]) -> float | None:
        """The usual peak of these samples, if it is plainly not that of the training data."""
        peaks, greatest = _peaks(_some_rows(x)), float(np.abs(self.ranges).max())
        if len(peaks) * x[0].size < _FEWEST_VALUES or not greatest:
            return None
        usual = float(_middle(peaks))
        return None if self.faint_peak / _PLAIN_RATIO <= usual <= greatest * _PLAIN_RATIO else usual

    def odd_column(self, x: NDArray[Any]) -> tuple[int, float] | None:
        """The first column whose usual value lies far outside its range in the training data, and that value."""
        if len(x) < _FEWEST_VALUES:
            return None
        (low, high), usual = self.ranges, _middle(_some_rows(x))
        with np.errstate(over="ignore"):
            far = np.maximum(low - usual, usual - high) > _PLAIN_RATIO * (high - low)
        shrunk = (low * np.sign(high) > 0) & (np.abs(usual) < np.abs(self.ranges).min(axis=0) / _PLAIN_RATIO)
        odd = np.flatnonzero((far | (shrunk & (usual != 0))) & (low < high))
        return (int(odd[0]), float(usual[odd[0]])) if len(odd) else None


def are_whole(x: NDArray[Any]) -> bool:
    if x.dtype.kind != "f":
        return True
    return all((x[rows] == np.rint(x[rows])).all() for rows in batches(len(x), width=x[0].size))


def spelled_shape(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))


def _some_rows(x: NDArray[Any]) -> NDArray[np.float64]:
    rows = x[:: -(-len(x) // _MOST_ROWS)]
    return rows.reshape(len(rows), -1).astype(np.float64)


def _peaks(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without blank samples, which suit every scale."""
    peaks = np.abs(rows).max(axis=1)
    return peaks[peaks > 0]


def _middle(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A median that adds no two values, which could overflow."""
    return np.quantile(values, 0.5, axis=0, method="lower")
