"""The claims and open questions of the paper's discussion, each judged from the numbers of a run."""

from collections.abc import Iterator

from ..descent import Pretraining
from ..hardware import HardwareCosts
from ..networks import RicherMembers
from ..readings import Merging, MiniBatches, Population
from .verdicts import BEATS_BEST, LOSS_TOLERANCE, Claim, beats, listed, open_claim, stated_claim

_FULL_AGREEMENT = 0.99
_SMALL_BATCH_SHARE = 1 / 8
_EARLY_SHARE = 1 / 20


def of_merging(result: Merging) -> Iterator[Claim]:
    merged, ensemble = result.merged_accuracy.mean[-1], result.ensemble_accuracy.mean[-1]
    yield stated_claim(
        "One merged perceptron can stand in for the ensemble",
        paper="approximately",
        ours=f"accuracy {merged:.3f} against {ensemble:.3f}; same class on {result.agreement.mean[-1]:.1%}",
        criterion=f"loses at most {LOSS_TOLERANCE}",
        met=merged >= ensemble - LOSS_TOLERANCE,
    )


def of_population(result: Population) -> Iterator[Claim]:
    first, *_, last = result.agreement.mean
    yield stated_claim(
        "A population with equal votes approaches the ensemble",
        paper="equal in the limit",
        ours=f"same class on {first:.1%} with {result.size[0]} voters, {last:.1%} with {result.size[-1]:,}",
        criterion=f"reaches {_FULL_AGREEMENT:.0%}",
        met=last >= _FULL_AGREEMENT,
    )


def of_mini_batches(result: MiniBatches) -> Iterator[Claim]:
    sizes, single = result.batch_size, result.best_single_test_loss.mean
    small = sum(size <= sizes[-1] * _SMALL_BATCH_SHARE for size in sizes) - 1
    losses = [result.shared_batch_test_loss.mean[small], result.own_batch_test_loss.mean[small]]
    yield open_claim(
        "With losses from a mini-batch, the ensemble still beats its best perceptron",
        ours=f"batch of {sizes[small]}, shared or each its own: {listed(losses)} against {single:.3f}",
        criterion=BEATS_BEST,
        met=all(beats(loss, single) for loss in losses),
    )


def of_richer_members(result: RicherMembers) -> Iterator[Claim]:
    for family in ("multilayer", "convolutional"):
        profiles = [by_family[family] for by_family in result.profiles.values()]
        losses, singles = [p.loss.mean for p in profiles], [p.best_single_test_loss.mean for p in profiles]
        yield open_claim(
            f"An ensemble of random {family} networks beats its best member",
            ours=f"{', '.join(result.profiles)}: {listed(losses)} against {listed(singles)}",
            criterion=BEATS_BEST,
            met=all(map(beats, losses, singles)),
        )


def of_pretraining(result: Pretraining) -> Iterator[Claim]:
    seen = result.samples_seen
    early = next(index for index, samples in enumerate(seen) if samples >= seen[-1] * _EARLY_SHARE)
    for claim, index in [
        ("The merged perceptron gives gradient training a head start", early),
        ("The head start lasts", -1),
    ]:
        merged, random = result.merged_start.test_loss.mean[index], result.random_start.test_loss.mean[index]
        yield open_claim(
            claim,
            ours=f"after {seen[index]} samples: {merged:.3f} against {random:.3f} from a random start",
            criterion=BEATS_BEST,
            met=beats(merged, random),
        )


def of_hardware_costs(result: HardwareCosts) -> Iterator[Claim]:
    losses = [step.mean for step in result.steps.values()]
    yield open_claim(
        "No step from floating point to the chip costs much",
        paper="not studied",
        ours="; ".join(f"{name} {step.mean:.3f}" for name, step in result.steps.items()),
        criterion=f"none over {LOSS_TOLERANCE} above the first",
        met=max(losses) <= losses[0] + LOSS_TOLERANCE,
    )
