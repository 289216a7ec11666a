"""The cocotb benches of the whole core."""

from dataclasses import asdict

import pytest

from gibbs_sim.cocotb_run import run_bench
from small_cores import BENCHES, EVERY_CORE, verilog_of

RUNS = [(core, bench, tests) for core, benches in BENCHES.items() for bench, tests in benches.items()]


@pytest.mark.parametrize(("core", "bench", "tests"), RUNS, ids=[f"{core}-{bench}" for core, bench, _ in RUNS])
def test_core(core, bench, tests):
    parameters = {"core": asdict(EVERY_CORE[core])}
    assert run_bench(verilog_of(core), f"benches.core.{bench}", parameters, seed=1, tests=tests)
