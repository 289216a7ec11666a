"""The cocotb benches of single blocks."""

from dataclasses import asdict

import pytest

from gibbs_hw.verilog import to_verilog
from gibbs_sim.benches.blocks.side_by_side import SideBySide
from gibbs_sim.cocotb_run import run_bench
from small_cores import EVERY_CORE

SIZED = ("strings", "sample_buffer", "sequencer", "array", "tally", "weigher", "decision", "results", "registers")
SAME_ON_EVERY_CORE = ("ram", "fixed")
CONVOLUTIONAL = ("filters", "images")
RUNS = {"odd": (*SIZED, "margin"), "single": SIZED + SAME_ON_EVERY_CORE, "pictures": CONVOLUTIONAL}


# One test for each core, so that only one worker exports and builds its design.
@pytest.mark.parametrize(("core", "benches"), RUNS.items(), ids=RUNS)
def test_blocks(core, benches):
    verilog = to_verilog(SideBySide(EVERY_CORE[core]), "blocks")
    modules = ",".join(f"gibbs_sim.benches.blocks.{bench}" for bench in benches)
    passed = run_bench(verilog, modules, {"core": asdict(EVERY_CORE[core])}, seed=1)
    assert len(passed) > len(benches)
