"""The members' votes on a data set, kept so that many weightings can be tried for the price of one evaluation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.batches import Progress, batches, silent
from gibbs_ref.engine import Tallies
from gibbs_ref.rules.gibbs.state import tally

# The members are not counted until they have voted, so batches are sized for this many.
_USUAL_MEMBERS = 4096


class Votes:
    """One bit for each sample and member. `fire` is asked once about each slice of the samples."""

    def __init__(
        self, fire: Callable[[slice], NDArray[np.bool_]], samples: int, *, step: str = "", progress: Progress = silent
    ) -> None:
        parts = []
        for rows in batches(samples, width=_USUAL_MEMBERS, step=step, progress=progress):
            fired = fire(rows)
            parts.append(np.packbits(fired, axis=1))
        self.members: int = fired.shape[1]
        self._packed = np.concatenate(parts)

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[tuple[slice, NDArray[np.bool_]]]:
        """Slices of the samples, each with whether every member (column) fired on them."""
        for rows in batches(len(self), width=self.members):
            yield rows, np.unpackbits(self._packed[rows], axis=1, count=self.members).view(np.bool_)

    def member_loss(self, member: int, classes: NDArray[Any]) -> float:
        """The share of samples that one member, voting alone between two classes, gets wrong."""
        byte, bit = divmod(member, 8)
        return float(np.mean(self._packed[:, byte] >> (7 - bit) & 1 != classes))

    def tally(self, classes: NDArray[np.int64], class_count: int) -> Tallies:
        fires = np.zeros((class_count, self.members), dtype=np.int64)
        for rows, fired in self:
            fires += tally(fired, classes[rows], class_count).fires
        return Tallies(fires, np.bincount(classes, minlength=class_count))

    def majority(self, weights: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether more than half of the weight fired, for each row of `weights` (row) and each sample (column)."""
        weights = np.asarray(weights, dtype=np.float64)
        halves = weights.sum(axis=1, keepdims=True) / 2
        return np.hstack([weights @ fired.T.astype(np.float64) > halves for _, fired in self])

    def majority_loss(self, weights: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float64]:
        """The share of samples that the weighted majority gets wrong, for each row of `weights`."""
        return np.mean(self.majority(weights) != classes, axis=1)
