"""Choose β and the encoder by cross-validation. A fold is left out by subtracting its tallies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.batches import batches
from gibbs_ref.engine import Tallies
from gibbs_ref.spec import Settings

from ..interface import Candidate, Fired
from ..teaching import Classes
from ..validation import FOLDS, clear_winner, folds, sample_shares
from .state import Arithmetic, tally

# Three values an octave, from 1 to 1024.
BETA_GRID = tuple(float(f"{2 ** (step / 3):.3g}") for step in range(31))
# Every β reads a batch again, so batches shrink by this much to stay in the processor's cache.
_CACHE_SHRINK = 16


class _Validated(NamedTuple):
    number: int
    settings: Settings
    loss: float
    wrong: NDArray[np.bool_]


def best_candidate(
    arithmetic: Arithmetic, candidates: Sequence[Candidate], classes: Classes, *, choose_beta: bool
) -> tuple[int, Settings]:
    """The best of the usual candidates, unless a special one is clearly better."""

    def validated(number: int) -> _Validated:
        settings = candidates[number].settings
        betas = BETA_GRID if choose_beta else (settings.beta,)
        wrong = validation_mistakes(arithmetic, settings, candidates[number].votes(), classes, betas)
        losses = np.average(wrong, axis=1, weights=1 / np.bincount(classes)[classes] if settings.balanced else None)
        best = best_index(losses)
        return _Validated(number, replace(settings, beta=betas[best]), losses[best], wrong[best])

    usual, special = ([n for n, each in enumerate(candidates) if each.special == kind] for kind in (False, True))
    results = [min(map(validated, usual), key=lambda result: result.loss)]
    results += map(validated, special if results[0].wrong.any() else [])
    winner = results[clear_winner([result.wrong for result in results], sample_shares(results[0].settings, classes))]
    return winner.number, winner.settings


def validation_mistakes(
    arithmetic: Arithmetic, settings: Settings, votes: Fired, classes: Classes, betas: Sequence[float]
) -> NDArray[np.bool_]:
    """Whether each sample (column) is got wrong at each β (row), by the tallies of the other folds."""
    everything = tally(votes, classes, settings.classes)
    wrong = np.empty((len(betas), len(classes)), dtype=np.bool_)
    for held in folds(classes, FOLDS):
        left_out = tally(votes[held], classes[held], settings.classes)
        rest = Tallies(everything.fires - left_out.fires, everything.counts - left_out.counts)
        wrong[:, held] = mistakes(arithmetic, settings, rest, votes[held], classes[held], betas)
    return wrong


def mistakes(
    arithmetic: Arithmetic, settings: Settings, tallies: Tallies, votes: Fired, classes: Classes, betas: Sequence[float]
) -> NDArray[np.bool_]:
    """Whether the ensemble gets each sample (column) wrong, at each β (row)."""
    wrong = np.empty((len(betas), len(classes)), dtype=np.bool_)
    weights = [arithmetic.weights(replace(settings, beta=beta), tallies) for beta in betas]
    for rows in batches(len(classes), width=settings.perceptrons * _CACHE_SHRINK):
        fired = votes[rows].astype(arithmetic.product_type)
        for index, alphas in enumerate(weights):
            wrong[index, rows] = arithmetic.decision(settings, alphas, tallies.counts, fired).classes != classes[rows]
    return wrong


def best_index(losses: NDArray[np.float64]) -> int:
    """The lowest point of a profile once it is smoothed, or the middle one of several."""
    smooth = np.convolve(np.pad(losses, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    lowest = np.flatnonzero(smooth <= smooth.min() + 1e-12)
    return int(lowest[(len(lowest) - 1) // 2])
