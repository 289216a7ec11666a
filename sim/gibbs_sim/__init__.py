"""Simulation: Verilator builds, cocotb benches and the fast harness."""

from .engines import simulate

__all__ = ["simulate"]
