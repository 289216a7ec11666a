"""Read a log: find its channels, its labels and its breaks."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data import Columns, is_table
from ..data.cells import Column, is_missing, is_value
from ..data.clocks import read_clock
from ..data.dataset import checked_labels
from ..data.grid import read_columns
from ..data.matching import chosen_columns, match
from ..data.reading import failures_named, log
from ..data.roles import fit_schema, matrix, read_labels, training_label, why_useless
from ..errors import InputError, check_range, listed
from ..front_ends.signal.settings import MAX_CHANNELS, MAX_HOP, MAX_LENGTH, MIN_LENGTH
from .breaks import Breaks, changes, runs_backwards, spares_most_rows
from .cutting import Rows, any_of, cut
from .log import Log
from .markers import clock_breaks, holds_readings, is_named_as_recording, marker_breaks, tells_time


def load_log(
    source: str | os.PathLike[str],
    window: int,
    hop: int | None = None,
    *,
    label: str | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    columns: Columns | None = None,
    channels: int | None = None,
    unlabelled: bool = False,
) -> Log:
    """Cut a table with a row for each moment into windows, none of which spans a change of label or a break in time.

    Parameters
    ----------
    source : the table's file.
    window : the rows in a window.
    hop : the rows from one window's start to the next. None is `window`.
    label, ignore, keep : as for `load_data`.
    columns, channels : a model's columns, or the number of its channels, to match the log to. It then needs no labels.
    unlabelled : whether rows without a label make windows too. If any do, no window has a label.
    """
    window = check_range("--window", window, MIN_LENGTH, MAX_LENGTH)
    hop = window if hop is None else check_range("--hop", hop, 1, MAX_HOP)
    if columns is None and channels is not None:
        columns = Columns(None, (None,) * check_range("channels", channels, 1, MAX_CHANNELS))
    with failures_named(source):
        if not is_table(source):
            raise InputError(f"{source} is not a file with a table in it, as a log must be")
        label = None if label is None else str(label)
        table = read_columns(Path(source), label, columns)
        labels = None if label is None else chosen_columns(table, [label], "--label")[0]
        ignored, kept = chosen_columns(table, ignore, "--ignore"), chosen_columns(table, keep, "--keep")
        if torn := [column for column in table if (column is labels) + (column in ignored) + (column in kept) > 1]:
            raise InputError(f"{torn[0]} is given to more than one of --label, --ignore and --keep")
        if columns is None:
            rows = _new_rows(table, window, labels, ignored, kept)
        else:
            rows = _matched_rows(table, window, columns, labels, ignored, kept)
        return cut(rows, window, hop, source, unlabelled=unlabelled)


def _new_rows(table: list[Column], window: int, label: Column | None, ignore: list[Column], keep: list[Column]) -> Rows:
    if texts := [column for column in keep if not holds_readings(column)]:
        raise InputError(f"{texts[0]} is text, and a channel needs numbers; leave it out of --keep")
    if label is None:
        free = [column for column in table if column not in ignore + keep]
        likely = [column for column in free if not (tells_time(column) or is_named_as_recording(column))]
        label = training_label(likely if len(likely) > 1 else free, table[0].source)
    y, is_labelled = _labels(label, as_text=False)
    if y is None:
        raise InputError(f"{label} has no labels; fill them in, or give --label another column")
    others = [column for column in table if column is not label and column not in keep]
    breaks, markers, backwards = _breaks(others, window, ignore, _label_breaks(y, is_labelled))
    for column in (column for column in markers if column not in ignore):
        if not (column.is_numeric or is_named_as_recording(column)):
            why_useless(column, set())  # refuses readings with a unit stuck to them, which are no mere text
        advice = f"; --keep {column.position + 1} makes it one" * column.is_numeric
        log.info("%s is no channel: %s%s", column, _role(column), advice)
    if not set(table) - {label, *markers, *ignore}:
        raise InputError(f"{table[0].source} has no column of readings to learn from")
    schema, channels = fit_schema(table, label, y.dtype.kind == "U", markers + ignore, keep)
    if len(channels) > MAX_CHANNELS:
        raise InputError(
            f"{table[0].source} has {len(channels)} channels, and the limit is {MAX_CHANNELS}; leave some out with "
            "--ignore. If each row is a whole window, give --preset signal in place of --window"
        )
    log.info("%s: the channels are %s", table[0].source, listed(column.name for column in channels))
    numbers = np.asarray(table[0].rows, np.int64)
    return Rows(matrix(schema, channels), numbers, y, is_labelled, breaks, backwards, Columns(**vars(schema)))


def _matched_rows(
    table: list[Column], window: int, known: Columns, label: Column | None, ignore: list[Column], keep: list[Column]
) -> Rows:
    offered = table
    if known.names is None and not known.skipped:
        # A model that learned from arrays has never seen a clock, and would count it as a channel.
        spare = [c for c in table if c is not label and c not in keep and (tells_time(c) or is_named_as_recording(c))]
        if len(table) - len(spare) >= len(known):
            offered = [column for column in table if column not in spare]
    channels, label = match(offered, known, label, [column for column in ignore if column in offered], keep)
    y, is_labelled = _labels(label, as_text=known.text_labels) if label else (None, np.zeros(len(table[0].rows), bool))
    others = [column for column in table if column is not label and column not in channels]
    breaks, _, backwards = _breaks(others, window, ignore, _label_breaks(y, is_labelled))
    numbers = np.asarray(table[0].rows, np.int64)
    return Rows(matrix(known, channels), numbers, y, is_labelled, breaks, backwards, known)


def _role(column: Column) -> str:
    if tells_time(column):
        return "it is a clock"
    return "it numbers the rows or the recordings" if column.is_numeric else "it is text"


def _labels(column: Column, *, as_text: bool) -> tuple[NDArray[Any] | None, NDArray[np.bool_]]:
    """A label for each row, and whether it really has one."""
    # As in any table, NA is a class among names, and a missing label among numbers.
    named = as_text or not all(is_value(text) or is_missing(text) for text in column.texts)
    present = [text for text in column.texts if text not in ("", "?") and (named or not is_missing(text))]
    is_labelled = np.isin(column.codes, [column.texts[text] for text in present])
    if not present:
        return None, is_labelled
    firsts = np.unique(column.codes, return_index=True)[1]
    rows = [column.rows[firsts[column.texts[text]]] for text in present]
    names = read_labels(replace(column, rows=rows, read_cells=present.copy), as_text=as_text)
    assert names is not None
    place = np.zeros(len(column.texts), np.int64)
    place[[column.texts[text] for text in present]] = np.arange(len(present))
    return checked_labels(names, len(names), column.source)[place[column.codes]], is_labelled


def _label_breaks(y: NDArray[Any] | None, is_labelled: NDArray[np.bool_]) -> Breaks:
    return Breaks("change of label", changes(is_labelled) if y is None else changes(is_labelled) | changes(y))


def _breaks(
    others: list[Column], window: int, ignore: list[Column], of_label: Breaks
) -> tuple[list[Breaks], list[Column], bool]:
    """All the breaks, the columns that cannot be channels, and whether the newest row comes first.

    A user who ignores a clock seldom wants windows across its gaps. So an ignored column still shows breaks, unless
    they would cost most of the rows.
    """
    breaks, markers, backwards = [of_label], [], False

    def add(column: Column, found: list[Breaks]) -> None:
        markers.append(column)
        breaks.extend(each for each in found if column not in ignore or spares_most_rows(each.between, window))

    def lenient(column: Column) -> AbstractContextManager[None]:
        return suppress(InputError) if column in ignore else nullcontext()

    if clocks := [column for column in others if tells_time(column)]:
        finest = max(clocks, key=lambda column: (column not in ignore, len(column.texts) if clocks[1:] else 0))
        with lenient(finest):
            add(finest, clock_breaks(finest, window))
            backwards = runs_backwards(read_clock([finest]), window)
    known = any_of(breaks)
    for column in [column for column in others if column not in markers]:
        with lenient(column):
            if (found := marker_breaks(column, window, known)) is not None:
                add(column, found)
    return breaks, markers, backwards
