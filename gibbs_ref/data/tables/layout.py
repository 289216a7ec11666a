"""Where a table's samples are: its separator, its columns and its rows."""

import csv
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Self

from gibbs_ref.errors import InputError
from gibbs_ref.spec import MAX_FEATURES

from ..columns import Columns
from .cells import clean, is_value, shown
from .decimal_commas import check_decimal_commas
from .header import Head, Row
from .separator import declared_separator, find_separator, split_rows

MAX_COLUMNS = 2 * MAX_FEATURES
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_CHARACTERS = 1000, 12, 1 << 18
_CHUNK_CELLS, _FEWEST_CHUNK_ROWS = 1 << 14, 64

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    source: object
    separator: str
    header: list[str] | None
    """A name, perhaps empty, for each of the `length` cells of a row."""
    length: int
    filled: list[int]
    """The columns that have a name, or a value in the first rows."""
    first_row: int
    has_numbers: bool

    @classmethod
    def find(
        cls, lines: Iterator[str], source: object, label: str | None, known: Columns | None
    ) -> tuple[Self, Iterator[str]]:
        """The layout, judged by the first lines; and all the lines again."""
        start, whole = _first_lines(lines)
        declared = declared_separator(start[0]) if start else None
        if declared:
            start[0] = "\n"
        separator = declared or find_separator(start, known)
        rows = _first_rows(start, whole, separator, source)
        head = Head(rows, source, label, known)
        header, samples = head.split()
        if not samples:
            raise InputError(f"{source} has no samples under its first row")
        for row in rows[: rows.index(header or samples[0])]:
            _log.info("%s: row %d is above the table, and is skipped: %s", source, row.place, _text(row, separator))
        if header is None:
            _log.info("%s has no header: row %d is read as a sample", source, samples[0].place)
        if known and known.categories == (None,) and separator == "," and not declared and label is None:
            check_decimal_commas(header, samples, start, known, source)
        names = None if header is None else _names(header, samples, head.extent, source)
        length = head.extent if names is None else len(names)
        in_use = {
            at for cells in [names or [], *(row.cells for row in samples)] for at, cell in enumerate(cells) if cell
        }
        filled = [at for at in range(length) if at in in_use]
        first_row = samples[0].place
        return cls(source, separator, names, length, filled, first_row, bool(head.numeric)), chain(start, lines)

    def chunks(self, lines: Iterable[str]) -> Iterator[tuple[list[int], list[tuple[str, ...]]]]:
        """The samples, some at a time: their row numbers, and the cells of each column."""
        samples = self._samples(lines)
        while chunk := list(islice(samples, max(_FEWEST_CHUNK_ROWS, _CHUNK_CELLS // self.length))):
            yield [place for place, _ in chunk], list(zip(*(cells for _, cells in chunk), strict=True))

    def _samples(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        for place, cells in islice(_numbered(lines, self.separator, self.source), self.first_row - 1, None):
            text = "".join(cells)
            if not clean(text[:1]) and not any(map(clean, cells)):
                continue
            if "\n" in text or "\r" in text:
                self._check_quotes(place, cells)
            if len(cells) != self.length:
                cells = self._trimmed(place, cells)
            if cells == self.header:
                self._check_repeated_header(place, cells)
            yield place, cells

    def _trimmed(self, place: int, cells: list[str]) -> list[str]:
        if len(cells) > self.length and not any(map(clean, cells[self.length :])):
            return cells[: self.length]
        count, others = len(cells), "the header has" if self.header else "other rows have"
        if count < self.length:
            cause = f"it ends before column {shown(self.header[count]) if self.header else count + 1}"
        else:
            cause = f"put quotes around a cell that has {shown(self.separator)} in it"
        raise InputError(
            f"{self.source}: row {place} ({shown(self.separator.join(cells))}) has {count} cell{'s' * (count != 1)}, "
            f"and {others} {self.length}; {cause}"
        )

    def _check_quotes(self, place: int, cells: list[str]) -> None:
        """A stray quote swallows the rows that follow it into one cell."""
        for column, cell in enumerate(cells, 1):
            parts = [part for line in cell.splitlines() for part in line.split(self.separator)]
            holds_a_row = len(cell.strip().splitlines()) > 1 and cell.count(self.separator) >= self.length - 1
            if holds_a_row and (not self.has_numbers or any(is_value(clean(part)) for part in parts)):
                raise InputError(f"{self.source}: row {place}, column {column}: a quote opens and is not closed")

    def _check_repeated_header(self, place: int, cells: list[str]) -> None:
        if not all(map(is_value, cells)):
            raise InputError(f"{self.source}: row {place} repeats the header, as in joined files; delete it")


def _first_lines(lines: Iterator[str]) -> tuple[list[str], bool]:
    """Enough lines to judge by, and whether they are all."""
    start, filled, size = [], 0, 0
    for line in lines:
        start.append(line)
        filled, size = filled + bool(line.strip()), size + len(line)
        if filled >= _HEAD_LINES or (size >= _HEAD_CHARACTERS and len(start) >= _FEWEST_HEAD_LINES):
            return start, False
    return start, True


def _first_rows(start: list[str], whole: bool, separator: str, source: object) -> list[Row]:
    """Those of the first lines that are not empty."""
    rows = [Row(place, [clean(cell) for cell in cells]) for place, cells in _numbered(start, separator, source)]
    rows = [row for row in rows if any(row.cells)]
    if not whole and len(rows) > 1:
        rows.pop()  # it may end inside quotes
    if not any("".join(row.cells).strip(",;|") for row in rows):
        raise InputError(f"{source} is empty" + ("" if whole else f" in its first {len(start):,} lines"))
    if (widest := max(row.extent for row in rows)) > MAX_COLUMNS:
        raise InputError(f"{source} has {widest:,} columns, and the limit is {MAX_COLUMNS:,}")
    return rows


def _numbered(lines: Iterable[str], separator: str, source: object) -> Iterator[tuple[int, list[str]]]:
    place = 0
    try:
        for place, cells in enumerate(split_rows(lines, separator), 1):
            yield place, cells
    except csv.Error as error:
        raise InputError(f"{source}: row {place + 1}: {error}; is a quote not closed?") from error


def _text(row: Row, separator: str) -> str:
    return shown(separator.join(row.cells[: row.extent]))


def _names(header: Row, samples: list[Row], extent: int, source: object) -> list[str]:
    names = header.cells[: max(header.extent, extent)]
    if names[0].startswith("# "):  # as numpy.savetxt writes a header
        names[0] = names[0][2:].strip()
    elif names[0] == "#" and len(names) == extent + 1:
        del names[0]
    if len(names) == extent - 1 and _are_row_names([row.at(0) for row in samples]):
        return ["", *names]  # as R's write.table does
    if any(map(is_value, names)):
        _log.info("%s: row %d has numbers in it, but is read as the header", source, header.place)
    return names


def _are_row_names(cells: list[str]) -> bool:
    if all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return len(cells) > 1 and all(int(after) == int(before) + 1 for before, after in pairwise(cells))
    return len(set(cells)) == len(cells) > 1 and not any(map(is_value, cells))
