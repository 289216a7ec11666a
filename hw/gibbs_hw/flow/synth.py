"""Synthesis and routing, with Yosys and nextpnr."""

import hashlib
import json
import logging
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from amaranth.lib import wiring

from gibbs_ref import Model
from gibbs_ref.files import make_folder, write_text

from ..gateware.core import GibbsCore
from ..spec import CoreSpec
from ..verilog import ToolError, named_ports, to_verilog
from .clock import Limit, limits, limits_table, routed_delays
from .devices import DEFAULT_DEVICES, Device, Family, Resources, describe_excess, find_device, first_that_holds
from .nextpnr import RouterOptions, place_and_route, run_nextpnr
from .tools import YOSYS, run_yosys

WORK_FOLDER = "synthesis"
"""Inside the folder that the user names, so that no file of theirs is overwritten."""
SLOW_BLOCKS = "slow_blocks.txt"
_AIM_MHZ = 160
_MEASURING_PORTS = ("clock", "serial_in")
# Placements of one netlist differ by several percent, so a near miss is worth other seeds.
_NEAR_MISS, _OTHER_SEEDS = 0.9, (2, 3, 4)
# A larger design takes too long for that.
_QUICKLY_ROUTED_LUTS = 16_000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Synthesis:
    device: Device
    used: Resources
    fmax_mhz: float | None = None
    problem: str | None = None
    """Why the design does not fit."""
    logic_cells: int | None = None
    """On an iCE40, what the LUTs and flip-flops pack into."""
    limits: tuple[Limit, ...] = ()
    """What each pair of blocks allows. The first sets `fmax_mhz`."""
    placement: int | None = None
    """The placer's seed."""

    @property
    def fits(self) -> bool:
        return self.problem is None

    @property
    def tools(self) -> list[str]:
        router = self.device.family.router if self.fmax_mhz else None
        return [tool.describe() for tool in (YOSYS, router) if tool]


def synthesise(
    design: CoreSpec | wiring.Component,
    device: str | None = None,
    *,
    route: bool = True,
    folder: Path | None = None,
    model: Model | None = None,
    placement: int | None = None,
) -> Synthesis:
    """Measure a core, or one of its blocks. Without `device`, take the ECP5-25F if it fits, else the 85F.

    A Xilinx device is never routed. `model` is for a `CoreSpec`, whose core then wakes up with it.
    `placement` is as in `route_for`.
    """
    candidates = DEFAULT_DEVICES if device is None else (find_device(device),)
    component = GibbsCore(design, model=model) if isinstance(design, CoreSpec) else design
    with work_folder(folder) as work:
        surround, surrounding_ffs = _surround(component)
        write_text(work / "design.v", to_verilog(component, "measured") + surround)
        used = run_synthesis(candidates[0].family, work, "design.v")
        used = replace(used, ff=used.ff - surrounding_ffs)
        chosen = first_that_holds(used, candidates)
        result = check_fit(chosen, used, work, other_cells=surrounding_ffs)
        if route and result.fits and chosen.family.router:
            options = []
            if chosen.spare_pins:
                places = zip(_MEASURING_PORTS, chosen.spare_pins, strict=True)
                write_text(work / "top.cst", "".join(f'IO_LOC "{port}" {pin};\n' for port, pin in places))
                options += ["--vopt", "cst=top.cst"]
            if used.lut4 > _QUICKLY_ROUTED_LUTS:
                placement = placement or 1
            return route_for(_AIM_MHZ, result, work, RouterOptions(options), placement)
        return result


def check_fit(
    device: Device, used: Resources, work: Path, options: Sequence[str] = (), *, other_cells: int = 0
) -> Synthesis:
    """Whether the device holds netlist.json in `work`, less `other_cells` logic cells that are not the design's."""
    excess = describe_excess(used, device)
    if excess or not device.family.shares_cells:
        return Synthesis(device, used, problem=excess or None)
    if failure := run_nextpnr(f"Packing for {device.name}", device, work, [*options, "--pack-only"]):
        raise ToolError(f"nextpnr failed: {failure}")
    cells = json.loads((work / "routing.json").read_text())["utilization"]["ICESTORM_LC"]["used"] - other_cells
    return Synthesis(device, used, problem=describe_excess(used, device, cells) or None, logic_cells=cells)


@contextmanager
def work_folder(folder: Path | None) -> Iterator[Path]:
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="gibbs-") as temporary:
            yield Path(temporary)
    else:
        make_folder(folder / WORK_FOLDER)
        yield folder / WORK_FOLDER


def _surround(component: wiring.Component) -> tuple[str, int]:
    """A top module with a flip-flop at every port, as in a user's design, and the number of those flip-flops.

    So paths through the ports are timed, and any package has pins enough.
    """
    widths = {"inputs": 0, "outputs": 0}
    connections = [".aclk(clock)"]
    for port, value, is_input in named_ports(component):
        bus = "inputs" if is_input else "outputs"
        connections.append(f".{port}({bus}[{widths[bus]} +: {len(value)}])")
        widths[bus] += len(value)
    # The reset comes last in the chain, where the pin does not pull its flip-flop to the chip's edge.
    connections.append(f".aresetn(inputs[{widths['inputs']}])")
    inputs, outputs = widths["inputs"] + 1, widths["outputs"]
    verilog = f"""
module top(input clock, input serial_in);
  (* keep *) reg [{inputs - 1}:0] inputs;
  wire [{outputs - 1}:0] outputs;
  (* keep *) reg [{outputs - 1}:0] taken;
  (* keep *) always @(posedge clock) begin
    inputs <= {{inputs, serial_in}};
    taken <= outputs;
  end
  measured measured({", ".join(connections)});
endmodule
"""
    return verilog, inputs + outputs


def run_synthesis(family: Family, work: Path, source: str, top: str = "top") -> Resources:
    """Make netlist.json in `work` from the files that `source` names, and count its cells.

    Yosys runs only if those files, its script or its release have changed since it last did there.
    """
    script = "".join(f"read_{'rtlil' if file.endswith('.il') else 'verilog'} {file}; " for file in source.split())
    script += f"setattr -mod -set top 1 {top}; {family.synthesis}; write_json mapped.json"
    texts = [YOSYS.describe(), script, *((work / file).read_text(encoding="utf-8") for file in source.split())]
    digest, stamp, mapped = (
        hashlib.sha256(repr(texts).encode()).hexdigest(),
        work / "mapped.sha256",
        work / "mapped.json",
    )
    if mapped.is_file() and stamp.is_file() and stamp.read_text() == digest:
        _log.info("The design has not changed, so its synthesis is kept")
    else:
        stamp.unlink(missing_ok=True)
        run_yosys(script, work)
        write_text(stamp, digest)
    (work / SLOW_BLOCKS).unlink(missing_ok=True)
    netlist = json.loads(mapped.read_text(encoding="utf-8"))
    if family.improve_netlist:
        family.improve_netlist(netlist["modules"][top])
    write_text(work / "netlist.json", json.dumps(netlist))
    return family.count(Counter(cell["type"] for cell in netlist["modules"][top]["cells"].values()))


def route_for(
    clock_mhz: float, result: Synthesis, work: Path, options: RouterOptions, placement: int | None = None
) -> Synthesis:
    """As `run_router`, with `placement` as the placer's seed.

    Without one, it tries others while it nearly reaches the clock rate. slow_blocks.txt then describes the best.
    """
    best = run_router(clock_mhz, result, work, options, placement or 1)
    for seed in () if placement else _OTHER_SEEDS:
        if best.fmax_mhz is None or not _NEAR_MISS * clock_mhz <= best.fmax_mhz < clock_mhz:
            break
        _log.info("The best placement so far reaches %.1f of %g MHz. Trying another", best.fmax_mhz, clock_mhz)
        best = max(best, run_router(clock_mhz, result, work, options, seed), key=lambda each: each.fmax_mhz or 0)
    if best.limits:
        write_text(work / SLOW_BLOCKS, f"Placement {best.placement}\n{limits_table(best.limits, clock_mhz)}")
    return best


def run_router(clock_mhz: float, result: Synthesis, work: Path, options: RouterOptions, placement: int) -> Synthesis:
    """Place and route netlist.json in `work`, and add the clock rate or the problem to `result`."""
    if failure := place_and_route(clock_mhz, result.device, work, options, placement):
        if re.search(r"unable to (place|find)|failed to (place|expand|route)|routing design failed", failure, re.I):
            return replace(result, problem=f"nextpnr finds no room for it ({failure})")
        raise ToolError(f"nextpnr failed: {failure}")
    found = limits(routed_delays(result.device, work), clock_mhz)
    clocks = json.loads((work / "routing.json").read_text())["fmax"].values()
    fmax_mhz = min(found[0].mhz, *(clock["achieved"] for clock in clocks))
    return replace(result, fmax_mhz=fmax_mhz, limits=found, placement=placement)
