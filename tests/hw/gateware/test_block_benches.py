"""The cocotb benches of single blocks."""

from dataclasses import asdict
from functools import cache
from pkgutil import iter_modules

import pytest

from benches import blocks
from benches.side_by_side import SideBySide
from gibbs_hw.verilog import to_verilog
from gibbs_sim.cocotb_run import run_bench
from small_cores import EVERY_CORE

SIZED = ("strings", "sample_buffer", "sequencer", "array", "tally", "refresh", "decision", "results", "registers")
SAME_ON_EVERY_CORE = ("ram", "fixed")
CONVOLUTIONAL = ("filters", "images")
BENCHES = {"odd": (*SIZED, "margin"), "single": SIZED + SAME_ON_EVERY_CORE, "pictures": CONVOLUTIONAL}
# `make test` takes every bench once.
RUNS = [
    pytest.param(core, bench, marks=pytest.mark.slow if core == "single" and bench in SIZED else [])
    for core, names in BENCHES.items()
    for bench in names
]


@cache
def blocks_of(core):
    return to_verilog(SideBySide(EVERY_CORE[core]), "blocks")


@pytest.mark.parametrize(("core", "bench"), RUNS)
def test_block(core, bench):
    assert run_bench(blocks_of(core), f"benches.blocks.{bench}", {"core": asdict(EVERY_CORE[core])}, seed=1)


def test_no_bench_is_left_out():
    assert {module.name for module in iter_modules(blocks.__path__)} == {"ports"}.union(*BENCHES.values())
