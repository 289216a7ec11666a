"""The columns of a log that are no channels, and say when a row was written or whose it is."""

import re
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ..data.cells import BOOLEANS, Column, is_missing
from ..data.clocks import counts_rows, is_clock, read_clock
from ..errors import InputError
from .breaks import Between, Breaks, changes, gaps_and_restarts, run_lengths, spares_most_rows

_RECORDING = (
    r"(subj(ect)?|user|participant|person|patient|volunteer|session|trial|run|rep(etition)?|recording|experiment"
    r"|series|segment|file|device|node)( (no|nr|num|number|name|index))?|(.* )?id|(subject|user|session|device)id"
)
_MOST_SOURCES, _RISING_ROWS = 64, 100


def holds_readings(column: Column) -> bool:
    """Numbers, or true and false."""
    if column.is_numeric or column.categorical:
        return column.is_numeric
    present = {text.lower() for text in column.texts if not is_missing(text)}
    return bool(present) and present <= set(BOOLEANS)


def tells_time(column: Column) -> bool:
    """In a log, a first column that all but always rises is a clock too, whatever its name and its jitter."""
    if is_clock(column):
        return True
    if column.position == 0 and len(column.rows) > _RISING_ROWS and column.is_numeric and not counts_rows(column):
        with suppress(InputError):
            return bool(_RISING_ROWS * (column.numbers()[1:] <= column.numbers()[:-1]).sum() < len(column.rows))
    return False


def is_named_as_recording(column: Column) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.heading or ""))
    return bool(re.fullmatch(_RECORDING, " ".join(words).lower()))


def clock_breaks(column: Column, window: int) -> list[Breaks]:
    gaps, restarts = gaps_and_restarts(read_clock([column]), window)
    number = column.position + 1
    return [Breaks(f"gap in {column.title}", gaps, number), Breaks(f"restart of {column.title}", restarts, number)]


def marker_breaks(column: Column, window: int, known: Between) -> list[Breaks] | None:
    """The breaks that a column shows, or None if it may be a channel. `known` are those of the label and the clock.

    Raises `InputError` if the rows of several sources are interleaved.
    """
    if tells_time(column) or (column.is_numeric and counts_rows(column)):
        # A second clock may be a poor one, and a counter may wrap.
        with suppress(InputError):
            return [each for each in clock_breaks(column, window) if spares_most_rows(each.between, window)]
        return []
    if (values := _values(column)) is None:
        return None
    changed, is_named = changes(values), is_named_as_recording(column)
    found = [Breaks(f"change of {column.title}", changed, column.position + 1)]
    if 2 * changed.sum() > len(changed):
        _refuse_interleaving(column, values, is_named=is_named)
        return None if column.is_numeric else []
    if is_named:
        return found
    if not column.is_numeric:
        return found if spares_most_rows(changed, window) else []
    # Such a number cannot tell a window's shape, only which recording it comes from.
    is_steady = (run_lengths(changed) >= window).all() or (known[changed].all() and spares_most_rows(known, window))
    return found if changed.any() and is_steady else None


def _values(column: Column) -> NDArray[np.float64] | NDArray[np.intc] | None:
    """Its whole numbers, or the codes of its texts. An empty cell continues the text above it."""
    if not holds_readings(column):
        filled = column.codes != column.texts.get("", -1)
        return column.codes[np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))]
    with suppress(InputError):  # if it is a channel, its slips are refused later
        if column.is_numeric and not (column.numbers() % 1).any():
            return column.numbers()
    return None


def _refuse_interleaving(column: Column, values: NDArray[np.float64] | NDArray[np.intc], *, is_named: bool) -> None:
    if column.is_numeric and not is_named:
        return
    sources = len(np.unique(values))
    if sources > min(_MOST_SOURCES, len(values) // 4):
        return
    if is_named or np.mean(values[sources:] == values[:-sources]) >= 0.9:
        raise InputError(
            f"{column} changes at almost every row, so the rows of {sources} sources may be interleaved; sort the log "
            f"by it, or give each source columns of its own. If it means nothing, give --ignore {column.position + 1}"
        )
