"""Open a simulated core as an engine."""

from gibbs_hw import CoreSpec, Driver
from gibbs_hw.export import core_verilog
from gibbs_ref import InputError

from .cocotb_link import CocotbLink
from .harness import HarnessLink

SIMULATORS = {"verilator": HarnessLink, "cocotb": CocotbLink}


def simulate(core: CoreSpec | None = None, simulator: str = "verilator") -> Driver:
    """Open a simulated core as an engine, which the caller closes. The first use of each core builds its simulator.

    Parameters
    ----------
    core : by default `small`.
    simulator : `"verilator"` for the fast harness, or `"cocotb"` for random stalls on every channel.

    Examples
    --------
    >>> from gibbs_hw import PRESETS
    >>> with simulate(PRESETS["small"]) as chip:
    ...     chip.core.max_classes
    10
    """
    if simulator not in SIMULATORS:
        raise InputError(f"the simulator must be {' or '.join(SIMULATORS)}, not {simulator!r}")
    return Driver(SIMULATORS[simulator](core_verilog(core or CoreSpec())))
