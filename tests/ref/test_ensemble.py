"""The general float ensemble, and its families of members."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest

from gibbs_ref import (
    ConvolutionalNetworks,
    Dataset,
    Ensemble,
    FloatEngine,
    InputError,
    MultilayerPerceptrons,
    Perceptrons,
    Samples,
    Settings,
    ensemble_profile,
    load_data,
)

# Three members that each read one column. They get 0, 1 and 2 of the four samples wrong.
X = np.array([[1.0, 2, 1], [3, 1, -1], [-1, -1, 2], [-2, 1, -1]])
Y = np.array([1, 1, 0, 0])
COLUMNS = Perceptrons(np.eye(3))


def test_losses_and_weights_worked_by_hand():
    ensemble = Ensemble.fit(COLUMNS, X, Y)
    assert ensemble.losses.tolist() == [0, 0.25, 0.5]
    assert ensemble.weights(4) == pytest.approx([1, 1 / math.e, 1 / math.e**2])
    assert ensemble.weights(0).tolist() == [1, 1, 1]
    assert ensemble.weights(math.inf).tolist() == [1, 0, 0]


def test_the_best_member_outvotes_the_others_once_beta_is_high_enough():
    # 1 = q + q² at q = exp(−β/4) = 0.618, which is β = 1.92.
    ensemble = Ensemble.fit(COLUMNS, X, Y)
    assert [ensemble.predict([[1, -1, -1]], beta).item() for beta in (1.9, 2)] == [0, 1]


def test_any_loss_weighs_the_members():
    ensemble = Ensemble.fit(COLUMNS, X, Y, loss=lambda outputs, targets: (outputs - targets) ** 2)
    assert ensemble.losses.tolist() == [5 / 4, 5 / 4, 13 / 4]


def test_it_is_the_float_engine_when_its_members_are_perceptrons():
    data = load_data("gaussian:30,2500")
    engine = FloatEngine()
    engine.configure(Settings(features=30, perceptrons=203, seed=7, beta=12))
    engine.learn(data.train.x, data.train.y)
    ensemble = Ensemble.fit(Perceptrons.random(30, 203, seed=7), data.train.x, data.train.y)
    assert ensemble.weights(12) == pytest.approx(engine.read_weights()[1])
    assert np.array_equal(ensemble.predict(data.test.x, 12), engine.predict(data.test.x).classes)


def test_a_profile_evaluates_each_sample_once_and_equals_predicting_at_each_beta():
    data, members, seen = load_data("gaussian:20,1500"), Perceptrons.random(20, 101), []

    def counted(x):
        seen.append(len(x))
        return members(x)

    betas = [0, 3, 14, 200, math.inf]
    profile = ensemble_profile(counted, data, betas=betas)
    assert sum(seen) == 3000
    ensemble = Ensemble.fit(members, data.train.x, data.train.y)
    for curve, part in [(profile.train_loss, data.train), (profile.test_loss, data.test)]:
        assert curve.tolist() == [np.mean(ensemble.predict(part.x, beta) != part.y) for beta in betas]
    assert profile.best_single_train_loss == ensemble.losses.min() == profile.train_loss[-1]
    assert profile.best_single_test_loss == profile.test_loss[-1]


def test_the_merged_perceptron_is_the_gibbs_mean_of_the_weights():
    ensemble = Ensemble(Perceptrons(np.array([[4.0, 0], [0, 8]])), losses=np.array([0, math.log(3)]))
    assert ensemble.merged(1) == pytest.approx([3, 2])


def test_a_population_is_drawn_in_proportion_to_the_weights():
    ensemble = Ensemble(COLUMNS, losses=np.log([1, 2, 4]))
    copies = ensemble.population(1, 700_000)
    assert copies.sum() == 700_000
    assert copies == pytest.approx([400_000, 200_000, 100_000], rel=0.01)


def test_multilayer_perceptrons_equal_their_networks_run_one_by_one():
    members, x = MultilayerPerceptrons(6, 5, hidden=[4, 3]), np.random.default_rng(0).normal(size=(7, 6))
    expected = [
        np.maximum(np.maximum(x @ first, 0) @ second, 0) @ last
        for first, second, last in zip(*members._layers, strict=True)
    ]
    assert members(x) == pytest.approx(np.hstack(expected), abs=1e-5)


def test_convolutional_networks_equal_their_networks_run_one_by_one():
    members = ConvolutionalNetworks((5, 8), 4, kernel=3, stride=2, channels=2)
    images = np.random.default_rng(0).normal(size=(3, 5, 8))

    def output(image, filters, readout):
        maps = [(image[r : r + 3, c : c + 3] * f).sum() for f in filters for r in (0, 2) for c in (0, 2, 4)]
        return np.maximum(maps, 0) @ readout[0]

    networks = list(zip(members._filters.reshape(4, 2, 3, 3), members._readout, strict=True))
    expected = [[output(image, *network) for network in networks] for image in images]
    assert members(images) == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Ensemble.fit(COLUMNS, X, [1, 2, 0, 0]), "labels 0 and 1, and the data has 2"),
        (lambda: Ensemble.fit(COLUMNS, X, list("abab")), "labels 0 and 1, and the data has 'a'"),
        (lambda: Ensemble.fit(COLUMNS, X[:, :2], Y), "take 3 values a sample, and the data has 2"),
        (lambda: Ensemble.fit(lambda x: x[:, 0], X, Y), "a column for each member"),
        (lambda: Ensemble.fit(lambda x: x * np.nan, X, Y), "output that is not a number"),
        (lambda: Ensemble.fit(COLUMNS, X, Y, loss=lambda o, t: o.mean(axis=0)), "a value for each output"),
        (lambda: Ensemble.fit(COLUMNS, X, Y, loss=lambda o, t: o + np.array([0, np.inf, 0])), "member 1 is not finite"),
        (lambda: Ensemble.fit(COLUMNS, X, Y).weights(-1), "beta must be a number of 0 or more"),
        (lambda: Ensemble.fit(COLUMNS, X, Y).weights(math.nan), "beta must be a number of 0 or more"),
        (lambda: Ensemble.fit(COLUMNS, X, Y).population(1, 0), "size must be a whole number"),
        (lambda: Ensemble.fit(np.sign, X, Y).merged(1), "only an ensemble of Perceptrons"),
        (lambda: ensemble_profile(COLUMNS, Dataset(Samples(X))), "no labels"),
        (lambda: ensemble_profile(COLUMNS, Dataset(Samples(X, Y)), betas=[]), "betas must be a list"),
        (lambda: Perceptrons.random(3, 0), "count must be a whole number"),
        (lambda: MultilayerPerceptrons(3, 2, hidden=[]), "at least one layer"),
        (lambda: ConvolutionalNetworks((64,), 2), "height and width"),
        (lambda: ConvolutionalNetworks((4, 8), 2, kernel=5), "kernel must be a whole number from 1 to 4"),
        (lambda: ConvolutionalNetworks((4, 4), 2)(X), "images of the shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_worked_variant_prints_what_its_page_shows(capsys):
    examples = Path(__file__).parents[2] / "docs" / "examples"
    runpy.run_path(str(examples / "stumps.py"), run_name="__main__")
    printed = capsys.readouterr().out
    _, best_stump, ensemble = (float(line.split(": ")[1]) for line in printed.splitlines())
    assert ensemble < best_stump
    assert printed in (examples / "stumps.md").read_text(encoding="utf-8")
