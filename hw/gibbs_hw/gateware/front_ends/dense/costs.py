"""The cycles and the logic that the dense front end takes."""

import math

from gibbs_hw.beats import BEAT_BITS, FRAME_OVERHEAD
from gibbs_hw.gateware.lib.popcount import BANK_LANES, tree_size
from gibbs_hw.parts import SLACK, Footprint, Pace
from gibbs_hw.rounding import ceil_div
from gibbs_hw.sizes import CoreSizes
from gibbs_ref import Settings

from ..intake import HANDOVER, SLOTS
from ..starter import SAMPLE_OVERHEAD, WAITING_SAMPLES, min_period
from .front_end import fetch_to_votes
from .layouts import dot_shape, lane_sum_shape, max_words, window_bits
from .sample_buffer import sample_memory, write_lag
from .strings import s_memory, sign_memory, window_memory
from .votes import offset_memory

# A lane's flip-flops for each pair of features, over all the stages of its tree.
_FFS_FOR_EACH_PAIR = 2.3


def pace(core: CoreSizes, settings: Settings) -> Pace:
    words, groups = ceil_div(settings.features, core.word_bits), ceil_div(settings.perceptrons, core.lanes)
    group = settings.planes * words
    before_last_group = (groups - 1) * max(group, core.rows_per_group)
    fetching = before_last_group + group
    receiving = settings.planes * (words + ceil_div(words * core.word_bits, BEAT_BITS)) + FRAME_OVERHEAD
    limits = [
        fetching + SAMPLE_OVERHEAD,
        before_last_group + core.rows_per_group,
        receiving,
        min_period(core) + 1,
        (receiving + write_lag(core) + HANDOVER + fetching) / SLOTS,
    ]
    last_rows = ceil_div(settings.perceptrons - (groups - 1) * core.lanes, core.votes_per_cycle)
    return Pace(limits, fetching + fetch_to_votes(core) + last_rows)


def longest_wait(core: CoreSizes) -> int:
    string_bits = max_words(core) * core.word_bits + core.max_groups * core.lanes + BEAT_BITS + SLACK
    sample = core.max_groups * (core.max_planes * max_words(core) + core.rows_per_group)
    sample += core.max_planes * (core.max_features + core.word_bits) + core.max_classes + SLACK
    return (max_words(core) + 1) * string_bits + WAITING_SAMPLES * sample


def footprint(core: CoreSizes) -> Footprint:
    lanes, word, votes = core.lanes, core.word_bits, core.votes_per_cycle
    pairs, lane_sum, dot = ceil_div(word, 2), lane_sum_shape(core).width, dot_shape(core).width
    shifter_levels = (BEAT_BITS // math.gcd(word, BEAT_BITS)).bit_length() - 1
    copies = ceil_div(lanes, BANK_LANES) * (2 * word + BANK_LANES) if lanes > BANK_LANES else 0
    tree = pairs + 2 * tree_size(word)[1] + pairs.bit_length()
    popcount = Footprint((lanes + 1) * tree, (lanes + 1) * _FFS_FOR_EACH_PAIR * pairs)
    array = Footprint((3 * lanes + 2 - votes) * lane_sum, 2 * (lanes + 1) * lane_sum + copies + window_bits(core))
    voter = Footprint(5 * votes * dot, 6 * votes * dot)
    shifter = Footprint((word + BEAT_BITS / 2) * shifter_levels, (word + BEAT_BITS) * (1 + bool(shifter_levels)))
    memories = tuple(memory(core) for memory in (window_memory, s_memory, sign_memory, sample_memory, offset_memory))
    return popcount + array + voter + shifter + Footprint(memories=memories)
