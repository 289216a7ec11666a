"""The margin rule: the plain definition against hand-worked cases, and the fast reference against the plain one."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from benches.stimulus import random_samples, random_settings, random_tallies
from gibbs_hw import CoreSpec
from gibbs_ref import (
    Dataset,
    FloatEngine,
    InputError,
    Learner,
    ReferenceEngine,
    Samples,
    Settings,
    Tallies,
    fixed,
    load_data,
    load_model,
    loss_profile,
    new_model,
    save_model,
    spec,
)
from gibbs_ref.learning.learner import accuracy
from gibbs_ref.rules.margin import plain as plain_margin

THREE = Settings(features=1, perceptrons=4, classes=3, rule="margin", beta=0, margin=2)


@pytest.mark.parametrize("beta", [1e-9, 1 / 1024, 1 / 256, 1 / 64, 1 / 32, 1 / 16])
def test_the_table_is_sinh_to_within_two(beta):
    exact = np.minimum(np.sinh(beta * np.arange(128)) / beta, 255)
    assert np.abs(fixed.sinh(round(beta * 65536)) - exact).max() < 2


@pytest.mark.parametrize("beta_code", [0, 1, 1024, 6554, 1 << 21, (1 << 32) - 1])
def test_the_table_starts_at_zero_and_never_falls(beta_code):
    table = fixed.sinh(beta_code)
    assert table[0] == 0 < table[1] and table == sorted(table) and 127 <= table[-1] <= 255


def test_a_mean_is_the_nearest_whole_number_but_for_the_reciprocals_error():
    for count in range(1, spec.MAX_SNAPSHOTS + 1):
        totals = np.arange(-127 * count, 127 * count + 1)
        means = fixed.mean(totals, count)
        assert np.abs(means - totals / count).max() < 1 and (means[0], means[-1]) == (-127, 127)
        assert np.array_equal(means[::count], np.arange(-127, 128))


@pytest.mark.parametrize(("lead", "hard"), [(2, True), (3, False)])
def test_a_lead_of_exactly_the_margin_is_hard(lead, hard):
    counters = [[0, 0, 0, 9], [lead, 0, 0, 0], [0, 0, 0, 0]]
    assert THREE.hard_lead == 2
    assert plain_margin.correct(THREE, counters, [1, 0, 1, 0], 1) == hard
    # Classes 0 and 2 are level, so the rival is class 0.
    assert counters == [[-hard, 0, -hard, 9], [lead + hard, 0, hard, 0], [0, 0, 0, 0]]


def test_counters_stop_at_their_limits():
    counters = [[127, 126, -127, 0], [127, -127, -126, 127], [-127] * 4]
    assert plain_margin.correct(replace(THREE, margin=200), counters, [1, 1, 1, 1], 0)
    assert counters[:2] == [[127, 127, -126, 1], [126, -127, -127, 126]]


def test_a_class_with_no_samples_never_wins():
    counters = [[5] * 4, [-2] * 4, [-2] * 4]
    assert plain_margin.decision(THREE, counters, [0, 1, 1], [1, 1, 0, 0]) == (1, [spec.UNSEEN_SCORE, -4, -4])


@hypothesis_settings(max_examples=40)
@given(st.integers(0, 2**32))
def test_the_fast_reference_equals_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    settings = random_settings(CoreSpec(max_features=20, max_perceptrons=70, max_classes=5), rng, "margin")
    start = random_tallies(settings, rng)
    engine = ReferenceEngine()
    engine.configure(settings)
    engine.write_tallies(Tallies.of_counters(start.counters, 0 * start.sums, start.counts, 0))
    counters, counts, snapshots = start.counters.tolist(), start.counts.tolist(), []
    for learn in (engine.learn, engine.relearn, engine.relearn):
        samples, classes = random_samples(settings, rng, 8), rng.integers(settings.classes, size=8)
        learn(samples, classes)
        engine.snapshot()
        for fired, label in zip(engine.votes(samples).astype(int).tolist(), classes, strict=True):
            plain_margin.correct(settings, counters, fired, label)
            counts[label] = min(counts[label] + (learn == engine.learn), spec.TALLY_MAX)
        snapshots.append(list(counters))
    tallies = engine.read_tallies()
    assert (tallies.counters.tolist(), tallies.counts.tolist(), tallies.snapshots) == (counters, counts, 3)
    engine.average()
    counters, prediction = plain_margin.average(snapshots), engine.predict(samples)
    assert engine.read_weights().tolist() == plain_margin.weights(settings, counters)
    assert list(zip(prediction.classes, prediction.scores.tolist(), strict=True)) == [
        plain_margin.decision(settings, counters, counts, fired) for fired in engine.votes(samples).astype(int).tolist()
    ]


def test_the_literal_bits_of_a_tally():
    tallies = Tallies.of_counters(np.array([[-2, 3]]), np.array([[258, -1]]), np.array([1]), 3)
    assert tallies.fires.tolist() == [[0x0102FE, 0xFFFF03]]


@pytest.mark.parametrize(("word", "snapshots"), [(0x000080, 0), (0x000100, 0), (0x008000, 1), (0, 256)])
def test_tallies_that_learning_cannot_give_are_refused(word, snapshots):
    engine = ReferenceEngine()
    engine.configure(THREE)
    with pytest.raises(InputError, match=r"past ±127|snapshots must be"):
        engine.write_tallies(Tallies(np.full((3, 4), word), np.ones(3, dtype=int), snapshots))


def test_the_sums_hold_255_snapshots():
    engine = ReferenceEngine()
    engine.configure(THREE)
    for _ in range(255):
        engine.snapshot()
    with pytest.raises(InputError, match="average them first"):
        engine.snapshot()


def learned(data, **options):
    learner = Learner(new_model(data.train, rule="margin", **options))
    learner.learn(data.train)
    return learner


def score(learner, data):
    return accuracy(learner.model(), learner.decide(data.test), data.test)


def test_defaults_on_digits():
    data = load_data("digits")
    learner = learned(data)
    assert score(learner, data) >= 0.96
    assert learner.model().train_samples == len(data.train)


def test_defaults_on_a_small_table_sorted_by_class():
    x, test_x, y, test_y = train_test_split(*load_wine(return_X_y=True), random_state=0)
    data = Dataset(Samples(x, y).take(np.argsort(y)), Samples(test_x, test_y))
    assert score(learned(data), data) >= 0.95


def test_defaults_on_mnist(mnist_folder):
    data = load_data(mnist_folder)
    assert score(learned(data, perceptrons=4096), data) >= 0.945


def test_a_saved_or_pickled_model_goes_on_learning_as_if_it_had_stayed(tmp_path):
    data = load_data("digits")
    learner = learned(replace(data, train=data.train.take(slice(150))), perceptrons=256, margin=4, epochs=3)
    before = score(learner, data)
    save_model(learner.model(), tmp_path / "model.npz")
    twins = [Learner(load_model(tmp_path / "model.npz")), pickle.loads(pickle.dumps(learner))]
    for each in (learner, *twins):
        each.learn(data.train.take(slice(150, None)))
        assert np.array_equal(each.model().tallies.fires, learner.model().tallies.fires)
        assert each.model().train_samples == len(data.train)
    assert score(learner, data) > before


def test_snapshots_in_a_saved_model_are_kept(tmp_path):
    learner = learned(load_data("gaussian:4,30"), perceptrons=8, margin=2)
    learner.engine.snapshot()
    save_model(learner.model(), tmp_path / "model.npz")
    tallies = load_model(tmp_path / "model.npz").tallies
    assert tallies.snapshots == 1 and tallies.sums.any() and np.array_equal(tallies.sums, tallies.counters)


def test_a_profile_learns_afresh_for_each_beta():
    data = load_data("gaussian:10,300")
    profile = loss_profile(new_model(data.train, rule="margin", perceptrons=64, margin=4), data, betas=[0.01, 0.5])
    alone = [1 - score(learned(data, perceptrons=64, margin=4, beta=beta), data) for beta in profile.beta]
    assert profile.test_loss == pytest.approx(alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "winnow"}, "the rule must be gibbs or margin"),
        ({"rule": "margin", "beta": "paper"}, "for the gibbs rule only"),
        ({"rule": "margin", "margin": -1}, "margin must be a number from 0 to 255"),
        ({"rule": "margin", "margin": float("nan")}, "margin must be a number"),
        ({"rule": "margin", "epochs": 0}, "epochs must be a whole number"),
        ({"margin": 4}, "margin is a setting of the margin rule only"),
        ({"epochs": 3}, "epochs is a setting of the margin rule only"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(InputError, match=message):
        new_model(load_data("gaussian:4,20").train, **options)


def test_the_float_engine_has_the_papers_rule_alone():
    with pytest.raises(InputError, match="the paper's own method"):
        FloatEngine().configure(THREE)
