"""How many clock cycles a core takes, from what its parts say of themselves."""

from gibbs_ref import Settings

from .gateware.decision import decision_latency
from .gateware.front_ends.starter import ROOM_RETURNS
from .gateware.host.results import FRAMES, Results
from .gateware.lib.ram import WAKE_CYCLES
from .gateware.weighted_sum import weighted_sum_latency
from .sizes import CoreSizes

USUAL_HARD_SHARE = 0.15
"""About what the margin rule finds hard in its first pass over MNIST. Later passes find less, and noisy data more."""


def cycles_per_sample(
    core: CoreSizes, settings: Settings, *, predicting: bool, hard_share: float = USUAL_HARD_SHARE
) -> float:
    """The steady cost of a sample when neither stream stalls: that of the slowest stage.

    The margin rule's learning also depends on the share of samples that it finds hard, taken to be evenly spread.
    """
    limits, to_last_vote = core.front_end.pace(settings)
    if predicting:
        to_port = weighted_sum_latency(core) + decision_latency(core) + Results.latency + settings.classes
        limits.append((to_last_vote + to_port + ROOM_RETURNS) / FRAMES)
    else:
        limits += [rule.learning_cycles(settings, hard_share) for rule in core.rules if rule.name == settings.rule]
    return float(max(limits))


def longest_wait(core: CoreSizes) -> int:
    """A bound on the cycles that a healthy core works without any sign of it at a port."""
    return WAKE_CYCLES + 2 * sum(part.longest_wait() for part in core.parts)
