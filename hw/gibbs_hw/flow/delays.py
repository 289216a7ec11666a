"""The delays of a routed design, to time it again with those that nextpnr leaves out."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import NamedTuple

_CLOCK_PORTS = ("CLK", "CLKA", "CLKB", "CLK0", "RCLK", "WCLK")
_DELAY = r"\(\d+:\d+:(\d+)\)"
_PORT = r"([\w\[\]]+)"

Pin = tuple[str, str]
"""A cell and its port."""


class TimedPath(NamedTuple):
    picoseconds: int
    start: Pin
    end: Pin

    @property
    def mhz(self) -> float:
        return 1e6 / self.picoseconds


class Delays:
    """What an SDF file of nextpnr's says, in picoseconds. All registers are taken to share one clock, with no skew."""

    def __init__(self, sdf: str) -> None:
        self.types: dict[str, str] = {}
        self.drivers: dict[Pin, dict[Pin, int]] = defaultdict(dict)
        self.launches: dict[Pin, int] = {}
        self.setups: dict[Pin, int] = {}
        for text in sdf.replace("\\", "").split('(CELLTYPE "')[1:]:
            cell = text.partition("(INSTANCE ")[2].partition("\n")[0].removesuffix(")")
            self.types[cell] = text.partition('"')[0]
            for *pins, delay in re.findall(rf"INTERCONNECT (\S+)/{_PORT} (\S+)/{_PORT} {_DELAY}", text):
                self.drivers[pins[2], pins[3]][pins[0], pins[1]] = int(delay)
            for source, target, delay in re.findall(rf"IOPATH {_PORT} {_PORT} {_DELAY}", text):
                if source in _CLOCK_PORTS:
                    self.launches[cell, target] = int(delay)
                else:
                    self.drivers[cell, target][cell, source] = int(delay)
            for port, delay in re.findall(rf"SETUPHOLD \(\w+ {_PORT}\) \(\w+ \w+\) {_DELAY}", text):
                self.setups[cell, port] = int(delay)

    @staticmethod
    def is_clock(pin: Pin) -> bool:
        return pin[1] in (*_CLOCK_PORTS, "WCK")

    def add_inner_path(self, cell: str, picoseconds: int) -> None:
        """From one of a cell's own registers to the next."""
        self.launches[cell, "inside"], self.setups[cell, "inside"] = 0, picoseconds

    def paths(self) -> list[TimedPath]:
        """The slowest path to each input of a register that has one from a register."""
        arrivals = {pin: (delay, pin) for pin, delay in self.launches.items()}
        for pin in TopologicalSorter(self.drivers).static_order():
            sources = [(arrivals[source], delay) for source, delay in self.drivers[pin].items() if source in arrivals]
            if ways := [(time + delay, start) for (time, start), delay in sources]:
                arrivals[pin] = max(arrivals.get(pin, ways[0]), *ways)
        ends = [(arrivals[pin], setup, pin) for pin, setup in self.setups.items() if pin in arrivals]
        return [TimedPath(time + setup, start, end) for (time, start), setup, end in ends]
