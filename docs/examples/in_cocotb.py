"""Your own cocotb test of the exported Verilog, against the reference. It needs Icarus Verilog.

gibbs verilog --preset tiny -o core
python docs/examples/in_cocotb.py core
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamSink, AxiStreamSource

from gibbs_hw.frames import Opcode, parse_predictions, sample_frames
from gibbs_hw.registers import Command, Register
from gibbs_ref import ReferenceEngine, Settings

SETTINGS = Settings(features=4, planes=2, perceptrons=8, classes=2, seed=3)


@cocotb.test(timeout_time=10, timeout_unit="ms")
async def predicts_as_the_reference_does(dut: Any) -> None:
    # cocotbext-axi assumes an active-high reset unless it is told.
    clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
    registers = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), **clocking)
    samples = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **clocking, byte_lanes=1)
    results = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **clocking, byte_lanes=1)
    dut.aresetn.value = 0
    Clock(dut.aclk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1

    for name in ("features", "planes", "perceptrons", "classes", "seed"):
        await registers.write_dword(Register[name.upper()].address, getattr(SETTINGS, name))
    await registers.write_dword(Register.BETA.address, SETTINGS.beta_code)
    await registers.write_dword(Register.COMMAND.address, Command.CONFIGURE)

    codes = np.random.default_rng(0).integers(0, 1 << SETTINGS.planes, (10, SETTINGS.features), dtype=np.uint8)
    classes = (codes[:, 0] > 1).astype(np.int64)
    for frame in [
        *sample_frames(SETTINGS, Opcode.LEARN, codes, classes),
        *sample_frames(SETTINGS, Opcode.PREDICT, codes),
    ]:
        await samples.send(frame.tolist())
    found = parse_predictions(np.array([(await results.recv()).tdata for _ in codes], dtype=np.uint32))

    reference = ReferenceEngine()
    reference.configure(SETTINGS)
    reference.learn(codes, classes)
    expected = reference.predict(codes)
    assert found.scores.tolist() == expected.scores.tolist()
    assert found.classes.tolist() == expected.classes.tolist()
    assert await registers.read_dword(Register.ERRORS.address) == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        runner = get_runner("icarus")
        sources = [Path(sys.argv[1], "gibbs_core.v").resolve()]
        runner.build(sources=sources, hdl_toplevel="gibbs_core", build_dir=work, timescale=("1ns", "1ns"))
        # By default cocotb rewrites the assertions of every module that is imported, which is slow.
        only_ours = {"COCOTB_REWRITE_ASSERTION_FILES": Path(__file__).name}
        tests, failures = get_results(runner.test(Path(__file__).stem, "gibbs_core", extra_env=only_ours))
    # The runner itself ends well even when a test fails.
    sys.exit(1 if failures or not tests else 0)
