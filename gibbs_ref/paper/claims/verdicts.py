"""A claim with its verdict, and the yardsticks that several claims share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..summary import MeanProfile

BETA_TOLERANCE = 0.25
LOSS_TOLERANCE = 0.02

NEAR_BETA = f"within {BETA_TOLERANCE:.0%}"
SAME_BETA = f"all {NEAR_BETA} of their geometric mean"
BEATS_BEST = f"lower by over {LOSS_TOLERANCE}"


@dataclass(frozen=True)
class Claim:
    """A statement that an experiment tests, with its verdict.

    Parameters
    ----------
    claim : the statement.
    paper, ours : the paper's value, and the one measured.
    criterion : what must be true for the claim to stand.
    verdict : `agrees` or `disagrees` with the paper. Where the paper has no result, `holds` or `fails`.
    """

    claim: str
    paper: str
    ours: str
    criterion: str
    verdict: str

    @property
    def stands(self) -> bool:
        return self.verdict in ("agrees", "holds")


def stated_claim(claim: str, *, paper: str, ours: str, criterion: str, met: bool) -> Claim:
    return Claim(claim, paper, ours, criterion, "agrees" if met else "disagrees")


def open_claim(claim: str, *, paper: str = "left open", ours: str, criterion: str, met: bool) -> Claim:
    return Claim(claim, paper, ours, criterion, "holds" if met else "fails")


def near(beta: float, target: float) -> bool:
    return abs(beta / target - 1) <= BETA_TOLERANCE


def beats(loss: float, rival: float) -> bool:
    return loss < rival - LOSS_TOLERANCE


def listed(values: Iterable[float], form: str = ".3f") -> str:
    return ", ".join(format(value, form) for value in values)


def same_best_beta(claim: str, profiles: Sequence[MeanProfile], cases: str) -> Claim:
    """The claim that the profiles have their minimum in one place, on training data and on test data."""
    train, test = [p.best_beta for p in profiles], [p.best_test_beta for p in profiles]

    def alike(betas: list[float]) -> bool:
        centre = math.prod(betas) ** (1 / len(betas))
        return all(near(beta, centre) for beta in betas)

    def shown(betas: list[float]) -> str:
        return listed(betas, "g") if len(betas) <= 5 else f"{min(betas):g} to {max(betas):g}"

    return stated_claim(
        claim,
        paper="one β",
        ours=f"{cases}: {shown(train)} (training); {shown(test)} (test)",
        criterion=f"on each part, {SAME_BETA}",
        met=alike(train) and alike(test),
    )
