"""gibbs fit and gibbs predict."""

import csv
import io
import math

import numpy as np
import pytest

from gibbs_ref import Learner, load_data, load_model
from small_cores import core_options


def clusters(path, labels):
    """Ten samples of each label, in clusters far apart."""
    rng = np.random.default_rng(0)
    centres = np.repeat(rng.normal(size=(len(labels), 40)), 10, axis=0)
    np.savez(path, X=centres + 0.05 * rng.normal(size=centres.shape), y=np.repeat(labels, 10))


def test_fit_digits(gibbs):
    facts = gibbs("fit", "digits", "--json").facts
    assert facts["accuracy"] >= 0.88 and facts["beta"] > 0
    assert (facts["train_samples"], facts["test_samples"]) == (1347, 450)
    assert "best_single_accuracy" not in facts


@pytest.mark.parametrize("engine", ["ref", "float"])
def test_with_two_classes_the_ensemble_beats_its_best_member(gibbs, engine):
    facts = gibbs("fit", "gaussian:50,2000", "--beta=paper", "--engine", engine, "--json").facts
    assert facts["beta"] == pytest.approx(math.pi * math.sqrt(48))
    assert facts["accuracy"] > facts["best_single_accuracy"] > 0.5


def test_settings_reach_the_model(gibbs, tmp_path):
    options = ["--perceptrons=33", "--planes=2", "--seed=5", "--beta=7.5", "--balanced", "--positive=0,2", "--limit=99"]
    facts = gibbs("fit", "digits", "-o", "model.npz", *options, "--json").facts
    settings = load_model(tmp_path / "model.npz").settings
    wanted = {"perceptrons": 33, "planes": 2, "seed": 5, "beta": 7.5, "balanced": True, "classes": 2}
    assert wanted.items() <= vars(settings).items()
    assert facts["train_samples"] == facts["test_samples"] == 99


def test_without_a_test_part_every_row_is_learned(gibbs, tmp_path):
    clusters(tmp_path / "data.npz", [3, 5])
    facts = gibbs("fit", "data.npz", "--json").facts
    assert (facts["accuracy"], facts["train_samples"], facts["test_samples"]) == (None, 20, 0)
    assert "not measured" in gibbs("fit", "data.npz").out
    assert gibbs("fit", "data.npz", "--test", "data.npz", "--json").facts["accuracy"] == 1


@pytest.mark.parametrize("step", ["gibbs_ref.Learner.decide", "gibbs_cli.facts.best_single_accuracy"])
def test_a_failure_while_testing_keeps_the_model(gibbs, monkeypatch, step):
    def fail(*_, **__):
        raise MemoryError

    command = ["fit", "gaussian:8,60", "--perceptrons=32", "-o"]
    assert gibbs(*command, "whole.npz").status == 0
    monkeypatch.setattr(step, fail)
    outcome = gibbs(*command, "kept.npz")
    assert (outcome.status, outcome.out) == (2, "") and "saved in kept.npz" in outcome.err
    assert np.array_equal(load_model("kept.npz").tallies.fires, load_model("whole.npz").tallies.fires)


def test_test_images_of_another_shape_fail_before_the_learning(gibbs, tmp_path, monkeypatch):
    np.savez(tmp_path / "wide.npz", X=np.zeros((3, 4, 16)), y=np.arange(3))
    monkeypatch.setattr(Learner, "learn", lambda *_: pytest.fail("it began to learn"))
    outcome = gibbs("fit", "digits", "--limit=30", "--patch=3", "--perceptrons=144", "--test=wide.npz", "-o", "m.npz")
    assert outcome.status == 2 and "takes images of 8 × 8, and the data has 4 × 16" in outcome.err
    assert not (tmp_path / "m.npz").exists()


def test_predict_agrees_with_fit_wherever_its_table_goes(gibbs, tmp_path):
    fitted = gibbs("fit", "digits", "--perceptrons=128", "-o", "model.npz", "--json").facts
    facts = gibbs("predict", "model.npz", "digits", "-o", "labels.csv", "--json").facts
    assert (facts["samples"], facts["accuracy"]) == (450, fitted["accuracy"])
    printed = gibbs("predict", "model.npz", "digits")
    assert printed.status == 0 and printed.out == (tmp_path / "labels.csv").read_text()
    header, *rows = csv.reader(io.StringIO(printed.out))
    assert header[0] == "label"
    assert np.mean([int(row[0]) for row in rows] == load_data("digits").test.y) == fitted["accuracy"]


def test_predict_without_labels_and_with_unknown_ones(gibbs, tmp_path):
    clusters(tmp_path / "data.npz", [3, 5])
    gibbs("fit", "data.npz", "-o", "model.npz")
    np.savez(tmp_path / "bare.npz", X=np.load(tmp_path / "data.npz")["X"])
    facts = gibbs("predict", "model.npz", "bare.npz", "--json").facts
    assert facts["samples"] == 20 and "accuracy" not in facts
    clusters(tmp_path / "other.npz", [3, 9])
    outcome = gibbs("predict", "model.npz", "other.npz", "--json")
    assert outcome.facts["accuracy"] == 0.5
    assert "10 samples have a label that the model never learned" in outcome.err


def test_labels_that_look_like_formulas_are_written_as_text(gibbs, tmp_path):
    formulas, harmless = (
        ["=1+1", "+A1", "-B2", "@SUM(A1)", " =C3", "\tD4"],
        ["-1.5", 'a,"b"', "x;=1", "two\nlines", "é"],
    )
    clusters(tmp_path / "data.npz", formulas + harmless)
    assert gibbs("fit", "data.npz", "-o", "model.npz").status == 0
    table = gibbs("predict", "model.npz", "data.npz").out
    for delimiter in ",;":
        rows = list(csv.reader(io.StringIO(table), delimiter=delimiter))
        assert [row[0] for row in rows[1::10]] == [f"'{formula}" for formula in formulas] + harmless


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["verilator", "cocotb"])
def test_a_chip_learns_and_predicts_as_the_reference_does(gibbs, tmp_path, engine):
    core, data = core_options("odd"), "gaussian:20,40"
    on_host = gibbs("fit", data, *core, "--limit=40", "-o", "host.npz", "--json").facts
    assert gibbs("fit", data, *core, "--limit=40", "-o", "chip.npz", "--engine", engine, "--json").facts == on_host
    assert np.array_equal(*(load_model(tmp_path / name).tallies.fires for name in ("host.npz", "chip.npz")))
    predicted = gibbs("predict", "host.npz", data, "--limit=40", *core, "--engine", engine)
    assert predicted.status == 0 and predicted.out == gibbs("predict", "chip.npz", data, "--limit=40").out


def test_labels_that_are_not_utf_8_are_kept_and_written_with_escapes(gibbs, tmp_path):
    # As os.listdir gives the name of a Latin-1 folder.
    labels = ["caf\udce9", "tea"]
    np.savez(tmp_path / "data.npz", X=[[-5, -4], [5, 4]] * 10, y=labels * 10)
    assert gibbs("fit", tmp_path / "data.npz", "-o", tmp_path / "model.npz").status == 0
    assert list(load_model(tmp_path / "model.npz").labels.names) == labels
    assert gibbs("predict", tmp_path / "model.npz", tmp_path / "data.npz").out == "label\n" + "caf\\udce9\ntea\n" * 10
