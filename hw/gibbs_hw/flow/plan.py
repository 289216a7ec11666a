"""What a core will cost and how fast it will be, and the smallest core that reaches a rate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gibbs_ref import InputError, Settings
from gibbs_ref.front_ends.image.settings import FILTER_STEP

from ..frames import BEAT_BITS
from ..spec import MAX_LANES, MAX_VOTES_PER_CYCLE, MAX_WORD_BITS, CoreSpec, ceil_div
from ..timing import USUAL_HARD_SHARE, cycles_per_sample
from .devices import DEFAULT_DEVICES, ECP5, Board, Device, Resources, describe_excess, first_that_holds
from .estimate import can_estimate, estimate, logic_cells, with_bridge

# The clock rates that the presets meet on their own devices.
_ECP5_MHZ, _ICE40_MHZ = 100, 24
# Below this, a lane's accumulator costs more than its popcount.
_NARROWEST_WORD = 8
# Many narrow lanes can have a few bits fewer than a few wide ones, and take half as many LUTs again.
_LUT_TOLERANCE = 1.1


@dataclass(frozen=True)
class Plan:
    core: CoreSpec
    device: Device
    used: Resources
    logic_cells: int | None
    clock_mhz: float
    learn_cycles: float
    predict_cycles: float
    problem: str | None
    """Why it does not fit, or does not reach the rate."""

    @property
    def samples_per_second(self) -> float:
        return self.clock_mhz * 1e6 / max(self.learn_cycles, self.predict_cycles)


def _clock_mhz(target: Board | Device | None) -> float:
    if isinstance(target, Board):
        return target.clocks_mhz[0]
    return _ECP5_MHZ if target is None or target.family is ECP5 else _ICE40_MHZ


def plan(
    core: CoreSpec,
    settings: Settings,
    target: Board | Device | None,
    clock_mhz: float | None = None,
    hard_share: float = USUAL_HARD_SHARE,
    *,
    with_model: bool = False,
) -> Plan:
    """Without a target, take the device that `synthesise` would. `hard_share` is as in `cycles_per_sample`."""
    core.check_holds(settings)
    devices = DEFAULT_DEVICES if target is None else (target.device if isinstance(target, Board) else target,)
    if not can_estimate(devices[0].family):
        raise InputError(f"plan knows the ECP5 and iCE40; for {devices[0].name}, run gibbs synth")
    used = estimate(core, devices[0].family, with_model=with_model)
    if isinstance(target, Board):
        used = with_bridge(used, target)
    device = first_that_holds(used, devices)
    cells = logic_cells(used) if device.family.shares_cells else None
    learn, predict = (
        cycles_per_sample(core, settings, predicting=predicting, hard_share=hard_share) for predicting in (False, True)
    )
    problem = describe_excess(used, device, cells) or None
    return Plan(core, device, used, cells, clock_mhz or _clock_mhz(target), learn, predict, problem)


def plan_for_rate(
    core: CoreSpec,
    settings: Settings,
    target: Board | Device | None,
    rate: float,
    clock_mhz: float | None = None,
    hard_share: float = USUAL_HARD_SHARE,
    *,
    with_model: bool = False,
    **fixed: int,
) -> Plan:
    """The fewest lanes × word bits that reach `rate` and fit, among arrays near the fewest LUTs. `fixed` sizes stay.

    If none fits, the smallest that reaches the rate. If none reaches it, the fastest that fits.
    """
    core.resized(**fixed)  # the sizes given must go together
    budget = (clock_mhz or _clock_mhz(target)) * 1e6 / rate
    cores = (
        _filter_arrays(core, settings, fixed) if core.convolutional else _dense_arrays(core, settings, budget, fixed)
    )
    plans = [plan(candidate, settings, target, clock_mhz, hard_share, with_model=with_model) for candidate in cores]
    if fast_enough := [p for p in plans if p.samples_per_second >= rate]:
        choices = [p for p in fast_enough if p.problem is None] or fast_enough
        most_luts = _LUT_TOLERANCE * min(p.used.lut4 for p in choices)
        return min(choices, key=lambda p: (p.used.lut4 > most_luts, p.core.xnor_bits_per_cycle, p.used.lut4))
    best = min(plans, key=lambda p: (p.problem is not None, -p.samples_per_second, p.used.lut4))
    return replace(best, problem=f"no core of this capacity reaches {rate:,.0f} samples a second")


def _dense_arrays(core: CoreSpec, settings: Settings, budget: float, fixed: dict[str, int]) -> Iterator[CoreSpec]:
    """For each word width and number of votes a cycle, the fewest lanes that keep within `budget` cycles."""
    all_votes = [1 << power for power in range(MAX_VOTES_PER_CYCLE.bit_length())]
    for word_bits in [fixed["word_bits"]] if "word_bits" in fixed else _word_widths(settings.features):
        for votes in [fixed["votes_per_cycle"]] if "votes_per_cycle" in fixed else all_votes:
            if "lanes" not in fixed:
                yield _fewest_lanes(
                    replace(core, lanes=votes, word_bits=word_bits, votes_per_cycle=votes), settings, budget
                )
            elif fixed["lanes"] % votes == 0:
                yield replace(core, lanes=fixed["lanes"], word_bits=word_bits, votes_per_cycle=votes)


def _filter_arrays(core: CoreSpec, settings: Settings, fixed: dict[str, int]) -> Iterator[CoreSpec]:
    """For each number of groups and of votes a cycle, the convolutional core with the fewest lanes."""
    all_votes = [1 << power for power in range(1, FILTER_STEP.bit_length())]
    for votes in [fixed["votes_per_cycle"]] if "votes_per_cycle" in fixed else all_votes:
        rows = settings.filters // votes
        fewest = {min(ceil_div(rows, groups) * votes // 2, MAX_LANES) for groups in range(1, rows + 1)}
        for lanes in [fixed["lanes"]] if "lanes" in fixed else sorted(fewest):
            if 2 * lanes % votes == 0:
                yield replace(core, lanes=lanes, votes_per_cycle=votes)


def _fewest_lanes(core: CoreSpec, settings: Settings, budget: float) -> CoreSpec:
    """The core with the fewest lanes that keep within the budget, or else as many as are of use."""
    votes = core.votes_per_cycle
    rows = ceil_div(settings.perceptrons, votes)
    group_cycles = settings.planes * ceil_div(settings.features, core.word_bits)
    # Past this, a group's votes take longer than its words.
    most = min(group_cycles, rows, MAX_LANES // votes)
    # No fewer than this will do, even with no overhead.
    fewest = int(min(max(rows * group_cycles // budget, 1), most))
    for rows_per_group in range(fewest, most):
        groups = ceil_div(rows, rows_per_group)
        if groups * group_cycles <= budget:
            candidate = replace(core, lanes=rows_per_group * votes)
            if cycles_per_sample(candidate, settings, predicting=True) <= budget:
                return candidate
            if groups * group_cycles <= budget / 2:
                break  # something other than the array is too slow
    return replace(core, lanes=most * votes)


def _word_widths(features: int) -> list[int]:
    """For each number of words in a plane, the narrowest width that needs little or no shifter."""
    narrow = [width for width in (_NARROWEST_WORD, 2 * _NARROWEST_WORD) if width < 2 * features] or [features]
    wide = {ceil_div(features, width): width for width in range(MAX_WORD_BITS, 0, -BEAT_BITS)}
    return [*narrow, *wide.values()]
