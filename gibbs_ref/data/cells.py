"""What the cells of a table mean: one at a time, and as a column of texts or numbers."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, shown

BOOLEANS = {"false": False, "true": True}
JUDGED_TEXTS = 10_000
# Invisible characters that exports leave around a cell: NUL, DOS's end of file, zero-width space, byte-order mark.
_INVISIBLE = "\0\x1a\u200b\ufeff"
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "--", ".", "<na>", "#n/a", "#div/0!", "#value!", "#ref!"}
_TYPOGRAPHY = str.maketrans("−–－＋．，\u00a0\u202f\u2009’", "---+.,   '")
_NUMBER = r"[+-]?(?:(?:\d+(?:M\d*)?|M\d+)(?:[eE][+-]?\d+)?|[1-9]\d{0,2}([T '])\d{3}(?:\1\d{3})*(?:M\d+)?)"
_NUMBERS = {mark: re.compile(_NUMBER.replace("M", f"[{mark}]").replace("T", other)) for mark, other in (".,", ",.")}


def clean(cell: str) -> str:
    """Without padding, and with one spelling of accents and line ends."""
    return _normalised("NFC", cell.strip().strip(_INVISIBLE).strip().replace("\r\n", "\n").replace("\r", "\n"))


def loose(text: str) -> str:
    """The same for spellings that differ only in case, spacing or the width of letters."""
    return " ".join(_normalised("NFKC", text).casefold().split())


def _normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """In pieces, because sorting a run of accents takes quadratic time. No ASCII character joins the one before it."""
    return text if text.isascii() else re.sub(r"(?s).[^\x00-\x7f]{0,1000}", lambda run: normalize(form, run[0]), text)


def number(cell: str) -> dict[str, float]:
    """The value of a clean cell under each decimal mark that fits it. Both fit 12, and both fit 1,234."""
    cell = cell if cell.isascii() else cell.translate(_TYPOGRAPHY)
    fitting = {mark: found[1] or " " for mark, pattern in _NUMBERS.items() if (found := pattern.fullmatch(cell))}
    return {mark: float(cell.replace(thousands, "").replace(",", ".")) for mark, thousands in fitting.items()}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_value(cell: str) -> bool:
    """Whether it is a number, true or false: what a column's name seldom is."""
    return cell.lower() in BOOLEANS or bool(number(cell))


@dataclass(eq=False)
class Column:
    source: object
    position: int
    heading: str | None  # None if the table has no header
    rows: Any  # what the user calls the row of each sample
    read_cells: Callable[[], list[str]]
    categorical: bool = False
    table_mark: str = "."  # the decimal mark that the table's first rows prove, if any
    usual_mark: str = "."  # if they prove none, the one that goes with the separator
    name: str = ""  # unlike the headings, the names all differ

    def __str__(self) -> str:
        return f"{self.source}: {self.title}"

    @property
    def title(self) -> str:
        return f"column {shown(self.name or self.heading) if self.heading else self.position + 1}"

    @cached_property
    def texts(self) -> dict[str, int]:
        """Each different text and its code, in the order in which they first come."""
        return {text: code for code, text in enumerate(dict.fromkeys(map(clean, dict.fromkeys(self.read_cells()))))}

    @cached_property
    def codes(self) -> NDArray[np.intc]:
        code_of = {cell: self.texts[clean(cell)] for cell in set(self.read_cells())}
        return np.fromiter(map(code_of.__getitem__, self.read_cells()), np.intc)

    def first(self, test: Callable[[str], object]) -> str | None:
        """For a message: the place and the text of the first cell that passes the test."""
        if (text := next(filter(test, self.texts), None)) is None:
            return None
        row = self.rows[int(np.argmax(self.codes == self.texts[text]))]
        return f"{self.source}: row {row}, {self.title}: {shown(text) if text else 'an empty cell'}"

    def refuse(self, test: Callable[[str], object], cause: str) -> None:
        if cell := self.first(test):
            raise InputError(f"{cell} {cause}")

    @cached_property
    def plain_numbers(self) -> NDArray[np.float64] | None:
        """The fast way, if `float` reads every cell as `numbers` would."""
        text, mark = "\r".join(self.read_cells()), self.table_mark
        is_padded = mark == "," and text.count(",") < len(self.rows) and re.search(r",\d\d0(?!\d)", text)
        if any(odd in text for odd in "_.," if odd != mark) or not text.isascii() or is_padded:
            return None
        try:
            values = np.fromiter(map(float, text.replace(",", ".").split("\r")), np.float64)
        except ValueError:
            return None
        return values if np.isfinite(values).all() and len(values) == len(self.rows) else None

    @cached_property
    def is_numeric(self) -> bool:
        """Whether numbers are at least half of the cells, or of the different cells, that are not missing."""
        if self.categorical or self.plain_numbers is not None:
            return not self.categorical
        present = {text: code for text, code in self.texts.items() if code < JUDGED_TEXTS and not is_missing(text)}
        if not (numbers := [code for text, code in present.items() if number(text)]):
            return False
        counts = np.bincount(self.codes)
        return 2 * len(numbers) >= len(present) or 2 * counts[numbers].sum() >= counts[list(present.values())].sum()

    def numbers(self) -> NDArray[np.float64]:
        """True and false are 1 and 0. Any other cell that is not a finite number is refused."""
        if self.plain_numbers is not None:
            return self.plain_numbers
        self.refuse(is_missing, "marks a missing value; fill it in, or delete the row")
        if next(iter(self.texts)).lower() in BOOLEANS:
            self.refuse(lambda text: text.lower() not in BOOLEANS, "is not true or false, like the cells above it")
            return np.array([BOOLEANS[text.lower()] for text in self.texts], np.float64)[self.codes]
        found = {text: number(text) for text in self.texts}
        self.refuse(lambda text: not any(map(math.isfinite, found[text].values())), "is not a finite number")
        proven = next((mark for values in found.values() if len(values) == 1 for mark in values), "")
        self.refuse(lambda text: proven and proven not in found[text], f"needs the decimal mark {proven!r}, as above")
        # 1,234 is a fraction or thousands. A program that writes 3 with no decimals does not write 12,5 as 12,500.
        unsure = {text: text[-4] for text, values in found.items() if len(set(values.values())) > 1 and not proven}
        mark = proven or self.table_mark or self.usual_mark
        may_be_padded = self.table_mark != "." and bool(found.keys() - unsure.keys() - {"0"})  # loggers write a bare 0
        doubts = {t for t in unsure if (may_be_padded and t[-1] == "0" if unsure[t] == mark else not self.table_mark)}
        self.refuse(doubts.__contains__, "may be a fraction or thousands; write the column with two or four decimals")
        self.plain_numbers = np.array([values[mark] for values in found.values()])[self.codes]
        return self.plain_numbers


def named_apart(table: list[Column]) -> list[Column]:
    """Give each column a name of its own. Repeats are numbered as pandas does, so that a frame matches its file."""
    taken, repeats = {column.heading for column in table}, Counter[str]()
    for column in table:
        column.name = base = column.heading or f"column {column.position + 1}"
        while column.name in taken and (base in repeats or not column.heading):
            repeats[base] += 1
            column.name = f"{base}.{repeats[base]}"
        repeats.setdefault(base, 0)
        taken.add(column.name)
    return table
