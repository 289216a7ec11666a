"""The paper's arithmetic for the gibbs rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.engine import Prediction, Tallies
from gibbs_ref.spec import Settings

from .state import Arithmetic


def gibbs_weights(losses: NDArray[Any], beta: float) -> NDArray[np.float64]:
    """exp(−β·loss) along the last axis, scaled so that the best is 1. An infinite β leaves only the best."""
    excess = losses - losses.min(axis=-1, keepdims=True)
    return np.where(excess > 0, 0.0, 1.0) if beta == np.inf else np.exp(-beta * excess)


def losses(settings: Settings, tallies: Tallies) -> NDArray[np.float64]:
    """Each perceptron's training loss, as each class (row) sees it."""
    fires, counts = tallies.fires, tallies.counts
    if settings.paper_rule:
        return np.tile((fires[0] + counts[1] - fires[1]) / max(counts.sum(), 1), (2, 1))
    rates = fires / np.maximum(counts, 1)[:, None]
    others = (rates.sum(axis=0) - rates) / max(int(np.count_nonzero(counts)) - 1, 1)
    return (1 - rates + others) / 2


def weights(settings: Settings, tallies: Tallies) -> NDArray[Any]:
    return gibbs_weights(losses(settings, tallies), settings.beta) * (tallies.counts > 0)[:, None]


def decision(settings: Settings, weights: NDArray[Any], counts: NDArray[np.int64], votes: NDArray[Any]) -> Prediction:
    totals = weights.sum(axis=1)
    scores = (2 * (votes @ weights.T) - totals) / np.where(totals > 0, totals, 1)
    if settings.paper_rule:
        scores[:, 0] *= -1
    scores[:, counts == 0] = -np.inf
    return Prediction(scores.argmax(axis=1), scores)


FLOATING_POINT = Arithmetic(weights, decision, np.float64, 1.0)
