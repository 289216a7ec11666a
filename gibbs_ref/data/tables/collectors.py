"""Gather the cells of one column compactly, a chunk of rows at a time."""

import logging
import math
import re
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.errors import InputError

from .cells import OTHER_MARK, UNSURE_NUMBER, clean, is_missing, number, shown

_SURE_LINE = re.compile(rf"^(?![^\S\n]*{UNSURE_NUMBER}[^\S\n]*$).*[.,]", re.MULTILINE)
_MARK_NAMES = {".": "point", ",": "comma"}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Place:
    """A column, for messages. `rows[i]` is what the user calls the row of sample i."""

    source: object
    title: str
    rows: Any

    def __str__(self) -> str:
        return f"{self.source}: {self.title}"

    def at(self, sample: int) -> str:
        return f"{self.source}: row {self.rows[sample]}, {self.title}"

    def not_a_number(self, sample: int, cell: str) -> InputError:
        if is_missing(cell):
            cause = f"{shown(cell)} marks a missing value" if cell else "the cell is empty"
            return InputError(f"{self.at(sample)}: {cause}; fill it in, or delete the row")
        return InputError(f"{self.at(sample)}: {shown(cell)} is not a finite number, and the column needs one")


class TextCells:
    """Each different text once, and for each sample its index among them."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self._indices: dict[str, int] = {}
        self._codes = array("i")

    def add(self, cells: Sequence[str]) -> None:
        indices = self._indices
        codes = {cell: indices.setdefault(clean(cell), len(indices)) for cell in dict.fromkeys(cells)}
        self._codes.extend(map(codes.__getitem__, cells))

    @property
    def texts(self) -> list[str]:
        """In the order in which they first came."""
        return list(self._indices)

    @property
    def codes(self) -> NDArray[np.intc]:
        return np.frombuffer(self._codes, np.intc)

    def first(self, test: Callable[[str], object]) -> tuple[int, str] | None:
        """The first sample whose text passes the test, and that text."""
        for text, index in self._indices.items():
            if test(text):
                return int(np.argmax(self.codes == index)), text
        return None


class NumberCells:
    """Numbers. Whether 1,234 is a fraction or thousands stays open until `settle` has seen every column."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.mark = ""
        """The decimal mark, once a cell has shown it beyond doubt."""
        self._proof = ""
        self._values = array("d")
        self._unsure: dict[str, array[int]] = {}
        self._first_unsure: dict[str, str] = {}

    @property
    def values(self) -> NDArray[np.float64]:
        return np.frombuffer(self._values, np.float64)

    def add_values(self, values: NDArray[np.float64]) -> None:
        if not (finite := np.isfinite(values)).all():
            sample = int(np.argmin(finite))
            raise self.place.not_a_number(len(self._values) + sample, str(values[sample]))
        self._values.frombytes(values.tobytes())

    def add(self, cells: Sequence[str]) -> None:
        if not self._add_plain(cells):
            for cell in cells:
                self._add_one(clean(cell))

    def _add_plain(self, cells: Sequence[str]) -> bool:
        """The fast way, for cells that `float` reads as `number` does."""
        text = "\n".join(cells)
        marks = [mark for mark in OTHER_MARK if mark in text]
        if len(marks) > 1 or "_" in text or not text.isascii() or text.count("\n") >= len(cells):
            return False
        mark = "".join(marks)
        if mark and self.mark == OTHER_MARK[mark]:
            return False
        try:
            values = np.fromiter(map(float, text.replace(",", ".").split("\n") if mark == "," else cells), np.float64)
        except ValueError:
            return False
        if not np.isfinite(values).all():
            return False
        if mark and not self.mark:
            start = len(self._values)
            if sure := _SURE_LINE.search(text):
                at = text.count("\n", 0, sure.start())
                self._prove(mark, start + at, clean(cells[at]))
            else:
                samples = [sample for sample, cell in enumerate(cells, start) if mark in cell]
                self._doubt(mark, samples, clean(cells[samples[0] - start]))
        self._values.frombytes(values.tobytes())
        return True

    def _add_one(self, cell: str) -> None:
        sample, found = len(self._values), number(cell)
        if found is None or not math.isfinite(found.value):
            raise self.place.not_a_number(sample, cell)
        if not found.sure:
            self._doubt(found.mark, [sample], cell)
        elif found.mark and found.mark != self.mark:
            self._prove(found.mark, sample, cell)
        self._values.append(found.value)

    def _prove(self, mark: str, sample: int, cell: str) -> None:
        proof = f"{shown(cell)} in row {self.place.rows[sample]}"
        if self.mark:
            raise InputError(
                f"{self.place.at(sample)}: {shown(cell)} needs a decimal {_MARK_NAMES[mark]}, "
                f"and {self._proof} a decimal {_MARK_NAMES[self.mark]}; use one of them"
            )
        self.mark, self._proof = mark, proof

    def _doubt(self, mark: str, samples: list[int], cell: str) -> None:
        self._unsure.setdefault(mark, array("i")).extend(samples)
        self._first_unsure.setdefault(mark, cell)

    def settle(self, table_mark: str, usual_mark: str) -> None:
        """Read the open cells by this column's mark, else the table's, else as fractions if they have the usual one."""
        mark = self.mark or table_mark or (usual_mark if set(self._unsure) == {usual_mark} else "")
        for written, samples in self._unsure.items():
            place, cell = self.place.at(samples[0]), self._first_unsure[written]
            where = np.frombuffer(samples, np.intc)
            suspect = written == mark and not self.mark and self._look_like_thousands(where)
            if not mark or (suspect and mark == ","):
                raise InputError(
                    f"{place}: {shown(cell)} may be a fraction or a number with a thousands separator, and no other "
                    "cell shows which; save the numbers without thousands separators, or with another count of decimals"
                )
            if written != mark:
                self.values[where] = np.round(self.values[where] * 1000)
                note = "%s: %s is read as %d, since other cells have a decimal %s"
                _log.info(note, place, shown(cell), self.values[samples[0]], _MARK_NAMES[mark])
            elif suspect or (mark == "," and not self.mark):
                note = "%s: %s is read with a decimal %s, not a thousands separator"
                _log.log(logging.WARNING if suspect else logging.INFO, note, place, shown(cell), _MARK_NAMES[mark])
        self._unsure.clear()

    def _look_like_thousands(self, unsure: NDArray[np.intc]) -> bool:
        """A program that writes 3 with no decimals does not write 12.5 as 12.500."""
        return len(unsure) < len(self._values) and bool((np.round(self.values[unsure] * 1000) % 10 == 0).any())


Cells = NumberCells | TextCells


def settle_marks(columns: Iterable[Cells], usual_mark: str) -> str:
    """Settle every column of numbers. Return the decimal mark, if all that show one agree."""
    numeric = [column for column in columns if isinstance(column, NumberCells)]
    marks = {column.mark for column in numeric} - {""}
    table_mark = next(iter(marks)) if len(marks) == 1 else ""
    for column in numeric:
        column.settle(table_mark, "" if marks else usual_mark)
    return table_mark


def mostly_numbers(counts: Mapping[str, int]) -> bool:
    """Whether numbers are at least half of the cells, or of the different cells, that are not missing."""
    present = {text: count for text, count in counts.items() if not is_missing(text)}
    numbers = [count for text, count in present.items() if number(text)]
    return bool(numbers) and (2 * len(numbers) >= len(present) or 2 * sum(numbers) >= sum(present.values()))
