"""The fast form of the bit-exact reference. `plain` defines what it must give."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import spec
from .batches import batches
from .engine import Prediction, Tallies, checked_samples, checked_weights
from .fixed import exp, ratio, scale
from .software import SoftwareEngine
from .spec import Settings
from .strings import sign_matrix, strings


@cache
def _every_exp() -> NDArray[np.int64]:
    return np.array([exp(code) for code in range(spec.EXPONENT_MAX + 1)])


class ReferenceEngine(SoftwareEngine):
    """Gives the chip's results, bit for bit.

    Its matrix products run in float32, which is exact here: the limits in `spec` keep every partial sum
    a whole number below 2^24.
    """

    product_type = np.float32

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._signs = sign_matrix(settings.seed, settings.perceptrons, settings.features).astype(np.float32)
        # Half a unit decides a zero sum, and changes the sign of no other.
        ties = strings(settings.seed, settings.perceptrons).tie
        self._thresholds = np.where(ties, -0.5, 0.5).astype(np.float32)

    def _checked(self, samples: ArrayLike) -> NDArray[Any]:
        return checked_samples(self.settings, samples)

    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        codes = self._checked(samples)
        fired = np.empty((len(codes), self.settings.perceptrons), dtype=np.bool_)
        for rows in batches(len(codes), width=max(self._signs.shape)):
            levels = codes[rows].astype(np.float32) * 2 - ((1 << self.settings.planes) - 1)
            fired[rows] = levels @ self._signs.T > self._thresholds
        return fired

    def write_weights(self, weights: ArrayLike) -> None:
        self._weights = checked_weights(self.settings, weights)

    @staticmethod
    def weights(settings: Settings, tallies: Tallies) -> NDArray[Any]:
        counts = tallies.counts.tolist()
        totals = [sum(counts)] * 2 if settings.paper_rule else counts
        rates = np.stack(
            [
                scale(row, ratio(1, total), spec.RATE_FRACTION_BITS)
                for row, total in zip(tallies.fires, totals, strict=True)
            ]
        )
        if settings.paper_rule:
            energies, divisor = np.tile(rates[0] - rates[1], (2, 1)), 1
        else:
            seen = int(np.count_nonzero(tallies.counts))
            energies, divisor = rates.sum(axis=0) - seen * rates, 2 * max(seen - 1, 1)
        excess = energies - energies.min(axis=1, keepdims=True)
        exponents = scale(excess, ratio(settings.beta_code, divisor), spec.EXPONENT_EXTRA_BITS)
        return _every_exp()[np.minimum(exponents, spec.EXPONENT_MAX)] * (tallies.counts > 0)[:, None]

    @staticmethod
    def decision(
        settings: Settings, weights: NDArray[Any], counts: NDArray[np.int64], votes: NDArray[Any]
    ) -> Prediction:
        totals = weights.sum(axis=1)
        in_favour = votes.astype(np.float32, copy=False) @ weights.T.astype(np.float32)
        scores = 2 * in_favour.astype(np.int64) - totals
        if settings.paper_rule:
            scores[:, 0] *= -1
        for c, total in enumerate(totals.tolist()):
            scores[:, c] = scale(scores[:, c], ratio(1, total), spec.SCORE_FRACTION_BITS)
        scores[:, counts == 0] = spec.UNSEEN_SCORE
        return Prediction(scores.argmax(axis=1), scores)
