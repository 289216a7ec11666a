"""Released models still load and predict the same, and the public names are all still there."""

import inspect
import json
import pickle
import pkgutil
import warnings
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

from gibbs_cli.main import build_parser, main
from gibbs_ref import GibbsClassifier, Learner, Samples, forget, load_model, save_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
SURFACE = [line.split() for line in (FIXTURES / "public-surface.txt").read_text().splitlines() if line[0] != "#"]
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


def breaks(name, words):
    """How a caller of the released `name`, with the parameters `words`, would now fail."""
    package, attribute = name.split(":")
    if attribute.partition(".")[0] not in import_module(package).__all__:
        return ["it is not exported"]
    thing = pkgutil.resolve_name(name)
    try:
        now = {key: p for key, p in inspect.signature(thing).parameters.items() if key != "self"}
    except (TypeError, ValueError):  # a constant, or a plain exception
        now = {}
    positional = [key for key, p in now.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
    required = {
        key for key, p in now.items() if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    names = [word.rstrip("=") for word in words]
    in_order = names[: [*names, "*"].index("*")]
    return [
        *(f"{key} is gone" for key in names if key not in (*now, "*")),
        *(f"{key} has no default" for key in required - set(words)),
        *["the order has changed"] * (positional[: len(in_order)] != in_order),
    ]


def test_every_released_name_keeps_its_parameters():
    found = {name: breaks(name, words) for name, *words in SURFACE if name != "gibbs"}
    assert len(found) > 50 and {name: why for name, why in found.items() if why} == {}


@pytest.mark.parametrize(
    ("name", "words", "why"),
    [
        ("gibbs_ref:made_up", [], ["it is not exported"]),
        ("gibbs_ref:save_model", ["model", "path", "*", "made_up="], ["made_up is gone"]),
        ("gibbs_ref:save_model", ["model", "path="], ["path has no default"]),
        ("gibbs_ref:save_model", ["path", "model"], ["the order has changed"]),
    ],
)
def test_a_break_would_be_noticed(name, words, why):
    assert breaks(name, words) == why


@pytest.mark.parametrize("line", [line for line in SURFACE if line[0] == "gibbs"], ids=lambda line: line[1])
def test_every_released_command_keeps_its_flags(line):
    _, command, *flags = line
    (commands,) = (action.choices for action in build_parser()._actions if action.choices)
    assert set(flags) <= {flag for action in commands[command]._actions for flag in action.option_strings}
