"""The counting and bookkeeping of the engines that run on the host."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..batches import batches
from ..engine import Engine, Prediction, Tallies, check_rule, checked_classes, checked_tallies
from ..errors import TallyOverflowError
from ..spec import TALLY_MAX, Settings


def tally(votes: NDArray[np.bool_], classes: NDArray[np.int64], class_count: int) -> Tallies:
    """Count the votes of each class's samples."""
    fires = np.zeros((class_count, votes.shape[1]), dtype=np.int64)
    for present in np.unique(classes):
        fires[present] = votes[classes == present].sum(axis=0, dtype=np.int32)
    return Tallies(fires, np.bincount(classes, minlength=class_count))


class RuleState(Protocol):
    """What an engine has learned under one rule. New settings, or tallies that are written, make a new one."""

    weights: NDArray[Any]

    def tallies(self) -> Tallies: ...

    def room_for(self, classes: NDArray[np.int64]) -> int:
        """How many of these samples, from the first on, can be learned."""

    def learn(self, votes: NDArray[np.bool_], classes: NDArray[np.int64]) -> None: ...

    def decide(self, votes: NDArray[np.bool_]) -> Prediction: ...


class GibbsState:
    """The gibbs rule's `RuleState`, given an engine's `weights` and `decision`. The margin rule's is `Counters`."""

    def __init__(
        self,
        settings: Settings,
        tallies: Tallies,
        weigh: Callable[..., NDArray[Any]],
        decision: Callable[..., Prediction],
    ) -> None:
        self._settings, self._tallies, self._weigh, self._decision = settings, tallies, weigh, decision
        self._weights: NDArray[Any] | None = None

    @property
    def weights(self) -> NDArray[Any]:
        if self._weights is None:
            self._weights = self._weigh(self._settings, self._tallies)
        return self._weights

    @weights.setter
    def weights(self, weights: NDArray[Any]) -> None:
        self._weights = weights

    def tallies(self) -> Tallies:
        return Tallies(self._tallies.fires.copy(), self._tallies.counts.copy())

    def room_for(self, classes: NDArray[np.int64]) -> int:
        """The samples before the first one whose class is full."""
        free = TALLY_MAX - self._tallies.counts
        crowded = np.flatnonzero(np.bincount(classes, minlength=len(free)) > free)
        return min((int(np.flatnonzero(classes == c)[free[c]]) for c in crowded), default=len(classes))

    def learn(self, votes: NDArray[np.bool_], classes: NDArray[np.int64]) -> None:
        batch = tally(votes, classes, self._settings.classes)
        self._tallies = Tallies(self._tallies.fires + batch.fires, self._tallies.counts + batch.counts)
        self._weights = None

    def decide(self, votes: NDArray[np.bool_]) -> Prediction:
        return self._decision(self._settings, self.weights, self._tallies.counts, votes)


class SoftwareEngine(Engine):
    """An engine whose subclass gives the arithmetic: `votes`, `weights` and `decision`."""

    product_type: type[np.floating]
    """The type that `decision` multiplies votes in."""
    _weight_type: type[np.number]
    _state: RuleState
    _overflowed: bool

    @abstractmethod
    def _checked(self, samples: ArrayLike) -> NDArray[Any]: ...

    @staticmethod
    @abstractmethod
    def weights(settings: Settings, tallies: Tallies) -> NDArray[Any]:
        """α for each class and perceptron."""

    @staticmethod
    @abstractmethod
    def decision(
        settings: Settings, weights: NDArray[Any], counts: NDArray[np.int64], votes: NDArray[Any]
    ) -> Prediction:
        """The weighted vote. `votes` holds 0 and 1, in any type."""

    def _new_state(self, tallies: Tallies) -> RuleState:
        return GibbsState(self.settings, tallies, self.weights, self.decision)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self.write_tallies(Tallies.zeros(settings))

    def set_beta(self, beta: float, *, balanced: bool | None = None) -> None:
        super().set_beta(beta, balanced=balanced)
        self._state = self._new_state(self._state.tallies())

    def learn(self, samples: ArrayLike, classes: ArrayLike) -> None:
        samples = self._checked(samples)
        classes = checked_classes(self.settings, classes, len(samples))
        room = 0 if self._overflowed else self._state.room_for(classes)
        for rows in batches(room, width=self.settings.perceptrons):
            self._state.learn(self.votes(samples[rows]), classes[rows])
        if room < len(samples):
            self._overflowed = True
            raise TallyOverflowError(room)

    def predict(self, samples: ArrayLike) -> Prediction:
        samples = self._checked(samples)
        parts = list(batches(len(samples), width=self.settings.perceptrons)) or [slice(0)]
        return Prediction.concatenate([self._state.decide(self.votes(samples[rows])) for rows in parts])

    def halve(self) -> None:
        check_rule(self.settings, "gibbs", "halving")
        tallies = self.read_tallies()
        self.write_tallies(Tallies((tallies.fires + 1) // 2, (tallies.counts + 1) // 2))

    def read_tallies(self) -> Tallies:
        self._check_configured()
        return self._state.tallies()

    def write_tallies(self, tallies: Tallies) -> None:
        self._state = self._new_state(checked_tallies(self.settings, tallies))
        self._overflowed = False

    def read_weights(self) -> NDArray[Any]:
        self._check_configured()
        return self._state.weights.astype(self._weight_type)
