"""The experiments at small sizes, against results worked out another way."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gibbs_ref import Dataset, InputError, Perceptrons, ReferenceEngine, Samples, ensemble_profile, load_data
from gibbs_ref.data.builtin import gaussian
from gibbs_ref.paper import Study, reproduce, xi
from gibbs_ref.paper.summary import Spread

SMALL = {"features": 60, "perceptrons": 400, "samples": 1500, "seeds": 2}


@pytest.fixture(scope="module")
def study():
    return Study(**SMALL)


@pytest.fixture(scope="module")
def digits():
    """Stands in for MNIST: images of a byte a pixel, labelled 0 to 9."""
    return load_data("digits")


def test_spread_is_the_mean_and_sample_deviation():
    assert Spread.of([[1, 5], [3, 5]]) == Spread([2, 5], [math.sqrt(2), 0])
    assert Spread.of([4]) == Spread(4, 0)


@pytest.mark.parametrize(("beta", "d"), [(1, 3), (20, 50), (70, 500), (400, 784)])
def test_xi_is_equation_2(beta, d):
    s = 1 / (math.pi * math.sqrt(d - 2))
    below = math.exp(2 * beta**2 / (math.pi**2 * (d - 2))) - 4 * math.exp((beta * s) ** 2) * beta**2 * s**4
    assert xi(beta, d) == pytest.approx(math.exp((beta * s) ** 2 / 2) * beta * s**2 / math.sqrt(below))


def test_xi_does_not_overflow():
    assert xi([0, 1e4], 3).tolist() == [0, 0]


def test_single_losses_spread_as_the_theory_says(study):
    numbers = reproduce(2, study).numbers
    expected = np.hypot(numbers.theory_deviation, 0.5 / math.sqrt(study.samples))
    assert numbers.deviation.mean[2:] == pytest.approx(expected[2:], rel=0.1)
    assert np.array(numbers.density) @ np.diff(numbers.bin_edges) == pytest.approx(1)


def test_a_curve_is_the_mean_of_its_seeds():
    both = reproduce(3, Study(**SMALL, seed=5)).numbers.profiles[1]
    betas = [0, *both.floating.beta, math.inf]
    by_seed = [
        ensemble_profile(Perceptrons.random(60, 400, seed=seed), gaussian(60, 1500, seed=seed), betas=betas).test_loss
        for seed in (5, 6)
    ]
    found = [both.zero_beta_test_loss.mean, *both.floating.test_loss.mean, both.infinite_beta_test_loss.mean]
    # Single precision may turn the vote on a sample or two.
    assert found == pytest.approx(np.mean(by_seed, axis=0), abs=1e-3)
    assert both.chip is None


def test_figures_share_their_measurements():
    steps = []
    study = Study(**SMALL, progress=lambda step, done, total: done or steps.append(step))
    reproduce(4, study)
    reproduce(6, study)
    assert steps.count("float, d = 60, n = 400, N = 1500") == 1


def test_each_teacher_has_its_own_curve(study):
    assert len({tuple(profile.test_loss.mean) for profile in reproduce(5, study).numbers.profiles}) == 10


@pytest.mark.parametrize(("task", "positive"), [("even", [0, 2, 4, 6, 8]), ("at_most_5", [0, 1, 2, 3, 4, 5])])
def test_a_regrouped_tally_equals_learning_the_task_itself(digits, task, positive):
    profile = reproduce(8, Study(seeds=1, mnist=digits)).numbers.raw[task]
    data = Dataset(*(Samples(part.x, np.isin(part.y, positive)) for part in (digits.train, digits.test)))
    by_seed = [ensemble_profile(Perceptrons.random(64, 100, seed=s), data, betas=profile.beta) for s in range(4)]
    assert profile.train_loss.mean == pytest.approx(np.mean([p.train_loss for p in by_seed], axis=0), abs=1e-3)


def test_all_tasks_share_one_evaluation(digits, monkeypatch):
    seen, call = [], Perceptrons.__call__
    monkeypatch.setattr(Perceptrons, "__call__", lambda self, x: seen.append(len(x)) or call(self, x))
    reproduce(8, Study(seeds=1, mnist=digits))
    assert sum(seen) == 2 * 4 * (len(digits.train) + len(digits.test))  # raw and centred, four seeds


def test_mnist_parity_is_learned_in_both_arithmetics(mnist_folder):
    mnist = load_data(mnist_folder)
    start = Dataset(mnist.train.take(slice(4000)), mnist.test.take(slice(2000)))
    numbers = reproduce(7, Study(seeds=2, mnist=start)).numbers
    for both in (numbers.raw, numbers.centred):
        for profile in (both.floating, both.bit_exact):
            assert profile.loss.mean < profile.best_single_test_loss.mean - 0.03
            assert 10 <= profile.best_beta <= 40


def test_the_other_readings_meet_the_same_ensemble(study):
    merge, population, batches, hardware = (
        reproduce(name, study).numbers for name in ("merge", "population", "batches", "hardware")
    )
    loss = pytest.approx(population.ensemble_test_loss.mean)
    assert loss == 1 - merge.ensemble_accuracy.mean[-1]
    assert loss == batches.shared_batch_test_loss.mean[-1] == batches.own_batch_test_loss.mean[-1]
    assert loss == hardware.steps["Gaussian weights"].mean
    assert population.agreement.mean[0] < 0.8 < 0.99 < population.agreement.mean[-1]
    assert batches.shared_batch_test_loss.mean[0] > batches.shared_batch_test_loss.mean[-1] + 0.1


def test_gradient_training_starts_from_the_merged_perceptron(study):
    numbers = reproduce("pretraining", study).numbers
    merged, random = numbers.merged_start.test_loss.mean, numbers.random_start.test_loss.mean
    assert merged[0] == pytest.approx(1 - reproduce("merge", study).numbers.merged_accuracy.mean[-1])
    assert random[0] > 0.4
    assert max(merged[-1], random[-1]) < 0.1


def test_few_planes_and_few_bits_cost_accuracy(study):
    numbers = reproduce("hardware", study).numbers
    for losses in (numbers.loss_by_planes.mean, numbers.loss_by_alpha_bits.mean):
        assert losses[0] > losses[-1] + 0.03
    assert numbers.steps["fixed-point α"].mean == pytest.approx(numbers.loss_by_alpha_bits.mean[7], abs=0.003)


class Recorder(ReferenceEngine):
    """Plays the chip, and notes what is asked of it."""

    def __init__(self):
        self.learned, self.predicted, self.closed = 0, [], False

    def learn(self, samples, classes):
        self.learned += len(samples)
        super().learn(samples, classes)

    def predict(self, samples):
        self.predicted.append((self.settings.beta, len(samples)))
        return super().predict(samples)

    def close(self):
        self.closed = True


class Contrary(ReferenceEngine):
    def predict(self, samples):
        prediction = super().predict(samples)
        return replace(prediction, classes=1 - prediction.classes)


def test_the_chip_learns_once_then_takes_five_betas_and_500_samples():
    chips = []
    finding = reproduce(3, Study(**SMALL, chip=lambda settings: chips.append(Recorder()) or chips[-1]))
    for chip, both in zip(chips, finding.numbers.profiles, strict=True):
        assert (chip.learned, chip.closed, both.chip.mismatches) == (1500, True, 0)
        assert chip.predicted == [(beta, 500) for beta in both.chip.beta]
        assert len(set(both.chip.beta)) == 5
    assert finding.claims[-1].verdict == "holds"


def test_the_chips_losses_are_its_own(digits):
    finding = reproduce(7, Study(seeds=1, mnist=digits, chip=lambda settings: Contrary()))
    chip = finding.numbers.centred.chip
    assert chip.test_loss == pytest.approx(1 - np.array(chip.reference_test_loss))
    assert chip.mismatches == 5 * len(digits.test)
    assert finding.claims[-1].verdict == "fails"
    assert finding.mismatches == 2 * chip.mismatches


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: reproduce(9), "no figure '9'; the figures are 2, 3"),
        (lambda _: reproduce(7), "figure 7 needs MNIST"),
        (lambda _: Study(seeds=0), "seeds must be a whole number from 1"),
        (lambda _: Study(features=10), "features must be a whole number from 60"),
        (lambda d: Study(mnist=Dataset(d.train)), "needs its test part"),
        (lambda d: Study(mnist=Dataset(d.train, Samples(d.test.x))), "test part needs labels"),
        (lambda d: Study(mnist=Dataset(Samples(d.train.x, d.train.y + 1), d.test)), "digits 0 to 9"),
        (lambda d: Study(mnist=Dataset(d.train, Samples(d.test.x[:, :4], d.test.y))), "images of one size"),
    ],
)
def test_bad_input_is_named(digits, call, message):
    with pytest.raises(InputError, match=message):
        call(digits)
