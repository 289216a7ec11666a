"""What each step from the paper's arithmetic to the chip's costs."""

from dataclasses import dataclass, replace

import numpy as np

from ..engines.reference import ReferenceEngine
from ..ensemble.members import Perceptrons
from ..learning.profile import Split
from ..rules.gibbs import fixed_point
from ..rules.gibbs.floating import gibbs_weights
from ..spec import MAX_PLANES, WEIGHT_BITS, Settings, paper_beta
from ..strings import sign_matrix
from .gaussian import encoded
from .profiles import Voted, training_losses, vote
from .study import Study, random_perceptrons, teacher_parts
from .summary import Spread

_PLANES = range(1, MAX_PLANES + 1)
_ALPHA_BITS = range(1, WEIGHT_BITS + 3)


@dataclass(frozen=True)
class HardwareCosts:
    """Test losses."""

    beta: float
    steps: dict[str, Spread]
    """Each step keeps those before it. The last is the bit-exact reference."""
    planes: list[int]
    loss_by_planes: Spread
    """With shared ±1 weights and α in floating point."""
    alpha_bits: list[int]
    loss_by_alpha_bits: Spread
    """With shared ±1 weights and the study's planes."""


def hardware_costs(study: Study) -> HardwareCosts:
    """The test loss with ±1 weights, shared weights, 1 to 8 planes, and α rounded to a few bits."""
    beta = paper_beta(study.features)
    settings = Settings(features=study.features, planes=study.planes, perceptrons=study.perceptrons, beta=beta)
    steps, by_planes, by_bits = [], [], []
    for seed in study.each_seed("steps to hardware"):
        parts = teacher_parts(study.features, study.samples, seed)
        gaussian = random_perceptrons(study.features, study.perceptrons, seed).weights
        shared = sign_matrix(seed, study.perceptrons, study.features).astype(np.float32)
        by_weights = [_loss(vote(Perceptrons(w), parts), beta) for w in (gaussian, np.sign(gaussian), shared)]
        quantised = {planes: _chip_votes(replace(settings, seed=seed, planes=planes), parts) for planes in _PLANES}
        by_planes.append([_loss(voted, beta) for voted in quantised.values()])
        chosen = quantised[study.planes]
        by_bits.append([_loss(chosen, beta, alpha_bits=bits) for bits in _ALPHA_BITS])
        steps.append([*by_weights, _loss(chosen, beta), _bit_exact_loss(settings, chosen)])
    names = ["Gaussian weights", "±1 weights", "shared weights", f"{study.planes}-plane samples", "fixed-point α"]
    by_step = Spread.of(steps)
    return HardwareCosts(
        beta=beta,
        steps={name: by_step[index] for index, name in enumerate(names)},
        planes=list(_PLANES),
        loss_by_planes=Spread.of(by_planes),
        alpha_bits=list(_ALPHA_BITS),
        loss_by_alpha_bits=Spread.of(by_bits),
    )


def _chip_votes(settings: Settings, parts: list[Split]) -> Voted:
    engine = ReferenceEngine()
    engine.configure(settings)
    return vote(engine.votes, encoded(parts, settings.planes))


def _loss(voted: Voted, beta: float, *, alpha_bits: int | None = None) -> float:
    weights = gibbs_weights(training_losses(voted), beta)
    if alpha_bits is not None:
        weights = np.rint(weights * ((1 << alpha_bits) - 1))
    votes, classes = voted[1]
    return float(votes.majority_loss(weights[None], classes)[0])


def _bit_exact_loss(settings: Settings, voted: Voted) -> float:
    (train_votes, train_classes), (votes, classes) = voted
    tallies = train_votes.tally(train_classes, settings.classes)
    weights = fixed_point.weights(settings, tallies)
    decided = [fixed_point.decision(settings, weights, tallies.counts, fired).classes for _, fired in votes]
    return float(np.mean(np.concatenate(decided) != classes))
