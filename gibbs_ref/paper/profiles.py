"""One problem's profile in both arithmetics, as figures 3 and 7 show it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..engine import Tallies
from ..engines.reference import ReferenceEngine
from ..ensemble.ensemble import Members, gibbs_profile, member_votes
from ..learning.profile import Profile, Split, engine_profile
from ..rules.gibbs.tuning import BETA_GRID
from ..rules.gibbs.votes import Votes
from ..spec import Settings
from .chip import Confirmation, confirm_encoded
from .study import Study
from .summary import FINE_BETAS, MeanProfile, Spread

Voted = list[tuple[Votes, NDArray[np.int64]]]
"""The votes and classes of the training part, then those of the test part."""

_BETAS_AND_LIMITS = (0, *FINE_BETAS, np.inf)


def vote(members: Members, parts: Sequence[Split]) -> Voted:
    return [(member_votes(members, x), classes) for x, classes in parts]


def task_losses(tallies: Tallies, positive: Iterable[int] = (1,)) -> NDArray[np.float64]:
    """Each perceptron's loss when the `positive` classes stand against the rest. It needs no sample."""
    is_positive = np.isin(np.arange(len(tallies.counts)), list(positive))
    wrong = np.where(is_positive[:, None], tallies.counts[:, None] - tallies.fires, tallies.fires)
    return wrong.sum(axis=0) / tallies.counts.sum()


def training_losses(voted: Voted) -> NDArray[np.float64]:
    votes, classes = voted[0]
    return task_losses(votes.tally(classes, 2))


def float_profile(voted: Voted, losses: NDArray[np.float64] | None = None) -> Profile:
    """Its first and last columns are the limits β = 0 and β → ∞."""
    return gibbs_profile(training_losses(voted) if losses is None else losses, voted, _BETAS_AND_LIMITS)


def mean_float_profile(profiles: Sequence[Profile]) -> MeanProfile:
    return MeanProfile.of(profiles, slice(1, -1))


@dataclass(frozen=True)
class BothArithmetics:
    floating: MeanProfile
    zero_beta_test_loss: Spread
    infinite_beta_test_loss: Spread
    planes: int
    bit_exact: MeanProfile
    chip: Confirmation | None
    """For the first seed."""

    @classmethod
    def measure(
        cls,
        study: Study,
        float_profiles: Sequence[Profile],
        settings: Settings,
        encoded_parts: Callable[[int], Sequence[Split]],
        seeds: Iterable[int],
    ) -> Self:
        """Add the bit-exact curve. `encoded_parts` gives a seed's data as the chip takes it."""
        engine, profiles = ReferenceEngine(), []
        for seed in seeds:
            engine.configure(replace(settings, seed=seed))
            profiles.append(engine_profile(engine, encoded_parts(seed), BETA_GRID))
        bit_exact, chip = MeanProfile.of(profiles), None
        if study.chip is not None:
            first = replace(settings, seed=study.seed)
            with study.chip(first) as opened:
                chip = confirm_encoded(first, opened, encoded_parts(study.seed), bit_exact.best_beta, study.progress)
        test = Spread.of([profile.test_loss for profile in float_profiles])
        return cls(mean_float_profile(float_profiles), test[0], test[-1], settings.planes, bit_exact, chip)
