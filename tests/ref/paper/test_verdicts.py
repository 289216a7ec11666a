"""Verdicts follow the numbers: each claim stands on results that bear it out, and falls on results that do not."""

from dataclasses import replace

import pytest

from gibbs_ref.paper.claims import figures as claims
from gibbs_ref.paper.claims import outlook as outlook_claims
from gibbs_ref.paper.descent import Descent, Pretraining
from gibbs_ref.paper.gaussian import BestBetas, SingleLosses, SizeSweeps, Sweep, TeacherProfiles, Teachers
from gibbs_ref.paper.hardware import HardwareCosts
from gibbs_ref.paper.mnist import RawAndCentred
from gibbs_ref.paper.networks import RicherMembers
from gibbs_ref.paper.profiles import BothArithmetics
from gibbs_ref.paper.readings import Merging, MiniBatches, Population
from gibbs_ref.paper.summary import MeanProfile, Spread


def exactly(mean):
    return Spread(mean, 0)


def profile(beta=100, loss=0.2, *, test_beta=None, single=0.45):
    none = exactly([])
    return MeanProfile([], none, none, beta, test_beta or beta, [], exactly(loss), exactly(single), exactly(single))


def both(floating, *, limit=0.5, gap=0.0):
    bit_exact = replace(floating, loss=exactly(floating.loss.mean + gap))
    return BothArithmetics(floating, exactly(0.5), exactly(limit), 4, bit_exact, None)


def figure_2(deviations=(0.1, 0.05), mean=0.5):
    return claims.of_single_losses(SingleLosses([10, 40], [], [], [0.5, mean], exactly(deviations), []))


def figure_3(*, limit=0.5, gap=0.0, **changes):
    return claims.of_teacher_profiles(TeacherProfiles([1000], [], [both(profile(**changes), limit=limit, gap=gap)]))


def figure_4(n=None, samples=None, d=None):
    last = [n or profile(loss=0.1), samples or profile(), d or profile(140)]
    return claims.of_size_sweeps(SizeSweeps(*(Sweep([1, 2], [100, 100], [profile(), each]) for each in last)))


def figure_5(**changes):
    return claims.of_teachers(Teachers(100, [profile(), profile(**changes)]))


def figure_6(train=100, test=100, searched=100):
    return claims.of_best_betas(BestBetas([1000], [train], [test], [], [100], [], [searched], [], []))


def figure_7(raw=20, centred=20):
    return claims.of_mnist_parity(RawAndCentred(both(profile(raw)), both(profile(centred))))


def figure_8(raw=20, centred=20):
    return claims.of_mnist_tasks(RawAndCentred(*({"a": profile(20), "b": profile(beta)} for beta in (raw, centred))))


def merge(accuracy=0.8):
    return outlook_claims.of_merging(Merging(1, [1], exactly([0.9]), exactly([0.8]), exactly([accuracy])))


def population(agreement=1.0):
    return outlook_claims.of_population(Population(1, [1, 9], exactly([0.5, agreement]), exactly([]), exactly(0)))


def batches(loss=0.3):
    result = MiniBatches(1, [1, 8], exactly([loss, 0.2]), exactly([0.3, 0.2]), exactly(0.45))
    return outlook_claims.of_mini_batches(result)


def members(loss=0.2):
    families = {"multilayer": profile(), "convolutional": profile(loss=loss)}
    return outlook_claims.of_richer_members(RicherMembers(1, {"digits": families}))


def pretraining(early=0.2, late=0.1):
    merged, random = Descent(1, exactly([0.2, early, late])), Descent(1, exactly([0.5, 0.3, 0.2]))
    return outlook_claims.of_pretraining(Pretraining([0, 1, 20], merged, random))


def hardware(loss=0.2):
    steps = {"a": exactly(0.2), "b": exactly(loss)}
    return outlook_claims.of_hardware_costs(HardwareCosts(1, steps, [], exactly([]), [], exactly([])))


@pytest.mark.parametrize(
    ("judge", "change", "fallen"),
    [
        (figure_2, {"deviations": (0.1, 0.1)}, ["crowd around"]),
        (figure_2, {"mean": 0.45}, ["crowd around"]),
        (figure_3, {"loss": 0.44}, ["beats its best"]),
        (figure_3, {"test_beta": 126}, ["Training and test"]),
        (figure_3, {"beta": 74}, ["position of the minimum"]),
        (figure_3, {"single": 0.4}, ["best single"]),
        (figure_3, {"limit": 0.4}, ["guessing"]),
        (figure_3, {"gap": 0.016}, ["chip's arithmetic"]),
        (figure_4, {"n": profile(200, 0.1)}, ["depend on n"]),
        (figure_4, {"n": profile(loss=0.2)}, ["More perceptrons"]),
        (figure_4, {"samples": profile(50)}, ["depend on N", "Sampling noise"]),
        (figure_4, {"d": profile(100)}, ["grows with d"]),
        (figure_5, {"test_beta": 200}, ["best β"]),
        (figure_5, {"loss": 0.25}, ["lowest loss"]),
        (figure_6, {"train": 126}, ["measured"]),
        (figure_6, {"test": 74}, ["measured"]),
        (figure_6, {"searched": 101}, ["ξ"]),
        (figure_7, {"raw": 26}, ["raw"]),
        (figure_7, {"centred": 14}, ["centred"]),
        (figure_8, {"raw": 40}, ["raw"]),
        (figure_8, {"centred": 40}, ["centred"]),
        (merge, {"accuracy": 0.77}, ["merged"]),
        (population, {"agreement": 0.98}, ["population"]),
        (batches, {"loss": 0.44}, ["mini-batch"]),
        (members, {"loss": 0.44}, ["convolutional"]),
        (pretraining, {"early": 0.3}, ["gives gradient training"]),
        (pretraining, {"late": 0.2}, ["lasts"]),
        (hardware, {"loss": 0.23}, ["No step"]),
    ],
)
def test_a_claim_falls_when_its_numbers_change(judge, change, fallen):
    def failing(judged):
        return [claim.claim for claim in judged if not claim.stands]

    assert failing(judge()) == []
    found = failing(judge(**change))
    assert len(found) == len(fallen)
    assert all(words in claim for words, claim in zip(fallen, found, strict=True))
