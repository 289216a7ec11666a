"""The cocotb benches of single blocks."""

from dataclasses import asdict
from functools import cache
from pkgutil import walk_packages

import pytest

from benches import blocks
from benches.side_by_side import SideBySide
from gibbs_hw.verilog import to_verilog
from gibbs_sim.cocotb_run import run_bench
from small_cores import EVERY_CORE

SIZED = ("strings", "sample_buffer", "sequencer", "array", "tally", "refresh", "decision", "results", "registers")
SAME_ON_EVERY_CORE = ("ram", "fixed")
CONVOLUTIONAL = ("filters", "images")
SIGNAL = ("signal.windows", "signal.filters")
BENCHES = {"odd": (*SIZED, "margin"), "single": SIZED + SAME_ON_EVERY_CORE, "pictures": CONVOLUTIONAL}
BENCHES |= {"tremor": SIGNAL, "drone": SIGNAL}
# `make test` takes every bench once.
RUNS = [
    pytest.param(core, bench, marks=pytest.mark.slow if core in ("single", "drone") and bench in SIZED + SIGNAL else [])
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
    prefix = f"{blocks.__name__}."
    modules = {module.name for module in walk_packages(blocks.__path__, prefix) if not module.ispkg}
    assert {name.removeprefix(prefix) for name in modules} == {"ports"}.union(*BENCHES.values())
