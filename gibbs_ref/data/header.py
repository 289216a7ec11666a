"""Find, among the first rows of a table, its header and its first sample."""

from collections import Counter
from itertools import pairwise

from ..errors import InputError, listed
from .cells import is_missing, is_value, loose, number
from .matching import LABEL_NAMES, Schema

_UNDECIDED = "may be a header or a sample; start the file with a header that has a column named label"
_UNITS = "has no numbers, unlike the rows below; keep one row of column names, and delete any title or row of units"

Row = dict[int, str]  # the cells that are not empty, by position


class Head:
    """The first rows that are not empty, by their numbers. The later ones show what a sample looks like."""

    def __init__(self, first: dict[int, list[str]], source: object, label: str | None, known: Schema | None) -> None:
        self.rows = rows = {place: {at: cell for at, cell in enumerate(row) if cell} for place, row in first.items()}
        self.source, self.names = source, set(known.names or ()) if known else set()
        counts = Counter(max(row) + 1 for row in rows.values())
        # By cells, so that many short notes do not outvote a few samples.
        usual = max(counts, key=lambda extent: (extent > 1, counts[extent] * extent, counts[extent]))
        alike, last = [row for row in rows.values() if max(row) + 1 == usual], rows[max(rows)]
        body = [last] if len(alike) == 1 and 2 * (max(last) + 1) > usual else alike[len(alike) // 2 :]
        self.extent = max(body[0]) + 1
        self.used = [at for at in range(self.extent) if 2 * sum(at in row for row in body) > len(body)]
        filled = {at: [row[at] for row in body if not is_missing(row.get(at, ""))] for at in self.used}
        self.numeric = {at for at, cells in filled.items() if 2 * sum(map(is_value, cells)) >= len(cells) > 0}
        self.textual = set(self.used) - self.numeric
        self.seen = Counter(cell for row in rows.values() for cell in row.items())
        self.categories = {text for texts in (known.categories if known else ()) for text in texts or ()}
        names = {*LABEL_NAMES, label, known.label if known else None, *self.names} - self.categories
        self.expected = {loose(name) for name in names if name and not is_value(name)}

    def find(self) -> tuple[int | None, int]:
        """The number of the header's row, if there is one, and that of the table's top row."""
        rows, past = self.rows, max(self.rows) + 1
        start = next((place for place in rows if self._may_be_sample(rows[place])), past)
        end = next((place for place in rows if self._is_surely_sample(rows[place])), past)
        # Notes may pass for samples. A header below them shows by an empty row before it, or by words over numbers.
        above = [at for at in rows if at < start or (at < end and (at - 1 not in rows or len(self.numeric) > 1))]
        found = [place for place in above if self._could_be_header(rows[place], is_last=place + 1 == start)]
        # In doubt the first, so that the others are refused as samples, and not dropped as titles.
        ranks = {at: (self.is_named(at), at - 1 not in rows and at + 1 in rows and at > 1) for at in found}
        if not (header := max(found, key=ranks.__getitem__, default=None)):
            return (start if start < past - 1 and self._is_header_like_a_sample(start) else None), min(start, past - 1)
        self.refuse_if(not self.numeric and end == past > header + 1 and not ranks[header][0], header, _UNDECIDED)
        self.refuse_if(len(self.numeric) > 1 and self._is_wordy(rows.get(header + 1, {})), header + 1, _UNITS)
        return header, header

    def _could_be_header(self, row: Row, *, is_last: bool) -> bool:
        is_full = all(at in row for at in self.used[1:] or self.used)  # pandas leaves the index without a name
        if row.get(0, "").startswith(("#", "//")):
            return is_full and is_last and self._is_wordy(row)
        return (is_full or (is_last and 2 * len(row) > len(self.used))) and self._is_wordy(row)

    def _is_header_like_a_sample(self, place: int) -> bool:
        """Whether its names are pixels, years or wavelengths, or one of them is a category too."""
        row, last, familiar = self.rows[place], self.extent - 1, self._familiar_cells(self.rows[place])
        is_models = len(self.names) > 1 and self.names <= set(row.values())
        if is_models or (self.is_named(place) and 2 * familiar <= len(self.textual)):
            return True
        repeating = {at for (at, cell), count in self.seen.items() if count > 1 + (row.get(at) == cell)} & self.textual
        self.refuse_if(not self.numeric and 2 * familiar <= len(repeating), place, _UNDECIDED)
        names = [min(values.values()) for at in sorted(self.numeric) if (values := number(row.get(at, "")))]
        if familiar or is_missing(row.get(last, "")):
            return False
        if names == list(range(max(len(names), 2))):  # as pandas names an array's columns
            has_fractions = len(self.rows) > 5 and any("." in cell for at, cell in self.seen if at in self.numeric)
            return len(names) >= 5 or self.used[0] not in row or has_fractions
        is_series = len({a < b for a, b in pairwise(names)}) == 1 and (names[4:] or not any(n % 1 for n in names))
        # A word above labels that are numbers would pass for a class.
        is_word, over_numbers = not is_value(row[last]), last in self.numeric
        self.refuse_if(is_word and over_numbers and not (is_series and names[0] < names[1]), place, _UNDECIDED)
        return bool(is_word and is_series and (over_numbers or (last in repeating and len(self.rows) > 5)))

    def _is_wordy(self, row: Row) -> bool:
        cells = [cell for at, cell in row.items() if at in self.numeric]
        over_text_alone = not cells and self.numeric <= set(self.used[:1])
        return not any(map(is_value, cells)) and (over_text_alone or not all(map(is_missing, cells)))

    def _may_be_sample(self, row: Row) -> bool:
        """A sample with slips in it must not pass for a title."""
        cells = [cell for at, cell in row.items() if at in self.numeric and not is_missing(cell)]
        is_sound = (2 * len(row) > len(self.used) and not self._is_wordy(row)) or (cells and all(map(is_value, cells)))
        return self._is_surely_sample(row) or bool(is_sound and not row.get(0, "").startswith(("#", "//")))

    def _is_surely_sample(self, row: Row) -> bool:
        has_numbers = len(self.numeric) > len(self.textual) and all(is_value(row.get(at, "")) for at in self.numeric)
        is_familiar = 2 * len(row) >= len(self.used) and self._familiar_cells(row) > 0 and row.get(0) != "#"
        return has_numbers or (is_familiar and not (len(self.numeric) > 1 and self._is_wordy(row)))

    def _familiar_cells(self, row: Row) -> int:
        return sum(self.seen[at, row[at]] > 1 or row[at] in self.categories for at in row if at in self.textual)

    def is_named(self, place: int) -> bool:
        """Whether the row has a name that is expected. A class y comes again, or has n beside it."""
        named = [cell for cell in self.rows[place].items() if loose(cell[1]) in self.expected and self.seen[cell] == 1]
        return any(name not in "yY" or not self.seen[at, "n"] + self.seen[at, "N"] for at, name in named)

    def refuse_if(self, is_wrong: object, place: int, cause: str) -> None:
        if is_wrong:
            raise InputError(f"{self.source}: row {place} ({listed(self.rows[place].values())}) {cause}")
