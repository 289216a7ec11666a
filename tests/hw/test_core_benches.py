"""The cocotb benches of the whole core."""

from dataclasses import asdict

import pytest

from gibbs_sim.cocotb_run import run_bench
from small_cores import EVERY_CORE, verilog_of

# The longer benches test logic that does not change with a core's sizes, so one core is enough for most of them.
RUNS = [
    *(("odd", bench, "") for bench in ("samples", "errors", "registers", "reset", "margin", "mailbox")),
    *(("single", bench, "") for bench in ("samples", "errors", "reset")),
    ("narrow", "samples", "interleaved|padding|sums|held"),
    ("narrow", "errors", "bad_frames"),
    ("even", "samples", "padding|sums|held|unseen"),
    ("stamps", "convolution", ""),
    ("stamps", "margin", "sees_every|interleaved"),
    ("stamps", "errors", "bad_frames"),
    ("stamps", "registers", "refused"),
]


@pytest.mark.parametrize(("core", "bench", "tests"), RUNS, ids=[f"{core}-{bench}" for core, bench, _ in RUNS])
def test_core(core, bench, tests):
    parameters = {"core": asdict(EVERY_CORE[core])}
    assert run_bench(verilog_of(core), f"gibbs_sim.benches.core.{bench}", parameters, seed=1, tests=tests)
