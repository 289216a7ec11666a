"""The sizes and named fields that pass between the image front end's blocks."""

import math

from amaranth.lib import data

from gibbs_hw.gateware.layouts import class_shape
from gibbs_hw.gateware.lib.pipeline import index
from gibbs_hw.sizes import CoreSizes
from gibbs_ref.front_ends.image.settings import FILTER_STEP, MAX_GRID


def max_patch(core: CoreSizes) -> int:
    return math.isqrt(core.word_bits)


def max_filters(core: CoreSizes) -> int:
    """With a grid of one cell."""
    return core.max_perceptrons - core.max_perceptrons % FILTER_STEP


def max_pairs(core: CoreSizes) -> int:
    """Of a filter and its opposite."""
    return max_filters(core) // 2


def geometry_layout(core: CoreSizes) -> data.StructLayout:
    """A convolutional core's sizes in use. `down` and `across` are the positions of a patch."""
    return data.StructLayout(
        {
            "last_line": index(core.max_side),
            "last_column": index(core.max_side),
            "patch": range(max_patch(core) + 1),
            "grid": range(MAX_GRID + 1),
            "down": range(core.max_side + 1),
            "across": range(core.max_side + 1),
            "last_cell": index(MAX_GRID**2),
            "last_filter": index(max_filters(core)),
            "rows_per_cell": range(core.max_rows + 1),
        }
    )


def patch_place(core: CoreSizes) -> data.StructLayout:
    """A patch's bottom line and left column."""
    return data.StructLayout({"line": index(core.max_side), "column": index(core.max_side)})


def cell_marks(core: CoreSizes) -> data.StructLayout:
    """Where a patch stands in its cell. With `ends_cell`, the group's fires make `rows` rows of votes from `row` on."""
    return data.StructLayout(
        {
            **{"starts_cell": 1, "ends_cell": 1, "ends_sample": 1, "label": class_shape(core)},
            **{"row": index(core.max_rows), "rows": range(core.rows_per_group + 1)},
        }
    )
