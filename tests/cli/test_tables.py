"""The commands on CSV tables, and their agreement with the classifier."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gibbs_ref import GibbsClassifier, load_data, load_model


@pytest.fixture
def trees(gibbs):
    random = np.random.RandomState(0)
    height, soil = random.normal(size=300).round(3), random.choice(["clay", "sand"], 300)
    tree = np.where(height + 2 * (soil == "clay") > 1, "oak", "pine")
    frame = pd.DataFrame({"tree": tree, "height": height, "soil": soil})
    frame[:200].to_csv("train.csv", index=False)
    frame[200:][["soil", "tree", "height"]].to_csv("test.csv", index=False, sep=";", decimal=",")
    frame[200:][["soil", "height"]].to_csv("new.csv", index=False)
    return frame


def fires(path):
    return load_model(path).tallies.fires.tolist()


@pytest.mark.parametrize("rule", ["gibbs", "margin"])
def test_the_command_and_the_classifier_share_their_models(gibbs, trees, rule):
    fitted = gibbs("fit", "train.csv", "--label=tree", "--test=test.csv", "--rule", rule, "-o", "m.npz", "--json").facts
    assert fitted["accuracy"] > 0.9 and fitted["test_samples"] == 100
    x, y = trees[["height", "soil"]], trees.tree
    classifier = GibbsClassifier(rule=rule).fit(x[:200], y[:200])
    classifier.save("python.npz")
    assert fires("python.npz") == fires("m.npz") and load_model("python.npz").columns == load_model("m.npz").columns
    for model in ("m.npz", "python.npz"):
        assert gibbs("predict", model, "test.csv", "--json").facts["accuracy"] == fitted["accuracy"]
        assert gibbs("predict", model, "new.csv").out.split() == ["label", *classifier.predict(x[200:])]
    assert GibbsClassifier.load("m.npz").score(x[200:], y[200:]) == fitted["accuracy"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "settings"), [([], {"encoder": "planes"}), (["--rule=margin"], {"rule": "margin"})]
)
def test_on_the_digits_too(gibbs, options, settings):
    facts, train = gibbs("fit", "digits", *options, "-o", "m.npz", "--json").facts, load_data("digits").train
    assert GibbsClassifier(**settings).fit(train.x, train.y).model_.tallies.fires.tolist() == fires("m.npz")
    assert facts["accuracy"] >= (0.96 if options else 0.88)


def test_arrays_and_tables_adapt_alike(gibbs):
    x = np.random.RandomState(0).normal(size=(300, 6))
    np.savez("rare.npz", X=x, y=x[:, 0] > 1.3)
    pd.DataFrame(x).add_prefix("c").assign(label=x[:, 0] > 1.3).to_csv("rare.csv", index=False)

    def chosen(*arguments):
        facts = gibbs("fit", *arguments, "--json").facts
        return facts["encoder"], facts["balanced"]

    assert chosen("rare.csv", "--planes=3", "--no-balanced") == ("planes", False)
    assert chosen("rare.npz") == chosen("rare.csv") == ("weighted", True)


def test_a_model_of_arrays_reads_tables_by_position(gibbs):
    data = load_data("gaussian:3,50").train
    np.savez("data.npz", X=data.x, y=data.y)
    pd.DataFrame(data.x).add_prefix("c").assign(answer=data.y)[["answer", "c0", "c1", "c2"]].to_csv(
        "t.csv", index=False
    )
    fitted = gibbs("fit", "data.npz", "--test=t.csv", "--label=answer", "-o", "m.npz", "--json").facts
    for source in (["data.npz"], ["t.csv", "--label=1"]):
        assert gibbs("predict", "m.npz", *source, "--json").facts["accuracy"] == fitted["accuracy"]


def test_a_test_table_needs_no_labels(gibbs, trees):
    facts = gibbs("fit", "train.csv", "--label=tree", "--test=new.csv", "--json").facts
    assert (facts["accuracy"], facts["test_samples"]) == (None, 100)


def test_profile_takes_the_encoder_that_fit_takes(gibbs, trees):
    options = ["train.csv", "--label=1", "--test=test.csv", "--json"]
    fitted, profile = gibbs("fit", *options).facts, gibbs("profile", *options).facts
    assert 1 - profile["test_loss"][profile["beta"].index(fitted["beta"])] == pytest.approx(fitted["accuracy"])


def test_ignore_and_keep_and_the_advice_on_a_clock(gibbs, trees):
    trees.assign(time=np.arange(300) / 8, **{"a, b": 1}).to_csv("log.csv", index=False)
    fitted = gibbs("fit", "log.csv", "--label=tree", "--ignore", 'soil, "a, b"', "--test=new.csv", "-o", "m.npz")
    assert "column 'time' is left out: it is a clock; --keep 4 learns from it" in fitted.err
    assert load_model("m.npz").columns.names == ("height",)
    gibbs("fit", "log.csv", "--label=tree", "--keep", "4", "--ignore=3", "--ignore=5", "-o", "m.npz")
    assert load_model("m.npz").columns.names == ("height", "time")
    assert gibbs("predict", "m.npz", "log.csv", "--json").facts["accuracy"] > 0.6
    assert "digits is not one" in gibbs("fit", "digits", "--ignore=1").err


def test_a_missing_column_is_named(gibbs, trees):
    gibbs("fit", "train.csv", "--label=tree", "-o", "m.npz")
    Path("short.csv").write_text("height,tree\n1.5,oak\n")
    for command in (["predict", "m.npz", "short.csv"], ["fit", "train.csv", "--label=tree", "--test=short.csv"]):
        outcome = gibbs(*command)
        assert outcome.status == 2 and "short.csv lacks the column 'soil'" in outcome.err
    assert "digits is not one" in gibbs("fit", "digits", "--label=tree").err
