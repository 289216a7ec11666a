"""Choose the encoder, and then the margin, by cross-validation. Each fold is learned afresh."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.engine import Tallies
from gibbs_ref.front_ends.registry import front_end_of
from gibbs_ref.schedule import Schedule
from gibbs_ref.spec import Settings

from ..interface import Candidate, Fired
from ..teaching import Classes, Course, Lesson, Source, teach
from ..validation import FOLDS, clear_winner, folds, sample_shares
from .passes import shuffled_passes

# A narrow margin is met once the few samples of a rare class are right, and repeating them then changes nothing.
_WIDE_MARGINS = (32.0, 64.0)
# Past this many samples, two folds tell as much as five, in a quarter of the time.
_PLENTY = 2000
_SHORT_LESSON = 256


def best_candidate(candidates: Sequence[Candidate], classes: Classes, *, choose_margin: bool) -> tuple[int, Settings]:
    """The passes are the default, so their number changes neither choice."""
    first = candidates[0]
    if len(classes) < 2:
        return 0, first.settings
    validation, shares = _Validation(first.settings, classes), sample_shares(first.settings, classes)
    wrong = [validation.mistakes(first.settings, first.votes())]
    if not wrong[0].any():
        return 0, first.settings
    wrong += [validation.mistakes(each.settings, each.votes()) for each in candidates[1:]]
    winner = clear_winner(wrong, shares)
    best = candidates[winner].settings
    if not choose_margin:
        return winner, best
    margins = front_end_of(best).practice.margins + _WIDE_MARGINS * best.balanced
    tried = [replace(best, margin=margin) for margin in margins]
    votes = candidates[winner].votes()
    wrong = [wrong[winner], *(validation.mistakes(settings, votes) for settings in tried[1:])]
    return winner, tried[clear_winner(wrong, shares)]


class _Validation:
    """The order in which each fold learns. Candidates that differ in encoder, β or margin share it."""

    def __init__(self, settings: Settings, classes: Classes) -> None:
        self._classes = classes
        self._folds = [
            (held, _course(settings, np.flatnonzero(~held), classes))
            for held in folds(classes, FOLDS if len(classes) <= _PLENTY else 2)
        ]

    def mistakes(self, settings: Settings, votes: Fired) -> NDArray[np.bool_]:
        """Whether each sample is got wrong by counters that learned the other folds."""
        from .counters import Counters

        classes, wrong = self._classes, np.empty(len(votes), dtype=np.bool_)
        for held, course in self._folds:
            counters = Counters(settings, Tallies.zeros(settings))
            counters.count(classes[~held])
            teach([counters], course, Source(lambda rows, _: votes[rows], classes, settings.perceptrons))
            wrong[held] = counters.decide(votes[held]).classes != classes[held]
        return wrong


def _course(settings: Settings, rows: NDArray[np.int64], classes: Classes) -> Course:
    """Short lessons are joined, since each costs a call. None is a first pass, as the rows are counted apart."""
    whole = shuffled_passes(settings, Schedule(), classes[rows])
    joined: list[Lesson] = []
    for lesson in whole.lessons:
        joins = joined and not joined[-1].then_snapshot and len(joined[-1].rows) < _SHORT_LESSON
        taught = np.concatenate([joined.pop().rows if joins else rows[:0], rows[lesson.rows]])
        joined.append(Lesson(taught, first_pass=False, then_snapshot=lesson.then_snapshot))
    return Course(joined, whole.samples)
