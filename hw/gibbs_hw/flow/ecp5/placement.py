"""Improve nextpnr's placement before it is routed.

Its placers mind the total length of the wires more than the slowest paths, and leave a few that limit the clock.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from ..delays import Delays, Pin
from . import annealer, timing
from .annealer import ALONE, CHAINED, NONE, PAIRED, REACH, SLOT_SITES, TILE_SITES, Graph, Ints, Layout

Cell = dict[str, Any]

_PLACE = "NEXTPNR_BEL"
_SITE_NAMES = [
    name for part in "ABCD" for half in "01" for name in (f"SLICE{part}.K{half}", f"SLICE{part}.FF{half}", None)
]
_SITE_NAMES[4 * SLOT_SITES + annealer.WRITE_PORT] = "SLICEC.RAMW"
# Inputs that come from a neighbour, by a wire of their own.
_DIRECT_INPUTS = re.compile(r"FCI|DI|WD|WAD\d")
# From the carry input to each output, in picoseconds.
_FIRST_HALF = {"FCO": 71, "F": 443}


def _ints(values: Iterable[Any]) -> Ints:
    return np.array(list(values), np.int32)


def _numbered(keys: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return _ints(numbers.setdefault(key, len(numbers)) for key in keys)


def _starts(groups: Sequence[Sequence[int]]) -> Ints:
    return _ints(np.cumsum([0, *map(len, groups)]))


def _controls(cell: Cell, ports: str, settings: str) -> Hashable:
    nets = (tuple(cell["connections"].get(port, ())) for port in ports.split())
    return *nets, *(cell["parameters"].get(setting) for setting in settings.split())


def _units(cells: Sequence[Cell], sites: Sequence[int]) -> list[list[int]]:
    """The cells that must keep their places to each other: a carry chain, a LUT RAM, or a LUT and its flip-flop."""
    leaders = list(range(len(cells)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            number = leaders[number] = leaders[leaders[number]]
        return number

    met: dict[Hashable, int] = {}
    for number, (cell, site) in enumerate(zip(cells, sites, strict=True)):
        ports, ties = cell["connections"], []
        ties += [("carry", *ports[port]) for port in ("FCI", "FCO") if ports.get(port)]
        if cell["type"] == "TRELLIS_COMB" or ports.get("DI"):
            ties.append(("slot", site // SLOT_SITES))
        if cell["type"] == "TRELLIS_RAMW" or cell["parameters"].get("MODE") in ("DPRAM", "RAMW_BLOCK"):
            ties.append(("ram", site // TILE_SITES))
        for tie in ties:
            leaders[leader(number)] = leader(met.setdefault(tie, number))
    units = defaultdict(list)
    for number in range(len(cells)):
        units[leader(number)].append(number)
    return list(units.values())


def read_layout(cells: Sequence[Cell]) -> Layout:
    """Only logic moves. It may go to any row and column that has some, since logic fills whole ones."""
    places = [re.split(r"X|/Y|/", cell["attributes"][_PLACE])[1:] for cell in cells]
    columns, rows = (_ints(int(place[axis]) for place in places) + REACH for axis in (0, 1))
    is_logic = np.array([name in _SITE_NAMES for *_, name in places])
    has_logic = np.zeros((rows.max() + 1 + REACH, columns.max() + 1 + REACH), np.bool_)
    has_logic[np.ix_(np.unique(rows[is_logic]), np.unique(columns[is_logic]))] = True
    within_tile = _ints(_SITE_NAMES.index(name) if name in _SITE_NAMES else 0 for *_, name in places)
    site = _ints((rows * has_logic.shape[1] + columns) * TILE_SITES + within_tile)
    occupant = np.full(has_logic.size * TILE_SITES, NONE, np.int32)
    occupant[site[is_logic]] = np.flatnonzero(is_logic)

    unit, tie = np.full(len(cells), NONE, np.int32), np.full(len(cells), ALONE, np.int32)
    slots: list[list[int]] = []
    for members in _units(cells, site.tolist()):
        if is_logic[members[0]]:
            one_a_slot = {site[member] // SLOT_SITES: member for member in members}
            unit[members] = len(slots)
            tie[members] = CHAINED if len(one_a_slot) > 1 else PAIRED if len(members) > 1 else ALONE
            slots.append([one_a_slot[slot] for slot in sorted(one_a_slot)])
    tile_key = _numbered(_controls(cell, "CLK LSR", "CLKMUX LSRMUX SRMODE") for cell in cells)
    slice_key = _numbered(_controls(cell, "CE", "CEMUX GSR MODE") for cell in cells)
    unit_cells = _ints(cell for members in slots for cell in members)
    return Layout(site, occupant, has_logic, tie, tile_key, slice_key, unit, _starts(slots), unit_cells)


def read_graph(names: Sequence[str], delays: Delays) -> Graph:
    cells = {name: number for number, name in enumerate(names)}
    order = TopologicalSorter({**dict.fromkeys([*delays.launches, *delays.setups], ()), **delays.drivers})
    pins = {pin: number for number, pin in enumerate(order.static_order())}
    arcs = [(tail, head, delay) for head in pins for tail, delay in delays.drivers.get(head, {}).items()]
    arcs = [arc for arc in arcs if not Delays.is_clock(arc[1])]
    wires = [
        (number, tail, head)
        for number, (tail, head, _) in enumerate(arcs)
        if tail[0] != head[0] and not _DIRECT_INPUTS.fullmatch(head[1])
    ]
    fanouts = Counter(tail for _, tail, _ in wires)
    wires_of: list[list[int]] = [[] for _ in names]
    for wire, (_, tail, head) in enumerate(wires):
        wires_of[cells[tail[0]]].append(wire)
        wires_of[cells[head[0]]].append(wire)

    def for_each_pin(times: dict[Pin, int]) -> annealer.Floats:
        return np.array([times.get(pin, -np.inf) for pin in pins], float)

    return Graph(
        tail=_ints(pins[tail] for tail, _, _ in arcs),
        head=_ints(pins[head] for _, head, _ in arcs),
        delay=np.array([delay for *_, delay in arcs], float),
        launch=for_each_pin(delays.launches),
        setup=for_each_pin(delays.setups),
        wire_arc=_ints(number for number, *_ in wires),
        wire_cells=_ints((cells[tail[0]], cells[head[0]]) for _, tail, head in wires).reshape(-1, 2),
        wire_share=np.array([fanouts[tail] ** -0.5 for _, tail, _ in wires]),
        cell_starts=_starts(wires_of),
        cell_wires=_ints(wire for wires in wires_of for wire in wires),
    )


def write_layout(cells: Sequence[Cell], layout: Layout) -> None:
    for cell, site, unit in zip(cells, layout.site.tolist(), layout.unit, strict=True):
        if unit != NONE:
            row, column = divmod(site // TILE_SITES, layout.has_logic.shape[1])
            cell["attributes"][_PLACE] = f"X{column - REACH}/Y{row - REACH}/{_SITE_NAMES[site % TILE_SITES]}"


def _time_as_the_router_will(delays: Delays) -> None:
    """nextpnr takes both halves of a carry slice for the slower first one, once it has read a placement back."""
    for cell in delays.types:
        if cell.endswith("$CCU2_COMB1"):
            for port, delay in _FIRST_HALF.items():
                if (cell, "FCI") in delays.drivers.get((cell, port), ()):
                    delays.drivers[cell, port][cell, "FCI"] = delay


def shorten_slow_paths(module: dict[str, Any], delays: Delays, seed: int) -> None:
    """Move the logic of a module that nextpnr has placed."""
    cells = module["cells"]
    timing.add_missing_delays(delays, cells)
    _time_as_the_router_will(delays)
    layout, graph = read_layout(list(cells.values())), read_graph(list(cells), delays)
    if len(graph.wire_arc):
        annealer.anneal(layout, graph, seed)
        write_layout(list(cells.values()), layout)


def prepare_to_route(module: dict[str, Any]) -> None:
    """Make up for what nextpnr loses when it reads its own placement back."""
    for cell in module["cells"].values():
        # It drops a port that it wrote with no net, and then misses it on a multiplier.
        cell["connections"] = {port: nets or ["x"] for port, nets in cell["connections"].items()}
        # A LUT that has its place on loading counts as plain logic, and the router would swap the inputs of carries
        # and LUT RAMs. One that the placer puts there keeps its mode.
        if cell["type"] == "TRELLIS_COMB":
            cell["attributes"]["BEL"] = cell["attributes"].pop(_PLACE)
    # This placer moves no cell that has a place, but checks each. Cold, it stops after a few rounds.
    module["settings"] |= {"placer": "sa", "placer1/startTemp": "1e-8"}
