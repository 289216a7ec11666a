"""The ensemble's loss against β. The perceptrons are evaluated once, however many values of β there are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .batches import batches
from .engine import Tallies
from .software import SoftwareEngine, tally

# Three values an octave, from 1 to 1024.
BETA_GRID = tuple(float(f"{2 ** (step / 3):.3g}") for step in range(31))
_FOLDS = 5


def mistakes(
    engine: SoftwareEngine,
    tallies: Tallies,
    votes: NDArray[np.bool_],
    classes: NDArray[Any],
    betas: Sequence[float],
) -> NDArray[np.bool_]:
    """Whether the ensemble gets each sample (column) wrong, at each β (row)."""
    settings = engine.settings
    wrong = np.empty((len(betas), len(classes)), dtype=np.bool_)
    weights = [engine.weights(replace(settings, beta=beta), tallies) for beta in betas]
    for rows in batches(len(classes), width=settings.perceptrons):
        fired = votes[rows].astype(engine.product_type)
        for index, alphas in enumerate(weights):
            wrong[index, rows] = engine.decision(settings, alphas, tallies.counts, fired).classes != classes[rows]
    return wrong


def validation_loss(
    engine: SoftwareEngine, samples: NDArray[Any], classes: NDArray[np.int64], betas: Sequence[float]
) -> NDArray[np.float64]:
    """The cross-validated loss at each β. Tallies add up, so a fold is left out by subtracting it."""
    class_count = engine.settings.classes
    votes = engine.votes(samples)
    everything = tally(votes, classes, class_count)
    folds = np.empty(len(classes), dtype=np.int64)
    folds[np.argsort(classes, kind="stable")] = np.arange(len(classes)) % _FOLDS
    wrong = np.empty((len(betas), len(classes)), dtype=np.bool_)
    for fold in np.unique(folds):
        held = folds == fold
        left_out = tally(votes[held], classes[held], class_count)
        rest = Tallies(everything.fires - left_out.fires, everything.counts - left_out.counts)
        wrong[:, held] = mistakes(engine, rest, votes[held], classes[held], betas)
    shares = 1 / everything.counts[classes] if engine.settings.balanced else None
    return np.average(wrong, axis=1, weights=shares)


def best_index(losses: NDArray[np.float64]) -> int:
    """The lowest point of a profile once it is smoothed, or the middle one of several."""
    smooth = np.convolve(np.pad(losses, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    lowest = np.flatnonzero(smooth <= smooth.min() + 1e-12)
    return int(lowest[(len(lowest) - 1) // 2])
