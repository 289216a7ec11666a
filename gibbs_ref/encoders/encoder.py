"""Turn a user's values into what an engine takes. An encoder is fitted on training data and saved with the model."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

QUANTISERS = ("planes", "thermometer", "threshold")
# The one quantiser that needs labels, and so is not among those of `fit_encoder`.
WEIGHTED = "weighted"
# For 1 to 8 planes, the step (in σ) that quantises a Gaussian with the least squared error.
_GAUSSIAN_STEPS = (1.596, 0.996, 0.586, 0.335, 0.188, 0.104, 0.057, 0.031)
_MAX_THERMOMETER_BITS = 16
_IMAGE_CUTS = (1 / 16, 1 / 4, 1 / 2, 3 / 4, 15 / 16)
_FEATURES_FOR_EACH_CONSTANT, _FEWEST_CONSTANTS = 8, 2
_FIT_CELLS = 1 << 24
_LEAST_RELATIVE_SCALE = 2.0**-40
_LARGEST_FLOAT = np.finfo(np.float64).max
# The float engine's weighted sums of values up to this cannot overflow.
_LARGEST_STANDARD_VALUE = 1e300


def check_columns(x: NDArray[Any], columns: int) -> None:
    if (found := math.prod(x.shape[1:])) != columns:
        raise InputError(f"the model takes {columns} values a sample, and the data has {found}")


def _rows(x: NDArray[Any], columns: int) -> NDArray[Any]:
    check_columns(x, columns)
    return x.reshape(len(x), -1)


@dataclass(frozen=True, eq=False)
class Quantiser:
    """The code of feature j is the number of `cuts[j]` that lie below the value in column `sources[j]`."""

    kind: str
    columns: int
    sources: NDArray[np.int64]
    cuts: NDArray[np.float64]

    @property
    def features(self) -> int:
        return len(self.cuts)

    @property
    def planes(self) -> int:
        return int(self.cuts.shape[1]).bit_length()

    def encode(self, x: NDArray[Any]) -> NDArray[np.uint8]:
        from .kernel import quantise

        return quantise(_rows(x, self.columns), self.sources, self.cuts)


@dataclass(frozen=True, eq=False)
class Standardiser:
    """The float engine's encoder: `planes` without its last step, the quantising."""

    centres: NDArray[np.float64]
    scales: NDArray[np.float64]
    kind = "float"
    planes = 1

    @property
    def features(self) -> int:
        return len(self.centres)

    columns = features

    def encode(self, x: NDArray[Any]) -> NDArray[np.float64]:
        rows = _rows(x, self.features)
        with np.errstate(over="ignore"):
            values = (rows - self.centres) / self.scales
        if (too_far := np.abs(values) > _LARGEST_STANDARD_VALUE).any():
            raise InputError(f"the value {rows[too_far][0]} is too far from the training data for the float engine")
        return values


Encoder = Quantiser | Standardiser


def fit_encoder(kind: str, x: NDArray[Any], *, planes: int = 4, max_features: int = 1024) -> Encoder:
    """Fit an encoder of one of the `QUANTISERS`' kinds, or `float`. A thermometer fills up to `max_features`."""
    is_image = x.ndim > 2
    values = _fitting_rows(x.reshape(len(x), -1))
    columns = values.shape[1]
    if kind == "thermometer":
        return _thermometer(values, int(np.clip(max_features // columns, 1, _MAX_THERMOMETER_BITS)))
    centres, scales = _centres_and_scales(values, shared_scale=is_image)
    if kind == "float":
        return Standardiser(centres, scales)
    if kind == "threshold":
        cuts = np.full((columns, 1), centres.mean()) if is_image else centres[:, None]
    elif kind == "planes":
        steps = np.arange(1, 1 << planes) - (1 << (planes - 1))
        with np.errstate(over="ignore"):  # a cut may be infinite, but an infinite step would make the middle one NaN
            cuts = centres[:, None] + np.minimum(scales[:, None] * _GAUSSIAN_STEPS[planes - 1], _LARGEST_FLOAT) * steps
    else:
        raise InputError(f"the encoder must be auto or one of {', '.join(QUANTISERS)}, not {kind}")
    return Quantiser(kind, columns, np.arange(columns), cuts)


def with_bias(encoder: Quantiser, max_features: int) -> Quantiser:
    """The encoder with constant features at the top level, as many as fit. They move perceptrons off the origin."""
    wanted = max(_FEWEST_CONSTANTS, encoder.features // _FEATURES_FOR_EACH_CONSTANT)
    count = max(min(wanted, max_features - encoder.features), 0)
    cuts = np.pad(encoder.cuts, [(0, count), (0, 0)], constant_values=-np.inf)
    return replace(encoder, sources=np.pad(encoder.sources, (0, count)), cuts=cuts)


def image_thresholds(x: NDArray[Any]) -> list[Quantiser]:
    """Encoders of one bit a pixel, each with one cut for all pixels: the mean, then levels across their range."""
    values = _fitting_rows(x.reshape(len(x), -1))
    low, high = np.percentile(values, [1, 99], method="nearest")
    mean = fit_encoder("threshold", x)
    assert isinstance(mean, Quantiser)
    cuts = [low * (1 - share) + high * share for share in _IMAGE_CUTS] if low < high else []
    return [mean, *(replace(mean, cuts=np.full_like(mean.cuts, cut)) for cut in cuts)]


def spread_rows(rows: int, most: int) -> NDArray[np.int64]:
    """At most `most` of the rows, drawn at random because files are often sorted. Always the same ones."""
    return np.sort(np.random.RandomState(0).permutation(rows)[:most]) if rows > most else np.arange(rows)


def _fitting_rows(rows: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(rows[spread_rows(len(rows), max(_FIT_CELLS // rows.shape[1], 1000))], np.float64, order="C")


def _centres_and_scales(
    values: NDArray[np.float64], *, shared_scale: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    # Without clipping, one wild cell would squeeze the rest of its column into one level.
    low = np.percentile(values, 1, axis=0, method="higher")
    high = np.percentile(values, 99, axis=0, method="lower")
    # A column that is nearly always one value has nothing but its rare cells to tell.
    clipped = values.clip(np.where(low < high, low, -np.inf), np.where(low < high, high, np.inf))
    # Work in units of a power of two near the column's size, so that no square overflows or vanishes.
    units = np.ldexp(0.5, np.frexp(np.abs(clipped).max(axis=0))[1])
    # Measured from the first row, a constant column has exactly its own value as its mean.
    offsets = clipped / units - clipped[0] / units
    centres, scales = (clipped[0] / units + offsets.mean(axis=0)) * units, offsets.std(axis=0) * units
    if shared_scale:
        # Pixels share a unit, and scaling each would blow up the noise of the empty border.
        scales[:] = np.hypot.reduce(scales / np.sqrt(len(scales)))
    # A constant column needs steps that do not vanish beside its value, or it would sit at the lowest level.
    return centres, np.where(scales > 0, scales, np.maximum(1.0, np.abs(centres) * _LEAST_RELATIVE_SCALE))


def _thermometer(values: NDArray[np.float64], bits: int) -> Quantiser:
    quantiles = np.quantile(values, np.arange(1, bits + 1) / (bits + 1), axis=0, method="lower")
    sources, cuts = [], []
    for source, (column, wanted) in enumerate(zip(values.T, quantiles.T, strict=True)):
        levels = np.unique(column)
        # Cut halfway up to the next value seen, so that no bit is constant and none repeats another.
        above = np.unique(np.searchsorted(levels, wanted, side="right").clip(max=len(levels) - 1))
        for index in above[above > 0]:
            sources.append(source)
            cuts.append(levels[index - 1] / 2 + levels[index] / 2)
    if not cuts:
        sources, cuts = [0], [values[0, 0]]
    return Quantiser("thermometer", values.shape[1], np.array(sources), np.array(cuts)[:, None])
