"""The cocotb benches of the whole core."""

from dataclasses import asdict

import pytest

from gibbs_sim.cocotb_run import run_bench
from small_cores import BENCHES, EVERY_CORE, verilog_of

# `make test` takes each kind of core, and each rule.
QUICK = {("odd", "samples"), ("odd", "margin"), ("stamps", "convolution")}
RUNS = [
    pytest.param(core, bench, tests, id=f"{core}-{bench}", marks=[] if (core, bench) in QUICK else pytest.mark.slow)
    for core, benches in BENCHES.items()
    for bench, tests in benches.items()
]


@pytest.mark.parametrize(("core", "bench", "tests"), RUNS)
def test_core(core, bench, tests):
    parameters = {"core": asdict(EVERY_CORE[core])}
    assert run_bench(verilog_of(core), f"benches.core.{bench}", parameters, seed=1, tests=tests)
