"""Lay windows into the unbroken stretches of a log, and say what is left over."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data import Columns
from ..data.reading import log
from ..errors import InputError, listed
from .breaks import Between, Breaks, run_lengths, spares_most_rows
from .log import Log, RowCounts


class Rows(NamedTuple):
    """A log as it is in its file."""

    readings: NDArray[np.float64]
    numbers: NDArray[np.int64]
    y: NDArray[Any] | None
    is_labelled: NDArray[np.bool_]
    breaks: list[Breaks]
    newest_first: bool
    columns: Columns


def any_of(breaks: list[Breaks]) -> Between:
    return np.logical_or.reduce([each.between for each in breaks])


def cut(rows: Rows, window: int, hop: int, source: object, *, unlabelled: bool) -> Log:
    """With `unlabelled`, or in a log with no labels at all, rows need no label to make a window."""
    in_time = slice(None, None, -1 if rows.newest_first else 1)
    if rows.newest_first:
        log.info("%s has its newest row first, so it is read from the end", source)
    lengths = run_lengths(any_of(rows.breaks)[in_time])
    firsts, is_labelled = lengths.cumsum() - lengths, rows.is_labelled[in_time]
    is_used = is_labelled[firsts] | (unlabelled or rows.y is None)
    counts = np.maximum((lengths - window) // hop + 1, 0) * is_used
    if not counts.any():
        longest = f"its longest {'labelled ' * (not is_used.all())}stretch has {lengths[is_used].max():,}"
        raise InputError(f"{source} has no window of {window} rows: {longest}{_causes(rows)}{_advice(rows, window)}")

    stretches = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(stretches)) - np.repeat(counts.cumsum() - counts, counts)
    starts = firsts[stretches] + places * hop
    filled, lacking = int(np.count_nonzero(counts)), int(lengths[~is_used].sum())
    covered = filled * window + (len(starts) - filled) * min(hop, window)
    tally = RowCounts(len(is_labelled), len(starts), filled, len(is_labelled) - lacking - covered, lacking)
    log.info("%s: %s%s", source, tally.in_words(window), _causes(rows))
    if 2 * lengths[is_used & (counts == 0)].sum() > lengths[is_used].sum():
        log.warning("%s: most rows are in stretches shorter than a window%s", source, _advice(rows, window))

    y = None if rows.y is None else rows.y[in_time][starts]
    if y is not None and not is_labelled[starts].all():
        log.warning("%s: %d windows have no label, so it is read without labels", source, (~is_labelled[starts]).sum())
        y = None
    if y is not None and rows.y is not None and len(lost := np.setdiff1d(rows.y[_labelled_firsts(rows)], y)):
        log.warning("%s: no window has the label %s, whose stretches are too short", source, listed(map(str, lost)))
    apart = places % -(-window // hop) == 0
    readings = _narrowest(rows.readings[in_time])
    return Log(readings, window, starts, rows.numbers[in_time][starts], stretches, apart, y, rows.columns, tally)


def _labelled_firsts(rows: Rows) -> NDArray[np.bool_]:
    """The first row of each labelled stretch."""
    return np.r_[True, any_of(rows.breaks)] & rows.is_labelled


def _narrowest(readings: NDArray[np.float64]) -> NDArray[Any]:
    """Overlapping windows repeat each reading, so it should take no more bytes than it needs."""
    for kind in (np.int16, np.float32):
        with np.errstate(invalid="ignore", over="ignore"):
            if ((narrow := readings.astype(kind)) == readings).all():
                return narrow
    return readings


def _causes(rows: Rows) -> str:
    found = [str(each) for each in rows.breaks if each.between.any()]
    return f". It breaks at {', '.join(found)}" if found else ""


def _advice(rows: Rows, window: int) -> str:
    worst = max(rows.breaks, key=lambda each: each.between.sum())
    if worst.between.any() and not spares_most_rows(worst.between, window):
        if worst.column:
            return f". Use a shorter window; or if the readings do run on, give --ignore {worst.column}"
        return ". Use a shorter window, and check that every row has its label and that the rows are in order of time"
    return ". Use a shorter window, or a longer log"
