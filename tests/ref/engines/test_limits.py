"""Tallies, sums and small integer types at their limits, in the reference, the classifier and the commands."""

import json
from dataclasses import replace

import numpy as np
import pytest

from gibbs_cli.main import main
from gibbs_ref import (
    Convolution,
    GibbsClassifier,
    Learner,
    ReferenceEngine,
    Samples,
    Settings,
    Tallies,
    TallyOverflowError,
    fixed,
    load_model,
    new_model,
    save_model,
)
from gibbs_ref.strings import patterns

FULL = 2**24 - 1
RULES = ["gibbs", "margin"]
TWO_POINTS = Samples(np.array([[0, 9, 0], [9, 0, 9]]), np.array(["first", "second"]))


def configured(**settings):
    engine = ReferenceEngine()
    engine.configure(Settings(**settings))
    return engine


def saved_model(path, rule, counts):
    """A model whose classes have these counts, and nothing else to tell them apart."""
    model = new_model(TWO_POINTS, rule=rule, perceptrons=8, beta=1, **({"margin": 2} if rule == "margin" else {}))
    save_model(replace(model, tallies=Tallies(model.tallies.fires, np.array(counts))), path)
    np.savez(path.with_name("data.npz"), X=TWO_POINTS.x, y=TWO_POINTS.y)
    return path


def test_a_full_class_stops_the_classifier_and_the_command_and_spoils_no_model(tmp_path, capsys):
    path = saved_model(tmp_path / "model.npz", "gibbs", [FULL - 1, 0])
    classifier = GibbsClassifier.load(path).partial_fit(TWO_POINTS.x, TWO_POINTS.y)
    with pytest.raises(TallyOverflowError):
        classifier.partial_fit(TWO_POINTS.x, TWO_POINTS.y)
    assert classifier.model_.tallies.counts.tolist() == [FULL, 1]

    resume = ["fit", str(tmp_path / "data.npz"), "--resume", str(path), "-o", str(path)]
    assert [main(resume), main(resume)] == [0, 2]
    assert "halve" in capsys.readouterr().err
    assert load_model(path).tallies.counts.tolist() == [FULL, 1]


def test_under_the_margin_rule_a_full_count_stays_and_learning_goes_on(tmp_path):
    classifier = GibbsClassifier.load(saved_model(tmp_path / "model.npz", "margin", [FULL - 1, 0]))
    for _ in range(2):
        classifier.partial_fit(TWO_POINTS.x, TWO_POINTS.y)
    assert classifier.model_.tallies.counts.tolist() == [FULL, 2]
    assert classifier.predict(TWO_POINTS.x).tolist() == ["first", "second"]


def test_the_margin_rules_largest_scores_and_sums_are_exact():
    shape = Convolution(height=8, width=9, patch=1, grid=8)
    engine = configured(features=72, planes=1, perceptrons=65536, rule="margin", beta=1, convolution=shape)
    counters = np.array([[127], [-127]]).repeat(65536, axis=1)
    engine.write_tallies(Tallies.of_counters(counters, 254 * counters, np.ones(2), 254))
    engine.snapshot()
    assert np.array_equal(engine.read_tallies().sums, 255 * counters)
    engine.average()
    # Of a filter of one pixel and its opposite, one fires. Both do in the first cell of a line, which sees two pixels.
    engine.write_thresholds(np.zeros(1024, dtype=int))
    fired = 8 * (1024 + 7 * 512)
    assert engine.predict([np.arange(72) % 2]).scores.tolist() == [[255 * fired, -255 * fired]]


@pytest.mark.parametrize("patch", range(1, 8))
def test_a_filter_counts_all_of_its_patch_or_none(patch):
    pixels, shape = patch**2, Convolution(height=patch, width=patch, patch=patch, grid=1)
    engine = configured(features=pixels, planes=1, perceptrons=16, convolution=shape)
    own = patterns(0, 1, patch).reshape(1, pixels)
    for threshold, fires in [(0, True), (pixels - 1, True), (pixels, False)]:
        engine.write_thresholds([threshold] * 16)
        assert engine.votes(np.vstack([own, 1 - own]))[:, :2].tolist() == [[fires, False], [False, fires]]


def many_small_integers(dtype):
    """Two images at the ends of the type's range: 70,000 of one, and 300 of the other."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    stripes = np.where(np.arange(16).reshape(4, 4) % 2, high, low)
    classes = np.repeat([0, 1], [70_000, 300])
    return np.array([stripes, stripes.T], dtype)[classes], np.array([low, high], dtype)[classes]


@pytest.mark.parametrize(
    ("dtype", "settings"),
    [
        (np.uint8, {"beta": 8}),
        (np.int8, {"rule": "margin", "margin": 2, "epochs": 1}),
        (np.int8, {"beta": 8, "convolutional": True, "encoder": "threshold", "patch": 3}),
        (np.uint8, {"beta": 8, "engine": "float", "encoder": "auto"}),
    ],
    ids=["gibbs", "margin", "convolutional", "float"],
)
def test_small_integers_give_the_classifier_the_model_of_wide_ones(dtype, settings):
    x, y = many_small_integers(dtype)
    narrow, wide = (
        GibbsClassifier(32, **{"encoder": "planes"} | settings).fit(x.astype(kind), y.astype(kind))
        for kind in (dtype, np.int64)
    )
    assert narrow.model_.tallies.counts.tolist() == [70_000, 300]
    assert np.array_equal(narrow.model_.tallies.fires, wide.model_.tallies.fires)
    assert np.array_equal(narrow.decision_function(x[[0, -1]]), wide.decision_function(x[[0, -1]]))
    assert narrow.classes_.tolist() == [np.iinfo(dtype).min, np.iinfo(dtype).max]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_small_integers_in_a_file_are_counted_in_full(dtype, tmp_path, capsys):
    x, y = many_small_integers(dtype)
    np.savez(data := tmp_path / "data.npz", X=x, y=y)
    options = ["--perceptrons=32", "--beta=8", "--test", str(data), "-o", str(tmp_path / "model.npz"), "--json"]
    assert main(["fit", str(data), *options]) == 0
    facts, model = json.loads(capsys.readouterr().out), load_model(tmp_path / "model.npz")
    assert (facts["train_samples"], facts["accuracy"]) == (70_300, 1)
    assert [sorted(set(row)) for row in model.tallies.fires.tolist()] == [[0, 70_000], [0, 300]]


@pytest.mark.parametrize("rule", RULES)
def test_equal_scores_give_the_first_label_in_the_classifier_and_the_command(rule, tmp_path, capsys):
    path = saved_model(tmp_path / "model.npz", rule, [1, 1])
    if rule == "gibbs":
        # Under the paper's rule the two scores are opposites, so they are equal only at zero.
        model = load_model(path)
        save_model(replace(model, settings=replace(model.settings, balanced=True)), path)
    classifier = GibbsClassifier.load(path)
    assert classifier.decision_function(TWO_POINTS.x).tolist() == [0, 0]
    assert classifier.predict(TWO_POINTS.x).tolist() == ["first", "first"]
    assert Learner(load_model(path)).predict(TWO_POINTS).tolist() == ["first", "first"]
    assert main(["predict", str(path), str(tmp_path / "data.npz")]) == 0
    assert capsys.readouterr().out.split() == ["label", "first", "first"]


def test_the_sinh_table_is_close_and_never_falls_at_every_beta_up_to_a_sixteenth():
    codes = np.arange(1, 4097)
    tables, betas = np.array([fixed.sinh(code) for code in codes.tolist()]), codes[:, None] / 65536
    assert np.abs(tables - np.minimum(np.sinh(betas * np.arange(128)) / betas, 255)).max() < 2.2
    assert np.diff(tables).min() >= 0
    assert fixed.sinh(0) == list(range(128))
