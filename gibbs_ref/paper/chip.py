"""Have a chip confirm points of a bit-exact curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..batches import Progress, batches, silent
from ..compare import compare
from ..data import Dataset
from ..engine import Engine
from ..learner import accuracy
from ..model import Model
from ..profile import Part
from ..reference import ReferenceEngine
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
    """The tallies, weights, scores and classes in which the two differ."""


def confirm(
    make_chip: Callable[[Settings], Engine],
    settings: Settings,
    parts: Sequence[Part],
    best_beta: float,
    *,
    encode: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray,
    progress: Progress = silent,
) -> Confirmation:
    """The chip learns the first part once, then predicts the start of the last at five values of β."""
    x, classes = parts[0]
    test_codes, test_classes = encode(parts[-1][0][:_TEST_SAMPLES]), parts[-1][1][:_TEST_SAMPLES]
    betas = [float(f"{best_beta * multiple:.3g}") for multiple in _MULTIPLES_OF_BEST]

    def run(engine: Engine, name: str) -> tuple[list[float], list[NDArray[Any]]]:
        """The engine's losses, and all that it should have in common with the other."""
        engine.configure(settings)
        width = max(settings.features, settings.perceptrons) * engine.slowness
        for rows in batches(len(x), width=width, step=f"{name} learning", progress=progress):
            engine.learn(encode(x[rows]), classes[rows])
        tallies = engine.read_tallies()
        losses, results = [], [tallies.fires, tallies.counts]
        for done, beta in enumerate(betas):
            progress(f"{name} predicting", done, len(betas))
            engine.set_beta(beta)
            prediction = engine.predict(test_codes)
            losses.append(float(np.mean(prediction.classes != test_classes)))
            results += [engine.read_weights(), prediction.scores, prediction.classes]
        progress(f"{name} predicting", len(betas), len(betas))
        return losses, results

    with make_chip(settings) as chip:
        chip_losses, found = run(chip, "chip")
    reference_losses, expected = run(ReferenceEngine(), "reference")
    mismatches = sum(int(np.count_nonzero(a != b)) for a, b in zip(found, expected, strict=True))
    return Confirmation(betas, len(test_classes), chip_losses, reference_losses, mismatches)


def confirm_model(model: Model, chip: Engine, data: Dataset, *, progress: Progress = silent) -> Confirmation:
    """As `confirm`, at the model's own β alone: for a model that must learn afresh for each β, or set thresholds."""
    test = (data.train if data.held_out.y is None else data.held_out).take(slice(_TEST_SAMPLES))
    found = compare(model, chip, data.train, test, progress=progress)
    losses = [[1 - (accuracy(model, prediction, test) or 0)] for prediction in (found.prediction, found.expected)]
    return Confirmation([model.settings.beta], len(test), losses[0], losses[1], found.mismatches)
