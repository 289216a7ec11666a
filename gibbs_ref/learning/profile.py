"""The ensemble's loss against β. All values of β share the perceptrons' votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..batches import Progress, batches, silent
from ..data import Dataset, Samples
from ..engine import Tallies
from ..engines.floating import losses as perceptron_losses
from ..engines.software import SoftwareEngine
from ..errors import InputError
from ..model import Model
from ..rules.gibbs.votes import Votes
from .learner import Learner

# Three values an octave, from 1 to 1024.
BETA_GRID = tuple(float(f"{2 ** (step / 3):.3g}") for step in range(31))
MARGIN_BETA_GRID = tuple(2.0**power for power in range(-9, -2))
# Every β reads a batch again, so batches shrink by this much to stay in the processor's cache.
_CACHE_SHRINK = 16

Part = tuple[NDArray[Any], NDArray[np.int64]]
"""Samples, and the class of each."""


@dataclass(frozen=True, eq=False)
class Profile:
    """The share of samples that an ensemble gets wrong, at each β. Without test data, the test losses are None."""

    beta: NDArray[np.float64]
    train_loss: NDArray[np.float64]
    test_loss: NDArray[np.float64] | None
    best_single_train_loss: float | None
    """That of the member with the lowest training loss, voting alone. None past two classes."""
    best_single_test_loss: float | None

    @classmethod
    def of_parts(cls, betas: Sequence[float], curves: Sequence[NDArray[np.float64]], singles: Sequence[float]) -> Self:
        """Both lists hold the training part, then the test part if there is one."""
        single_train, single_test, *_ = *singles, None, None
        test_loss = curves[1] if len(curves) > 1 else None
        return cls(np.array(betas, dtype=np.float64), curves[0], test_loss, single_train, single_test)

    @property
    def best_beta(self) -> float:
        """Where the training loss is lowest."""
        return float(self.beta[best_index(self.train_loss)])


def checked_betas(betas: Sequence[float]) -> list[float]:
    values = np.asarray(betas)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "iuf" or not (values >= 0).all():
        raise InputError(f"betas must be a list of numbers of 0 or more, not {betas}")
    return values.astype(np.float64).tolist()


def loss_profile(
    model: Model, data: Dataset, *, betas: Sequence[float] | None = None, progress: Progress = silent
) -> Profile:
    """The profile of a model's perceptrons when they learn `data`. The model's own β and tallies play no part.

    The default `betas` span what is of use to the model's rule. The margin rule learns afresh for each.
    """
    margin_rule = model.settings.margin_rule
    betas = checked_betas((MARGIN_BETA_GRID if margin_rule else BETA_GRID) if betas is None else betas)
    parts = _parts(model, data)
    engine = model.software_engine()
    learner = Learner(model.blank(), engine, progress=progress)
    learner.calibrate(parts[0][0])
    if margin_rule:
        return _margin_profile(learner, parts, betas)
    return engine_profile(engine, parts, betas, encode=model.encode, progress=progress)


def _margin_profile(learner: Learner, parts: Sequence[Part], betas: Sequence[float]) -> Profile:
    """The schedule does not depend on β, so each β's counters learn side by side, from the same votes."""
    from ..rules.margin.counters import Counters

    engine, settings = learner.engine, learner.engine.settings
    by_beta = [Counters(replace(settings, beta=beta), Tallies.zeros(settings)) for beta in betas]
    x, classes = parts[0]
    for part, pieces in learner.encoded_passes(x, classes):
        for rows, codes in pieces:
            votes = engine.votes(codes)
            for counters in by_beta:
                (counters.learn if part.first_pass else counters.correct)(votes, classes[rows])
        if part.then_snapshot:
            for counters in by_beta:
                counters.snapshot()
    for counters in by_beta:
        counters.average()

    def curve(x: NDArray[Any], classes: NDArray[np.int64]) -> NDArray[np.float64]:
        wrong = np.zeros(len(betas), dtype=np.int64)
        for rows, codes in learner.encoded_batches(Samples(x), "losses"):
            votes = engine.votes(codes)
            wrong += [np.count_nonzero(counters.decide(votes).classes != classes[rows]) for counters in by_beta]
        return wrong / len(x)

    return Profile.of_parts(betas, [curve(*part) for part in parts], [])


def _parts(model: Model, data: Dataset) -> list[Part]:
    """The training part, then the test part if it has labels."""
    train = Samples.checked(data.train.x, data.train.y)
    parts = [(train.x, model.training_classes(train))]
    test = None if data.test is None else Samples.checked(data.test.x, data.test.y)
    if test is not None and test.y is not None:
        model.check_batch(test.x)
        parts.append((test.x, model.labels.classes(test.y)))
    return parts


def engine_profile(
    engine: SoftwareEngine,
    parts: Sequence[Part],
    betas: Sequence[float],
    *,
    encode: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray,
    progress: Progress = silent,
) -> Profile:
    """The profile in an engine's own arithmetic. It learns the first part, and is tested on the second."""

    def votes_on(x: NDArray[Any], step: str) -> Votes:
        return Votes(lambda rows: engine.votes(encode(x[rows])), len(x), step=step, progress=progress)

    def curve(votes: Votes, classes: NDArray[np.int64], step: str) -> NDArray[np.float64]:
        wrong = np.zeros(len(betas), dtype=np.int64)
        progress(step, 0, len(votes))
        for rows, fired in votes:
            wrong += mistakes(engine, tallies, fired, classes[rows], betas).sum(axis=1)
            progress(step, rows.stop, len(votes))
        return wrong / len(votes)

    named = zip(parts, ("training", "test"), strict=False)
    voted = [(votes_on(x, f"{name} votes"), classes, f"{name} losses") for (x, classes), name in named]
    tallies = voted[0][0].tally(voted[0][1], engine.settings.classes)
    singles = []
    if engine.settings.classes == 2:
        best = int(perceptron_losses(engine.settings, tallies)[1].argmin())
        singles = [votes.member_loss(best, classes) for votes, classes, _ in voted]
    return Profile.of_parts(betas, [curve(*part) for part in voted], singles)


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
    for rows in batches(len(classes), width=settings.perceptrons * _CACHE_SHRINK):
        fired = votes[rows].astype(engine.product_type)
        for index, alphas in enumerate(weights):
            wrong[index, rows] = engine.decision(settings, alphas, tallies.counts, fired).classes != classes[rows]
    return wrong


def best_index(losses: NDArray[np.float64]) -> int:
    """The lowest point of a profile once it is smoothed, or the middle one of several."""
    smooth = np.convolve(np.pad(losses, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    lowest = np.flatnonzero(smooth <= smooth.min() + 1e-12)
    return int(lowest[(len(lowest) - 1) // 2])
