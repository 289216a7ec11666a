"""`gibbs paper` and `gibbs profile`, at small sizes."""

import json
import math
import re
import struct

import numpy as np
import pytest
from matplotlib.image import imread

from gibbs_cli.main import main
from gibbs_ref import ReferenceEngine, load_data
from gibbs_ref.paper import FIGURES

SMALL = ["--perceptrons", "64", "--limit", "200", "--seeds", "1"]


@pytest.fixture
def gibbs(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and gives its status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def digit_files(tmp_path):
    """A folder like MNIST's, with the 8 × 8 digits."""
    data, folder = load_data("digits"), tmp_path / "idx"
    folder.mkdir()
    for name, part in [("train", data.train), ("t10k", data.test)]:
        for kind, array in [("images", part.x), ("labels", part.y)]:
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            (folder / f"{name}-{kind}-idx{array.ndim}-ubyte").write_bytes(header + array.astype(np.uint8).tobytes())
    return folder


class OffByOne(ReferenceEngine):
    def read_weights(self):
        weights = super().read_weights()
        weights[0, 0] ^= 1
        return weights


def is_drawn(path):
    pixels = imread(path)[:, :, :3]
    return (np.ptp(pixels, axis=2) > 0.3).sum() > 500  # coloured, so more than axes and text


@pytest.mark.slow
def test_without_mnist_it_draws_the_rest_and_says_how_to_go_on(gibbs, tmp_path):
    status, out, err = gibbs("paper", "-o", "out", "--json", *SMALL)
    facts, report = json.loads(out), (tmp_path / "out/report.md").read_text(encoding="utf-8")
    assert status == 0
    assert [figure for figure in FIGURES if figure not in facts] == ["7", "8"]
    assert "--mnist" in err and "--mnist" in report

    six = facts["6"]
    assert len(six["d"]) == len(six["measured_beta"]) and {100, 500, 1000} <= set(six["d"])
    assert six["theory_beta"] == pytest.approx([math.pi * math.sqrt(d - 2) for d in six["d"]])

    pictures = re.findall(r"!\[.*\]\((.*)\)", report)
    assert len(pictures) == len(FIGURES) - 2
    assert all(is_drawn(tmp_path / "out" / name) for name in pictures)
    assert sorted(facts.pop("files")) == sorted(f"out/{path.name}" for path in (tmp_path / "out").iterdir())
    assert json.loads((tmp_path / "out/paper.json").read_text()) == facts

    # So few perceptrons and samples cannot bear the paper out, and the report must say so.
    assert "**disagrees**" in report
    for claim in facts["claims"]:
        assert f"| {claim['claim']} | {claim['paper']} | {claim['ours']} |" in report
    assert "n = 64 and N = 200" in report
    assert facts["mismatches"] is None


def test_mnist_figures_with_a_faulty_chip_exit_1(gibbs, digit_files, tmp_path, monkeypatch):
    monkeypatch.setattr("gibbs_sim.simulate", lambda core, engine: OffByOne())
    status, out, _ = gibbs("paper", 8, 7, "--mnist", digit_files, "--engine", "verilator", "-o", "out", *SMALL)
    assert status == 1
    assert "fails: The chip gives the bit-exact model's results" in out
    assert [path.name for path in sorted((tmp_path / "out").glob("*.png")) if is_drawn(path)] == [
        "figure-7.png",
        "figure-8.png",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["paper", "9", "-o", "out"], "no figure '9'"),
        (["paper", "7", "-o", "out"], "--mnist"),
        (["paper", "--mnist", "nowhere", "-o", "out"], "nowhere"),
        (["paper", "--mnist", ".", "-o", "out"], "no IDX files"),
        (["paper", "--planes", "9", "-o", "out"], "planes must be"),
        (["paper", "--limit", "3", "-o", "out"], "--limit must be at least 16"),
        (["paper", "-o", "taken"], "a file has that name"),
        (["profile", "digits", "-o", "plot.txt"], "ends in .png"),
        (["profile", "digits", "-o", "taken/plot.png"], "a file has that name"),
        (["profile", "nowhere"], "no file or folder 'nowhere'"),
    ],
)
def test_bad_input_exits_2_before_any_work(gibbs, tmp_path, arguments, cause):
    (tmp_path / "taken").touch()
    status, out, err = gibbs(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize("engine", ["ref", "float"])
def test_a_point_of_the_profile_is_what_fit_gives(gibbs, tmp_path, engine):
    shared = ["digits", "--perceptrons", 128, "--engine", engine, "--json"]
    profile = json.loads(gibbs("profile", *shared, "-o", "plot.png")[1])
    assert len(profile["beta"]) == len(profile["train_loss"]) == len(profile["test_loss"])
    fit = json.loads(gibbs("fit", *shared, "--beta", profile["beta"][12])[1])
    assert profile["test_loss"][12] == pytest.approx(1 - fit["accuracy"])
    assert is_drawn(tmp_path / "plot.png")


def test_profile_evaluates_the_perceptrons_once(gibbs, monkeypatch):
    seen, votes = [], ReferenceEngine.votes
    monkeypatch.setattr(ReferenceEngine, "votes", lambda self, x: seen.append(len(x)) or votes(self, x))
    assert gibbs("profile", "gaussian:10,300", "--encoder=planes")[0] == 0
    assert sum(seen) == 600


def test_profile_of_data_without_a_test_part(gibbs, tmp_path):
    train = load_data("gaussian:10,300").train
    np.savez(tmp_path / "own.npz", X=train.x, y=np.where(train.y, "yes", "no"))
    facts = json.loads(gibbs("profile", "own.npz", "--json")[1])
    assert facts["test_loss"] is None
    assert min(facts["train_loss"]) < facts["best_single_train_loss"]


def test_profile_with_a_faulty_chip_exits_1(gibbs, monkeypatch):
    monkeypatch.setattr("gibbs_sim.simulate", lambda core, engine: OffByOne())
    status, out, _ = gibbs("profile", "gaussian:10,300", "--engine", "verilator", "--json")
    assert status == 1
    assert json.loads(out)["chip"]["mismatches"] >= 5
