"""The ensemble in the paper's own arithmetic: Gaussian weights, real features, floating point."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..batches import batches
from ..engine import Prediction, Tallies
from ..errors import InputError
from ..spec import Settings
from .software import SoftwareEngine


def gaussian_weights(seed: int, perceptrons: int, features: int) -> NDArray[np.float64]:
    """A row of standard normal weights for each perceptron."""
    # NumPy has frozen RandomState's stream, so a saved model keeps its perceptrons.
    return np.random.RandomState(seed).standard_normal((perceptrons, features))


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


class FloatEngine(SoftwareEngine):
    """Takes real-valued samples. Weights run from 0 to 1, and scores from −1 to 1."""

    product_type = _weight_type = np.float64

    def configure(self, settings: Settings) -> None:
        if settings.margin_rule or settings.convolution:
            raise InputError("the float engine is the paper's own method: the gibbs rule, with dense perceptrons")
        super().configure(settings)
        self._normals = gaussian_weights(settings.seed, settings.perceptrons, settings.features)

    def _checked(self, samples: ArrayLike) -> NDArray[Any]:
        values = np.asarray(samples)
        if values.shape[1:] != (self.settings.features,):
            raise InputError(f"samples must have {self.settings.features} columns, not the shape {values.shape}")
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise InputError("samples must be finite numbers")
        return values

    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        values = self._checked(samples)
        fired = np.empty((len(values), self.settings.perceptrons), dtype=np.bool_)
        for rows in batches(len(values), width=max(self._normals.shape)):
            fired[rows] = values[rows] @ self._normals.T > 0
        return fired

    def write_weights(self, weights: ArrayLike) -> None:
        values, shape = np.array(weights, dtype=np.float64), (self.settings.classes, self.settings.perceptrons)
        if values.shape != shape or not ((values >= 0) & (values <= 1)).all():
            raise InputError(f"weights must be numbers from 0 to 1 in the shape {shape}")
        self._state.weights = values

    @staticmethod
    def weights(settings: Settings, tallies: Tallies) -> NDArray[Any]:
        return gibbs_weights(losses(settings, tallies), settings.beta) * (tallies.counts > 0)[:, None]

    @staticmethod
    def decision(
        settings: Settings, weights: NDArray[Any], counts: NDArray[np.int64], votes: NDArray[Any]
    ) -> Prediction:
        totals = weights.sum(axis=1)
        scores = (2 * (votes @ weights.T) - totals) / np.where(totals > 0, totals, 1)
        if settings.paper_rule:
            scores[:, 0] *= -1
        scores[:, counts == 0] = -np.inf
        return Prediction(scores.argmax(axis=1), scores)
