"""Time a routed iCE40 design again, with the delays inside its multipliers.

nextpnr takes every port of an SB_MAC16 for a register, and leaves one with no clock out of the clock rate altogether.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any

# The slowest figures in IceStorm's timings_up5k.txt, in picoseconds.
_MULTIPLY, _ADD, _CLOCK_TO_OUTPUT, _CLOCK_TO_CARRY = 9050, 5263, 2009, 4867
# Values of TOPOUTPUT_SELECT and BOTOUTPUT_SELECT.
_FROM_REGISTER, _FROM_MULTIPLIER = 1, 3
_CLOCK_PORTS = ("CLK", "RCLK", "WCLK")
_DELAY = r"\(\d+:\d+:(\d+)\)"

Pin = tuple[str, str]
"""A cell and its port."""


class _Delays:
    """What an SDF file of nextpnr's says. All registers are taken to share one clock, with no skew."""

    def __init__(self, sdf: str) -> None:
        self.drivers: dict[Pin, dict[Pin, int]] = defaultdict(dict)
        self.launches: dict[Pin, int] = {}
        self.setups: dict[Pin, int] = {}
        for text in sdf.replace("\\", "").split("(INSTANCE ")[1:]:
            cell = text.partition("\n")[0].removesuffix(")")
            for *pins, delay in re.findall(rf"INTERCONNECT (\S+)/(\w+) (\S+)/(\w+) {_DELAY}", text):
                self.drivers[pins[2], pins[3]][pins[0], pins[1]] = int(delay)
            for source, target, delay in re.findall(rf"IOPATH (\w+) (\w+) {_DELAY}", text):
                if source in _CLOCK_PORTS:
                    self.launches[cell, target] = int(delay)
                else:
                    self.drivers[cell, target][cell, source] = int(delay)
            for port, delay in re.findall(rf"SETUPHOLD \(\w+ (\w+)\) \(\w+ \w+\) {_DELAY}", text):
                self.setups[cell, port] = int(delay)

    def add_multiplier(self, cell: str, parameters: Mapping[str, str]) -> None:
        """IceStorm has no figures for a register halfway, so each half counts as the whole."""

        def setting(name: str) -> int:
            return int(parameters[name], 2)

        selects = {setting("TOPOUTPUT_SELECT"), setting("BOTOUTPUT_SELECT")}
        ends_in_register = selects == {_FROM_REGISTER}
        through = _MULTIPLY + (0 if selects == {_FROM_MULTIPLIER} else _ADD)
        outputs = [pin for pin in self.launches if pin[0] == cell]
        if not outputs:
            raise ValueError(f"no delays are given for the multiplier {cell}")
        for pin in outputs:
            from_register = _CLOCK_TO_OUTPUT if pin[1].startswith("O_") else _CLOCK_TO_CARRY
            self.launches[pin] = from_register + (0 if ends_in_register else through)
        for pin in [pin for pin in self.setups if pin[0] == cell]:
            operand = pin[1].partition("_")[0]
            if operand not in ("A", "B", "C", "D") or setting(f"{operand}_REG"):
                continue
            self.setups[pin] = through
            if not ends_in_register and not (operand in "AB" and setting("PIPELINE_16x16_MULT_REG1")):
                for output in outputs:
                    self.drivers[output][pin] = through
        # From one of its own registers to the next.
        self.launches[cell, "inside"], self.setups[cell, "inside"] = 0, through

    def longest_path(self) -> int:
        arrivals = dict(self.launches)
        for pin in TopologicalSorter(self.drivers).static_order():
            paths = [arrivals[source] + delay for source, delay in self.drivers[pin].items() if source in arrivals]
            if paths:
                arrivals[pin] = max(arrivals.get(pin, 0), *paths)
        return max(arrivals[pin] + setup for pin, setup in self.setups.items() if pin in arrivals)


def fmax_with_multipliers(sdf: str, netlist: Mapping[str, Any]) -> float:
    """The clock rate in MHz, from nextpnr's SDF file and the JSON netlist that it routed."""
    delays = _Delays(sdf)
    for module in netlist["modules"].values():
        for name, cell in module["cells"].items():
            if cell["type"] == "SB_MAC16":
                delays.add_multiplier(f"{name}_DSP", cell["parameters"])
    return 1e6 / delays.longest_path()
