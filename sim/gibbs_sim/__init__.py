"""Simulation: Verilator builds, cocotb benches and the fast harness."""

from .board import SimulatedBoard
from .engines import simulate

__all__ = ["SimulatedBoard", "simulate"]
