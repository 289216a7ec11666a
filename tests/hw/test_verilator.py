"""Finding Verilator, and the cache of builds."""

import subprocess

import pytest

from gibbs_hw.verilog import ToolError
from gibbs_sim import simulate, verilator
from gibbs_sim.cache import cached_folder, finished_folder
from gibbs_sim.verilator import Verilator, build, find_verilator
from small_cores import CORES

MAIN = '#include "Vtop.h"\nint main() { Vtop top; top.eval(); return top.answer; }\n'


def design(answer):
    return {"top.v": f"module top(output [7:0] answer); assign answer = {answer}; endmodule\n", "main.cpp": MAIN}


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GIBBS_CACHE", str(tmp_path / "a cache"))


@pytest.fixture
def offline(empty_cache, tmp_path, monkeypatch):
    """No Verilator on PATH or in the cache, and no way to fetch one."""

    async def unreachable(*_, **__):
        raise RuntimeError("no route to the channel")

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("rattler.solve", unreachable)
    monkeypatch.setattr(verilator, "find_verilator", find_verilator.__wrapped__)


def test_builds_and_the_runtime_are_reused(request, monkeypatch):
    find_verilator()
    request.getfixturevalue("empty_cache")
    runs, run = [], Verilator.run
    monkeypatch.setattr(Verilator, "run", lambda *args, **options: runs.append(run(*args, **options)) or runs[-1])

    flags = ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    first, again, changed = (build(design(answer), flags, "program") for answer in (3, 3, 4))
    assert first == again
    assert [subprocess.run([program], timeout=60).returncode for program in (first, changed)] == [3, 4]
    assert ["verilated.cpp" in finished.stdout for finished in runs] == [True, False]


def test_a_failed_build_shows_verilators_message():
    with pytest.raises(ToolError, match=r"(?s)could not build.*top\.v:1"):
        build(design("nonsense +"), [], "program")


def test_a_folder_that_was_half_filled_is_filled_again(empty_cache):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("thing", interrupted)
    assert finished_folder("thing") is None
    folder = cached_folder("thing", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists() and not (folder / "half").exists()
    assert cached_folder("thing", interrupted) == finished_folder("thing") == folder


def test_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GIBBS_CACHE", str(tmp_path / "file"))
    with pytest.raises(ToolError, match="set GIBBS_CACHE to another folder"):
        cached_folder("thing", print)


def test_no_verilator_says_how_to_install_it(offline):
    with pytest.raises(ToolError, match=r"no route to the channel.*Install Verilator 5\.036 or later"):
        simulate(CORES["single"])


@pytest.mark.parametrize(
    ("version", "compiler", "usable"), [("5.036", "c++", True), ("5.006", "c++", False), ("5.036", "lost++", False)]
)
def test_the_systems_verilator_is_used_only_if_it_will_do(offline, tmp_path, version, compiler, usable):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/verilated.mk").write_text(f"CXX = {compiler}\n")
    script = f'#!/bin/sh\nif [ "$1" = --version ]; then echo Verilator {version}; else echo "{tmp_path}"; fi\n'
    for tool in ("verilator", "c++", "make"):
        (tmp_path / tool).write_text(script)
        (tmp_path / tool).chmod(0o755)
    if usable:
        assert verilator.find_verilator() == Verilator(tmp_path / "verilator", version)
    else:
        with pytest.raises(ToolError, match="Install Verilator"):
            verilator.find_verilator()
