"""The merged perceptron as the starting point for gradient training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..ensemble.ensemble import Ensemble
from ..learning.profile import Split
from ..spec import paper_beta
from .study import Study, random_perceptrons, teacher_parts
from .summary import Spread

BATCH = 50
PASSES = 2
LEARNING_RATES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_CHECKPOINTS = 41


@dataclass(frozen=True)
class Descent:
    learning_rate: float
    """The one with the lowest mean training loss over the whole descent."""
    test_loss: Spread


@dataclass(frozen=True)
class Pretraining:
    samples_seen: list[int]
    """By gradient descent. The pass that made the merged perceptron is not counted."""
    merged_start: Descent
    random_start: Descent


def pretraining(study: Study) -> Pretraining:
    """Logistic regression by stochastic gradient descent, from the merged perceptron and from a random one."""
    steps = PASSES * -(-study.samples // BATCH)
    checkpoints = np.unique(np.linspace(0, steps, _CHECKPOINTS).round().astype(np.int64))
    merged, random = [], []
    for seed in study.each_seed("gradient training"):
        parts = teacher_parts(study.features, study.samples, seed)
        members = random_perceptrons(study.features, study.perceptrons, seed)
        start = Ensemble.fit(members, *parts[0]).merged(paper_beta(study.features))
        merged.append(_losses_along_descent(start, parts, checkpoints))
        random.append(_losses_along_descent(members.weights[0], parts, checkpoints))
    return Pretraining((checkpoints * BATCH).tolist(), _at_best_rate(merged), _at_best_rate(random))


def _losses_along_descent(start: NDArray[Any], parts: list[Split], checkpoints: NDArray[np.int64]) -> NDArray[Any]:
    """The 0-1 loss for each part, checkpoint and learning rate."""
    x, classes = parts[0]
    # Both starts have length 1, so that only their directions differ.
    path = [np.outer(start / np.linalg.norm(start), np.ones(len(LEARNING_RATES)))]
    for step in range(checkpoints[-1]):
        rows = np.arange(step * BATCH, (step + 1) * BATCH) % len(x)
        chances = (1 + np.tanh(x[rows] @ path[-1] / 2)) / 2
        gradients = x[rows].T @ (chances - classes[rows, None]) / BATCH
        path.append(path[-1] - gradients * LEARNING_RATES)
    kept = np.hstack([path[step] for step in checkpoints])
    losses = [np.mean((x @ kept > 0) != classes[:, None], axis=0) for x, classes in parts]
    return np.reshape(losses, (len(parts), len(checkpoints), len(LEARNING_RATES)))


def _at_best_rate(by_seed: list[NDArray[Any]]) -> Descent:
    train, test = np.swapaxes(by_seed, 0, 1)
    best = int(train.mean(axis=(0, 1)).argmin())
    return Descent(LEARNING_RATES[best], Spread.of(test[:, :, best]))
