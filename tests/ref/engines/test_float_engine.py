"""The float engine, against the paper's formulas written out directly."""

import numpy as np
import pytest

from gibbs_ref import FloatEngine, InputError, Settings
from gibbs_ref.data.builtin import gaussian
from gibbs_ref.spec import paper_beta


def taught(x, classes, /, **settings):
    engine = FloatEngine()
    engine.configure(Settings(features=x.shape[1], **settings))
    engine.learn(x, classes)
    return engine


@pytest.mark.parametrize("beta", [0, 1, 13.3, 200])
def test_two_classes_are_the_papers_ensemble(beta):
    data = gaussian(20, 300)
    w = np.random.RandomState(4).standard_normal((101, 20))
    y = 2 * data.train.y - 1
    alpha = np.exp(-beta * np.mean(np.sign(w @ data.train.x.T) != y, axis=1))
    mean_vote = alpha @ np.sign(w @ data.test.x.T) / alpha.sum()

    engine = taught(data.train.x, data.train.y, perceptrons=101, seed=4, beta=beta)
    prediction = engine.predict(data.test.x)
    assert engine.read_weights()[1] == pytest.approx(alpha / alpha.max())
    assert prediction.scores == pytest.approx(np.column_stack([-mean_vote, mean_vote]))
    assert (2 * prediction.classes - 1).tolist() == np.sign(mean_vote).tolist()


def test_each_of_many_classes_stands_against_the_rest():
    random = np.random.RandomState(1)
    x, y = random.standard_normal((90, 5)), random.choice([0, 2, 3], 90, p=[0.6, 0.3, 0.1])
    fired = x @ np.random.RandomState(0).standard_normal((30, 5)).T > 0
    prediction = taught(x, y, perceptrons=30, classes=4, beta=9).predict(x)
    for c in (0, 2, 3):
        others = np.mean([fired[y == k].mean(axis=0) for k in {0, 2, 3} - {c}], axis=0)
        alpha = np.exp(-9 * (1 - fired[y == c].mean(axis=0) + others) / 2)
        assert prediction.scores[:, c] == pytest.approx((2 * fired - 1) @ alpha / alpha.sum())
    assert set(prediction.classes) == {0, 2, 3}


def test_the_papers_beta_beats_both_extremes():
    data = gaussian(50, 3000)
    engine = taught(data.train.x, data.train.y, perceptrons=1000)
    losses = []
    for beta in (0, paper_beta(50), 65535):
        engine.set_beta(beta)
        losses.append(np.mean(engine.predict(data.test.x).classes != data.test.y))
    assert losses[1] < 0.15
    assert 0.3 < min(losses[0], losses[2]) < 0.5


@pytest.mark.parametrize(
    ("samples", "message"),
    [([[1.0]], r"must have 2 columns, not the shape \(1, 1\)"), ([[1, np.nan]], "must be finite numbers")],
)
def test_bad_samples(samples, message):
    with pytest.raises(InputError, match=message):
        taught(np.eye(2), [0, 1], perceptrons=3).predict(samples)
