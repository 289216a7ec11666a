"""The claims of the paper's figures, each judged from the numbers of a run."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..gaussian import BestBetas, SingleLosses, SizeSweeps, TeacherProfiles, Teachers
from ..mnist import RawAndCentred
from ..profiles import BothArithmetics
from ..summary import MeanProfile
from .verdicts import (
    BEATS_BEST,
    LOSS_TOLERANCE,
    NEAR_BETA,
    Claim,
    beats,
    listed,
    near,
    open_claim,
    same_best_beta,
    stated_claim,
)

# The three numbers that the paper's text reads off its figures.
_FIGURE_3_BETA = 100
_FIGURE_3_BEST_SINGLE = 0.45
_FIGURE_7_BETA = 20

_GUESS = 0.5
_NEAR_GUESS = 0.05
_BIT_EXACT_TOLERANCE = 0.015
_SEARCH_TOLERANCE = 0.001


def of_single_losses(result: SingleLosses) -> Iterator[Claim]:
    deviations = result.deviation.mean
    yield stated_claim(
        "Single perceptrons' losses crowd around ½ as d grows",
        paper="spread → 0",
        ours=f"d = {listed(result.d, 'd')}: σ = {listed(deviations)}",
        criterion=f"σ falls at each step; means within {LOSS_TOLERANCE} of ½",
        met=all(b < a for a, b in pairwise(deviations))
        and all(abs(mean - _GUESS) <= LOSS_TOLERANCE for mean in result.mean_loss),
    )


def of_teacher_profiles(result: TeacherProfiles) -> Iterator[Claim]:
    cases = f"d = {listed(result.d, 'd')}"
    floating = [both.floating for both in result.profiles]
    yield _beats_best_single(floating, cases)
    yield _generalises(floating, cases)
    # The text does not give the figure's d. The largest here is the one at which the formula comes closest to 100.
    d, largest = result.d[-1], result.profiles[-1]
    yield stated_claim(
        "The position of the minimum",
        paper=f"β ≈ {_FIGURE_3_BETA}",
        ours=f"{largest.floating.best_beta:g} at d = {d} (assumed)",
        criterion=NEAR_BETA,
        met=near(largest.floating.best_beta, _FIGURE_3_BETA),
    )
    single = largest.floating.best_single_train_loss
    yield stated_claim(
        "The best single perceptron is poor",
        paper=f"loss ≈ {_FIGURE_3_BEST_SINGLE}",
        ours=f"{single} at d = {d} (assumed)",
        criterion=f"within {LOSS_TOLERANCE}",
        met=abs(single.mean - _FIGURE_3_BEST_SINGLE) <= LOSS_TOLERANCE,
    )
    limits = [largest.zero_beta_test_loss.mean, largest.infinite_beta_test_loss.mean]
    yield stated_claim(
        "At large d, β = 0 and β → ∞ both amount to guessing",
        paper="loss ≈ ½",
        ours=f"{listed(limits)} at d = {d}",
        criterion=f"within {_NEAR_GUESS}",
        met=all(abs(loss - _GUESS) <= _NEAR_GUESS for loss in limits),
    )
    yield from _of_hardware(result.profiles, cases)


def of_size_sweeps(result: SizeSweeps) -> Iterator[Claim]:
    by_n, by_samples, by_d = result.perceptrons, result.samples, result.features
    n_cases = f"n = {listed(by_n.values, 'd')}"
    yield same_best_beta("The best β does not depend on n", by_n.profiles, n_cases)
    yield same_best_beta(
        "The best β does not depend on N", by_samples.profiles, f"N = {listed(by_samples.values, 'd')}"
    )
    yield open_claim(
        "Sampling noise in the losses explains how it moves with N",
        paper="not studied",
        ours=f"1/√(1/(π²(d−2)) + 1/(4N)) = {listed(by_samples.finite_sample_beta, '.1f')}",
        criterion=f"each training β {NEAR_BETA}",
        met=all(map(near, [profile.best_beta for profile in by_samples.profiles], by_samples.finite_sample_beta)),
    )
    betas = [profile.best_beta for profile in by_d.profiles]
    yield stated_claim(
        "The best β grows with d",
        paper="grows",
        ours=f"d = {listed(by_d.values, 'd')}: {listed(betas, 'g')}",
        criterion="rises at each step",
        met=all(a < b for a, b in pairwise(betas)),
    )
    losses = [profile.loss.mean for profile in by_n.profiles]
    yield stated_claim(
        "More perceptrons give a lower loss",
        paper="falls",
        ours=f"{n_cases}: {listed(losses)}",
        criterion="falls at each step",
        met=all(b < a for a, b in pairwise(losses)),
    )


def of_teachers(result: Teachers) -> Iterator[Claim]:
    yield same_best_beta(
        "The best β does not depend on the teacher", result.profiles, f"{len(result.profiles)} teachers"
    )
    losses = [profile.loss.mean for profile in result.profiles]
    centre = sum(losses) / len(losses)
    yield stated_claim(
        "The lowest loss does not depend on the teacher",
        paper="one loss",
        ours=f"{min(losses):.3f} to {max(losses):.3f}",
        criterion=f"all within {LOSS_TOLERANCE} of their mean",
        met=all(abs(loss - centre) <= LOSS_TOLERANCE for loss in losses),
    )


def of_best_betas(result: BestBetas) -> Iterator[Claim]:
    formula = f"d = {listed(result.d, 'd')}: {listed(result.theory_beta, '.1f')}"
    gap = max(abs(found / theory - 1) for found, theory in zip(result.xi_maximiser, result.theory_beta, strict=True))
    yield stated_claim(
        "ξ is highest at π·√(d−2)",
        paper="equal",
        ours=f"a search differs by at most {gap:.3%}",
        criterion=f"within {_SEARCH_TOLERANCE:.1%}",
        met=gap <= _SEARCH_TOLERANCE,
    )
    yield stated_claim(
        "The measured best β is π·√(d−2)",
        paper=formula,
        ours=f"{listed(result.measured_beta, 'g')} (training); {listed(result.measured_test_beta, 'g')} (test)",
        criterion=f"each {NEAR_BETA}",
        met=all(map(near, result.measured_beta + result.measured_test_beta, result.theory_beta * 2)),
    )


def of_mnist_parity(result: RawAndCentred[BothArithmetics]) -> Iterator[Claim]:
    both, cases = [result.raw, result.centred], "raw, centred"
    for pixels, profile in [("raw", result.raw.floating), ("centred", result.centred.floating)]:
        yield stated_claim(
            f"The position of the minimum, {pixels} pixels",
            paper=f"β ≈ {_FIGURE_7_BETA}",
            ours=f"{profile.best_beta:g}",
            criterion=NEAR_BETA,
            met=near(profile.best_beta, _FIGURE_7_BETA),
        )
    yield _beats_best_single([each.floating for each in both], cases)
    yield _generalises([each.floating for each in both], cases)
    yield from _of_hardware(both, cases)


def of_mnist_tasks(result: RawAndCentred[dict[str, MeanProfile]]) -> Iterator[Claim]:
    for pixels, tasks in [("raw", result.raw), ("centred", result.centred)]:
        cases = ", ".join(task.replace("_", " ") for task in tasks)
        yield same_best_beta(f"The three tasks share their best β, {pixels} pixels", list(tasks.values()), cases)


def _beats_best_single(profiles: Sequence[MeanProfile], cases: str) -> Claim:
    losses, singles = [p.loss.mean for p in profiles], [p.best_single_test_loss.mean for p in profiles]
    return stated_claim(
        "At a finite β the ensemble beats its best perceptron",
        paper="lower loss",
        ours=f"{cases}: {listed(losses)} against {listed(singles)}",
        criterion=BEATS_BEST,
        met=all(map(beats, losses, singles)),
    )


def _generalises(profiles: Sequence[MeanProfile], cases: str) -> Claim:
    train, test = [p.best_beta for p in profiles], [p.best_test_beta for p in profiles]
    return stated_claim(
        "Training and test loss are lowest at the same β",
        paper="one β",
        ours=f"{cases}: {listed(train, 'g')} (training); {listed(test, 'g')} (test)",
        criterion=NEAR_BETA,
        met=all(map(near, test, train)),
    )


def _of_hardware(results: Sequence[BothArithmetics], cases: str) -> Iterator[Claim]:
    gaps = [both.bit_exact.loss.mean - both.floating.loss.mean for both in results]
    yield open_claim(
        "The chip's arithmetic keeps the float loss",
        paper="not studied",
        ours=f"{cases}: {listed(gaps, '+.3f')}",
        criterion=f"within {_BIT_EXACT_TOLERANCE}",
        met=all(abs(gap) <= _BIT_EXACT_TOLERANCE for gap in gaps),
    )
    if mismatches := [both.chip.mismatches for both in results if both.chip is not None]:
        yield open_claim(
            "The chip gives the bit-exact model's results",
            paper="not studied",
            ours=f"{cases}: {listed(mismatches, 'd')} mismatches",
            criterion="no tally, weight, score or class differs",
            met=not any(mismatches),
        )
