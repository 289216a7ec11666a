"""The hardware: Amaranth gateware, registers and frames, the host driver, Verilog export and synthesis."""

from .driver import Driver
from .gateware.core import GibbsCore
from .link import CoreError, Link
from .spec import PRESETS, CoreSpec

__all__ = ["PRESETS", "CoreError", "CoreSpec", "Driver", "GibbsCore", "Link"]
