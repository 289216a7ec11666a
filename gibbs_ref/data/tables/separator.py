"""Find the character between the cells of a table."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from ..columns import Columns
from .cells import clean, is_value, loose
from .header import usual_length

# In a tie the earlier wins: commas and spaces are the likeliest to be inside a cell.
_SEPARATORS = "\t;|, "
_DECLARATION = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*+\s*', re.IGNORECASE)
_SCORED_ROWS = 10


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator != "\t":
        # The parser sees a quote after spaces, but not after a tab. Every run matches, so none is searched twice.
        padding = re.compile(rf'(?:^|(?<={re.escape(separator)}))[ \t]+("?)')
        lines = (padding.sub(_space_before_quote, line) if "\t" in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _space_before_quote(padding: re.Match[str]) -> str:
    return ' "' if padding[1] else padding[0]


def declared_separator(line: str) -> str | None:
    """The separator, if this is Excel's line `sep=;`."""
    return declaration[1] if (declaration := _DECLARATION.fullmatch(line)) else None


def find_separator(lines: list[str], known: Columns | None) -> str:
    """The one that gives most rows the same length, and then leaves most numbers whole."""
    if known and known.names and len(known) == 1 and loose(known.names[0]) in [loose(clean(line)) for line in lines]:
        return "\t"  # one column, in which a comma is a decimal mark
    lines = _below_title([line for line in lines if not line.startswith("#")] or lines)
    return max(_SEPARATORS, key=lambda separator: _score(lines, separator))


def _below_title(lines: list[str]) -> list[str]:
    """From the longest run of lines on, so that the commas of a title do not side with decimal commas."""
    runs = [list(run) for filled, run in groupby(lines, key=lambda line: bool(line.strip())) if filled]
    longest = max(reversed(range(len(runs))), key=lambda at: len(runs[at]), default=0)
    if len(runs) > 2 and len(runs[longest]) == 1:  # double-spaced
        longest = 0
    return [line for run in runs[longest:] for line in run]


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    rows = []
    with suppress(csv.Error):  # reading in earnest will name the row
        for row in split_rows(lines, separator):
            if "".join(row).strip():
                rows.append(row)
    if not rows or (length := usual_length([len(row) for row in rows])) == 1:
        return 0, 0
    alike = [row for row in rows if len(row) == length]
    if 2 * len(alike) < len(rows) and len(rows[-1]) == 1 and len(alike) == 1:
        return 0, 0  # one column, under a title
    cells = [cell for row in (alike[1:] or alike)[-_SCORED_ROWS:] for cell in map(clean, row) if cell]
    numbers = [cell for cell in cells if is_value(cell)]
    if separator == " " and (2 * len(numbers) < len(cells) or any(set(cell) <= set(_SEPARATORS) for cell in cells)):
        return -1, 0  # words of a text, or padding
    under_prose = separator == "," and len(rows[0]) == length and ", " in lines[0] and ", " not in lines[-1]
    return len(alike) - under_prose, sum(map(len, numbers))
