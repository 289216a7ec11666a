"""The gibbs rule's tallies, and the weights that follow from them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.engine import Prediction, Tallies
from gibbs_ref.spec import TALLY_MAX, Settings


class Arithmetic(NamedTuple):
    weights: Callable[[Settings, Tallies], NDArray[Any]]
    """α for each class and perceptron."""
    decision: Callable[[Settings, NDArray[Any], NDArray[np.int64], NDArray[Any]], Prediction]
    """The weighted vote, from the weights, the class counts, and votes of 0 and 1 in any type."""
    product_type: type[np.floating]
    """The type that `decision` multiplies votes in."""
    score_unit: float


def tally(votes: NDArray[np.bool_], classes: NDArray[np.int64], class_count: int) -> Tallies:
    """Count the votes of each class's samples."""
    fires = np.zeros((class_count, votes.shape[1]), dtype=np.int64)
    for present in np.unique(classes):
        fires[present] = votes[classes == present].sum(axis=0, dtype=np.int32)
    return Tallies(fires, np.bincount(classes, minlength=class_count))


class GibbsState:
    """The gibbs rule's `RuleState`. The weights are made when they are first needed."""

    def __init__(self, settings: Settings, tallies: Tallies, arithmetic: Arithmetic) -> None:
        self._settings, self._tallies, self._arithmetic = settings, tallies, arithmetic
        self._weights: NDArray[Any] | None = None

    @property
    def weights(self) -> NDArray[Any]:
        if self._weights is None:
            self._weights = self._arithmetic.weights(self._settings, self._tallies)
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
        return self._arithmetic.decision(self._settings, self.weights, self._tallies.counts, votes)
