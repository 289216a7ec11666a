"""`SignalClassifier` within scikit-learn. Its estimator checks make rows that are too short to be windows."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from gibbs_ref import GibbsClassifier, InputError, Learner, ReferenceEngine, SignalClassifier, load_log, new_model
from gibbs_ref.estimator import signals
from gibbs_ref.model.file import save_model
from made_up_logs import tone_columns, write_log
from signals import tones

TRAIN, TEST = tones(120, seed=0), tones(30, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return SignalClassifier(128, hop=12, epochs=8).fit(TRAIN.x, TRAIN.y)


@pytest.mark.slow
def test_the_example_is_true():
    assert doctest.testmod(signals) == (0, 6)


def test_probabilities_agree_with_predictions(fitted):
    probabilities = fitted.predict_proba(TEST.x)
    assert fitted.score(TEST.x, TEST.y) > 0.8 and np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(fitted.classes_[probabilities.argmax(axis=1)], fitted.predict(TEST.x))


def test_copies_predict_the_same(fitted, tmp_path):
    fitted.save(tmp_path / "model.npz")
    loaded, opened = SignalClassifier.load(tmp_path / "model.npz"), []
    moved = pickle.loads(pickle.dumps(fitted)).set_params(engine=lambda _: opened.append(1) or ReferenceEngine())
    for other in (loaded, moved, clone(fitted).fit(TRAIN.x, TRAIN.y), clone(loaded).fit(TRAIN.x, TRAIN.y)):
        assert np.array_equal(other.decision_function(TEST.x), fitted.decision_function(TEST.x))
    assert loaded.hop == 12 and opened


def test_each_classifier_loads_only_its_own_models(fitted, tmp_path):
    fitted.save(tmp_path / "signal.npz")
    GibbsClassifier(64).fit(TRAIN.x[:, 0, :4], TRAIN.y).save(tmp_path / "dense.npz")
    for kind, name in [(GibbsClassifier, "signal.npz"), (SignalClassifier, "dense.npz")]:
        with pytest.raises(InputError, match=f"which {kind.__name__} does not take"):
            kind.load(tmp_path / name)


def test_a_model_of_a_log_takes_arrays(tmp_path):
    columns = tone_columns([("hum", 300), ("buzz", 300)])
    samples = load_log(write_log(tmp_path / "log.csv", **columns), 16).samples()
    learner = Learner(new_model(samples, signal=True, perceptrons=64, rule="margin"))
    learner.learn(samples)
    save_model(learner.model(), tmp_path / "model.npz")
    assert np.array_equal(SignalClassifier.load(tmp_path / "model.npz").predict(samples.x), learner.predict(samples))


def test_one_channel_may_be_rows_or_a_frame():
    rows = TRAIN.x[:, 0].copy()
    rows[:, 0] = np.arange(len(rows))  # a table would lose this column
    forms = [rows[:, None], rows, pd.DataFrame(rows).add_prefix("t")]
    scores = [SignalClassifier(64, epochs=2).fit(x, TRAIN.y).decision_function(x) for x in forms]
    assert np.array_equal(scores[0], scores[1]) and np.array_equal(scores[0], scores[2])


def test_it_learns_in_batches():
    classifier = SignalClassifier(128, epochs=8)
    for rows in np.split(np.arange(120), [2, 30, 110]):
        classifier.partial_fit(TRAIN.x[rows], TRAIN.y[rows], classes=["hum", "buzz", "whine"])
    assert classifier.model_.train_samples == 120 and classifier.score(TEST.x, TEST.y) > 0.8


def test_it_is_searched_in_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(np.negative), SignalClassifier(128, epochs=4))
    search = GridSearchCV(pipeline, {"signalclassifier__margin": [2, 8]}, cv=2, error_score="raise")
    assert search.fit(TRAIN.x, TRAIN.y).score(TEST.x, TEST.y) > 0.8


def test_misfits_are_refused(fitted):
    with pytest.raises(InputError, match="exchange its last two axes"):
        fitted.predict(TEST.x.transpose(0, 2, 1))
    with pytest.raises(InputError, match="float engine"):
        SignalClassifier(engine="float").fit(TRAIN.x, TRAIN.y)
