"""The runs of nextpnr that place and route a netlist."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gibbs_ref.files import write_text

from .clock import SDF_FILE
from .delays import Delays
from .devices import Device
from .tools import run_tool

_PLACED, _LOG = "placed.json", "nextpnr.log"
_log = logging.getLogger(__name__)


class RouterOptions(NamedTuple):
    constraints: Sequence[str] = ()
    """nextpnr's options that read the pins' places."""
    outputs: Sequence[str] = ()
    """Those that write the routed design."""


def place_and_route(clock_mhz: float, device: Device, work: Path, options: RouterOptions, seed: int) -> str | None:
    """Take netlist.json in `work` to a routed design and its delays. Return what went wrong, if anything."""
    common = ["--seed", str(seed), "--freq", f"{clock_mhz:g}", "--timing-allow-fail", "--sdf", SDF_FILE]
    routing = f"Routing on {device.name}"
    if not device.family.improve_placement:
        return run_nextpnr(routing, device, work, [*common, *options.constraints, *options.outputs])
    placing = [*common, *options.constraints, "--no-route", "--write", _PLACED]
    if failure := run_nextpnr(f"Placing on {device.name}", device, work, placing):
        return failure
    (work / _LOG).replace(work / "placer.log")
    _log.info("Shortening the slowest paths; this can take minutes")
    placed = json.loads((work / _PLACED).read_text(encoding="utf-8"))
    device.family.improve_placement(placed["modules"]["top"], Delays((work / SDF_FILE).read_text()), seed)
    write_text(work / _PLACED, json.dumps(placed))
    return run_nextpnr(routing, device, work, [*common, *options.outputs, "--no-pack"], netlist=_PLACED)


def run_nextpnr(
    step: str | None, device: Device, work: Path, options: Sequence[str], *, netlist: str = "netlist.json"
) -> str | None:
    assert device.family.router is not None
    arguments = [*device.router_options, device.family.package_option, device.package, *options]
    arguments += ["--json", netlist, "--report", "routing.json"]
    return run_tool(step, device.family.router, [*arguments, "--log", _LOG, "--quiet"], work)
