"""Where a log does not run on from one row to the next. No window may span such a break."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Between = NDArray[np.bool_]
"""A flag for each pair of neighbouring rows."""

# A step halfway to the next missing reading is a gap, unless the clock's own jitter comes near that.
_GAP_STEPS, _GAP_SPREADS = 1.5, 1.5
_FEWEST_TICKS = 4


class Breaks(NamedTuple):
    kind: str
    """Such as `gap in time`, with its first word in the singular."""
    between: Between
    column: int | None = None
    """The number of the column that shows them, if the user may overrule it."""

    def __str__(self) -> str:
        count, (noun, _, rest) = int(self.between.sum()), self.kind.partition(" ")
        return f"{count:,} {noun}{'s' * (count != 1)} {rest}"


def changes(values: NDArray[Any]) -> Between:
    return values[1:] != values[:-1]


def run_lengths(between: Between) -> NDArray[np.int64]:
    return np.diff(np.flatnonzero(np.r_[True, between, True]))


def spares_most_rows(between: Between, window: int) -> bool:
    lengths = run_lengths(between)
    return bool(2 * lengths[lengths >= window].sum() >= lengths.sum())


def runs_backwards(times: NDArray[np.float64], window: int) -> bool:
    """Whether the newest row comes first."""
    steps = _steps(times)
    back, on = int((steps < 0).sum()), int((steps > 0).sum())
    return bool(back >= _FEWEST_TICKS * max(on, 1) and not _stamps_recordings(-steps, window))


def gaps_and_restarts(times: NDArray[np.float64], window: int) -> tuple[Between, Between]:
    steps = _steps(times) * (-1 if runs_backwards(times, window) else 1)
    if not (steps > 0).any() or _stamps_recordings(steps, window):
        return steps > 0, steps < 0
    ticks = steps[steps > 0]
    if 2 * len(ticks) < len(steps):
        # A coarse clock ticks so seldom that many of its steps may be gaps.
        ticks = ticks[ticks <= 4 * np.quantile(ticks, 0.25, method="lower")]
    low, usual, high = np.quantile(ticks, [0.1, 0.5, 0.9], method="lower")
    gaps = steps > max(_GAP_STEPS * usual, high + _GAP_SPREADS * (high - low))
    doubles = gaps & np.isclose(steps, 2 * usual, rtol=0.05, atol=0)
    return gaps & ~doubles if _is_rounding(doubles, window) else gaps, steps < 0


def _steps(times: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.diff(times.clip(-1e300, 1e300))


def _stamps_recordings(steps: NDArray[np.float64], window: int) -> bool:
    """Whether each value stays for a whole recording, as its date does. A coarse clock would tick evenly."""
    ticks = steps[steps > 0]
    if not len(ticks) or len(ticks) * window > len(steps):
        return False
    tick = np.quantile(ticks, 0.25, method="lower")
    is_even = 3 * np.isclose(ticks, tick, rtol=0.25, atol=0).sum() > len(ticks)
    return bool(not is_even or (len(ticks) < _FEWEST_TICKS and tick > 1))


def _is_rounding(doubles: Between, window: int) -> bool:
    """Readings 1.05 ms apart, on a clock of whole milliseconds, take a double step at even intervals."""
    spacings = np.diff(np.flatnonzero(doubles))
    if len(spacings) < _FEWEST_TICKS or (usual := np.median(spacings)) >= window:
        return False
    return bool(np.mean(np.abs(spacings - usual) <= 1) >= 0.8)
