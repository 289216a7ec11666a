"""Find, among the first rows of a table, its header and its first sample."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from gibbs_ref.errors import InputError

from ..columns import Columns
from .cells import is_missing, is_value, listed, loose, number

LABEL_NAMES = ("label", "class", "target", "y")
_ENOUGH_ROWS = 5
_MOST_NOTES = 200
_LONG_SERIES = 5


class Row(NamedTuple):
    """`place` counts from 1, as a spreadsheet does. `cells` are clean."""

    place: int
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def reached(self, columns: list[int]) -> list[int]:
        """Those of these rising columns that it has a cell in, so that a short row in a wide table costs little."""
        return columns[: bisect_left(columns, len(self.cells))]

    def among(self, columns: list[int]) -> list[str]:
        """Its cells in these rising columns. One empty cell stands for all that are past its end."""
        cells = [self.cells[column] for column in self.reached(columns)]
        return cells if len(cells) == len(columns) else [*cells, ""]

    @property
    def extent(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1]), 0)

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "//"))


def usual_length(lengths: Sequence[int]) -> int:
    """The length that accounts for most cells, so that many short lines of notes do not outvote a few samples."""
    counts = Counter(lengths)
    return max(counts, key=lambda length: (length > 1, counts[length] * length, counts[length]))


class Head:
    """The first rows that are not empty. The later ones among them show what a sample looks like."""

    def __init__(self, rows: list[Row], source: object, label: str | None, known: Columns | None) -> None:
        self.rows, self.source, self.known = rows, source, known
        usual = usual_length([row.extent for row in rows])
        alike = [row for row in rows if row.extent == usual]
        self.body = alike[len(alike) // 2 :]
        if len(alike) == 1 and rows[-1].place > alike[0].place and 2 * rows[-1].extent > usual:
            self.body = rows[-1:]  # a header, and one sample with no label
        self.extent = self.body[0].extent
        columns = [[row.at(column) for row in self.body] for column in range(self.extent)]
        self.used = [column for column, cells in enumerate(columns) if 2 * sum(map(bool, cells)) > len(cells)]
        self.numeric = [column for column in self.used if _mostly_values(columns[column])]
        self.textual = sorted(set(self.used) - set(self.numeric))
        names = [*LABEL_NAMES, label, *([known.label, *(known.names or ())] if known else [])]
        self.expected = {loose(name) for name in names if name and not is_value(name)}
        self.categories = {text for texts in (known.categories if known else ()) for text in texts or ()}
        self._filled_rows, self._filled_cells = defaultdict[int, list[int]](list), defaultdict[int, list[str]](list)
        for at, row in enumerate(rows):
            for column, cell in enumerate(row.cells):
                if cell:
                    self._filled_rows[column].append(at)
                    self._filled_cells[column].append(cell)

    def split(self) -> tuple[Row | None, list[Row]]:
        """The header, if there is one, and the rows of samples."""
        top = self._model_header() or self._below_notes(self._below_comments())
        full = next((at for at in range(top, len(self.rows)) if self._is_full(self.rows[at])), top)
        header = self._header_of_numbers(full) if self.numeric else self._header_of_text(full)
        if header is not None:
            self._refuse_second_header(header + 1)
            return self.rows[header], self.rows[header + 1 :]
        # A sample with empty cells must not pass for a title.
        start = next((at for at in range(top, full) if self._may_be_sample(at)), full)
        if start > top and not self._follows_gap(start) and self._is_header_with_gaps(self.rows[start - 1]):
            return self.rows[start - 1], self.rows[start:]
        return None, self.rows[start:]

    def _model_header(self) -> int | None:
        """The row that has every name that the model knows, if those could not be the cells of a sample."""
        names = self.known.names if self.known and self.known.names else ()
        if all(is_value(name) or name in self.categories for name in names):
            return None
        at = next((at for at, row in enumerate(self.rows[:_MOST_NOTES]) if set(names) <= set(row.cells)), 0)
        return at if self._could_be_header(at) and not any(map(self._is_sound_sample, range(at))) else None

    def _below_comments(self) -> int:
        """The first row that is not a comment; or the last comment, if it is the only header."""
        end = next((at for at, row in enumerate(self.rows) if not row.is_comment), 0)
        if not end or any(self._is_sound_sample(at) for at in range(end)):
            return 0  # samples may start with #
        wide = self.rows[end - 1].extent >= self.extent
        return end - 1 if wide and self._could_be_header(end - 1) and not self._could_be_header(end) else end

    def _below_notes(self, top: int) -> int:
        """In a narrow table, notes may be as wide as the header. An empty row between them tells them apart."""
        for at in range(top + 1, min(len(self.rows) - 1, top + _MOST_NOTES)):
            if self._is_sound_sample(at - 1) or self._is_named_header(at - 1):
                break
            if self._follows_gap(at) and self._could_be_header(at):
                return at
        return top

    def _follows_gap(self, at: int) -> bool:
        return self.rows[at].place > self.rows[at - 1].place + 1

    def _is_named_header(self, at: int) -> bool:
        return self._is_full(self.rows[at]) and self._has_expected_name(at)

    def _could_be_header(self, at: int) -> bool:
        row = self.rows[at]
        return self._is_full(row) and (not self.numeric or self._is_wordy(row)) and not self._has_familiar_text(at)

    def _is_sound_sample(self, at: int) -> bool:
        mostly_numbers = len(self.numeric) > len(self.textual)
        return self._has_familiar_text(at) or (mostly_numbers and all(map(is_value, self.rows[at].among(self.numeric))))

    def _has_familiar_text(self, at: int) -> bool:
        row = self.rows[at]
        cells = {column: cell for column in row.reached(self.textual) if (cell := row.cells[column])}
        return any(cell in self.categories or self._recurs(at, column) for column, cell in cells.items())

    def _refuse_second_header(self, at: int) -> None:
        if len(self.numeric) > 1 and at < len(self.rows) and self._is_wordy(row := self.rows[at]):
            raise InputError(
                f"{self.source}: row {row.place} ({listed(row.cells)}) has no numbers, unlike the rows below; "
                "keep one row of column names, and delete any row of units or other names"
            )

    def _is_full(self, row: Row) -> bool:
        # pandas leaves the index without a name.
        return all(row.among(self.used[1:] or self.used))

    def _is_wordy(self, row: Row) -> bool:
        cells = row.among(self.numeric)
        if cells == [""] and self.numeric == self.used[:1]:  # an index, then text alone
            indexed = all(other.at(self.used[0]).isdecimal() for other in self.body)
            return indexed and row is not self.rows[-1] and not self._has_familiar_text(self.rows.index(row))
        return not any(map(is_value, cells)) and not all(map(is_missing, cells))

    def _recurs(self, at: int, column: int) -> bool:
        return self.rows[at].at(column) in self._below(at, column)

    def _below(self, at: int, column: int) -> list[str]:
        """The column's cells under a row. Two empty ones stand for any more, which is enough to show a repeat."""
        filled = self._filled_cells[column][bisect_right(self._filled_rows[column], at) :]
        return filled + [""] * min(len(self.rows) - at - 1 - len(filled), 2)

    def _has_expected_name(self, at: int) -> bool:
        for column, cell in enumerate(self.rows[at].cells):
            if loose(cell) in self.expected and cell not in self.categories and (below := self._below(at, column)):
                others = set(map(loose, set(below)))
                if loose(cell) not in others and not (loose(cell) == "y" and "n" in others):
                    return True
        return False

    def _may_be_sample(self, at: int) -> bool:
        row = self.rows[at]
        if self._has_familiar_text(at):
            return True
        cells = row.among(self.numeric)
        has_words = not all(is_value(cell) or is_missing(cell) for cell in cells)
        return any(map(is_value, cells)) and not row.is_comment and (not has_words or self._is_mostly_filled(row))

    def _is_mostly_filled(self, row: Row) -> bool:
        return 2 * sum(map(bool, row.among(self.used))) > len(self.used)

    def _is_header_with_gaps(self, row: Row) -> bool:
        return not row.is_comment and self._is_mostly_filled(row) and (not self.numeric or self._is_wordy(row))

    def _header_of_numbers(self, full: int) -> int | None:
        end = next((at for at in range(full, len(self.rows)) if not self._is_wordy(self.rows[at])), len(self.rows))
        if wordy := [at for at in range(full, end) if self._is_full(self.rows[at])]:
            # In doubt the first, so that the others are refused as samples and not dropped as titles.
            header = next((at for at in wordy if self._has_expected_name(at)), wordy[0])
            # With one column of numbers, a sample with a slip in it is all words too.
            repeats = [self._recurs(header, column) for column in self.textual]
            return None if len(self.numeric) == 1 and repeats and all(repeats) else header
        return full if self._names_are_numbers(full) else None

    def _names_are_numbers(self, at: int) -> bool:
        """Whether a row with numbers in it is a header, as of pixels, years or wavelengths."""
        row, below = self.rows[at], self.rows[at + 1 :]
        if self.known and self.known.names and len(self.known) > 1 and set(self.known.names) <= set(row.cells):
            return True
        names = {column: found.value for column in self.numeric if (found := number(row.at(column)))}
        words = [column for column in self.used if column not in names]
        if not names or not below or any(row.at(column) and self._recurs(at, column) for column in words):
            return False
        if self._has_expected_name(at):
            return True
        values = {column: [found.value for found in map(number, self._below(at, column)) if found] for column in names}
        steps = {round(after - before, 9) for before, after in pairwise(names.values())}
        if steps == {1} and min(names.values()) == 0:  # as pandas names an array's columns
            fractions = any(cells and not any(value.is_integer() for value in cells) for cells in values.values())
            if len(names) >= _LONG_SERIES or not row.at(self.used[0]) or (fractions and len(below) >= _ENOUGH_ROWS):
                return True
        in_order = bool(steps) and (min(steps) > 0 or max(steps) < 0)
        last = self.used[-1]
        if last in self.numeric and not is_value(row.at(last)) and not is_missing(row.at(last)):
            # A word above labels that are numbers would pass for a class.
            if not in_order or min(steps) < 0 or not all(name.is_integer() for name in names.values()):
                raise self._undecided(row)
            return True
        series = len(names) >= _LONG_SERIES and len(steps) == 1
        strange = series or all(_is_far(names[column], values[column]) for column in names)
        return in_order and strange and bool(words) and len(below) >= _ENOUGH_ROWS

    def _header_of_text(self, full: int) -> int | None:
        """With no column of numbers, names differ from categories only in that they do not come again."""
        row = self.rows[full]
        if all(row.at(column) in self.categories for column in self.used):
            return None
        if self._has_expected_name(full) or (len(self.rows) == 1 and not self.categories & set(row.cells)):
            return full
        repeating = [column for column in self.used if _has_repeats(self._below(full, column))]
        again = sum(row.at(column) in self.categories or self._recurs(full, column) for column in self.used)
        if not again and (repeating or self.categories & set(self.rows[-1].cells)):
            return full
        if 2 * again > len(repeating):
            return None
        raise self._undecided(row)

    def _undecided(self, row: Row) -> InputError:
        return InputError(
            f"{self.source}: row {row.place} ({listed(row.cells)}) may be a header or a sample; "
            "start the file with a header that has a column named label, or name the label column with --label"
        )


def _mostly_values(cells: Collection[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return bool(present) and 2 * sum(map(is_value, present)) >= len(present)


def _has_repeats(cells: Collection[str]) -> bool:
    return len(set(cells)) < len(cells)


def _is_far(value: float, others: Collection[float]) -> bool:
    return bool(others) and max(min(others) - value, value - max(others)) > max(others) - min(others)
