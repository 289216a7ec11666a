"""How many clock cycles the core takes, worked out from its sizes."""

from collections import Counter
from itertools import product

from gibbs_ref import Convolution, Settings
from gibbs_ref.front_ends.image.settings import MAX_GRID
from gibbs_ref.strings import FIELD_SIDE

from .frames import BEAT_BITS
from .gateware.core import min_period
from .gateware.decision import decision_latency
from .gateware.front_ends.dense.array import array_latency
from .gateware.front_ends.dense.sample_buffer import buffer_depth
from .gateware.front_ends.dense.strings import plane_beats, window_depth
from .gateware.front_ends.dense.votes import votes_latency
from .gateware.front_ends.image import pooling
from .gateware.front_ends.image.filter_array import filter_array_latency
from .gateware.front_ends.image.filter_loader import load_cycles
from .gateware.front_ends.image.image_buffer import WRITE_LAG, image_buffer_latency
from .gateware.front_ends.intake import SLOTS
from .gateware.host.results import FRAMES, Results
from .gateware.lib.ram import WAKE_CYCLES, ram_latency
from .gateware.lib.vote_queue import vote_queue_depth
from .gateware.rules.gibbs.serial_weights import serial_weights_cycles, weighs_serially
from .gateware.rules.margin import corrector
from .gateware.weighted_sum import weighted_sum_latency
from .spec import CoreSpec, ceil_div

USUAL_HARD_SHARE = 0.15
"""About what the margin rule finds hard in its first pass over MNIST. Later passes find less, and noisy data more."""
# More than any fixed pipeline delay, and than any one division with the steps around it.
_SLACK = 200
# A header is taken and then checked; a sample is started and then released.
_FRAME_OVERHEAD = _SAMPLE_OVERHEAD = 2
# From a sample's last stored word to its first fetch, and from its last fetch to its slot being free.
_HANDOVER = 3
# From a place being given up to the start of the sample that takes it.
_ROOM_RETURNS = 3


def cycles_per_sample(
    core: CoreSpec, settings: Settings, *, predicting: bool, hard_share: float = USUAL_HARD_SHARE
) -> float:
    """The steady cost of a sample when neither stream stalls: that of the slowest part.

    The margin rule's learning also depends on the share of samples that it finds hard, taken to be evenly spread.
    """
    if settings.convolution:
        limits, to_last_vote = _convolutional_limits(core, settings, settings.convolution)
    else:
        limits, to_last_vote = _dense_limits(core, settings)
    if predicting:
        to_port = weighted_sum_latency(core) + decision_latency(core) + Results.latency + settings.classes
        limits.append((to_last_vote + to_port + _ROOM_RETURNS) / FRAMES)
    elif settings.margin_rule:
        rows = ceil_div(settings.perceptrons, core.votes_per_cycle)
        reading = ram_latency(vote_queue_depth(core, corrector.SAMPLES)) + 1
        scoring = rows + reading + weighted_sum_latency(core) + core.max_classes + corrector.Judge.latency
        correcting = 2 * rows + reading + corrector.correction_latency(core) - 1
        limits.append(scoring + hard_share * correcting)
    return float(max(limits))


def _dense_limits(core: CoreSpec, settings: Settings) -> tuple[list[float], int]:
    """The cycles that each part takes, and those from a sample's start to its last row of votes."""
    words, groups = ceil_div(settings.features, core.word_bits), ceil_div(settings.perceptrons, core.lanes)
    group = settings.planes * words
    before_last_group = (groups - 1) * max(group, core.rows_per_group)
    fetching = before_last_group + group
    receiving = settings.planes * (words + ceil_div(words * core.word_bits, BEAT_BITS)) + _FRAME_OVERHEAD
    slot_held = receiving + ram_latency(plane_beats(core)) + bool(core.word_bits % BEAT_BITS) + _HANDOVER + fetching
    limits = [
        fetching + _SAMPLE_OVERHEAD,
        before_last_group + core.rows_per_group,
        receiving,
        min_period(core) + 1,
        slot_held / SLOTS,
    ]
    last_rows = ceil_div(settings.perceptrons - (groups - 1) * core.lanes, core.votes_per_cycle)
    to_votes = ram_latency(max(buffer_depth(core), window_depth(core))) + array_latency(core) + votes_latency(core)
    return limits, fetching + to_votes + last_rows


def _convolutional_limits(core: CoreSpec, settings: Settings, shape: Convolution) -> tuple[list[float], int]:
    """As `_dense_limits`."""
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
    receiving = shape.height * ceil_div(shape.width, BEAT_BITS) + _FRAME_OVERHEAD
    limits = [
        max(group_start + _SAMPLE_OVERHEAD, core.rows_per_group) + later_groups,
        receiving,
        max(rows + 1, min_period(core)),
        (receiving + WRITE_LAG + _HANDOVER + walking) / SLOTS,
        (to_pooled + rows + 1 + _ROOM_RETURNS) / pooling.IMAGES,
    ]
    return limits, to_pooled + pooling.pooling_latency(core) + rows


def longest_wait(core: CoreSpec) -> int:
    """A bound on the cycles that a healthy core works without any sign of it at a port."""
    if core.convolutional:
        making = (core.max_filters // 2 + 1) * FIELD_SIDE**2 + core.max_perceptrons + 2 * _SLACK
        group = load_cycles(core) + core.max_side**2 + MAX_GRID**2 * core.rows_per_group
        sample = core.max_groups * group + core.max_rows + core.max_features + core.max_classes + _SLACK
    else:
        string_bits = core.max_words * core.word_bits + core.max_groups * core.lanes + BEAT_BITS + _SLACK
        making = (core.max_words + 1) * string_bits
        sample = core.max_groups * (core.max_planes * core.max_words + core.rows_per_group)
        sample += core.max_planes * (core.max_features + core.word_bits) + core.max_classes + _SLACK
    weights = core.max_classes * (2 * core.max_perceptrons + 2 * core.max_rows + core.max_classes + 2 * _SLACK)
    if weighs_serially(core):
        weights += serial_weights_cycles(core)
    corrections = corrector.SAMPLES * (3 * core.max_rows + core.max_classes + _SLACK) if core.margin_rule else 0
    return WAKE_CYCLES + 2 * (making + 4 * sample + weights + corrections)
