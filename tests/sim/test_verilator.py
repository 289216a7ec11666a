"""Finding or fetching Verilator, and building with it."""

import asyncio
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from gibbs_hw.verilog import ToolError
from gibbs_sim import SimulatedBoard, simulate, verilator
from gibbs_sim.cache import cache_root, cached_folder, content_key, sealed_folder
from gibbs_sim.verilator import Verilator, build, find_verilator
from small_cores import CORES

MAIN = '#include "Vtop.h"\nint main() { Vtop top; top.eval(); return top.answer; }\n'


def design(answer):
    return {"top.v": f"module top(output [7:0] answer); assign answer = {answer}; endmodule\n", "main.cpp": MAIN}


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GIBBS_CACHE", str(tmp_path / "a cache"))


@pytest.fixture
def use_rattler(empty_cache, tmp_path, monkeypatch):
    """No Verilator on PATH or in the cache. The function takes the source of a stand-in for rattler."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    find_verilator.cache_clear()
    yield (tmp_path / "rattler.py").write_text
    find_verilator.cache_clear()


@pytest.fixture
def offline(use_rattler):
    use_rattler("raise RuntimeError('no route to the channel')")


@pytest.fixture
def online(use_rattler):
    use_rattler(Path(__file__).with_name("stand_in_rattler.py").read_text())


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


def test_a_damaged_runtime_is_not_linked_into_a_new_build(online):
    build({"top.v": "first"}, [], "program")
    [runtime] = cache_root().rglob("verilated.o")
    runtime.write_text(runtime.read_text().replace("3", "4"))
    assert subprocess.run([build({"top.v": "second"}, [], "program")], timeout=60).returncode == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes().replace(b"3", b"4")),
        lambda file: file.chmod(0o644),
        Path.unlink,
    ],
    ids=["emptied", "changed", "not executable", "deleted"],
)
def test_any_damage_to_a_build_is_noticed(online, damage):
    damage(build({}, [], "program"))
    assert subprocess.run([build({}, [], "program")], timeout=60).returncode == 3


@pytest.mark.parametrize("file", ["bin/verilator", "include/verilated.mk", "bin/c++"])
def test_a_damaged_verilator_is_fetched_again(online, file):
    (find_verilator().program.parents[1] / file).write_bytes(b"#!/bin/sh\nexit 1 \xff")
    find_verilator.cache_clear()
    assert subprocess.run([build({}, [], "program")], timeout=60).returncode == 3


def test_a_bad_design_does_not_fetch_an_intact_verilator_again(online):
    (witness := find_verilator().program.with_name("witness")).touch()
    with pytest.raises(ToolError, match="could not build"):
        build({"bad.v": ""}, [], "program")
    assert witness.exists()


def test_verilator_is_fetched_inside_a_running_event_loop(online):
    async def notebook_cell():
        return find_verilator()

    assert asyncio.run(notebook_cell()) == Verilator(cache_root() / "verilator/bin/verilator", "5.040")


def test_a_folder_of_the_users_in_the_cache_is_not_deleted(online):
    (notes := cache_root() / "verilator/notes.txt").parent.mkdir(parents=True)
    notes.write_text("mine")
    with pytest.raises(ToolError, match="move it, or set GIBBS_CACHE"):
        find_verilator()
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("system", ["darwin", "win32"])
@pytest.mark.parametrize("start", [simulate, SimulatedBoard])
def test_other_systems_are_told_before_anything_is_fetched(offline, monkeypatch, system, start):
    monkeypatch.setattr(verilator, "sys", SimpleNamespace(platform=system), raising=False)
    with pytest.raises(ToolError, match="only on Linux"):
        start(CORES["single"])


def test_a_failed_build_shows_verilators_message():
    with pytest.raises(ToolError, match=r"(?s)could not build.*top\.v:1"):
        build(design("nonsense +"), [], "program")


def test_a_folder_that_was_half_filled_is_filled_again(empty_cache):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("thing", interrupted)
    folder = cached_folder("thing", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists() and not (folder / "half").exists()
    assert cached_folder("thing", interrupted) == folder


@pytest.mark.parametrize("kind", ["builds", "runtimes"])
def test_a_build_that_has_lost_its_marks_is_made_again(empty_cache, kind):
    name = f"{kind}/{content_key('sources')}"
    for mark in sealed_folder(name, lambda folder: (folder / "old").touch()).glob(".*"):
        mark.unlink()
    folder = sealed_folder(name, lambda folder: (folder / "new").touch())
    assert [file.name for file in folder.glob("[!.]*")] == ["new"]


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
