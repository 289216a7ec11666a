"""The loss profile of a model on a user's data."""

from dataclasses import replace

import numpy as np
import pytest

from gibbs_ref import Dataset, InputError, Learner, ReferenceEngine, Samples, load_data, loss_profile, new_model
from gibbs_ref.learning.learner import accuracy, best_single_accuracy

BETAS = [0, 4, 30, 500]


@pytest.fixture(scope="module")
def digits():
    return load_data("digits")


@pytest.mark.parametrize("encoder", ["planes", "float"])
@pytest.mark.parametrize("task", [{}, {"positive": [1, 7]}, {"positive": [1, 7], "balanced": True}])
def test_each_point_is_what_learning_with_that_beta_gives(digits, encoder, task):
    model = new_model(digits.train, encoder=encoder, perceptrons=99, beta=1, **task)
    profile = loss_profile(model, digits, betas=BETAS)
    for index, beta in enumerate(BETAS):
        learner = Learner(replace(model, settings=replace(model.settings, beta=beta)))
        learner.learn(digits.train)
        for curve, part in [(profile.train_loss, digits.train), (profile.test_loss, digits.test)]:
            assert 1 - curve[index] == pytest.approx(accuracy(model, learner.decide(part), part))
    single = best_single_accuracy(learner.model(), digits.test)
    assert profile.best_single_test_loss == (None if single is None else pytest.approx(1 - single))


def test_the_perceptrons_see_each_sample_once(digits, monkeypatch):
    seen, votes = [], ReferenceEngine.votes
    monkeypatch.setattr(ReferenceEngine, "votes", lambda self, x: seen.append(len(x)) or votes(self, x))
    profile = loss_profile(new_model(digits.train, perceptrons=64, beta=1, probabilities=False), digits)
    assert len(profile.beta) > 30
    assert sum(seen) == len(digits.train) + len(digits.test)


@pytest.mark.parametrize("task", [{"positive": [3], "balanced": True}, {"convolutional": True, "shift": 1}])
def test_the_margin_rule_votes_once_a_pass_and_gives_what_learning_gives(digits, monkeypatch, task):
    model = new_model(digits.train, rule="margin", perceptrons=144, encoder="threshold", margin=2, epochs=2, **task)
    seen, votes = [], ReferenceEngine.votes
    monkeypatch.setattr(ReferenceEngine, "votes", lambda self, x: seen.append(len(x)) or votes(self, x))
    profile = loss_profile(model, digits)
    in_passes = model.rule.course(model.settings, model.schedule, model.training_classes(digits.train), 0).samples
    assert sum(seen) == in_passes + len(digits.train) + len(digits.test)
    for index, beta in enumerate(profile.beta):
        learner = Learner(replace(model, settings=replace(model.settings, beta=beta)))
        learner.learn(digits.train)
        for curve, part in [(profile.train_loss, digits.train), (profile.test_loss, digits.test)]:
            assert 1 - curve[index] == pytest.approx(accuracy(model, learner.decide(part), part))


def test_the_best_beta_comes_from_the_training_part(digits):
    model = new_model(digits.train, perceptrons=256, beta=1, positive=[0, 2, 4, 6, 8])
    honest = loss_profile(model, digits)
    mislabelled = loss_profile(model, Dataset(digits.train, Samples(digits.test.x, digits.test.y + 1)))
    assert mislabelled.test_loss.argmin() != honest.test_loss.argmin()
    assert mislabelled.best_beta == honest.best_beta


@pytest.mark.parametrize("unlabelled_test", [False, True])
def test_without_test_labels_there_is_no_test_loss(digits, unlabelled_test):
    data = Dataset(digits.train, Samples(digits.test.x) if unlabelled_test else None)
    profile = loss_profile(new_model(digits.train, perceptrons=16, beta=1, positive=[3]), data, betas=BETAS)
    assert (profile.test_loss, profile.best_single_test_loss) == (None, None)
    assert profile.train_loss.shape == (len(BETAS),)


@pytest.mark.parametrize("betas", [[], [-1], [np.nan], ["4"], 4, [np.inf]])
def test_bad_betas_are_named(digits, betas):
    with pytest.raises(InputError, match="beta"):
        loss_profile(new_model(digits.train, perceptrons=16, beta=1), digits, betas=betas)
