"""Open a simulated core as an engine."""

from gibbs_hw import CoreSpec, Driver
from gibbs_hw.export import core_verilog
from gibbs_ref import InputError

from .cocotb_link import CocotbLink
from .harness import HarnessLink

SIMULATORS = {"verilator": HarnessLink, "cocotb": CocotbLink}


def simulate(core: CoreSpec | None = None, simulator: str = "verilator") -> Driver:
    """The core (by default `small`) in the fast harness, `verilator`, or under `cocotb`. Close it after use."""
    if simulator not in SIMULATORS:
        raise InputError(f"the simulator must be {' or '.join(SIMULATORS)}, not {simulator!r}")
    return Driver(SIMULATORS[simulator](core_verilog(core or CoreSpec())))
