"""Figures 2 to 6: Gaussian data, labelled by a teacher perceptron."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..encoders.encoder import fit_encoder
from ..ensemble.ensemble import Ensemble
from ..learning.profile import Profile, Split
from ..spec import Settings, paper_beta
from .profiles import BothArithmetics, float_profile, mean_float_profile, vote
from .study import SWEEP, Study, random_perceptrons, random_teachers, teacher_parts
from .summary import FINE_BETAS, MeanProfile, Spread
from .theory import finite_sample_beta, xi, xi_maximiser

_TEACHERS = 10
_HISTOGRAM_BINS = 200


def encoded(parts: list[Split], planes: int) -> list[Split]:
    """The parts as the chip takes them, from an encoder fitted on the first."""
    encoder = fit_encoder("planes", parts[0][0], planes=planes)
    return [(encoder.encode(x), classes) for x, classes in parts]


def _float_profiles(study: Study, d: int, n: int, samples: int) -> list[Profile]:
    def measure() -> list[Profile]:
        seeds = study.each_seed(f"float, d = {d}, n = {n}, N = {samples}")
        return [float_profile(vote(random_perceptrons(d, n, seed), teacher_parts(d, samples, seed))) for seed in seeds]

    return study.once((d, n, samples), measure)


@dataclass(frozen=True)
class SingleLosses:
    d: list[int]
    bin_edges: list[float]
    density: list[list[float]]
    """For each d, the histogram of all seeds' losses."""
    mean_loss: list[float]
    deviation: Spread
    """For each d, the standard deviation of the perceptrons' losses."""
    theory_deviation: list[float]
    """1 / (π·√(d−2)), the scale of β in equation 2."""


def single_losses(study: Study) -> SingleLosses:
    """Figure 2: the training losses of single random perceptrons, as d grows."""
    dimensions = [study.features // 20, *study.dimensions]
    losses = np.array(
        [
            [
                Ensemble.fit(
                    random_perceptrons(d, study.perceptrons, seed), *teacher_parts(d, study.samples, seed)[0]
                ).losses
                for d in dimensions
            ]
            for seed in study.each_seed("single perceptrons")
        ]
    )
    # Losses are whole counts over N. Edges between the counts keep the bins from beating against them.
    step = max(study.samples // _HISTOGRAM_BINS, 1)
    edges = (np.arange(0, study.samples + step + 1, step) - 0.5) / study.samples
    return SingleLosses(
        d=dimensions,
        bin_edges=edges.tolist(),
        density=[np.histogram(of_d, edges, density=True)[0].tolist() for of_d in losses.swapaxes(0, 1)],
        mean_loss=losses.mean(axis=(0, 2)).tolist(),
        deviation=Spread.of(losses.std(axis=2)),
        theory_deviation=[1 / paper_beta(d) for d in dimensions],
    )


@dataclass(frozen=True)
class TeacherProfiles:
    d: list[int]
    theory_beta: list[float]
    profiles: list[BothArithmetics]


def teacher_profiles(study: Study) -> TeacherProfiles:
    """Figure 3: loss against β, in floating point and bit for bit as the chip computes it."""

    def encoded_parts(d: int, seed: int) -> list[Split]:
        return encoded(teacher_parts(d, study.samples, seed), study.planes)

    profiles = [
        BothArithmetics.measure(
            study,
            _float_profiles(study, d, study.perceptrons, study.samples),
            Settings(features=d, planes=study.planes, perceptrons=study.perceptrons),
            partial(encoded_parts, d),
            study.each_seed(f"bit-exact, d = {d}"),
        )
        for d in study.dimensions
    ]
    return TeacherProfiles(list(study.dimensions), [paper_beta(d) for d in study.dimensions], profiles)


@dataclass(frozen=True)
class Sweep:
    values: list[int]
    finite_sample_beta: list[float]
    profiles: list[MeanProfile]


@dataclass(frozen=True)
class SizeSweeps:
    perceptrons: Sweep
    samples: Sweep
    features: Sweep


def size_sweeps(study: Study) -> SizeSweeps:
    """Figure 4: the profile as n, N and d vary, one at a time."""

    def sweep(name: str, values: list[int]) -> Sweep:
        usual = {"d": study.features, "n": study.perceptrons, "samples": study.samples}
        cases = [usual | {name: value} for value in values]
        return Sweep(
            values,
            [finite_sample_beta(case["d"], case["samples"]) for case in cases],
            [mean_float_profile(_float_profiles(study, **case)) for case in cases],
        )

    return SizeSweeps(
        perceptrons=sweep("n", [int(study.perceptrons * factor) for factor in SWEEP]),
        samples=sweep("samples", [int(study.samples * factor) for factor in SWEEP]),
        features=sweep("d", list(study.dimensions)),
    )


@dataclass(frozen=True)
class Teachers:
    theory_beta: float
    profiles: list[MeanProfile]


def ten_teachers(study: Study) -> Teachers:
    """Figure 5: one set of samples and one of perceptrons, with labels from ten teachers."""
    parts = teacher_parts(study.features, study.samples, study.seed)
    voted = vote(random_perceptrons(study.features, study.perceptrons, study.seed), parts)
    profiles = []
    for teacher in random_teachers(study.features, _TEACHERS, study.seed).T:
        labels = [(x @ teacher > 0).astype(np.int64) for x, _ in parts]
        relabelled = [(votes, classes) for (votes, _), classes in zip(voted, labels, strict=True)]
        profiles.append(mean_float_profile([float_profile(relabelled)]))
    return Teachers(paper_beta(study.features), profiles)


@dataclass(frozen=True)
class BestBetas:
    d: list[int]
    measured_beta: list[float]
    """The lowest point of the mean training curve."""
    measured_test_beta: list[float]
    measured_beta_by_seed: list[list[float]]
    theory_beta: list[float]
    finite_sample_beta: list[float]
    xi_maximiser: list[float]
    beta: list[float]
    xi: list[list[float]]
    """For each d, ξ at each `beta`."""


def best_betas(study: Study) -> BestBetas:
    """Figure 6: the measured best β beside the maximiser of ξ and π·√(d−2)."""
    dimensions = sorted({*study.dimensions, study.features // 20, study.features // 2, 4 * study.features})
    profiles = [mean_float_profile(_float_profiles(study, d, study.perceptrons, study.samples)) for d in dimensions]
    return BestBetas(
        d=dimensions,
        measured_beta=[profile.best_beta for profile in profiles],
        measured_test_beta=[profile.best_test_beta for profile in profiles],
        measured_beta_by_seed=[profile.best_beta_by_seed for profile in profiles],
        theory_beta=[paper_beta(d) for d in dimensions],
        finite_sample_beta=[finite_sample_beta(d, study.samples) for d in dimensions],
        xi_maximiser=[xi_maximiser(d) for d in dimensions],
        beta=list(FINE_BETAS),
        xi=[xi(FINE_BETAS, d).tolist() for d in dimensions],
    )
