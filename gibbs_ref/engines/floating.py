"""The ensemble in the paper's own arithmetic: Gaussian weights, real features, floating point."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..batches import batches
from ..errors import InputError
from ..rules.gibbs.floating import FLOATING_POINT
from ..rules.gibbs.rule import GibbsRule
from ..spec import Settings
from .software import SoftwareEngine


def gaussian_weights(seed: int, perceptrons: int, features: int) -> NDArray[np.float64]:
    """A row of standard normal weights for each perceptron."""
    # NumPy has frozen RandomState's stream, so a saved model keeps its perceptrons.
    return np.random.RandomState(seed).standard_normal((perceptrons, features))


class FloatEngine(SoftwareEngine):
    """Takes real-valued samples. Weights run from 0 to 1, and scores from −1 to 1."""

    _weight_type = np.float64
    rule = GibbsRule(FLOATING_POINT)

    def configure(self, settings: Settings) -> None:
        if not settings.is_papers_method:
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
