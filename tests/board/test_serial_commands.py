"""`gibbs board`, and the commands that take --engine serial:PORT."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from gibbs_cli.main import main
from gibbs_cli.options import core_options
from gibbs_hw import SerialLink

DATA = "gaussian:8,30"


def facts(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def complaint(capsys, *arguments):
    try:
        status = main(list(map(str, arguments)))
    except SystemExit as exit:
        status = exit.code
    out, err = capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1)
    return err


def test_compare_against_gibbs_board(core, capsys):
    sizes = core_options(vars(core))
    command = [sys.executable, "-m", "gibbs_cli", "board", "--json", "--damage", "0.002", *sizes]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as board:
        try:
            port = json.loads(board.stdout.readline())["port"]
            settings = ["--limit", 20, "--perceptrons", 16, "--encoder", "planes"]
            got = facts(capsys, "compare", DATA, *settings, "--engine", f"serial:{port}")
        finally:
            board.terminate()
        assert "Stopped, after dropping 0 bytes" in board.stderr.read()
    assert board.returncode == 0
    assert (got["mismatches"], got["core"]) == (0, vars(core))
    assert got["planes"] == 3  # the default, 4, is more than the board holds


def test_fit_and_predict_agree_with_the_reference(board, capsys, tmp_path):
    results = []
    for engine in ("ref", f"serial:{board.port}"):
        model, labels, shared = tmp_path / "model", tmp_path / "labels.csv", ["--limit", 20, "--engine", engine]
        fitted = facts(capsys, "fit", DATA, "--perceptrons", 16, "--planes", 2, "-o", model, *shared)
        facts(capsys, "predict", model, DATA, "-o", labels, *shared)
        results.append((fitted, labels.read_text()))
    assert results[0] == results[1]


def test_what_the_board_cannot_do_is_named(board, capsys, tmp_path):
    engine = ("--engine", f"serial:{board.port}")
    assert "10 classes, and the core holds 3" in complaint(capsys, "fit", "digits", "--beta", 8, *engine)
    assert "--lanes 2, not 8" in complaint(capsys, "compare", DATA, "--lanes", 8, *engine)
    assert "--waves" in complaint(capsys, "compare", DATA, "--waves", tmp_path / "waves.vcd", *engine)
    facts(capsys, "fit", DATA, "--encoder", "planes", "-o", tmp_path / "model")
    assert "4 planes, and the core holds 3" in complaint(capsys, "predict", tmp_path / "model", DATA, *engine)


def test_a_busy_port(board, capsys):
    with closing(SerialLink(board.port)):
        assert "busy" in complaint(capsys, "fit", DATA, "--engine", f"serial:{board.port}")


def test_a_silent_port(terminal, capsys):
    assert f"no board answers on {terminal[0]}" in complaint(capsys, "fit", DATA, "--engine", f"serial:{terminal[0]}")


@pytest.mark.parametrize(("name", "cause"), [("missing", "No such file"), ("file", "does not work as one")])
def test_a_port_that_is_none(tmp_path, capsys, name, cause):
    (tmp_path / "file").touch()
    assert cause in complaint(capsys, "compare", DATA, "--engine", f"serial:{tmp_path / name}")


@pytest.mark.parametrize("engine", ["serial", "serial:", "ref"])
def test_an_engine_that_compare_lacks(capsys, engine):
    assert "verilator, cocotb or serial:PORT" in complaint(capsys, "compare", DATA, "--engine", engine)
