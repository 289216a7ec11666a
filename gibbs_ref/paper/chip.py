"""Have a chip confirm points of a bit-exact curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..batches import Progress, silent
from ..data import Dataset, Samples
from ..encoders.encoder import Quantiser
from ..engine import Engine, Tallies
from ..labels import Labels
from ..learning.compare import compare
from ..learning.profile import Split
from ..model.model import Model, labels_of
from ..spec import Settings

_TEST_SAMPLES = 500
_MULTIPLES_OF_BEST = (1 / 8, 1 / 3, 1, 3, 8)


@dataclass(frozen=True)
class Confirmation:
    beta: list[float]
    test_samples: int
    test_loss: list[float]
    """From the chip's own predictions."""
    reference_test_loss: list[float]
    """The reference's, on the same samples."""
    mismatches: int
    """The values in which the two differ, as `compare` counts them."""


def confirm(model: Model, chip: Engine, data: Dataset, best_beta: float, progress: Progress = silent) -> Confirmation:
    """The chip learns once, then predicts the start of the test part at five values of β.

    Under the margin rule, or with filters, it does so at the best β alone.
    """
    once = not model.settings.is_papers_method
    betas = [best_beta] if once else [float(f"{best_beta * multiple:.3g}") for multiple in _MULTIPLES_OF_BEST]
    model = replace(model, settings=replace(model.settings, beta=betas[0]))
    test = (data.train if data.held_out.y is None else data.held_out).take(slice(_TEST_SAMPLES))
    found = compare(model, chip, data.train, test, betas=betas, progress=progress)
    classes = model.labels.classes(labels_of(test))
    right = np.array([[prediction.classes == classes for prediction in both] for both in found.predictions])
    # The two forms can differ in the last digit, so either alone would change reported figures.
    losses = 1 - right.mean(axis=2) if once else (~right).mean(axis=2)
    return Confirmation(betas, len(test), losses[:, 0].tolist(), losses[:, 1].tolist(), found.mismatches)


def confirm_encoded(
    settings: Settings, chip: Engine, parts: Sequence[Split], best_beta: float, progress: Progress = silent
) -> Confirmation:
    """As `confirm`, for parts that hold codes and class numbers already."""
    features, cuts = settings.features, np.arange(1, 1 << settings.planes) - 0.5
    unchanged = Quantiser("planes", features, np.arange(features), np.tile(cuts, (features, 1)))
    model = Model(settings, unchanged, Labels(tuple(range(settings.classes))), Tallies.zeros(settings))
    return confirm(model, chip, Dataset(*(Samples(*part) for part in parts)), best_beta, progress)
