"""Shards merge, and are forgotten, bit for bit: by hand, through joblib and on a Dask cluster."""

import os
from dataclasses import replace

import joblib
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

from gibbs_ref import (
    Columns,
    GibbsClassifier,
    InputError,
    Learner,
    ReferenceEngine,
    Samples,
    Tallies,
    forget,
    load_data,
    merge,
    new_model,
)

DIGITS = load_data("digits").train.take(slice(400))
# Sorted, so that each shard lacks most classes.
SHARDS = [DIGITS.take(rows) for rows in np.array_split(np.argsort(DIGITS.y), 4)]
KINDS = {"dense": {}, "float": {"encoder": "float"}, "positive": {"positive": [1, 7]}, "conv": {"convolutional": True}}


def learned(model, *parts):
    learner = Learner(model)
    for part in parts:
        learner.learn(part)
    return learner.model()


def fitted(data=DIGITS, **settings):
    return learned(new_model(data, **{"perceptrons": 144, "beta": 16} | settings), data)


def bits(model):
    scores = Learner(model).decide(DIGITS).scores
    return model.tallies.fires.tolist(), model.tallies.counts.tolist(), scores.tolist()


@pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)
def test_four_shards_equal_the_whole_and_one_can_be_forgotten(settings):
    whole = fitted(**settings)
    parts = [learned(whole.blank(), shard) for shard in SHARDS]
    assert bits(merge(*parts)) == bits(merge(*parts[::-1], whole.blank())) == bits(whole)
    assert bits(forget(whole, SHARDS[1])) == bits(learned(whole.blank(), SHARDS[0], *SHARDS[2:]))
    assert not forget(whole, DIGITS).tallies.fires.any() and whole.train_samples == 400


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (lambda: fitted(seed=1, beta=2), r"they differ in seed \(0 and 1\); beta \(16.0 and 2.0\)\. Learn"),
        (lambda: fitted(perceptrons=8), r"perceptrons \(144 and 8\)"),
        (lambda: fitted(encoder="float"), r"the encoder \(planes and float\)"),
        (lambda: fitted(DIGITS.take(slice(200))), "the encoder, which was fitted on other data"),
        (lambda: fitted(Samples(DIGITS.x, DIGITS.y + 1)), r"the labels \(\[0, 1, .* and \[1, 2, "),
        (lambda: fitted(positive=[3]), "the positive labels"),
        (lambda: replace(fitted(), columns=Columns(None, (None,) * 64)), "the table's columns"),
        (lambda: fitted(rule="margin", margin=2, epochs=1), "model 2 cannot be merged: it learned by the margin rule"),
    ],
)
def test_other_models_are_refused_with_the_reason(other, reason):
    with pytest.raises(InputError, match=reason):
        merge(fitted(), other())


def test_filters_must_have_the_same_thresholds():
    uncalibrated = new_model(DIGITS, convolutional=True, encoder="threshold", perceptrons=144, beta=16)
    with pytest.raises(InputError, match="they differ in the filters' thresholds"):
        merge(learned(uncalibrated, SHARDS[0]), learned(uncalibrated, SHARDS[3]))


def test_tallies_merge_up_to_their_limit():
    blank = fitted().blank()

    def with_count(count):
        return replace(blank, tallies=Tallies(blank.tallies.fires, np.arange(10) // 9 * count))

    assert merge(with_count(2**24 - 2), with_count(1)).train_samples == 2**24 - 1
    with pytest.raises(InputError, match="the class 9 would have 16,777,216 samples, and the tallies hold 16,777,215"):
        merge(with_count(2**24 - 2), with_count(2))


def test_what_was_not_learned_cannot_be_forgotten():
    model = learned(fitted().blank(), SHARDS[0])
    with pytest.raises(InputError, match=r"cannot forget \d+ samples of the class \d: it holds 0"):
        forget(model, SHARDS[3])
    with pytest.raises(InputError, match="some of the class 0 were never learned"):
        forget(model, Samples(SHARDS[3].x[:1], [0]))
    with pytest.raises(InputError, match="has no labels"):
        forget(model, Samples(SHARDS[0].x))
    with pytest.raises(InputError, match="cannot forget: it learned by the margin rule"):
        forget(fitted(rule="margin", margin=2, epochs=1), SHARDS[0])


def test_the_classifier_merges_and_forgets():
    whole = GibbsClassifier(144).fit(DIGITS.x, DIGITS.y)
    first, *others = (whole.blank().partial_fit(shard.x, shard.y) for shard in SHARDS)
    first_alone = bits(first.model_)
    assert bits(first.merge(*others).model_) == bits(whole.model_)
    for shard in SHARDS[1:]:
        whole.forget(shard.x, shard.y)
    assert bits(whole.model_) == first_alone


@pytest.mark.parametrize("settings", [{}, {"convolutional": True}, {"rule": "margin", "margin": 2, "epochs": 1}])
def test_jobs_change_no_bit(settings):
    def run(jobs):
        classifier = GibbsClassifier(144, encoder="threshold", n_jobs=jobs, **settings).fit(DIGITS.x, DIGITS.y)
        classifier.partial_fit(DIGITS.x[:2], DIGITS.y[:2])
        return bits(classifier.model_), classifier.decision_function(DIGITS.x).tolist()

    with joblib.parallel_config("threading"):
        assert run(3) == run(1)


@pytest.mark.parametrize("jobs", [1, 3])
def test_any_number_of_jobs_warns_once_of_filters_that_can_never_fire(jobs, caplog):
    classifier = GibbsClassifier(144, convolutional=True, patch=1, encoder="threshold", beta=1, n_jobs=jobs)
    with joblib.parallel_config("threading"):
        classifier.fit(DIGITS.x[:50], DIGITS.y[:50])
    assert caplog.text.count("No filter of") == 1


@pytest.mark.slow
def test_a_dask_cluster_of_two_workers_equals_one_fit(tmp_path):
    def open_engine(settings):
        (tmp_path / "jobs" / str(os.getpid())).touch()
        return ReferenceEngine()

    (tmp_path / "jobs").mkdir()
    place = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    # Without a dashboard, the scheduler still serves its health on a port.
    place["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **place) as cluster, Client(cluster) as client:
        workers = set(client.run(os.getpid).values())
        with joblib.parallel_config("dask"):
            spread = GibbsClassifier(144, engine=open_engine, n_jobs=4).fit(DIGITS.x, DIGITS.y)
            predicted = spread.predict(DIGITS.x)
    whole = learned(spread.model_.blank(), DIGITS)
    assert bits(spread.model_) == bits(whole) == bits(GibbsClassifier(144).fit(DIGITS.x, DIGITS.y).model_)
    assert np.array_equal(predicted, Learner(whole).predict(DIGITS))
    assert len(workers) == 2 and {int(file.name) for file in (tmp_path / "jobs").iterdir()} == workers
