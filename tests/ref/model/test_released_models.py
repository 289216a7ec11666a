"""Released models still load and predict the same."""

import json
import pickle
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

from gibbs_cli.main import main
from gibbs_ref import GibbsClassifier, Learner, Samples, forget, load_model, save_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
each_model = pytest.mark.parametrize("name", ["2-table", "2-images", "3-ledger"])


def released(name):
    """A model's path, and what the release that wrote it said of it."""
    path = FIXTURES / f"model-format-{name}.npz"
    return path, json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def arrays(path):
    with np.load(path) as archive:
        return {key: (array.dtype, array.tolist()) for key, array in archive.items() if key != "header"}


@each_model
def test_a_model_loads_whole(name, tmp_path):
    path, expected = released(name)
    model = load_model(path)
    for part in expected.keys() & {"settings", "schedule", "columns"}:
        assert json.loads(json.dumps(asdict(getattr(model, part)))).items() >= expected[part].items()
    assert (model.encoder.kind, model.tallies.snapshots) == (expected["encoder"], expected["snapshots"])
    assert model.tallies.counts.tolist() == expected["counts"]
    assert np.array_equal(model.thresholds, expected.get("thresholds"))
    save_model(model, tmp_path / "again.npz")
    again, original = arrays(tmp_path / "again.npz"), arrays(path)
    assert [key for key in original.keys() - {"format_version"} if again[key] != original[key]] == []


@each_model
def test_a_model_predicts_as_it_did(name):
    path, expected = released(name)
    learner, samples = Learner(load_model(path)), Samples(expected["x"])
    assert learner.predict(samples).tolist() == expected["labels"]
    assert learner.decide(samples).scores.tolist() == expected["scores"]


def test_the_command_and_the_classifier_take_them_too(tmp_path, capsys):
    path, expected = released("2-table")
    (tmp_path / "new.csv").write_text(expected["table"], encoding="utf-8")
    assert main(["predict", str(path), str(tmp_path / "new.csv")]) == 0
    assert capsys.readouterr().out.split() == ["label", *expected["labels"]]
    path, expected = released("2-images")
    assert GibbsClassifier.load(path).predict(np.array(expected["x"])).tolist() == expected["labels"]


def test_a_released_ledger_still_knows_its_samples():
    path, expected = released("3-ledger")
    model, x, y = load_model(path), np.array(expected["x"]), np.array(expected["y"])
    assert forget(model, Samples(x, y)).train_samples == 0
    assert (model.outline.shape, model.whole_numbers) == ((2, 3), True)


def test_a_classifier_that_the_second_release_pickled_predicts_and_learns():
    _, expected = released("3-ledger")
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        classifier = pickle.loads((FIXTURES / "classifier-2.pickle").read_bytes())
    assert classifier.predict(expected["x"]).tolist() == expected["labels"]
    assert classifier.partial_fit(expected["x"], expected["y"]).model_.train_samples == 48
    assert clone(classifier).fit(expected["x"], expected["y"]).model_.train_samples == 24
