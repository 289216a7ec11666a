"""Making a model, and putting it to work."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gibbs_ref import (
    FloatEngine,
    InputError,
    Learner,
    ReferenceEngine,
    Samples,
    Settings,
    Tallies,
    TallyOverflowError,
    batches,
    load_data,
    new_model,
)
from gibbs_ref.learning.learner import accuracy, best_single_accuracy
from gibbs_ref.rules.gibbs.fixed_point import FIXED_POINT
from gibbs_ref.rules.gibbs.tuning import best_index, validation_mistakes

SMALL = load_data("gaussian:8,120")


def taught(train, **options):
    learner = Learner(new_model(train, **options))
    learner.learn(train)
    return learner


def score(learner, test):
    return accuracy(learner.model(), learner.decide(test), test)


def test_a_new_model_has_the_settings_asked_for_and_no_samples():
    model = new_model(SMALL.train, planes=3, perceptrons=17, seed=9, beta=2.5, balanced=True)
    assert model.settings == Settings(features=8, planes=3, perceptrons=17, seed=9, beta=2.5, balanced=True)
    assert model.train_samples == 0


def test_the_papers_beta_counts_encoded_features():
    assert new_model(SMALL.train, beta="paper").settings.beta == pytest.approx(math.pi * math.sqrt(6))
    thermometer = new_model(SMALL.train, beta="paper", encoder="thermometer", max_features=32)
    assert thermometer.settings.beta == pytest.approx(math.pi * math.sqrt(30))


@pytest.mark.parametrize("encoder", ["planes", "float"])
def test_auto_beta_is_near_the_papers_on_its_data(encoder):
    beta = new_model(load_data("gaussian:102,5000").train, encoder=encoder, perceptrons=512).settings.beta
    assert 0.6 < beta / (10 * math.pi) < 1.6


@pytest.mark.parametrize("balanced", [False, True])
def test_validation_equals_learning_each_fold_afresh(balanced):
    random = np.random.RandomState(0)
    classes = np.repeat([0, 1], [45, 15])
    samples = random.randint(0, 12, (60, 6)) + 3 * classes[:, None]
    settings, engine = Settings(features=6, perceptrons=32, balanced=balanced), ReferenceEngine()
    expected = []
    for beta in (1, 30):
        wrong = np.empty(60, dtype=bool)
        for fold in range(5):
            held = np.arange(60) % 5 == fold
            engine.configure(replace(settings, beta=beta))
            engine.learn(samples[~held], classes[~held])
            wrong[held] = engine.predict(samples[held]).classes != classes[held]
        expected.append(wrong.tolist())
    assert (
        validation_mistakes(FIXED_POINT, engine.settings, engine.votes(samples), classes, (1, 30)).tolist() == expected
    )


def test_auto_beta_prefers_a_valley_to_a_lucky_dip():
    assert best_index(np.array([0.5, 0.1, 0.5, 0.2, 0.15, 0.2, 0.5])) == 4
    assert best_index(np.array([0.5, 0, 0, 0, 0, 0, 0.5])) == 3


def test_auto_takes_the_thermometer_where_the_boundary_bends():
    x = np.random.RandomState(0).uniform(-1, 1, (400, 1))
    train = Samples(x, np.sin(2 * np.pi * x[:, 0]) > 0)
    learner = taught(train, encoder="auto", perceptrons=256)
    assert learner.model().encoder.kind == "thermometer"
    assert score(learner, train) > score(taught(train, perceptrons=256), train) + 0.2


def test_auto_keeps_a_given_beta():
    assert new_model(SMALL.train, encoder="auto", beta=3.21, perceptrons=32).settings.beta == 3.21


@pytest.mark.parametrize("encoder", ["planes", "thermometer", "threshold", "auto", "float"])
def test_two_samples_of_one_feature(encoder):
    train = Samples([[1], [2]], ["low", "high"])
    assert taught(train, encoder=encoder, perceptrons=16).predict(train).tolist() == ["low", "high"]


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        (Samples(SMALL.train.x), {}, "the training data has no labels"),
        (SMALL.train, {"planes": 9}, "planes must be a whole number from 1 to 8, not 9"),
        (SMALL.train, {"perceptrons": 0}, "perceptrons must be a whole number from 1 to 65536, not 0"),
        (SMALL.train, {"beta": "best"}, "beta must be a number from 0 to 65535, not best"),
        (Samples(np.zeros((2, 65537)), [0, 1]), {}, "the values in a sample must be .* to 65536, not 65537"),
        (Samples([[1, 2], [3]], [0, 1]), {}, "the rows of X differ in length"),
    ],
)
def test_bad_requests(train, options, message):
    with pytest.raises(InputError, match=message):
        new_model(train, **options)


def test_digits_are_learned():
    data = load_data("digits")
    assert score(taught(data.train), data.test) >= 0.88


@pytest.mark.parametrize(("positive", "least"), [([0, 2, 4, 6, 8], 0.78), (None, 0.77)])
def test_mnist_is_learned(mnist_folder, positive, least):
    data = load_data(mnist_folder)
    assert (data.train.x.shape, data.test.x.shape) == ((60_000, 28, 28), (10_000, 28, 28))
    assert score(taught(data.train, positive=positive), data.test) >= least


@pytest.mark.parametrize("encoder", ["planes", "float"])
def test_learning_can_stop_and_go_on_in_any_order(encoder):
    blank = new_model(SMALL.train, encoder=encoder, perceptrons=32, beta=8)
    whole, first = Learner(blank), Learner(blank)
    whole.learn(SMALL.train)
    first.learn(SMALL.train.take(slice(50, None)))
    second = Learner(first.model())
    second.learn(SMALL.train.take(slice(50)))
    assert (blank.train_samples, first.model().train_samples, second.model().train_samples) == (0, 70, 120)
    assert np.array_equal(second.decide(SMALL.test).scores, whole.decide(SMALL.test).scores)


def test_an_unknown_label_is_refused_before_anything_is_learned():
    learner = Learner(new_model(SMALL.train, beta=1))
    with pytest.raises(InputError, match="sample 2 has the label 7, which is not a class of the model"):
        learner.learn(Samples(SMALL.train.x[:3], [0, 1, 7]))
    with pytest.raises(InputError, match="the model has learned no samples"):
        learner.predict(SMALL.test)


def test_progress_and_overflow_count_across_batches(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CELLS", 8 * 50)
    model = new_model(SMALL.train, perceptrons=8, beta=1)
    reports = []
    Learner(model, progress=lambda *report: reports.append(report)).learn(SMALL.train)
    assert reports == [("learning", done, 120) for done in (0, 50, 100, 120)]
    nearly_full = replace(model, tallies=Tallies(model.tallies.fires, np.array([2**24 - 1 - 77, 0])))
    with pytest.raises(TallyOverflowError, match="after 77 samples"):
        Learner(nearly_full).learn(Samples(SMALL.train.x, np.zeros(120)))


@pytest.mark.parametrize(
    ("encoder", "engine", "message"),
    [("float", ReferenceEngine, "only the float engine"), ("planes", FloatEngine, "the reference or a chip")],
)
def test_a_model_needs_its_own_arithmetic(encoder, engine, message):
    with pytest.raises(InputError, match=f"this model was made for {message}"):
        Learner(new_model(SMALL.train, encoder=encoder, beta=1), engine())


@pytest.mark.parametrize("encoder", ["planes", "float"])
@pytest.mark.parametrize("shape", [(120,), (120, 1)])
def test_accuracies(encoder, shape):
    learner = taught(SMALL.train, encoder=encoder, perceptrons=32, beta=8)
    model, test = learner.model(), Samples(SMALL.test.x, SMALL.test.y.reshape(shape))
    train_right, test_right = (
        (learner.engine.votes(model.encoder.encode(part.x)) == part.y[:, None]).mean(axis=0)
        for part in (SMALL.train, SMALL.test)
    )
    assert best_single_accuracy(model, test) == test_right[train_right.argmax()]
    assert score(learner, test) == np.mean(learner.predict(test) == SMALL.test.y)


def test_accuracy_needs_labels_that_the_model_knows():
    learner = taught(SMALL.train, perceptrons=32, beta=8)
    assert score(learner, Samples(SMALL.test.x, SMALL.test.y + 2)) == 0
    assert score(learner, Samples(SMALL.test.x)) is None
    assert best_single_accuracy(learner.model(), Samples(SMALL.test.x)) is None
