"""The ports of the exported top module."""

from ..gateware.core import GibbsCore
from ..verilog import Port, named_ports


def core_ports() -> list[Port]:
    """Every core's ports, but for the clock and the reset."""
    core = GibbsCore()
    core._MustUse__silence = True  # Amaranth warns of a component that is never elaborated
    return named_ports(core)
