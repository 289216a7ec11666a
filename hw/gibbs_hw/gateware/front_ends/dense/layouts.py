"""The sizes and named fields that pass between the dense front end's blocks."""

from amaranth import Shape, signed, unsigned
from amaranth.lib import data

from gibbs_hw.beats import BEAT_BITS
from gibbs_hw.gateware.layouts import class_shape
from gibbs_hw.gateware.lib.pipeline import index
from gibbs_hw.rounding import ceil_div
from gibbs_hw.sizes import CoreSizes


def max_words(core: CoreSizes) -> int:
    """Words in a plane."""
    return ceil_div(core.max_features, core.word_bits)


def plane_beats(core: CoreSizes) -> int:
    return ceil_div(core.max_features, BEAT_BITS)


def window_bits(core: CoreSizes) -> int:
    """The bits of the string r that all lanes need for one word."""
    return core.lanes + core.word_bits - 1


def dot_shape(core: CoreSizes) -> Shape:
    """Holds any dot product. The sums that lead to it may wrap: they are right modulo its range."""
    largest = core.max_features * ((1 << core.max_planes) - 1)
    return signed(largest.bit_length() + 1)


def lane_sum_shape(core: CoreSizes) -> Shape:
    """A lane's sum enters each offset twice over, so it needs one bit fewer than a dot product."""
    return unsigned(dot_shape(core).width - 1)


def fetch_place(core: CoreSizes) -> data.StructLayout:
    """The work of one cycle of the array."""
    return data.StructLayout(
        {"word": index(max_words(core)), "plane": index(core.max_planes), "group": index(core.max_groups)}
    )


def word_marks(core: CoreSizes) -> data.StructLayout:
    """Where a word stands in its group and sample."""
    return data.StructLayout(
        {"starts_group": 1, "starts_plane": 1, "ends_group": 1, "first_group": 1, "label": class_shape(core)}
    )


def sign_row(core: CoreSizes) -> data.StructLayout:
    """The bits of the strings t and tie for one row of perceptrons."""
    return data.StructLayout({"t": core.votes_per_cycle, "tie": core.votes_per_cycle})
