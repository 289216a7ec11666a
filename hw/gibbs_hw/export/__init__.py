"""The folder that `gibbs verilog` writes: the core, its testbench, a C driver, a FuseSoC file and a page."""

from .core_file import core_verilog
from .folder import export_core
from .names import DEFAULT_NAME
from .replacing import check_export
from .verilog_core import VerilogCore

__all__ = ["DEFAULT_NAME", "VerilogCore", "check_export", "core_verilog", "export_core"]
