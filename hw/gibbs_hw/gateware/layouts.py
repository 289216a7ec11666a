"""The named fields that pass between blocks, with widths that follow from the spec."""

from typing import Any

from amaranth import Cat, Const, Shape, Value, signed, unsigned
from amaranth.lib import data, enum

from gibbs_ref import spec
from gibbs_ref.front_ends.image.settings import MAX_GRID

from ..frames import Opcode
from ..spec import CoreSpec
from .lib.pipeline import index


class Operation(enum.Enum, shape=3):  # type: ignore[call-arg]
    """What a sample is for. The core makes the two probes itself; `Votes` says why."""

    LEARN = Opcode.LEARN.value
    PREDICT = Opcode.PREDICT.value
    VOTES = Opcode.VOTES.value
    RELEARN = Opcode.RELEARN.value
    SURVEY = Opcode.SURVEY.value
    PROBE_ZEROS = 0
    PROBE_ONES = 6


def class_shape(core: CoreSpec) -> range:
    return index(core.max_classes)


def perceptron_shape(core: CoreSpec) -> range:
    return index(core.max_rows * core.votes_per_cycle)


def row_of(core: CoreSpec, perceptron: Value) -> Value:
    return perceptron >> (core.votes_per_cycle - 1).bit_length()


def slot_of(core: CoreSpec, perceptron: Value) -> Value:
    """A perceptron's place in its row."""
    return perceptron & (core.votes_per_cycle - 1)


def slot_mask(core: CoreSpec, perceptron: Value) -> Value:
    """A row with only this perceptron's bit set."""
    return Cat(slot_of(core, perceptron) == slot for slot in range(core.votes_per_cycle))


def last_row_mask(core: CoreSpec, last_perceptron: Value) -> Value:
    """The bits of the last row that stand for perceptrons in use."""
    return Cat(1, (slot_of(core, last_perceptron) >= slot for slot in range(1, core.votes_per_cycle)))


def dot_shape(core: CoreSpec) -> Shape:
    """Holds any dot product. The sums that lead to it may wrap: they are right modulo its range."""
    largest = core.max_features * ((1 << core.max_planes) - 1)
    return signed(largest.bit_length() + 1)


def lane_sum_shape(core: CoreSpec) -> Shape:
    """A lane's sum enters each offset twice over, so it needs one bit fewer than a dot product."""
    return unsigned(dot_shape(core).width - 1)


def weight_sum_shape(core: CoreSpec) -> range:
    return range(core.max_perceptrons * spec.WEIGHT_MAX + 1)


def weight_shape(core: CoreSpec) -> Shape:
    """The margin rule's weights have a sign."""
    return signed(spec.WEIGHT_BITS + 1) if core.margin_rule else unsigned(spec.WEIGHT_BITS)


def total_shape(core: CoreSpec) -> range:
    """Holds the sum of any of a class's weights, under either rule."""
    highest = weight_sum_shape(core)[-1]
    return range(-highest if core.margin_rule else 0, highest + 1)


def geometry(core: CoreSpec) -> data.StructLayout:
    """A convolutional core's sizes in use. `down` and `across` are the positions of a patch."""
    return data.StructLayout(
        {
            "last_line": index(core.max_side),
            "last_column": index(core.max_side),
            "patch": range(core.max_patch + 1),
            "grid": range(MAX_GRID + 1),
            "down": range(core.max_side + 1),
            "across": range(core.max_side + 1),
            "last_cell": index(MAX_GRID**2),
            "last_filter": index(core.max_filters),
            "rows_per_cell": range(core.max_rows + 1),
        }
    )


def in_use(core: CoreSpec) -> data.StructLayout:
    """The configured rule and sizes. A size named `last` is its highest index."""
    dense = {"last_feature": index(core.max_features), "last_plane": index(core.max_planes)}
    return data.StructLayout(
        {
            **({"geometry": geometry(core)} if core.convolutional else dense),
            **({"margin_rule": 1} if core.margin_rule else {}),
            "last_perceptron": perceptron_shape(core),
            "last_class": class_shape(core),
        }
    )


def margin_in_use(core: CoreSpec, configured: Any) -> Value:
    return configured.margin_rule if core.margin_rule else Const(0)


def fetch(core: CoreSpec) -> data.StructLayout:
    """The work of one cycle of the array."""
    return data.StructLayout(
        {"word": index(core.max_words), "plane": index(core.max_planes), "group": index(core.max_groups)}
    )


def word_marks(core: CoreSpec) -> data.StructLayout:
    """Where a word stands in its group and sample."""
    return data.StructLayout(
        {"starts_group": 1, "starts_plane": 1, "ends_group": 1, "first_group": 1, "label": class_shape(core)}
    )


def sign_row(core: CoreSpec) -> data.StructLayout:
    """The bits of the strings t and tie for one row of perceptrons."""
    return data.StructLayout({"t": core.votes_per_cycle, "tie": core.votes_per_cycle})


def vote_row(core: CoreSpec) -> data.StructLayout:
    """One row of a sample's votes. `first` and `last` count only with `valid`."""
    return data.StructLayout(
        {
            "valid": 1,
            "first": 1,
            "last": 1,
            "row": index(core.max_rows),
            "label": class_shape(core),
            "fires": core.votes_per_cycle,
        }
    )


def class_sum(core: CoreSpec) -> data.StructLayout:
    """The sum of one class's weights over the perceptrons that fired."""
    return data.StructLayout({"valid": 1, "label": class_shape(core), "total": total_shape(core)})


def weight_write(core: CoreSpec) -> data.StructLayout:
    return data.StructLayout(
        {"valid": 1, "label": class_shape(core), "perceptron": perceptron_shape(core), "weight": spec.WEIGHT_BITS}
    )


def row_write(core: CoreSpec, shape: Any) -> data.StructLayout:
    """One class's counters or weights for a whole row of perceptrons."""
    values = data.ArrayLayout(shape, core.votes_per_cycle)
    return data.StructLayout({"valid": 1, "label": class_shape(core), "row": index(core.max_rows), "values": values})


def patch_place(core: CoreSpec) -> data.StructLayout:
    """A patch's bottom line and left column."""
    return data.StructLayout({"line": index(core.max_side), "column": index(core.max_side)})


def cell_marks(core: CoreSpec) -> data.StructLayout:
    """Where a patch stands in its cell. With `ends_cell`, the group's fires make `rows` rows of votes from `row` on."""
    return data.StructLayout(
        {
            **{"starts_cell": 1, "ends_cell": 1, "ends_sample": 1, "label": class_shape(core)},
            **{"row": index(core.max_rows), "rows": range(core.rows_per_group + 1)},
        }
    )
