"""The gibbs rule, in either arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gibbs_ref.batches import Progress
from gibbs_ref.engine import Tallies
from gibbs_ref.errors import InputError, check_range
from gibbs_ref.recipe import Recipe
from gibbs_ref.schedule import Schedule
from gibbs_ref.spec import Settings, paper_beta

from ..interface import Candidate, Losses, Rule
from ..teaching import Classes, Course, Lesson, Source
from .floating import losses
from .state import Arithmetic, GibbsState
from .tuning import BETA_GRID, best_candidate, mistakes
from .votes import Votes


@dataclass(frozen=True)
class GibbsRule(Rule):
    arithmetic: Arithmetic

    title = "the gibbs rule"
    actions = ("halving", "writing weights")
    adds_up = True
    needs_bias = False
    betas = BETA_GRID
    rival = "margin"

    def settings_for(self, features: int, recipe: Recipe) -> dict[str, Any]:
        if recipe.beta == "auto":
            return {}
        return {"beta": paper_beta(features) if recipe.beta == "paper" else recipe.beta}

    def options_of(self, settings: Settings) -> dict[str, Any]:
        return {"beta": settings.beta}

    def has_open_options(self, recipe: Recipe) -> bool:
        return recipe.beta == "auto"

    def tune(self, candidates: Sequence[Candidate], classes: Classes, recipe: Recipe) -> tuple[int, Settings]:
        return best_candidate(self.arithmetic, candidates, classes, choose_beta=self.has_open_options(recipe))

    def course(self, settings: Settings, schedule: Schedule, classes: Classes, learned: int) -> Course:
        return Course([Lesson(np.arange(len(classes)))], len(classes))

    def new_state(self, settings: Settings, tallies: Tallies) -> GibbsState:
        return GibbsState(settings, tallies, self.arithmetic)

    def check_tallies(self, tallies: Tallies) -> None:
        check_range("snapshots", tallies.snapshots, 0, 0)
        if (tallies.fires > tallies.counts[:, None]).any():
            raise InputError("a tally is higher than the number of samples in its class")

    def losses(
        self,
        settings: Settings,
        schedule: Schedule,
        parts: Sequence[Source],
        betas: Sequence[float],
        progress: Progress,
    ) -> Losses:
        """The votes are kept, so each sample is evaluated once."""
        named = list(zip(parts, ("training", "test"), strict=False))
        kept = [_kept_votes(part, f"{name} votes", progress) for part, name in named]
        tallies = kept[0].tally(parts[0].classes, settings.classes)
        found = Losses([], [])
        for (part, name), votes in zip(named, kept, strict=True):
            wrong = np.zeros(len(betas), dtype=np.int64)
            progress(f"{name} losses", 0, len(votes))
            for rows, fired in votes:
                wrong += mistakes(self.arithmetic, settings, tallies, fired, part.classes[rows], betas).sum(axis=1)
                progress(f"{name} losses", rows.stop, len(votes))
            found.by_beta.append(wrong / len(votes))
            if settings.classes == 2:
                found.best_single.append(votes.member_loss(self.best_perceptron(settings, tallies), part.classes))
        return found

    def best_perceptron(self, settings: Settings, tallies: Tallies) -> int:
        return int(losses(settings, tallies)[1].argmin())

    def score_unit(self, settings: Settings) -> float:
        return self.arithmetic.score_unit


def _kept_votes(part: Source, step: str, progress: Progress) -> Votes:
    return Votes(lambda rows: part.take(rows, None), len(part.classes), step=step, progress=progress)
