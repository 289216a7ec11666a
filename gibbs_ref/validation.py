"""Cross-validation on the votes of training samples, for each rule."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .engine import Tallies
from .profile import mistakes
from .schedule import Schedule
from .software import SoftwareEngine, tally
from .spec import Settings

_FOLDS = 5
# Past this many samples, the margin rule's two folds tell as much as five, in a quarter of the time.
_PLENTY = 2000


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


def margin_mistakes(
    settings: Settings, schedule: Schedule, votes: NDArray[np.bool_], classes: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Whether each sample is got wrong by counters that learned the other folds."""
    from .kernels.margin import Counters

    wrong = np.empty(len(classes), dtype=np.bool_)
    for held in _folds(classes, _FOLDS if len(classes) <= _PLENTY else 2):
        rest, counters = np.flatnonzero(~held), Counters(settings, Tallies.zeros(settings))
        counters.count(classes[rest])
        for part in schedule.parts(settings, classes[rest]):
            counters.correct(votes[rest[part.rows]], classes[rest[part.rows]])
            if part.then_snapshot:
                counters.snapshot()
        counters.average()
        wrong[held] = counters.decide(votes[held]).classes != classes[held]
    return wrong


def sample_shares(settings: Settings, classes: NDArray[np.int64]) -> NDArray[np.float64]:
    """What a mistake on each sample adds to the loss."""
    shares = 1 / np.bincount(classes)[classes] if settings.balanced else np.ones(len(classes))
    return shares / shares.sum()


def clear_winner(wrong: Sequence[NDArray[np.bool_]], shares: NDArray[np.float64]) -> int:
    """The candidate with the lowest loss, if it beats the first by more than a standard error. Else the first."""
    best = int(np.argmin(np.array(wrong) @ shares))
    gains = (wrong[0].astype(np.float64) - wrong[best]) * shares
    return best if gains.sum() > np.linalg.norm(gains) * (1 + 1e-9) else 0
