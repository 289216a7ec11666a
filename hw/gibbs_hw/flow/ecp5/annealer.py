"""Simulated annealing of a placement, for its slowest paths.

The cost is the wires' length, plus the sum of exp(delay / τ) over all paths. That sum takes one pass each way through
the timing graph, and gives each wire a cost that rises steeply as its slack runs out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.kernels.compiler import kernel

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]

# A tile has eight slots, in slices of two. A slot has a site for a LUT, a flip-flop and a LUT RAM's write port.
LUT, FLIP_FLOP, WRITE_PORT = range(3)
SLOT_SITES, TILE_SLOTS = 3, 8
TILE_SITES = SLOT_SITES * TILE_SLOTS
# What a cell is tied to: nothing, the other cell of its slot, or other slots too.
ALONE, PAIRED, CHAINED = range(3)
NONE = -1
REACH = 8
"""The most tiles that a cell moves at once, in each direction."""
_WHOLE_TILE = -1
"""In place of the slots that a move goes: all of the unit's tile goes with it."""

# A round times the design once, and tries as many moves as there are cells.
_ROUNDS = 400
# τ as a share of the slowest path, in the first round and the last.
_SOFTNESS = 0.05, 0.02
# What all paths together cost, as a share of what the wires' length does.
_TIMING_COST = 0.2
# In tiles of wire. It falls evenly to zero.
_FIRST_TEMPERATURE = 0.7
# The share of the moves that goes to the cells of slow paths.
_FOCUS = 0.5


class Layout(NamedTuple):
    """Where the cells are, and where they may be."""

    site: Ints
    """Of each cell."""
    occupant: Ints
    """Of each site."""
    has_logic: NDArray[np.bool_]
    """By row and column, with a border of `REACH` tiles that have none."""
    tie: Ints
    tile_key: Ints
    """A tile's flip-flops must agree on this."""
    slice_key: Ints
    """A slice's LUTs must agree on this, and so must its flip-flops."""
    unit: Ints
    """The cells of a unit move as one. A cell that must stay has `NONE`."""
    unit_starts: Ints
    unit_cells: Ints
    """For each unit, a cell in each of its slots, by rising site."""


class Graph(NamedTuple):
    """The timing graph. Each arc comes after all that lead to it."""

    tail: Ints
    head: Ints
    delay: Floats
    launch: Floats
    setup: Floats
    """For each pin, or minus infinity."""
    wire_arc: Ints
    """The arc of each wire, which is a connection whose delay depends on the placement."""
    wire_cells: Ints
    wire_share: Floats
    """How much of its length counts, since the wires of one net share their way."""
    cell_starts: Ints
    cell_wires: Ints


def wire_delay(across: NDArray[np.int_], down: NDArray[np.int_]) -> Floats:
    """In picoseconds, for a span in tiles. It is a fit to the wires that nextpnr routes at speed grade 6."""
    return 600.0 + 50 * (across + down) + 80 * (np.minimum(across, 3) + np.minimum(down, 3))


def time_wires(layout: Layout, graph: Graph) -> Ints:
    """Give the wires the delays of this placement, and return their lengths."""
    rows, columns = np.divmod(layout.site // TILE_SITES, layout.has_logic.shape[1])
    across, down = (np.abs(place[graph.wire_cells[:, 0]] - place[graph.wire_cells[:, 1]]) for place in (columns, rows))
    graph.delay[graph.wire_arc] = wire_delay(across, down)
    return across + down


@kernel
def slowest_path(graph: Graph) -> float:
    arrival = graph.launch.copy()
    for arc in range(len(graph.tail)):
        arrival[graph.head[arc]] = max(arrival[graph.head[arc]], arrival[graph.tail[arc]] + graph.delay[arc])
    return (arrival + graph.setup).max()


@kernel
def _path_shares(graph: Graph, softness: float) -> Floats:
    """For each wire, the share of all paths' cost that passes through it."""
    factors = np.exp(graph.delay / softness)
    before, after = np.exp(graph.launch / softness), np.exp(graph.setup / softness)
    for arc in range(len(graph.tail)):
        before[graph.head[arc]] += before[graph.tail[arc]] * factors[arc]
    total = (before * after).sum()
    for arc in range(len(graph.tail) - 1, -1, -1):
        after[graph.tail[arc]] += after[graph.head[arc]] * factors[arc]
    arcs = graph.wire_arc
    return before[graph.tail[arcs]] * factors[arcs] * after[graph.head[arcs]] / total


@kernel
def _try_moves(layout: Layout, graph: Graph, weights: Floats, factors: Floats, moves: Ints, allowances: Floats) -> None:
    """Make each move that is legal, and raises the cost by less than its allowance.

    A move is a unit, and how many columns, rows and slots it goes. What is in the way changes places with it.
    A wire costs its length, and its weight times the factor of its span.
    """
    site, occupant, has_logic, tie, tile_key, slice_key, unit, unit_starts, unit_cells = layout
    wire_cells, wire_share, cell_starts, cell_wires = graph[-4:]
    width, has_room = has_logic.shape[1], has_logic.ravel()
    row, column = site // TILE_SITES // width, site // TILE_SITES % width
    sources = np.empty(max(SLOT_SITES * len(unit_cells), TILE_SITES), np.int32)
    moved, seen_in = np.empty(2 * len(sources), np.int32), np.full(len(site), NONE)

    def put(cell: int, place: int) -> None:
        occupant[place] = cell
        if cell != NONE:
            site[cell], row[cell], column[cell] = place, place // TILE_SITES // width, place // TILE_SITES % width

    def swap(first: int, second: int) -> None:
        displaced = occupant[second]
        put(occupant[first], second)
        put(displaced, first)

    def is_legal(tile: int) -> bool:
        legal, key = True, NONE
        for place in range(tile * TILE_SITES, (tile + 1) * TILE_SITES, 2 * SLOT_SITES):
            for kind in (LUT, FLIP_FLOP):
                first, second = occupant[place + kind], occupant[place + SLOT_SITES + kind]
                legal &= first == NONE or second == NONE or slice_key[first] == slice_key[second]
            for cell in (occupant[place + FLIP_FLOP], occupant[place + SLOT_SITES + FLIP_FLOP]):
                if cell != NONE:
                    legal &= key == NONE or key == tile_key[cell]
                    key = tile_key[cell]
        return legal

    def cost_around(count: int, move: int) -> float:
        cost = 0.0
        for cell in moved[:count]:
            for wire in cell_wires[cell_starts[cell] : cell_starts[cell + 1]]:
                other = wire_cells[wire, 0] + wire_cells[wire, 1] - cell
                if seen_in[other] != move or other < cell:
                    across, down = abs(column[cell] - column[other]), abs(row[cell] - row[other])
                    cost += wire_share[wire] * (across + down) + weights[wire] * factors[across, down]
        return cost

    for move in range(len(moves)):
        own, across, down, slots = moves[move]
        chosen = unit_cells[unit_starts[own]]
        takes_tile = slots == _WHOLE_TILE and tie[chosen] != CHAINED
        if slots == _WHOLE_TILE or tie[chosen] == CHAINED:
            slots = 0
        slots = (site[chosen] // SLOT_SITES + slots) % TILE_SLOTS - site[chosen] // SLOT_SITES % TILE_SLOTS
        shift = (down * width + across) * TILE_SITES + slots * SLOT_SITES
        in_the_way = occupant[site[chosen] + shift]
        swaps = 0
        if takes_tile:
            for within in range(TILE_SITES):
                sources[within] = site[chosen] - site[chosen] % TILE_SITES + within
            swaps = TILE_SITES
        elif tie[chosen] == ALONE and (in_the_way == NONE or tie[in_the_way] == ALONE):
            sources[0], swaps = site[chosen], 1
        else:
            # The leading slot goes first, so that a chain may move along itself.
            for cell in unit_cells[unit_starts[own] : unit_starts[own + 1]][:: -1 if shift > 0 else 1]:
                for kind in range(SLOT_SITES):
                    sources[swaps] = site[cell] - site[cell] % SLOT_SITES + kind
                    swaps += 1
        count, possible = 0, shift != 0
        for source in sources[:swaps]:
            possible &= has_room[(source + shift) // TILE_SITES]
            for cell in (occupant[source], occupant[source + shift]):
                if cell != NONE and seen_in[cell] != move:
                    possible &= tie[cell] != CHAINED or unit[cell] == own
                    moved[count], seen_in[cell] = cell, move
                    count += 1
        if not possible:
            continue
        limit = cost_around(count, move) + allowances[move]
        for source in sources[:swaps]:
            swap(source, source + shift)
        possible = cost_around(count, move) < limit
        for cell in moved[:count]:
            possible = possible and is_legal(site[cell] // TILE_SITES)
        if not possible:
            for source in sources[:swaps][::-1]:
                swap(source, source + shift)


def _for_each_unit(layout: Layout, graph: Graph, of_wires: Floats) -> Floats:
    """The sum over the wires that end at it."""
    ends = layout.unit[graph.wire_cells].ravel() - NONE
    return np.bincount(ends, np.repeat(of_wires, 2), len(layout.unit_starts))[1:].astype(float)


def _draw_moves(random: np.random.Generator, chances: Floats, count: int) -> Ints:
    units = random.permutation(np.repeat(np.arange(len(chances)), random.multinomial(count, chances / chances.sum())))
    reach = random.choice([1, 1, 1, 2, 2, 4, REACH], count)
    across, down = (random.integers(-reach, reach + 1) for _ in range(2))
    # Flip-flops with a rare reset find no tile to join, and can only take theirs along.
    slots = np.where(random.random(count) < 0.01, _WHOLE_TILE, random.integers(TILE_SLOTS, size=count))
    return np.stack([units, across, down, slots], axis=1, dtype=np.int32)


def anneal(layout: Layout, graph: Graph, seed: int) -> None:
    """Change `layout` in place."""
    random, count = np.random.default_rng(seed), len(layout.site)
    # A unit with many wires is slow to try and seldom moves, so it gets fewer tries.
    effort = np.maximum(_for_each_unit(layout, graph, np.ones(len(graph.wire_arc))) / 8, 1) ** 0.7
    delays = wire_delay(*np.indices(layout.has_logic.shape[::-1]))
    for progress, softness in zip(np.linspace(0, 1, _ROUNDS), np.geomspace(*_SOFTNESS, _ROUNDS), strict=True):
        length = time_wires(layout, graph) @ graph.wire_share
        if (slowest := slowest_path(graph)) <= 0:
            return
        tau = slowest * softness
        shares = _path_shares(graph, tau)
        weights = _TIMING_COST * length * shares / np.exp(graph.delay[graph.wire_arc] / tau)
        urgency = np.sqrt(_for_each_unit(layout, graph, shares))
        if not urgency.any():
            return
        moves = _draw_moves(random, (_FOCUS * urgency / urgency.mean() + 1 - _FOCUS) / effort, count)
        allowances = random.exponential(_FIRST_TEMPERATURE * (1 - progress), count)
        _try_moves(layout, graph, weights, np.exp(delays / tau), moves, allowances)
