"""Estimate a core's size without synthesis: count the bits of its logic, and pack its memories into blocks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from amaranth import Shape

from gibbs_ref import fixed, spec

from ..frames import BEAT_BITS
from ..gateware import layouts
from ..gateware.front_ends.dense.sample_buffer import buffer_depth
from ..gateware.front_ends.dense.strings import plane_beats, window_depth
from ..gateware.front_ends.image import pooling
from ..gateware.front_ends.image.filter_array import filter_tree, lane_filter, pixel_pairs
from ..gateware.front_ends.image.image_buffer import image_depth
from ..gateware.front_ends.image.patterns import max_pairs
from ..gateware.host.results import queue_depth
from ..gateware.lib.fixed import LIMB_BITS, RATIO, TABLE_WORD_BITS
from ..gateware.lib.popcount import BANK_LANES, tree_size
from ..gateware.lib.ram import SHALLOW_DEPTH, bank_depths, without_spare_bits
from ..gateware.lib.vote_queue import vote_queue_depth
from ..gateware.rules.gibbs.serial_weights import weighs_serially
from ..gateware.rules.margin import corrector, sinh
from ..spec import CoreSpec, ceil_div
from .devices import ECP5, ICE40, ICE40_ULTRA, Board, Family, Resources

Bits = tuple[float, float]
"""LUTs, and flip-flops."""


class Line(NamedTuple):
    """Takes a count of bits to what synthesis makes of it. The constant is the logic that every core has."""

    slope: float
    constant: float

    def __call__(self, bits: float) -> int:
        return round(self.slope * bits + self.constant)


@dataclass(frozen=True)
class Costs:
    luts: Line
    ffs: Line
    block_widths: tuple[int, ...]
    """The word widths of a RAM block, widest first. Each is twice as deep as the one before."""
    widest_depth: int
    has_lut_ram: bool


# The lines come from `make bench PARTS=fit`.
_ECP5 = Costs(Line(1.02, 1474), Line(0.96, 1786), (36, 18, 9, 4, 2, 1), 512, has_lut_ram=True)
_ICE40_ULTRA = Costs(Line(1.18, 1349), Line(0.90, 1681), (16, 8, 4, 2), 256, has_lut_ram=False)
_ICE40 = Costs(Line(1.79, 2417), Line(1.01, 1612), (16, 8, 4, 2), 256, has_lut_ram=False)
_COSTS = {ECP5.synthesis: _ECP5, ICE40_ULTRA.synthesis: _ICE40_ULTRA, ICE40.synthesis: _ICE40}
# Roughly the LUTs and flip-flops of the two ways to make weights, and of the UART bridge.
_PIPELINED_WEIGHTS, _SERIAL_WEIGHTS = (740, 850), (400, 200)
_BRIDGE_LUTS, _BRIDGE_FFS = 470, 250
# Likewise the margin rule, once and for each vote of a row; all but the array of a convolutional core; and the mailbox.
_MARGIN_CONTROL, _MARGIN_SLOT = (600, 900), (130, 90)
_CONVOLUTION_CONTROL = (900, 1200)
_MAILBOX_LUTS, _MAILBOX_FFS = 100, 40
# A lane adds the tree's two rows, and compares the total with two bounds.
_LUTS_FOR_EACH_TOTAL_BIT = 3
# An iCE40's flip-flop gets a cell of its own unless a LUT feeds it alone, and so do some carries.
_CELLS_FOR_EACH_FF = 0.46
_LUT_RAM_WIDTH, _LUT_RAM_LUTS = 4, 6


class MemorySize(NamedTuple):
    width: int
    depth: int
    written_bits: int = 0
    """Of a memory whose words are written in parts."""
    prefer_block: bool = True
    holds_model: bool = False
    """Whether a built-in model is its initial content."""


def _width(shape: object) -> int:
    return Shape.cast(shape).width


def _rams(core: CoreSpec) -> list[MemorySize]:
    votes, classes = core.votes_per_cycle, core.max_classes
    if core.convolutional:
        front = [
            MemorySize(core.word_bits, max_pairs(core)),
            *[MemorySize(spec.THRESHOLD_BITS, max_pairs(core), holds_model=True)] * 2,
            MemorySize(core.max_patch * core.max_side, image_depth(core)),
            MemorySize(votes, vote_queue_depth(core, pooling.IMAGES)),
        ]
    else:
        front = [
            MemorySize(core.window_bits, window_depth(core)),
            MemorySize(BEAT_BITS, plane_beats(core)),
            MemorySize(layouts.sign_row(core).size, core.max_rows),
            MemorySize(core.word_bits, buffer_depth(core)),
            MemorySize(votes * layouts.dot_shape(core).width, core.max_rows),
        ]
    weight_bits = layouts.weight_shape(core).width
    return [
        *front,
        MemorySize(votes * spec.TALLY_BITS, classes * core.max_rows, holds_model=True),
        MemorySize(spec.TALLY_BITS, classes, holds_model=True),
        MemorySize(RATIO.size, classes),
        MemorySize(RATIO.size + _width(layouts.weight_sum_shape(core)), classes),
        MemorySize(classes * votes * weight_bits, core.max_rows, written_bits=weight_bits),
        *[MemorySize(votes, vote_queue_depth(core, corrector.SAMPLES))] * core.margin_rule,
    ]


def memories(core: CoreSpec, *, with_model: bool = False) -> Iterator[MemorySize]:
    """Every memory of the core that synthesis maps to RAM, bank by bank."""
    for ram in _rams(core):
        for depth in bank_depths(ram.depth):
            width, held = without_spare_bits(ram.width, depth) if with_model and ram.holds_model else (ram.width, depth)
            yield ram._replace(width=width, depth=max(held, 2))
    yield from [MemorySize(TABLE_WORD_BITS, len(fixed.EXP_TABLE))] * (1 + core.margin_rule)
    yield MemorySize(BEAT_BITS + 1, queue_depth(core))
    if core.margin_rule:
        yield from [MemorySize(spec.WEIGHT_BITS, sinh.ENTRIES, prefer_block=False)] * core.votes_per_cycle


def _blocks(memory: MemorySize, costs: Costs) -> int:
    options = []
    for halvings, width in enumerate(costs.block_widths):
        part = memory.written_bits
        # A part takes whole bytes of a block, each of 9 bits or 8, or else whole blocks.
        usable = width if not part else width // part * part if width >= part else part / ceil_div(part, width)
        options.append(math.ceil(memory.width * ceil_div(memory.depth, costs.widest_depth << halvings) / usable))
    return min(options)


def _dense_bits(core: CoreSpec) -> dict[str, Bits]:
    lanes, word, votes = core.lanes, core.word_bits, core.votes_per_cycle
    pairs, lane_sum, dot = ceil_div(word, 2), layouts.lane_sum_shape(core).width, layouts.dot_shape(core).width
    shifter_levels = (BEAT_BITS // math.gcd(word, BEAT_BITS)).bit_length() - 1
    copies = ceil_div(lanes, BANK_LANES) * (2 * word + BANK_LANES) if lanes > BANK_LANES else 0
    return {
        "popcount": ((lanes + 1) * (pairs + 2 * tree_size(word)[1] + pairs.bit_length()), (lanes + 1) * 2.3 * pairs),
        "array": ((3 * lanes + 2 - votes) * lane_sum, 2 * (lanes + 1) * lane_sum + copies + core.window_bits),
        "votes": (5 * votes * dot, 6 * votes * dot),
        "input": ((word + BEAT_BITS / 2) * shifter_levels, (word + BEAT_BITS) * (1 + bool(shifter_levels))),
    }


def _convolutional_bits(core: CoreSpec) -> dict[str, Bits]:
    word, pairs, held = core.word_bits, pixel_pairs(core), lane_filter(core)
    total, strip = held["high"].width, core.max_patch * core.max_side
    lane = (
        pairs + 2 * filter_tree(core)[1] + _LUTS_FOR_EACH_TOTAL_BIT * total + 4,
        held.size + 1.8 * pairs + 2 * total + 6,
    )
    return {
        "array": (core.lanes * lane[0], core.lanes * lane[1] + ceil_div(core.lanes, BANK_LANES) * word),
        "input": (strip + 6 * word, strip + 12 * word),
        "control": _CONVOLUTION_CONTROL,
    }


def logic_bits(core: CoreSpec) -> Bits:
    """The LUTs and flip-flops that grow with the core, as its structure counts them."""
    votes, classes = core.votes_per_cycle, core.max_classes
    weight, total = layouts.weight_shape(core).width, _width(layouts.total_shape(core))
    vote_tree = sum((votes >> level) * (weight + level) for level in range(1, votes.bit_length()))
    banks = [(ram.width, len(bank_depths(ram.depth))) for ram in _rams(core)]
    index_bits = sum(size.bit_length() for size in (core.max_features, core.max_perceptrons, classes))
    pipelined_weights = (_PIPELINED_WEIGHTS[0], _PIPELINED_WEIGHTS[1] + 2.2 * classes * (spec.RATE_FRACTION_BITS + 1))
    margin = [control + votes * slot for control, slot in zip(_MARGIN_CONTROL, _MARGIN_SLOT, strict=True)]
    blocks = (_convolutional_bits if core.convolutional else _dense_bits)(core) | {
        "tally": (3.75 * votes * spec.TALLY_BITS, 2 * votes * spec.TALLY_BITS),
        "weighted sum": (
            classes * (vote_tree + 3 * total + votes),
            classes * (votes * (weight + 1) + vote_tree + 2 * total),
        ),
        "weights": _SERIAL_WEIGHTS if weighs_serially(core) else pipelined_weights,
        "margin rule": (margin[0], margin[1]) if core.margin_rule else (0, 0),
        "memories": (
            sum(width * ceil_div(count - 1, 3) for width, count in banks),
            sum(width * (count + (count > 1)) for width, count in banks),
        ),
        "counters": (30 * index_bits, 25 * index_bits),
    }
    return sum(luts for luts, _ in blocks.values()), sum(ffs for _, ffs in blocks.values())


def lut_ram_luts(core: CoreSpec, family: Family) -> int:
    in_luts = [memory for memory in memories(core) if _in_luts(memory, _COSTS[family.synthesis])]
    cells = sum(ceil_div(ram.width, _LUT_RAM_WIDTH) * ceil_div(ram.depth, SHALLOW_DEPTH) for ram in in_luts)
    return _LUT_RAM_LUTS * cells


def _in_luts(memory: MemorySize, costs: Costs) -> bool:
    return costs.has_lut_ram and (memory.depth <= SHALLOW_DEPTH or not memory.prefer_block)


def can_estimate(family: Family) -> bool:
    return family.synthesis in _COSTS


def estimate(core: CoreSpec, family: Family, *, with_model: bool = False) -> Resources:
    """A built-in model rounds its memories up, which can take more RAM blocks."""
    costs = _COSTS[family.synthesis]
    luts, ffs = logic_bits(core)
    rate_bits = spec.RATE_FRACTION_BITS + 1
    multiplied = [rate_bits + core.max_classes.bit_length(), spec.EXPONENT_BITS]
    multiplied += [] if weighs_serially(core) else [spec.TALLY_BITS, rate_bits]
    # A limb of one bit needs no multiplier.
    limbs = sum(ceil_div(bits - 1, LIMB_BITS) for bits in (*multiplied, _width(layouts.weight_sum_shape(core)) + 1))
    limbs += (core.votes_per_cycle + 2) * core.margin_rule + 3 * core.convolutional
    return Resources(
        lut4=costs.luts(luts) + lut_ram_luts(core, family),
        ff=costs.ffs(ffs),
        bram=sum(_blocks(ram, costs) for ram in memories(core, with_model=with_model) if not _in_luts(ram, costs)),
        dsp=0 if family is ICE40 else limbs,
    )


def with_bridge(used: Resources, board: Board) -> Resources:
    """A core's resources, with the board's UART bridge and its two buffers in place of the mailbox."""
    buffers = 2 * _blocks(MemorySize(8, board.buffer_bytes), _COSTS[board.device.family.synthesis])
    luts, ffs = used.lut4 + _BRIDGE_LUTS - _MAILBOX_LUTS, used.ff + _BRIDGE_FFS - _MAILBOX_FFS
    return replace(used, lut4=luts, ff=ffs, bram=used.bram + buffers)


def logic_cells(used: Resources) -> int:
    """What the LUTs and flip-flops of an iCE40 pack into."""
    return round(used.lut4 + _CELLS_FOR_EACH_FF * used.ff)
