"""The fast form of the bit-exact reference. Each front end and rule has a `plain` module that defines its results."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..batches import batches
from ..engine import BitExactEngine, Tallies
from ..front_ends.interface import CalibratedVoters, Voters
from ..front_ends.registry import front_end_of
from ..rules.interface import Rule
from ..rules.registry import rule_of
from ..spec import Settings
from . import checks
from .software import SoftwareEngine

if TYPE_CHECKING:
    from ..rules.margin.counters import Counters


class ReferenceEngine(SoftwareEngine, BitExactEngine):
    """Gives the chip's results, bit for bit."""

    _weight_type = np.int64
    _voters: Voters

    @property
    def rule(self) -> Rule:
        return rule_of(self.settings)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._voters = front_end_of(settings).voters(settings)

    def _checked(self, samples: ArrayLike) -> NDArray[Any]:
        return checks.checked_samples(self.settings, samples)

    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        codes = self._checked(samples)
        return self._voters.votes(codes)

    def write_weights(self, weights: ArrayLike) -> None:
        self._state.weights = checks.checked_weights(self.settings, weights)

    def _counters_for(self, action: str) -> "Counters":
        checks.check_action(self.settings, action)
        return cast("Counters", self._state)

    def relearn(self, samples: ArrayLike, classes: ArrayLike) -> None:
        counters, codes = self._counters_for("relearning"), self._checked(samples)
        checked = checks.checked_classes(self.settings, classes, len(codes))
        for rows in batches(len(codes), width=self.settings.perceptrons):
            counters.relearn(self._voters.votes(codes[rows]), checked[rows])

    def snapshot(self) -> None:
        counters = self._counters_for("a snapshot")
        checks.check_snapshot_room(counters.snapshots)
        counters.snapshot()

    def average(self) -> None:
        self._counters_for("averaging").average()

    def _calibrated_voters(self) -> CalibratedVoters:
        checks.check_filters(self.settings)
        return cast(CalibratedVoters, self._voters)

    def calibrate(self, samples: ArrayLike) -> None:
        self._calibrated_voters().calibrate(checks.checked_survey(self.settings, samples))
        self.write_tallies(Tallies.zeros(self.settings))

    def read_thresholds(self) -> NDArray[np.int64]:
        return self._calibrated_voters().thresholds.copy()

    def write_thresholds(self, thresholds: ArrayLike) -> None:
        self._calibrated_voters().thresholds = checks.checked_thresholds(self.settings, thresholds)
