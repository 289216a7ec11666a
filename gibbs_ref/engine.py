"""The interface that the reference, the float ensemble and the chip's driver share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import GibbsError, InputError
from .spec import TALLY_MAX, WEIGHT_MAX, Settings


@dataclass(frozen=True, eq=False)
class Tallies:
    """All that an engine has learned."""

    fires: NDArray[np.int64]
    """For each class and perceptron, the samples of that class that made it fire."""
    counts: NDArray[np.int64]
    """The samples of each class."""

    @classmethod
    def zeros(cls, settings: Settings) -> Self:
        fires = np.zeros((settings.classes, settings.perceptrons), dtype=np.int64)
        return cls(fires, np.zeros(settings.classes, dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Prediction:
    classes: NDArray[np.int64]
    """The winning class of each sample."""
    scores: NDArray[Any]
    """A row for each sample and a column for each class."""

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([p.classes for p in parts]), np.concatenate([p.scores for p in parts]))


class Engine(ABC):
    """Learns and predicts encoded samples: a row for each sample, holding codes from 0 to 2^planes − 1."""

    slowness = 1
    """How much smaller than usual a batch should be, for progress to move."""
    _settings: Settings | None = None

    @property
    def settings(self) -> Settings:
        if self._settings is None:
            raise GibbsError("the engine has no settings yet: call configure() first")
        return self._settings

    @abstractmethod
    def configure(self, settings: Settings) -> None:
        """Make the perceptrons, and forget everything learned."""

    def set_beta(self, beta: float, *, balanced: bool | None = None) -> None:
        """Change how tallies become weights. The tallies stay."""
        balanced = self.settings.balanced if balanced is None else balanced
        self._settings = replace(self.settings, beta=beta, balanced=balanced)

    @abstractmethod
    def learn(self, samples: ArrayLike, classes: ArrayLike) -> None:
        """Count the samples. At a full class, raise `TallyOverflowError` and learn no more until `halve`."""

    @abstractmethod
    def predict(self, samples: ArrayLike) -> Prediction: ...

    @abstractmethod
    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        """Whether each perceptron (column) fires on each sample (row)."""

    @abstractmethod
    def halve(self) -> None:
        """Halve all tallies, rounding up."""

    @abstractmethod
    def read_tallies(self) -> Tallies: ...

    def read_counts(self) -> NDArray[np.int64]:
        """The samples learned of each class."""
        return self.read_tallies().counts

    @abstractmethod
    def write_tallies(self, tallies: Tallies) -> None: ...

    @abstractmethod
    def read_weights(self) -> NDArray[Any]:
        """α for each class (row) and perceptron (column)."""

    @abstractmethod
    def write_weights(self, weights: ArrayLike) -> None:
        """Use these weights until the tallies or β next change."""

    def close(self) -> None:  # noqa: B027 - most engines hold nothing
        """Release the simulator or port, if there is one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _checked_integers(name: str, values: ArrayLike, shape: tuple[int, ...], high: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    if array.size and array.dtype.kind not in "biu":
        raise InputError(f"{name} must be integers, not {array.dtype}")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) <= high:
        raise InputError(f"{name} must be from 0 to {high}, and run from {array.min()} to {array.max()}")
    return array


def checked_samples(settings: Settings, samples: ArrayLike) -> NDArray[np.uint8]:
    shape = (*np.shape(samples)[:1], settings.features)
    codes = _checked_integers("encoded samples", samples, shape, (1 << settings.planes) - 1)
    return codes.astype(np.uint8, copy=False)


def checked_classes(settings: Settings, classes: ArrayLike, samples: int) -> NDArray[np.int64]:
    return _checked_integers("classes", classes, (samples,), settings.classes - 1).astype(np.int64)


def checked_weights(settings: Settings, weights: ArrayLike) -> NDArray[np.int64]:
    shape = (settings.classes, settings.perceptrons)
    return _checked_integers("weights", weights, shape, WEIGHT_MAX).astype(np.int64)


def checked_tallies(settings: Settings, tallies: Tallies) -> Tallies:
    """A copy of the tallies, if learning could have produced them."""
    fires = _checked_integers("tallies", tallies.fires, (settings.classes, settings.perceptrons), TALLY_MAX)
    counts = _checked_integers("class counts", tallies.counts, (settings.classes,), TALLY_MAX)
    if (fires > counts[:, None]).any():
        raise InputError("a tally is higher than the number of samples in its class")
    return Tallies(fires.astype(np.int64), counts.astype(np.int64))
