"""How many clock cycles the core takes, worked out from its sizes."""

from gibbs_ref import Settings
from gibbs_ref.spec import MAX_GRID
from gibbs_ref.strings import FIELD_SIDE

from .frames import BEAT_BITS
from .gateware.array import array_latency
from .gateware.core import min_period
from .gateware.corrector import SAMPLES
from .gateware.decision import decision_latency
from .gateware.filter_loader import load_cycles
from .gateware.intake import SLOTS
from .gateware.ram import ram_latency
from .gateware.results import FRAMES, Results
from .gateware.sample_buffer import buffer_depth
from .gateware.serial_weights import serial_weights_cycles, weighs_serially
from .gateware.strings import plane_beats, window_depth
from .gateware.votes import votes_latency
from .gateware.weighted_sum import weighted_sum_latency
from .spec import CoreSpec, ceil_div

# More than any fixed pipeline delay, and than any one division with the steps around it.
_SLACK = 200
# A header is taken and then checked; a sample is started and then released.
_FRAME_OVERHEAD = _SAMPLE_OVERHEAD = 2
# From a sample's last stored word to its first fetch, and from its last fetch to its slot being free.
_HANDOVER = 3
# From a result's last beat entering the port to the start of the sample that takes its room.
_ROOM_RETURNS = 3


def cycles_per_sample(core: CoreSpec, settings: Settings, *, predicting: bool) -> float:
    """The steady cost of a sample when neither stream stalls: that of the slowest part."""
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
    if predicting:
        last_rows = ceil_div(settings.perceptrons - (groups - 1) * core.lanes, core.votes_per_cycle)
        to_votes = ram_latency(max(buffer_depth(core), window_depth(core))) + array_latency(core) + votes_latency(core)
        to_port = weighted_sum_latency(core) + decision_latency(core) + Results.latency + settings.classes
        limits.append((fetching + to_votes + last_rows + to_port + _ROOM_RETURNS) / FRAMES)
    return float(max(limits))


def longest_wait(core: CoreSpec) -> int:
    """A bound on the cycles that a healthy core works without any sign of it at a port."""
    if core.convolutional:
        making = (core.max_filters // 2 + 1) * FIELD_SIDE**2 + core.max_perceptrons + 2 * _SLACK
        group = load_cycles(core) + core.max_side**2 + MAX_GRID**2 * core.rows_per_group
        sample = core.max_groups * group + core.max_rows + core.max_features + core.max_classes + _SLACK
    else:
        making = (core.max_words + 1) * (
            core.max_words * core.word_bits + core.max_groups * core.lanes + BEAT_BITS + _SLACK
        )
        sample = core.max_groups * (core.max_planes * core.max_words + core.rows_per_group)
        sample += core.max_planes * (core.max_features + core.word_bits) + core.max_classes + _SLACK
    if core.margin_rule:
        sample += SAMPLES * (3 * core.max_rows + core.max_classes + _SLACK)
    weights = core.max_classes * (2 * core.max_perceptrons + 2 * core.max_rows + core.max_classes + 2 * _SLACK)
    if weighs_serially(core):
        weights += serial_weights_cycles(core)
    return 2 * (making + 4 * sample + weights)
