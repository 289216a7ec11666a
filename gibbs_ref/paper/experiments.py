"""Run experiments by name, and judge their claims."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InputError
from . import assumptions, descent, gaussian, hardware, mnist, networks, readings
from .claims import figures as claims
from .claims import outlook as outlook_claims
from .claims.verdicts import Claim
from .profiles import BothArithmetics
from .study import Study


class _Experiment(NamedTuple):
    title: str
    measure: Callable[[Study], Any]
    judge: Callable[[Any], Iterable[Claim]]
    assume: Callable[[Study], list[str]]
    needs_mnist: bool = False
    confirmed: Callable[[Any], list[BothArithmetics]] = lambda numbers: []
    """The curves that a chip can confirm."""


_EXPERIMENTS = {
    "2": _Experiment("Single perceptrons", gaussian.single_losses, claims.of_single_losses, assumptions.of_dimensions),
    "3": _Experiment(
        "Loss against β",
        gaussian.teacher_profiles,
        claims.of_teacher_profiles,
        assumptions.of_teacher_profiles,
        confirmed=lambda numbers: numbers.profiles,
    ),
    "4": _Experiment("Varying n, N and d", gaussian.size_sweeps, claims.of_size_sweeps, assumptions.of_size_sweeps),
    "5": _Experiment("Ten teachers", gaussian.ten_teachers, claims.of_teachers, assumptions.of_teachers),
    "6": _Experiment(
        "The best β and its formula", gaussian.best_betas, claims.of_best_betas, assumptions.of_dimensions
    ),
    "7": _Experiment(
        "MNIST, even or odd",
        mnist.mnist_parity,
        claims.of_mnist_parity,
        assumptions.of_mnist_parity,
        needs_mnist=True,
        confirmed=lambda numbers: [numbers.raw, numbers.centred],
    ),
    "8": _Experiment(
        "Three MNIST tasks", mnist.mnist_tasks, claims.of_mnist_tasks, assumptions.of_mnist_tasks, needs_mnist=True
    ),
    "merge": _Experiment(
        "Merging into one perceptron", readings.merging, outlook_claims.of_merging, assumptions.of_merging
    ),
    "population": _Experiment(
        "A population with equal votes", readings.population, outlook_claims.of_population, assumptions.of_formula_beta
    ),
    "batches": _Experiment(
        "Losses from mini-batches", readings.mini_batches, outlook_claims.of_mini_batches, assumptions.of_formula_beta
    ),
    "members": _Experiment(
        "Networks as members", networks.richer_members, outlook_claims.of_richer_members, assumptions.of_richer_members
    ),
    "pretraining": _Experiment(
        "A start for gradient training", descent.pretraining, outlook_claims.of_pretraining, assumptions.of_pretraining
    ),
    "hardware": _Experiment(
        "The steps to hardware", hardware.hardware_costs, outlook_claims.of_hardware_costs, assumptions.of_formula_beta
    ),
}

FIGURES = tuple(_EXPERIMENTS)
"""The paper's figures by number, then the experiments on its discussion by name."""


@dataclass(frozen=True)
class Finding:
    """What one experiment measured, and its verdicts.

    Parameters
    ----------
    title : the figure's title.
    numbers : the experiment's result: a dataclass that `dataclasses.asdict` makes ready for JSON.
    claims : the claims that it tests.
    assumed : the settings of this figure that the paper's main text does not give.
    mismatches : the values in which the study's chip differed from the reference. None if no chip took part.
    """

    title: str
    numbers: Any
    claims: list[Claim]
    assumed: list[str]
    mismatches: int | None


def chosen_figures(study: Study, figures: Iterable[str] = ()) -> list[str]:
    """The figures that were asked for, in the paper's order. With none, all that the study has the data for."""
    wanted = set(figures)
    if unknown := sorted(wanted - set(FIGURES)):
        raise InputError(f"there is no figure '{unknown[0]}'; the figures are {', '.join(FIGURES)}")
    possible = [name for name in FIGURES if study.mnist is not None or not _EXPERIMENTS[name].needs_mnist]
    if impossible := sorted(wanted - set(possible)):
        raise InputError(f"figure {impossible[0]} needs MNIST: give the folder of its four IDX files with --mnist")
    return [name for name in possible if name in wanted or not wanted]


def reproduce(figure: str | int, study: Study | None = None) -> Finding:
    """Run one experiment, and judge its claims.

    Parameters
    ----------
    figure : one of the `FIGURES`.
    study : the sizes, by default `Study()`. Figures that are given the same study share their measurements.
    """
    study = study or Study()
    [name] = chosen_figures(study, [str(figure)])
    experiment = _EXPERIMENTS[name]
    numbers = experiment.measure(study)
    chips = [both.chip for both in experiment.confirmed(numbers) if both.chip is not None]
    mismatches = sum(chip.mismatches for chip in chips) if chips else None
    return Finding(experiment.title, numbers, list(experiment.judge(numbers)), experiment.assume(study), mismatches)
