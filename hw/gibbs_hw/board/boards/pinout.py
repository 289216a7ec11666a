"""Check a board's package and pins against the tools' own data, before a long synthesis."""

import json
from difflib import get_close_matches

from gibbs_ref import InputError
from gibbs_ref.errors import shown
from gibbs_ref.files import write_text

from ...flow.databases import Pad, packages
from ...flow.nextpnr import run_nextpnr
from ...flow.synth import work_folder
from ..families import OSCILLATOR, flow_for
from .description import Board, Pin

# A bitstream that took these over could make the board hard to load again.
_RESERVED = {"TCK", "TMS", "TDI", "TDO", "RECONFIG_N"}
_MOST_SHOWN = 5


def check_pinout(board: Board) -> None:
    device, pins = board.device, [pin for group in board.pins.values() for pin in group]
    known = packages(device)
    if not known:
        _ask_nextpnr(board, pins)
    elif device.package in known:
        _check_pads(pins, known[device.package], f"{device.name} in {device.package}")
    else:
        nearest = get_close_matches(device.package.upper(), known, _MOST_SHOWN, cutoff=0)
        raise InputError(f"package: {device.name} has no {shown(device.package)}; the nearest are {', '.join(nearest)}")


def _check_pads(pins: list[Pin], pads: dict[str, Pad], part: str) -> None:
    first_of_bank: dict[int, Pin] = {}
    for pin in pins:
        if pin.site not in pads:
            raise InputError(f"{pin.key}: {part} has no I/O pin {pin.site}")
        bank, functions = pads[pin.site]
        if reserved := functions & _RESERVED:
            raise InputError(f"{pin.key}: pin {pin.site} is {min(reserved)}, which loading a bitstream needs")
        other = first_of_bank.setdefault(bank, pin)
        if other.volts != pin.volts:
            raise InputError(
                f"supply: pins {other.site} and {pin.site} share bank {bank}, "
                f"so they cannot have {other.volts:g} V and {pin.volts:g} V"
            )


def _ask_nextpnr(board: Board, pins: list[Pin]) -> None:
    """Have it pack an iCE40 design of nothing but inputs and the PLL."""
    flow = flow_for(board.device)
    places = {OSCILLATOR if pin in board.pins[OSCILLATOR] else f"pin_{pin.site}": pin for pin in pins}
    ports = {name: {"direction": "input", "bits": [net]} for net, name in enumerate(places, start=2)}
    pll = {
        "type": "SB_PLL40_PAD",
        "parameters": {"FEEDBACK_PATH": "SIMPLE"},
        "port_directions": {"PACKAGEPIN": "input"},
        "connections": {"PACKAGEPIN": ports[OSCILLATOR]["bits"]},
    }
    top = {"ports": ports, "cells": {"pll": pll} if board.pll_pad else {}}
    with work_folder(None) as work:
        write_text(work / "netlist.json", json.dumps({"modules": {"top": top}}))
        write_text(work / flow.constraints_file, "\n".join(flow.constraints(board, places)) + "\n")
        failure = run_nextpnr(None, board.device, work, [*flow.router_options, "--pack-only"])
    if failure is None:
        return
    part = f"{board.device.name} in {board.device.package}"
    if missing := next((pin for pin in pins if f"pin named '{pin.site}'" in failure), None):
        raise InputError(f"{missing.key}: {part} has no I/O pin {missing.site}")
    if "PLL" in failure:
        raise InputError(f"clock.pin: pin {places[OSCILLATOR].site} is not a PLL's own; set clock.pll_pad = false")
    raise InputError(f"nextpnr refuses {part}: {failure}")
