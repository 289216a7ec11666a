"""The clock rate of a routed design with every path timed, and the blocks that limit it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import gowin_timing, ice40_timing
from .delays import Delays, TimedPath
from .devices import ECP5, GW1N, Device
from .ecp5 import timing as ecp5_timing

SDF_FILE = "delays.sdf"
# The modules of our own that only wrap the design.
_WRAPPERS = ("measured", "board", "core")
_LEVELS_NAMED = 2


@dataclass(frozen=True)
class Limit:
    """The paths from one block to another, or within one."""

    source: str
    target: str
    mhz: float
    """What the slowest allows."""
    late_ends: int
    """The inputs of registers that miss the rate aimed at."""
    slowest: str
    """Its first and last cell."""

    def describe(self) -> str:
        return self.source if self.source == self.target else f"{self.source} to {self.target}"


def routed_delays(device: Device, work: Path) -> Delays:
    delays = Delays((work / SDF_FILE).read_text())
    if device.family.name == GW1N.name:
        gowin_timing.add_missing_delays(delays, device)
    else:
        timing = ecp5_timing if device.family.name == ECP5.name else ice40_timing
        timing.add_missing_delays(delays, json.loads((work / "netlist.json").read_text())["modules"]["top"]["cells"])
    return delays


def _block(cell: str) -> str:
    """A cell is named after a signal, and that after the modules that it is in."""
    modules = [module for module in cell.partition("$")[0].split(".")[:-1] if module not in _WRAPPERS]
    return ".".join(modules[:_LEVELS_NAMED]) or "top level"


def limits(delays: Delays, aim_mhz: float) -> tuple[Limit, ...]:
    """One for each pair of blocks, the slowest first. Only the slowest path to each end counts."""
    between: dict[tuple[str, str], list[TimedPath]] = defaultdict(list)
    for path in delays.paths():
        between[_block(path.start[0]), _block(path.end[0])].append(path)
    found = []
    for blocks, paths in between.items():
        slowest, late_ends = max(paths), sum(path.mhz < aim_mhz for path in paths)
        found.append(Limit(*blocks, slowest.mhz, late_ends, f"{slowest.start[0]} to {slowest.end[0]}"))
    return tuple(sorted(found, key=lambda limit: limit.mhz))


def limits_table(found: Sequence[Limit], aim_mhz: float) -> str:
    lines = [f"   MHz  ends that miss {aim_mhz:g} MHz, the blocks, and their slowest path"]
    lines += [f"{limit.mhz:6.1f} {limit.late_ends:5}  {limit.describe()}: {limit.slowest}" for limit in found]
    return "\n".join(lines) + "\n"
