"""Three other ways to use the same perceptrons: merged into one, drawn as a population, and weighed on a batch."""

from dataclasses import dataclass

import numpy as np

from ..ensemble.ensemble import Ensemble
from ..ensemble.members import Perceptrons
from ..rules.gibbs.floating import gibbs_weights
from ..spec import paper_beta
from .profiles import training_losses, vote
from .study import Study, random_perceptrons, teacher_parts
from .summary import Spread

_POPULATION_SIZES = tuple(10**power + 1 for power in range(1, 8))  # odd, so that no vote is tied


def _halvings(largest: int, count: int) -> list[int]:
    return sorted({max(largest >> shift, 1) for shift in range(count)})


@dataclass(frozen=True)
class Merging:
    beta: float
    perceptrons: list[int]
    agreement: Spread
    """The share of test samples to which the merged perceptron and the ensemble give the same class."""
    ensemble_accuracy: Spread
    merged_accuracy: Spread


def merging(study: Study) -> Merging:
    """The ensemble beside the one perceptron Σ α_i·w_i, as n grows."""
    beta, sizes = paper_beta(study.features), _halvings(study.perceptrons, 6)
    by_seed = []
    for seed in study.each_seed("merging"):
        train, (x, classes) = teacher_parts(study.features, study.samples, seed)
        members = random_perceptrons(study.features, study.perceptrons, seed)
        losses = Ensemble.fit(members, *train).losses
        ensembles = [Ensemble(Perceptrons(members.weights[:n]), losses[:n]) for n in sizes]
        voted = np.array([ensemble.predict(x, beta) for ensemble in ensembles])
        merged = np.array([x @ ensemble.merged(beta) > 0 for ensemble in ensembles])
        by_seed.append(np.mean([merged == voted, voted == classes, merged == classes], axis=2))
    results = Spread.of(by_seed)
    return Merging(beta, sizes, agreement=results[0], ensemble_accuracy=results[1], merged_accuracy=results[2])


@dataclass(frozen=True)
class Population:
    beta: float
    size: list[int]
    agreement: Spread
    """The share of test samples to which the population and the ensemble give the same class."""
    test_loss: Spread
    ensemble_test_loss: Spread


def population(study: Study) -> Population:
    """Perceptrons drawn in proportion to exp(−β·L), each with one equal vote."""
    beta = paper_beta(study.features)
    agreement, losses = [], []
    for seed in study.each_seed("population"):
        members = random_perceptrons(study.features, study.perceptrons, seed)
        voted = vote(members, teacher_parts(study.features, study.samples, seed))
        ensemble = Ensemble(members, training_losses(voted))
        copies = [ensemble.population(beta, size, seed=seed) for size in _POPULATION_SIZES]
        votes, classes = voted[1]
        answers = votes.majority(np.array([*copies, ensemble.weights(beta)]))
        agreement.append(np.mean(answers[:-1] == answers[-1], axis=1))
        losses.append(np.mean(answers != classes, axis=1))
    loss = Spread.of(losses)
    return Population(beta, list(_POPULATION_SIZES), Spread.of(agreement), loss[:-1], loss[-1])


@dataclass(frozen=True)
class MiniBatches:
    beta: float
    batch_size: list[int]
    shared_batch_test_loss: Spread
    """With all losses taken from one batch."""
    own_batch_test_loss: Spread
    """With a batch drawn for each perceptron."""
    best_single_test_loss: Spread
    """Of the perceptron that is best on all training samples."""


def mini_batches(study: Study) -> MiniBatches:
    """Losses taken from a batch of the training samples. The largest batch is all of them."""
    beta, sizes = paper_beta(study.features), _halvings(study.samples, 8)
    shared, own, single = [], [], []
    for seed in study.each_seed("mini-batches"):
        members = random_perceptrons(study.features, study.perceptrons, seed)
        (x, y), test = teacher_parts(study.features, study.samples, seed)
        [(votes, classes)] = vote(members, [test])
        of_shared = np.array([Ensemble.fit(members, x[:size], y[:size]).losses for size in sizes])
        # A perceptron's mistakes in a random batch are hypergeometric, so its own batch need not be evaluated.
        wrong, random = np.rint(of_shared[-1] * len(x)).astype(np.int64), np.random.default_rng(seed)
        of_own = np.array([random.hypergeometric(wrong, len(x) - wrong, size) / size for size in sizes])
        shared.append(votes.majority_loss(gibbs_weights(of_shared, beta), classes))
        own.append(votes.majority_loss(gibbs_weights(of_own, beta), classes))
        single.append(votes.member_loss(int(wrong.argmin()), classes))
    return MiniBatches(beta, sizes, Spread.of(shared), Spread.of(own), Spread.of(single))
