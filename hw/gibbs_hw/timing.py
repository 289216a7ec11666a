"""How many clock cycles the core takes, worked out from its sizes."""

from .frames import BEAT_BITS
from .spec import CoreSpec

# More than any fixed pipeline delay, and than any one division with the steps around it.
_SLACK = 200


def longest_wait(core: CoreSpec) -> int:
    """A bound on the cycles that a healthy core works without any sign of it at a port."""
    string_bits = core.max_words * core.word_bits + core.max_groups * core.lanes + BEAT_BITS + _SLACK
    strings = (core.max_words + 1) * string_bits
    sample = core.max_groups * (core.max_planes * core.max_words + core.rows_per_group)
    sample += core.max_planes * (core.max_features + core.word_bits) + core.max_classes + _SLACK
    weights = core.max_classes * (2 * core.max_perceptrons + 2 * core.max_rows + core.max_classes + 2 * _SLACK)
    return 2 * (strings + 4 * sample + weights)
