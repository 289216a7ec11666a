"""A bench that fails, has no tests or never ends cannot pass unseen."""

import subprocess
import sys

import pytest

from gibbs_hw.verilog import ToolError
from gibbs_sim.cocotb_run import BenchError, run_bench
from small_cores import verilog_of

TEST = "import cocotb\n@cocotb.test({})\nasync def only(dut):\n    {}\n"
BAD_BENCHES = {
    "failing": (TEST.format("", "assert 1 == 2, 'on purpose'"), "(?s)failed in only.*on purpose"),
    "empty": ("", "ran 0 tests"),
    "skipped": (TEST.format("skip=True", "pass"), "ran 0 tests"),
    "unloadable": ("import no_such_module", "(?s)ran 0 tests.*no_such_module"),
    "dying": (TEST.format("", "import os; os._exit(0)"), "ran 0 tests"),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(source, **options):
        (tmp_path / "trial_bench.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        return run_bench(verilog_of("single"), "trial_bench", {}, **options)

    return run


def test_a_passing_bench_returns_its_tests(run):
    assert run(TEST.format("", "assert len(dut.s_axis_tdata) == 32")) == ["only"]


@pytest.mark.parametrize(("source", "message"), BAD_BENCHES.values(), ids=BAD_BENCHES)
def test_a_bad_bench_raises(run, source, message):
    with pytest.raises(BenchError, match=message):
        run(source)


def test_a_filter_that_picks_no_test_raises(run):
    with pytest.raises(BenchError, match="ran 0 tests"):
        run(TEST.format("", "pass"), tests="other")


def test_an_endless_bench_is_stopped(run):
    with pytest.raises(BenchError, match=r"did not end within 0\.5 s"):
        run(TEST.format("", "import time; time.sleep(600)"), timeout=0.5)


@pytest.mark.parametrize("bench", ["failing", "empty"])
def test_outside_pytest_too(bench, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    (tmp_path / "trial_bench.py").write_text(BAD_BENCHES[bench][0])
    script = "import sys; from gibbs_sim.cocotb_run import run_bench; run_bench(sys.stdin.read(), 'trial_bench', {})"
    finished = subprocess.run(
        [sys.executable, "-c", script],
        input=verilog_of("single"),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert finished.returncode == 1
    assert "BenchError: the cocotb bench" in finished.stderr


def test_a_missing_python_library_says_how_to_install_it(run, monkeypatch):
    monkeypatch.delenv("LIBPYTHON_LOC", raising=False)
    monkeypatch.setattr("find_libpython.find_libpython", lambda: None)
    with pytest.raises(ToolError, match="apt install libpython3"):
        run("")
