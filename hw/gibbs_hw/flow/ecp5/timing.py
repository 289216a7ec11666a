"""The delays that nextpnr leaves out on an ECP5, from Project Trellis's figures for speed grade 6."""

from typing import Any

from ..delays import Delays

# From a multiplier's input registers to its output register: a register's delay, and the setup with no input register.
_INSIDE_MULTIPLIER = 735 + 3486
# A RAM block's clock must stay high, and low, for this long. Trellis gives the longer time for port B alone.
_RAM_PULSE, _READ_BEFORE_WRITE_PULSE = 2359, 3235
# From a write of a LUT RAM until its output shows the new word.
_WRITE_TO_OUTPUT = 929


def add_missing_delays(delays: Delays, cells: dict[str, Any]) -> None:
    for cell, kind in delays.types.items():
        if kind == "DP16KD":
            is_slow = any(cells[cell]["parameters"].get(f"WRITEMODE_{side}") == "READBEFOREWRITE" for side in "AB")
            delays.add_inner_path(cell, 2 * (_READ_BEFORE_WRITE_PULSE if is_slow else _RAM_PULSE))
        elif kind == "MULT18X18D" and cells[cell]["parameters"].get("REG_INPUTA_CLK", "NONE") != "NONE":
            delays.add_inner_path(cell, _INSIDE_MULTIPLIER)
        elif kind == "TRELLIS_COMB" and (cell, "WRE") in delays.setups:
            delays.launches[cell, "F"] = _WRITE_TO_OUTPUT
