"""Estimate a core's size without synthesis: count the bits of its logic, and pack its memories into blocks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from amaranth import Shape

from gibbs_ref import spec

from ..board.boards.description import Board
from ..board.packet_port import buffers_memory
from ..gateware import layouts
from ..gateware.host.results import result_memory
from ..gateware.lib.ram import RamSpec
from ..gateware.tally import count_memory, tally_memory
from ..gateware.weighted_sum import weight_memory
from ..parts import Footprint
from ..rounding import ceil_div
from ..spec import CoreSpec
from .devices import ECP5, GW1N, GW2A, ICE40, ICE40_ULTRA, XILINX7, Family, Resources


class Line(NamedTuple):
    """Takes a count of bits to what synthesis makes of it. The constant is the logic that every core has."""

    slope: float
    constant: float

    def __call__(self, bits: float) -> int:
        return round(self.slope * bits + self.constant)


class LutRam(NamedTuple):
    """A cell of RAM that is made of LUTs."""

    width: int
    depth: int
    luts: int


@dataclass(frozen=True)
class Costs:
    luts: Line
    ffs: Line
    block_widths: tuple[int, ...]
    """The word widths of a RAM block, widest first. Each is twice as deep as the one before."""
    widest_depth: int
    lut_ram: LutRam | None
    masks_bits: bool = False
    """Whether a RAM block writes single bits of a word, and not only bytes."""


_WIDTHS_OF_18_KBIT, _SLICE_RAM = (36, 18, 9, 4, 2, 1), LutRam(4, 16, 6)
# The lines come from `make bench PARTS=fit`.
_ECP5 = Costs(Line(1.02, 1474), Line(0.96, 1786), _WIDTHS_OF_18_KBIT, 512, _SLICE_RAM)
_ICE40_ULTRA = Costs(Line(1.20, 1524), Line(0.88, 1843), (16, 8, 4, 2), 256, lut_ram=None, masks_bits=True)
_ICE40 = Costs(Line(1.79, 2417), Line(1.01, 1612), (16, 8, 4, 2), 256, lut_ram=None, masks_bits=True)
_GOWIN = Costs(Line(1.04, 1783), Line(0.99, 1878), _WIDTHS_OF_18_KBIT, 512, _SLICE_RAM)
_XILINX7 = Costs(Line(0.79, 1239), Line(0.80, 1537), _WIDTHS_OF_18_KBIT, 512, LutRam(6, 32, 4))
_COSTS = {ECP5.synthesis: _ECP5, ICE40_ULTRA.synthesis: _ICE40_ULTRA, ICE40.synthesis: _ICE40}
_COSTS |= {GW1N.synthesis: _GOWIN, GW2A.synthesis: _GOWIN, XILINX7.synthesis: _XILINX7}
# Roughly the LUTs and flip-flops of the UART bridge, and of the mailbox.
_BRIDGE, _MAILBOX = (470, 250), (100, 40)
# An iCE40's flip-flop gets a cell of its own unless a LUT feeds it alone, and so do some carries.
_CELLS_FOR_EACH_FF = 0.46


class Bank(NamedTuple):
    ram: RamSpec
    width: int
    depth: int


def _shared_blocks(core: CoreSpec) -> Footprint:
    """The blocks that are no part's."""
    votes, classes = core.votes_per_cycle, core.max_classes
    weight, total = layouts.weight_shape(core).width, Shape.cast(layouts.total_shape(core)).width
    vote_tree = sum((votes >> level) * (weight + level) for level in range(1, votes.bit_length()))
    index_bits = sum(size.bit_length() for size in (core.max_features, core.max_perceptrons, classes))
    row_bits = votes * spec.TALLY_BITS
    tally = Footprint(3.75 * row_bits, 2 * row_bits, (tally_memory(core), count_memory(core)))
    weighted_sum = Footprint(
        classes * (vote_tree + 3 * total + votes),
        classes * (votes * (weight + 1) + vote_tree + 2 * total),
        (weight_memory(core),),
    )
    return tally + weighted_sum + Footprint(30 * index_bits, 25 * index_bits, (result_memory(core),))


def footprint(core: CoreSpec) -> Footprint:
    """The LUTs and flip-flops are those that grow with the core, as its structure counts them."""
    blocks = sum((part.footprint() for part in core.parts), _shared_blocks(core))
    # Banks have registers of their own, and then a choice and the output register.
    banked = [(ram.width, len(ram.bank_depths), ram.latency) for ram in blocks.memories if ram.output_register]
    return blocks + Footprint(
        sum(width * ceil_div(2 * count - 2, 3) for width, count, _ in banked),
        sum(width * (count * (latency - 2) + 1) for width, count, latency in banked),
    )


def banks(memories: Iterable[RamSpec], *, with_model: bool = False) -> list[Bank]:
    return [Bank(ram, *size) for ram in memories for size in ram.banks(filled=with_model and ram.holds_model)]


def _blocks(bank: Bank, costs: Costs) -> int:
    if _in_luts(bank, costs):
        return 0
    options, part = [], 0 if bank.ram.read_only or costs.masks_bits else bank.width // bank.ram.parts
    for halvings, width in enumerate(costs.block_widths):
        # What is written on its own takes whole bytes of a block, each of 9 bits, or else whole blocks.
        usable = width if not part else width // part * part if width >= part else part / ceil_div(part, width)
        options.append(math.ceil(bank.width * ceil_div(bank.depth, costs.widest_depth << halvings) / usable))
    return min(options)


def lut_ram_luts(memories: Iterable[RamSpec], family: Family) -> int:
    costs = _COSTS[family.synthesis]
    if not (cell := costs.lut_ram):
        return 0
    in_luts = [bank for bank in banks(memories) if _in_luts(bank, costs)]
    return cell.luts * sum(ceil_div(bank.width, cell.width) * ceil_div(bank.depth, cell.depth) for bank in in_luts)


def _in_luts(bank: Bank, costs: Costs) -> bool:
    return costs.lut_ram is not None and not bank.ram.wants_block(bank.depth)


def estimate(core: CoreSpec, family: Family, *, with_model: bool = False) -> Resources:
    """A built-in model rounds its memories up, which can take more RAM blocks."""
    costs, counted = _COSTS[family.synthesis], footprint(core)
    return Resources(
        lut4=costs.luts(counted.luts) + lut_ram_luts(counted.memories, family),
        ff=costs.ffs(counted.ffs),
        bram=sum(_blocks(bank, costs) for bank in banks(counted.memories, with_model=with_model)),
        dsp=0 if family is ICE40 else counted.multipliers,
    )


def with_bridge(used: Resources, board: Board) -> Resources:
    """A core's resources, with the board's UART bridge and its buffers in place of the mailbox."""
    buffers, costs = banks([buffers_memory(board.buffer_bytes)]), _COSTS[board.device.family.synthesis]
    luts, ffs = (bridge - mailbox for bridge, mailbox in zip(_BRIDGE, _MAILBOX, strict=True))
    blocks = sum(_blocks(bank, costs) for bank in buffers)
    return replace(used, lut4=used.lut4 + luts, ff=used.ff + ffs, bram=used.bram + blocks)


def logic_cells(used: Resources) -> int:
    """What the LUTs and flip-flops of an iCE40 pack into."""
    return round(used.lut4 + _CELLS_FOR_EACH_FF * used.ff)
