"""Cross-validation on the votes of training samples, for each rule."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..engine import Tallies
from ..engines.software import SoftwareEngine, tally
from ..schedule import Schedule
from ..spec import Settings
from .profile import mistakes

_FOLDS = 5
# Past this many samples, the margin rule's two folds tell as much as five, in a quarter of the time.
_PLENTY = 2000
_SHORT_RUN = 256
# In a balanced loss, the luck of a class of two or three samples must not drown all the others.
_FEWEST_FOR_A_FULL_SAY = 30


def _folds(classes: NDArray[np.int64], count: int) -> Iterator[NDArray[np.bool_]]:
    """The samples that each fold holds out, with every class spread evenly."""
    folds = np.empty(len(classes), dtype=np.int64)
    folds[np.argsort(classes, kind="stable")] = np.arange(len(classes)) % count
    return (folds == fold for fold in np.unique(folds))


def gibbs_mistakes(
    engine: SoftwareEngine, votes: NDArray[np.bool_], classes: NDArray[np.int64], betas: Sequence[float]
) -> NDArray[np.bool_]:
    """Whether each sample (column) is got wrong at each β (row). A fold is left out by subtracting its tallies."""
    class_count = engine.settings.classes
    everything = tally(votes, classes, class_count)
    wrong = np.empty((len(betas), len(classes)), dtype=np.bool_)
    for held in _folds(classes, _FOLDS):
        left_out = tally(votes[held], classes[held], class_count)
        rest = Tallies(everything.fires - left_out.fires, everything.counts - left_out.counts)
        wrong[:, held] = mistakes(engine, rest, votes[held], classes[held], betas)
    return wrong


class MarginFolds:
    """The order in which each fold learns. Candidates that differ in encoder, β or margin can share it."""

    def __init__(self, settings: Settings, schedule: Schedule, classes: NDArray[np.int64]) -> None:
        self._classes = classes
        self._folds = [
            (held, _runs(settings, schedule, np.flatnonzero(~held), classes))
            for held in _folds(classes, _FOLDS if len(classes) <= _PLENTY else 2)
        ]

    def mistakes(self, settings: Settings, votes: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each sample is got wrong by counters that learned the other folds."""
        from ..rules.margin.counters import Counters

        classes, wrong = self._classes, np.empty(len(votes), dtype=np.bool_)
        for held, runs in self._folds:
            counters = Counters(settings, Tallies.zeros(settings))
            counters.count(classes[~held])
            for rows, then_snapshot in runs:
                counters.correct(votes[rows], classes[rows])
                if then_snapshot:
                    counters.snapshot()
            counters.average()
            wrong[held] = counters.decide(votes[held]).classes != classes[held]
        return wrong


def _runs(
    settings: Settings, schedule: Schedule, rows: NDArray[np.int64], classes: NDArray[np.int64]
) -> list[tuple[NDArray[np.int64], bool]]:
    """The schedule's parts, and whether a snapshot follows. Short parts are joined, since each costs a call."""
    runs: list[tuple[NDArray[np.int64], bool]] = []
    for part in schedule.parts(settings, classes[rows]):
        joins = runs and not runs[-1][1] and len(runs[-1][0]) < _SHORT_RUN
        runs.append((np.concatenate([runs.pop()[0] if joins else rows[:0], rows[part.rows]]), part.then_snapshot))
    return runs


def sample_shares(settings: Settings, classes: NDArray[np.int64]) -> NDArray[np.float64]:
    """What a mistake on each sample adds to the loss that candidates are compared by."""
    counts = np.maximum(np.bincount(classes), _FEWEST_FOR_A_FULL_SAY)
    shares = 1 / counts[classes] if settings.balanced else np.ones(len(classes))
    return shares / shares.sum()


def clear_winner(wrong: Sequence[NDArray[np.bool_]], shares: NDArray[np.float64]) -> int:
    """The candidate with the lowest loss, if it beats the first by more than a standard error. Else the first."""
    best = int(np.argmin(np.array(wrong) @ shares))
    gains = (wrong[0].astype(np.float64) - wrong[best]) * shares
    return best if gains.sum() > np.linalg.norm(gains) * (1 + 1e-9) else 0
