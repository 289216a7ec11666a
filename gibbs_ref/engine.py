"""The interface that the reference, the float ensemble and the chip's driver share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import GibbsError, InputError, check_range
from .spec import COUNTER_BITS, COUNTER_MAX, MAX_SNAPSHOTS, TALLY_MAX, THRESHOLD_MAX, WEIGHT_MAX, Settings


@dataclass(frozen=True, eq=False)
class Tallies:
    """All that an engine has learned."""

    fires: NDArray[np.int64]
    """For each class and perceptron, the samples of that class that made it fire.

    Under the margin rule, the same 24 bits hold `counters` and `sums`.
    """
    counts: NDArray[np.int64]
    """The samples of each class."""
    snapshots: int = 0
    """Under the margin rule, how many snapshots of the counters are in `sums`."""

    @classmethod
    def of_counters(cls, counters: NDArray[Any], sums: NDArray[Any], counts: NDArray[Any], snapshots: int) -> Self:
        words = sums.astype(np.int64) << COUNTER_BITS | counters.astype(np.uint8)
        return cls(words & TALLY_MAX, counts.astype(np.int64), snapshots)

    @property
    def counters(self) -> NDArray[np.int8]:
        return self.fires.astype(np.int8)

    @property
    def sums(self) -> NDArray[np.int16]:
        return (self.fires >> COUNTER_BITS).astype(np.int16)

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
        return self._check_configured()

    def _check_configured(self) -> Settings:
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
        """Count the samples. At a full class, raise `TallyOverflowError` and learn no more until `halve`.

        The margin rule takes them in the order given, and never stops: a full class's count stays as it is.
        """

    def relearn(self, samples: ArrayLike, classes: ArrayLike) -> None:
        """Under the margin rule, `learn` samples of an earlier pass. The class counts stay."""
        raise self._lacks("the margin rule")

    def snapshot(self) -> None:
        """Under the margin rule, add the counters to their sums."""
        raise self._lacks("the margin rule")

    def average(self) -> None:
        """Under the margin rule, make each counter the mean of its snapshots, if there are any, and drop those."""
        raise self._lacks("the margin rule")

    def calibrate(self, samples: ArrayLike) -> None:
        """Set each filter's threshold from unlabelled images, and forget everything learned."""
        raise self._lacks("convolutional perceptrons")

    def read_thresholds(self) -> NDArray[np.int64]:
        """For each filter, the matching pixels that it must pass to fire."""
        raise self._lacks("convolutional perceptrons")

    def write_thresholds(self, thresholds: ArrayLike) -> None:
        raise self._lacks("convolutional perceptrons")

    def _lacks(self, feature: str) -> GibbsError:
        return InputError(f"{type(self).__name__} does not have {feature}")

    @abstractmethod
    def predict(self, samples: ArrayLike) -> Prediction: ...

    @abstractmethod
    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        """Whether each perceptron (column) fires on each sample (row)."""

    @abstractmethod
    def halve(self) -> None:
        """Under the gibbs rule, halve all tallies, rounding up."""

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
        """Under the gibbs rule, use these weights until the tallies or β next change."""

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


def check_rule(settings: Settings, rule: str, action: str) -> None:
    if settings.rule != rule:
        raise InputError(f"{action} needs the {rule} rule, and the {settings.rule} rule is in use")


def check_snapshot_room(snapshots: int) -> None:
    if snapshots == MAX_SNAPSHOTS:
        raise InputError(f"the sums hold {MAX_SNAPSHOTS} snapshots, which is the most: average them first")


def check_filters(settings: Settings) -> None:
    if not settings.convolution:
        raise InputError("only convolutional perceptrons have thresholds, and dense ones are in use")


def checked_survey(settings: Settings, samples: ArrayLike) -> NDArray[np.uint8]:
    """Images to set the thresholds from."""
    check_filters(settings)
    codes = checked_samples(settings, samples)
    check_range("the number of images to calibrate on", len(codes), 1, TALLY_MAX)
    return codes


def checked_thresholds(settings: Settings, thresholds: ArrayLike) -> NDArray[np.int64]:
    check_filters(settings)
    return _checked_integers("thresholds", thresholds, (settings.filters,), THRESHOLD_MAX).astype(np.int64)


def checked_weights(settings: Settings, weights: ArrayLike) -> NDArray[np.int64]:
    check_rule(settings, "gibbs", "writing weights")
    shape = (settings.classes, settings.perceptrons)
    return _checked_integers("weights", weights, shape, WEIGHT_MAX).astype(np.int64)


def checked_tallies(settings: Settings, tallies: Tallies) -> Tallies:
    """A copy of the tallies, if learning could have produced them."""
    fires = _checked_integers("tallies", tallies.fires, (settings.classes, settings.perceptrons), TALLY_MAX)
    counts = _checked_integers("class counts", tallies.counts, (settings.classes,), TALLY_MAX)
    snapshots = check_range("snapshots", tallies.snapshots, 0, MAX_SNAPSHOTS if settings.margin_rule else 0)
    copy = Tallies(fires.astype(np.int64), counts.astype(np.int64), snapshots)
    if not settings.margin_rule:
        if (fires > counts[:, None]).any():
            raise InputError("a tally is higher than the number of samples in its class")
    elif copy.counters.min() < -COUNTER_MAX or np.abs(copy.sums.astype(np.int64)).max() > COUNTER_MAX * snapshots:
        raise InputError(f"a counter, or the mean of its snapshots, is past ±{COUNTER_MAX}")
    return copy
