"""Compiled kernels on disk, tried on a copy of the package that is edited as a `git pull` would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gibbs_ref

pytestmark = pytest.mark.slow

PROBE = """
from ..spec import COUNTER_MAX
from .compiler import kernel
from .support import popcount


@kernel
def probe(word):
    return COUNTER_MAX + popcount(word)
"""
ASK = "from gibbs_ref.kernels.probe import probe; print(probe(7), len(probe.stats.cache_hits))"
COMPILED, LOADED = 0, 1


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "gibbs_ref"
    shutil.copytree(Path(gibbs_ref.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "kernels/probe.py").write_text(PROBE)
    return copy


def ask(package, first=""):
    """The kernel's answer in a new process, and whether the kernel came from disk."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", first + ASK]
    output = subprocess.check_output(command, cwd=package.parent, env=environment, timeout=300)
    return tuple(map(int, output.split()))


def test_a_kernel_is_kept_until_something_that_it_imports_changes(package):
    assert [ask(package), ask(package)] == [(127 + 3, COMPILED), (127 + 3, LOADED)]
    with (package / "spec.py").open("a") as spec:
        spec.write("COUNTER_MAX = 100\n")
    assert ask(package) == (100 + 3, COMPILED)
    support = package / "kernels/support.py"
    support.write_text(support.read_text().replace("builder.ctpop", "builder.neg"))
    assert ask(package) == (100 - 7, COMPILED)
    assert len(list(package.rglob("*.nbc"))) == 1


def test_a_process_that_outlives_a_change_leaves_no_stale_kernel(package):
    pull = "import gibbs_ref.spec; print('COUNTER_MAX = 100', file=open('gibbs_ref/spec.py', 'a'), flush=True); "
    assert [ask(package, pull), ask(package)] == [(127 + 3, COMPILED), (100 + 3, COMPILED)]


def test_a_kernel_that_was_cut_short_is_compiled_again(package):
    ask(package)
    for pattern in ("*.nbc", "*.nbi"):
        [file] = package.rglob(pattern)
        os.truncate(file, 10)
        assert ask(package) == (127 + 3, COMPILED)
