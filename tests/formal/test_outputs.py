"""No output depends on an input in the same cycle, whatever state the core is in."""

import pytest

from formal.core_proofs import CORES, DATAPATH
from formal.faults import Fault
from formal.sby import read_sources, run_sby
from gibbs_hw.export import core_verilog

pytestmark = pytest.mark.yosys

CAUGHT_BY = "outputs_wait_for_the_clock"
READY_WAITS_FOR_VALID = Fault("mailbox", r"assign s_axis__tready =", r"\g<0> s_axis__tvalid &", CAUGHT_BY)


def prove(folder, verilog):
    sources = {"gibbs_core.v": verilog, **read_sources("outputs_harness.sv")}
    script = [
        f"read_verilog -formal -sv {' '.join(sources)}",
        "hierarchy -top outputs_harness",
        "proc -norom",
        "flatten",
        *(f"cutpoint w:dut.core.{signal}" for signal in DATAPATH),
        "setattr -unset init w:dut.*",
        "setattr -unset keep",
        "opt_clean",
    ]
    return run_sby(folder, sources, script, mode="prove", multiclock="on", engine="abc pdr")


def test_outputs_change_only_at_a_clock_edge(tmp_path):
    verdict = prove(tmp_path, core_verilog(CORES["least"]))
    assert (verdict.status, verdict.proved) == ("PASS", {CAUGHT_BY}), verdict.report


def test_fault_has_a_counterexample(tmp_path):
    verdict = prove(tmp_path, READY_WAITS_FOR_VALID.planted_in(core_verilog(CORES["least"])))
    assert (verdict.status, verdict.broken) == ("FAIL", {CAUGHT_BY}), verdict.report
