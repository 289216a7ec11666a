"""The cycles and the logic that the image front end takes."""

from collections import Counter
from itertools import product

from gibbs_hw.beats import BEAT_BITS, FRAME_OVERHEAD
from gibbs_hw.gateware.lib.popcount import BANK_LANES
from gibbs_hw.gateware.lib.vote_queue import queue_memory
from gibbs_hw.parts import SLACK, Footprint, Pace
from gibbs_hw.rounding import ceil_div
from gibbs_hw.sizes import CoreSizes
from gibbs_ref import Settings
from gibbs_ref.front_ends.image.front_end import shape_of
from gibbs_ref.front_ends.image.settings import MAX_GRID
from gibbs_ref.strings import FIELD_SIDE

from ..intake import HANDOVER, SLOTS
from ..starter import ROOM_RETURNS, SAMPLE_OVERHEAD, WAITING_SAMPLES, min_period
from .filter_array import filter_array_latency, filter_tree, lane_filter, pixel_pairs
from .filter_loader import load_cycles
from .image_buffer import WRITE_LAG, image_buffer_latency, image_memory
from .layouts import max_pairs
from .patterns import pattern_memory
from .pooling import IMAGES, pooling_latency
from .thresholds import threshold_memory

# Roughly all but the array and the image buffer.
_CONTROL = Footprint(900, 1200, multipliers=3)
# A lane adds the tree's two rows, and compares the total with two bounds.
_LUTS_FOR_EACH_TOTAL_BIT = 3
# A lane's flip-flops for each pair of pixels, over all the stages of its tree.
_FFS_FOR_EACH_PAIR = 1.8


def pace(core: CoreSizes, settings: Settings) -> Pace:
    shape = shape_of(settings)
    groups, rows = ceil_div(settings.filters, core.group_size), settings.perceptrons // core.votes_per_cycle
    down, across = (Counter(shape.cells_along(positions)).values() for positions in shape.positions)
    first_cell, *other_cells = (lines * columns for lines, columns in product(down, across))
    # One group stays in the array. With more, each is loaded again for each image.
    group_start = 1 + (load_cycles(core) if groups > 1 else 0) + first_cell
    group_rest = sum(max(cell, core.rows_per_group) for cell in other_cells)
    later_groups = (groups - 1) * max(group_start, core.rows_per_group) + groups * group_rest
    walking = group_start + later_groups

    last_rows = (settings.filters - (groups - 1) * core.group_size) // core.votes_per_cycle
    to_pooled = walking + image_buffer_latency(core) + filter_array_latency(core) + last_rows
    receiving = shape.height * ceil_div(shape.width, BEAT_BITS) + FRAME_OVERHEAD
    limits = [
        max(group_start + SAMPLE_OVERHEAD, core.rows_per_group) + later_groups,
        receiving,
        max(rows + 1, min_period(core)),
        (receiving + WRITE_LAG + HANDOVER + walking) / SLOTS,
        (to_pooled + rows + 1 + ROOM_RETURNS) / IMAGES,
    ]
    return Pace(limits, to_pooled + pooling_latency(core) + rows)


def longest_wait(core: CoreSizes) -> int:
    start_up = (max_pairs(core) + 1) * FIELD_SIDE**2 + core.max_perceptrons + 2 * SLACK
    group = load_cycles(core) + core.max_side**2 + MAX_GRID**2 * core.rows_per_group
    sample = core.max_groups * group + core.max_rows + core.max_features + core.max_classes + SLACK
    return start_up + WAITING_SAMPLES * sample


def footprint(core: CoreSizes) -> Footprint:
    word, pairs, held, strips = core.word_bits, pixel_pairs(core), lane_filter(core), image_memory(core)
    total = held["high"].width
    lane_luts = pairs + 2 * filter_tree(core)[1] + _LUTS_FOR_EACH_TOTAL_BIT * total + 4
    lane_ffs = held.size + _FFS_FOR_EACH_PAIR * pairs + 2 * total + 6
    array = Footprint(core.lanes * lane_luts, core.lanes * lane_ffs + ceil_div(core.lanes, BANK_LANES) * word)
    buffer = Footprint(strips.width + 6 * word, strips.width + 12 * word, (strips,))
    tables = (pattern_memory(core), threshold_memory(core), threshold_memory(core), queue_memory(core, IMAGES))
    return array + buffer + _CONTROL + Footprint(memories=tables)
