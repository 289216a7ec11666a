"""Figures 7 and 8: MNIST, with raw and with centred pixels."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ..errors import InputError
from ..learning.profile import Profile, Split
from ..spec import MAX_PLANES, Settings
from .gaussian import encoded
from .profiles import BothArithmetics, float_profile, mean_float_profile, task_losses, vote
from .study import MNIST_SEED_FACTOR, Study, parts_of, random_perceptrons, random_teachers
from .summary import MeanProfile

PERCEPTRONS = 100
EVEN = (0, 2, 4, 6, 8)
_DIGIT_TASKS = {"even": EVEN, "at_most_5": (0, 1, 2, 3, 4, 5)}

Result = TypeVar("Result")


@dataclass(frozen=True)
class RawAndCentred(Generic[Result]):
    raw: Result
    centred: Result


def centred(parts: list[Split]) -> list[Split]:
    """The parts, less the mean training sample."""
    mean = parts[0][0].mean(axis=0).astype(np.float32)
    return [(x - mean, classes) for x, classes in parts]


def even_or_odd(parts: list[Split]) -> list[Split]:
    return [(x, np.isin(digits, EVEN).astype(np.int64)) for x, digits in parts]


def _digit_parts(study: Study) -> list[Split]:
    if study.mnist is None:
        raise InputError("figures 7 and 8 need MNIST, and the study has none")
    return parts_of(study.mnist)


def _task_profiles(study: Study, pixels: str) -> dict[str, list[Profile]]:
    """Each task's float profiles, one a seed. All three share one evaluation of the perceptrons."""

    def measure() -> dict[str, list[Profile]]:
        parts = [(x.reshape(len(x), -1).astype(np.float32), digits) for x, digits in _digit_parts(study)]
        parts = centred(parts) if pixels == "centred" else parts
        features = parts[0][0].shape[1]
        profiles: dict[str, list[Profile]] = {task: [] for task in [*_DIGIT_TASKS, "teacher"]}
        for seed in study.each_seed(f"float, {pixels} MNIST", times=MNIST_SEED_FACTOR):
            voted = vote(random_perceptrons(features, PERCEPTRONS, seed), parts)
            by_digit = voted[0][0].tally(voted[0][1], 10)
            for task, positive in _DIGIT_TASKS.items():
                grouped = [(votes, np.isin(digits, positive).astype(np.int64)) for votes, digits in voted]
                profiles[task].append(float_profile(grouped, task_losses(by_digit, positive)))
            teacher = random_teachers(features, 1, seed)[:, 0].astype(np.float32)
            taught = [
                (votes, (x @ teacher > 0).astype(np.int64)) for (votes, _), (x, _) in zip(voted, parts, strict=True)
            ]
            profiles["teacher"].append(float_profile(taught))
        return profiles

    return study.once(pixels, measure)


def mnist_parity(study: Study) -> RawAndCentred[BothArithmetics]:
    """Figure 7: even against odd digits, with 100 perceptrons."""
    parts = even_or_odd(_digit_parts(study))

    def measure(pixels: str, planes: int, codes: list[Split]) -> BothArithmetics:
        settings = Settings(features=codes[0][0].shape[1], planes=planes, perceptrons=PERCEPTRONS)
        seeds = study.each_seed(f"bit-exact, {pixels} MNIST", times=MNIST_SEED_FACTOR)
        return BothArithmetics.measure(study, _task_profiles(study, pixels)["even"], settings, lambda _: codes, seeds)

    # The chip's levels are odd and symmetric about 0. Only the upper half of 8 planes holds a raw byte, to within 1.
    raw_codes = [(x.reshape(len(x), -1) // 2 + 128, classes) for x, classes in parts]
    return RawAndCentred(
        raw=measure("raw", MAX_PLANES, raw_codes),
        centred=measure("centred", study.planes, encoded(parts, study.planes)),
    )


def mnist_tasks(study: Study) -> RawAndCentred[dict[str, MeanProfile]]:
    """Figure 8: the tasks `even`, `at_most_5` and `teacher`. The first two regroup one tally of the ten digits."""

    def means(pixels: str) -> dict[str, MeanProfile]:
        return {task: mean_float_profile(profiles) for task, profiles in _task_profiles(study, pixels).items()}

    return RawAndCentred(raw=means("raw"), centred=means("centred"))
