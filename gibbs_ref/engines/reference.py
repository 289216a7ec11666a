"""The fast form of the bit-exact reference. The `plain` modules define what it must give."""

from functools import cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import engine, spec
from ..batches import batches
from ..engine import Prediction, Tallies
from ..fixed import exp, ratio, scale
from ..spec import Settings
from .software import RuleState, SoftwareEngine

if TYPE_CHECKING:
    from ..front_ends.dense.kernel import DensePerceptrons
    from ..front_ends.image.kernel import ConvolutionalPerceptrons
    from ..rules.margin.counters import Counters


@cache
def _every_exp() -> NDArray[np.int64]:
    return np.array([exp(code) for code in range(spec.EXPONENT_MAX + 1)])


class ReferenceEngine(SoftwareEngine):
    """Gives the chip's results, bit for bit.

    The gibbs rule's weighted vote runs in float32, which is exact here: the limits in `spec` keep every partial sum
    a whole number below 2^24.
    """

    product_type = np.float32
    _weight_type = np.int64
    _perceptrons: "DensePerceptrons | ConvolutionalPerceptrons"
    _filters: "ConvolutionalPerceptrons"

    def configure(self, settings: Settings) -> None:
        from ..front_ends.dense.kernel import DensePerceptrons
        from ..front_ends.image.kernel import ConvolutionalPerceptrons

        super().configure(settings)
        if settings.convolution:
            self._perceptrons = self._filters = ConvolutionalPerceptrons(settings)
        else:
            self._perceptrons = DensePerceptrons(settings)

    def _new_state(self, tallies: Tallies) -> RuleState:
        from ..rules.margin.counters import Counters

        return Counters(self.settings, tallies) if self.settings.margin_rule else super()._new_state(tallies)

    def _counters_for(self, action: str) -> "Counters":
        engine.check_rule(self.settings, "margin", action)
        return cast("Counters", self._state)

    def _checked(self, samples: ArrayLike) -> NDArray[Any]:
        return engine.checked_samples(self.settings, samples)

    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        codes = self._checked(samples)
        return self._perceptrons.votes(codes)

    def relearn(self, samples: ArrayLike, classes: ArrayLike) -> None:
        counters, codes = self._counters_for("relearning"), self._checked(samples)
        checked = engine.checked_classes(self.settings, classes, len(codes))
        for rows in batches(len(codes), width=self.settings.perceptrons):
            counters.correct(self._perceptrons.votes(codes[rows]), checked[rows])

    def snapshot(self) -> None:
        counters = self._counters_for("a snapshot")
        engine.check_snapshot_room(counters.snapshots)
        counters.snapshot()

    def average(self) -> None:
        self._counters_for("averaging").average()

    def calibrate(self, samples: ArrayLike) -> None:
        codes = engine.checked_survey(self.settings, samples)
        self._filters.calibrate(codes)
        self.write_tallies(Tallies.zeros(self.settings))

    def read_thresholds(self) -> NDArray[np.int64]:
        engine.check_filters(self.settings)
        return self._filters.thresholds.copy()

    def write_thresholds(self, thresholds: ArrayLike) -> None:
        checked = engine.checked_thresholds(self.settings, thresholds)
        self._filters.thresholds = checked

    def write_weights(self, weights: ArrayLike) -> None:
        self._state.weights = engine.checked_weights(self.settings, weights)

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
