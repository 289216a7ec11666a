"""predict_proba is calibrated, agrees with predict, and outlasts all that a model goes through."""

import doctest
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.datasets import load_wine, make_classification
from sklearn.ensemble import StackingClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split

from benchmarks.calibration import SPLITS, calibration_error
from gibbs_ref import GibbsClassifier, InputError, Learner, Samples, load_model
from gibbs_ref.estimator import classifier
from gibbs_ref.model.calibration import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE, Calibration

FIXTURES = Path(__file__).parents[2] / "fixtures"
X, X_TEST, Y, Y_TEST = train_test_split(*load_wine(return_X_y=True), random_state=0)
each_rule = pytest.mark.parametrize("rule", ["gibbs", "margin"])


def quick(**settings):
    return GibbsClassifier(**{"n_perceptrons": 128, "encoder": "planes"} | settings)


@each_rule
@pytest.mark.parametrize("name", SPLITS)
def test_the_expected_calibration_error_is_at_most_0_05(name, rule):
    x, x_test, y, y_test = SPLITS[name]()
    fitted = GibbsClassifier(rule=rule).fit(x, y)
    probabilities = fitted.predict_proba(x_test)
    assert calibration_error(probabilities, y_test) <= 0.05
    assert np.array_equal(probabilities.argmax(axis=1), fitted.predict(x_test))
    assert np.allclose(probabilities.sum(axis=1), 1)


def test_the_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.array([[0.95, 0.05]] * 2 + [[0.35, 0.65]] * 2)
    assert calibration_error(probabilities, np.array([0, 1, 1, 1])) == pytest.approx((0.45 + 0.35) / 2)


def test_labels_that_were_learned_by_heart_give_no_confidence(rng):
    x, y = rng.normal(size=(1200, 60)), rng.integers(2, size=1200)
    fitted = quick(n_perceptrons=1024, rule="margin", margin=2).fit(x[:200], y[:200])
    assert fitted.score(x[:200], y[:200]) > 0.95
    assert fitted.predict_proba(x[200:]).max(axis=1).mean() < 0.6


def test_a_balanced_model_is_sure_of_the_common_class_and_not_of_the_rare_one():
    x, y = make_classification(3000, 12, weights=[0.94], class_sep=0.8, random_state=1)
    fitted = quick().fit(x[:1500], y[:1500])
    rare = fitted.predict_proba(x[1500:])[:, 1]
    assert fitted.model_.settings.balanced and rare[rare > 0.5].mean() < 0.65
    assert rare[rare < 0.5].mean() == pytest.approx(y[1500:][rare < 0.5].mean(), abs=0.025)


def test_the_margin_rule_stays_calibrated_as_its_scores_grow(tmp_path):
    x, y = make_classification(24000, 20, n_informative=6, n_classes=5, flip_y=0.2, random_state=2)
    stream = quick(n_perceptrons=1024, rule="margin", margin=2).fit(x[:120], y[:120])
    first = stream.model_.calibration
    for start in range(120, 8000, 1000):
        stream.partial_fit(x[start : start + 1000], y[start : start + 1000])
    assert calibration_error(stream.predict_proba(x[-2000:]), y[-2000:]) <= 0.05
    stream.save(tmp_path / "model")
    assert load_model(tmp_path / "model").calibration == stream.model_.calibration != first
    assert stream.blank().model_.calibration == first
    stream.model_ = replace(stream.model_, calibration=first)
    assert calibration_error(stream.predict_proba(x[-2000:]), y[-2000:]) > 0.08


def test_learning_the_same_samples_again_does_not_make_a_model_surer():
    fitted = quick(rule="margin", margin=2).fit(X, Y)
    assert fitted.partial_fit(X, Y).partial_fit(X[:1], Y[:1]).model_.calibration.growth >= 1


@pytest.mark.parametrize("temperature", [LOWEST_TEMPERATURE, 1.0, HIGHEST_TEMPERATURE])
def test_ties_and_the_narrowest_leads_have_the_winner_of_the_scores(temperature):
    scores = np.array([[1, 1, 0], [0, 1, 1], [0, 0, 0], [0, 1e-300, 0], [1 - 1e-16, 1 - 1e-16, 1], [-np.inf, -9, -9]])
    probabilities = Calibration((temperature,) * 3).probabilities(scores)
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 0, 1, 2, 1]
    assert probabilities[-1].tolist() == [0, 0.5, 0.5] and np.allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("settings", [{}, {"rule": "margin"}, {"engine": "float", "encoder": "auto"}])
def test_few_perceptrons_tie_often_and_still_agree(settings):
    fitted = quick(n_perceptrons=1, **settings).fit(X, np.array(["c", "a", "b"])[Y])
    assert np.array_equal(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)], fitted.predict(X))


@each_rule
def test_a_class_with_no_samples_has_no_probability(rule):
    growing = quick(rule=rule).partial_fit(X[Y == 1][:1], [1], classes=[0, 1, 2])
    assert growing.predict_proba(X[:2]).tolist() == [[0, 1, 0]] * 2
    probabilities = growing.partial_fit(X[Y == 2], Y[Y == 2]).predict_proba(X)
    assert not probabilities[:, 0].any() and np.array_equal(probabilities.argmax(axis=1), growing.predict(X))


@each_rule
def test_saving_and_pickling_change_nothing(rule, tmp_path):
    fitted = quick(rule=rule).fit(X, Y)
    fitted.save(tmp_path / "model")
    for other in (GibbsClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert np.array_equal(other.predict_proba(X_TEST), fitted.predict_proba(X_TEST))


def test_merging_and_forgetting_give_the_probabilities_of_one_fit():
    first = quick().fit(X[:60], Y[:60])
    before, second = first.predict_proba(X_TEST), first.blank().partial_fit(X[60:], Y[60:])
    in_one = first.blank().partial_fit(X, Y).predict_proba(X_TEST)
    assert np.array_equal(first.merge(second).predict_proba(X_TEST), in_one)
    assert np.array_equal(first.forget(X[60:], Y[60:]).predict_proba(X_TEST), before)
    assert log_loss(Y_TEST, first.halve().predict_proba(X_TEST)) < 0.4


def test_another_beta_drops_the_calibration():
    learner = Learner(quick().fit(X, Y).model_)
    assert learner.model().calibration
    learner.engine.set_beta(1.5)
    with pytest.raises(InputError, match="its beta has changed"):
        learner.model().probabilities(learner.decide(Samples(X)))


@pytest.mark.parametrize("name", ["1", "2-table", "3-ledger"])
def test_an_older_model_has_no_predict_proba_and_says_why(name):
    loaded = GibbsClassifier.load(FIXTURES / f"model-format-{name}.npz")
    with pytest.raises(AttributeError) as refusal:
        loaded.predict_proba(X)
    assert "Fit a new model" in str(refusal.value.__cause__)


def test_scikit_learn_stacks_a_model_with_no_calibration_by_its_scores():
    fitted = quick().fit(X, Y)
    fitted.model_ = replace(fitted.model_, calibration=None)
    assert StackingClassifier([("old", fitted)], cv="prefit").fit(X, Y).stack_method_ == ["decision_function"]


def test_the_tools_of_scikit_learn():
    assert cross_val_score(quick(), X, Y, cv=2, scoring="roc_auc_ovr", error_score="raise").min() > 0.95
    stack = StackingClassifier([("gibbs", quick())], cv=2).fit(X, Y)
    assert stack.stack_method_ == ["predict_proba"] and stack.score(X_TEST, Y_TEST) > 0.85
    assert CalibratedClassifierCV(quick(), cv=2).fit(X, Y).score(X_TEST, Y_TEST) > 0.85
    two = quick().fit(X, Y == 1)
    second = two.predict_proba(X_TEST)[:, 1]
    assert roc_auc_score(Y_TEST == 1, second) == roc_auc_score(Y_TEST == 1, two.decision_function(X_TEST))
    found, promised = calibration_curve(Y_TEST == 1, second, n_bins=2)
    assert np.abs(found - promised).max() < 0.2


@pytest.mark.parametrize(
    ("calibration", "cause"),
    [
        ({"temperatures": [1, 1], "growth": 1}, "not one temperature for each class"),
        ({"temperatures": [1, 0, 1], "growth": 1}, "a temperature must be a number"),
        ({"temperatures": [1, float("nan"), 1], "growth": 1}, "a temperature must be a number"),
        ({"temperatures": [1, 1, 1], "growth": "1"}, "growth must be a number"),
        ({"temperatures": [1, 1, 1]}, "'growth' is missing"),
    ],
)
def test_a_damaged_calibration_is_refused(calibration, cause, tmp_path):
    quick(beta=8).fit(X, Y).save(tmp_path / "model.npz")
    arrays = dict(np.load(tmp_path / "model.npz"))
    header = json.loads(str(arrays["header"])) | {"calibration": calibration}
    np.savez(tmp_path / "model.npz", **arrays | {"header": np.array(json.dumps(header))})
    with pytest.raises(InputError, match=f"is damaged: .*{cause}"):
        load_model(tmp_path / "model.npz")


def test_the_example_in_the_docstring():
    outcome = doctest.testmod(classifier)
    assert outcome.attempted and not outcome.failed
