"""Build a board's bitstream, at the fastest of its clock rates that meets timing."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from amaranth.lib import wiring

from gibbs_ref import InputError, Model
from gibbs_ref.files import check_writable, write_text

from ..flow.nextpnr import RouterOptions
from ..flow.synth import Synthesis, check_fit, route_for, run_synthesis, work_folder
from ..flow.tools import run_tool
from ..spec import CoreSpec
from ..verilog import ToolError, named_ports, to_verilog
from .boards.description import Board
from .families import ROUTED, Places, flow_for
from .packets import BAUD
from .pins import top_module
from .top import TOP_NAME, BoardTop

_log = logging.getLogger(__name__)

Design = Callable[[float], wiring.Component]
"""Makes a component for a clock rate in Hz. Its ports are some of `pins.INPUTS` and `pins.OUTPUTS`."""


@dataclass(frozen=True)
class BoardBuild:
    synthesis: Synthesis
    """Of all that is on the FPGA."""
    clock_mhz: float
    bitstream: Path | None = None
    """There is one only if the design was routed and meets `clock_mhz`."""


def bridged(core: CoreSpec, board: Board, model: Model | None = None) -> Design:
    """The core behind the UART bridge. It wakes up with `model` in it."""
    return lambda hz: BoardTop(core, cycles_per_bit=hz / BAUD, buffer_bytes=board.buffer_bytes, model=model)


def bitstream_name(board: Board) -> str:
    return f"{board.name}.{flow_for(board.device).suffix}"


def build_bitstream(
    design: Design,
    board: Board,
    folder: Path | None,
    *,
    route: bool = True,
    clocks_mhz: Sequence[float] | None = None,
    room: int | None = None,
    placement: int | None = None,
) -> BoardBuild:
    """Build in `folder`, or for the figures alone in a temporary one. A miss of timing starts again, slower.

    `clocks_mhz`, fastest first, replace the board's rates. An earlier bitstream stays until there is one to replace it.
    `room` is the bytes of flash that it may take. `placement` is as in `route_for`.
    """
    flow, name, rates = flow_for(board.device), bitstream_name(board), clocks_mhz or board.clocks_mhz
    if folder and route:
        check_writable(folder / name)
    with work_folder(folder) as work:
        clock_mhz = rates[0]
        while True:
            places = write_sources(design, board, clock_mhz, work)
            result = _implement(board, clock_mhz, work, route=route, placement=placement)
            if result.fmax_mhz is None:
                return BoardBuild(result, clock_mhz)
            if result.fmax_mhz >= clock_mhz:
                break
            (work / ROUTED).unlink(missing_ok=True)
            miss = f"it reaches {result.fmax_mhz:.1f} MHz"
            slower = next((rate for rate in rates if rate <= result.fmax_mhz), None)
            if slower is None:
                problem = f"{miss}, and the slowest clock of {board.name} is {rates[-1]:g} MHz"
                return BoardBuild(replace(result, problem=problem), clock_mhz)
            _log.warning("The design misses %g MHz: %s. Building again for %g MHz", clock_mhz, miss, slower)
            clock_mhz = slower
        packed = f"top.{flow.suffix}"
        if failure := run_tool("Packing", flow.packer, flow.packer_arguments(places, packed), work):
            raise ToolError(f"the bitstream could not be packed: {failure}")
        if room is not None and (size := size_in_flash(work / packed)) > room:
            raise InputError(f"the bitstream takes {size:#x} bytes of flash, so the slots cannot begin at {room:#x}")
        return BoardBuild(result, clock_mhz, folder and (work / packed).replace(folder / name))


def size_in_flash(bitstream: Path) -> int:
    """Gowin's file spells out each bit."""
    return bitstream.stat().st_size // (8 if bitstream.suffix == ".fs" else 1)


def write_sources(design: Design, board: Board, clock_mhz: float, work: Path) -> Places:
    """board.v has the design, top.il the PLL and pins, and top.lpf, top.pcf or top.cst their places."""
    flow, component = flow_for(board.device), design(clock_mhz * 1e6)
    top, places = top_module(named_ports(component), board, clock_mhz)
    write_text(work / "board.v", to_verilog(component, TOP_NAME))
    write_text(work / "top.il", top)
    write_text(work / flow.constraints_file, "".join(f"{line}\n" for line in flow.constraints(board, places)))
    return places


def _implement(board: Board, clock_mhz: float, work: Path, *, route: bool, placement: int | None = None) -> Synthesis:
    flow = flow_for(board.device)
    options = RouterOptions(flow.router_options, (flow.routed_option, ROUTED))
    used = run_synthesis(board.device.family, work, "board.v top.il")
    result = check_fit(board.device, used, work, options.constraints)
    if not (route and result.fits):
        return result
    return route_for(clock_mhz, result, work, options, placement)
