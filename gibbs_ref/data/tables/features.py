"""Turn gathered columns into the numbers of samples."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.errors import InputError
from gibbs_ref.spec import MAX_FEATURES

from ..columns import Columns
from ..dataset import check_size
from .cells import BOOLEANS, clean, is_boolean, is_missing, is_moment, is_quantity, listed, loose, number, shown
from .collectors import Cells, NumberCells, Place, TextCells, mostly_numbers
from .matching import Headings

MAX_CATEGORIES = 1000
# With fewer samples, values that all differ prove nothing.
ENOUGH_SAMPLES = 20
_FEW_QUANTITIES = 10
_JUDGED_TEXTS = 10_000
_IDENTIFIER = re.compile(r".*([ _.-](?i:id)|[a-z](Id|ID))")
_CLOCK = re.compile(r"(?<![a-z])(?:time|timestamp|date|datetime|epoch|elapsed|millis|ts)(?![a-z])")
_COUNTER = re.compile(r"#|index|idx|row|no\.?|nr\.?|number|sample")

_log = logging.getLogger(__name__)


def new_collector(place: Place, first_cells: Sequence[str], *, as_text: bool) -> Cells:
    """For a column of a training table that starts with these cells."""
    is_numeric = not as_text and mostly_numbers(Counter(map(clean, first_cells)))
    return NumberCells(place) if is_numeric else TextCells(place)


def known_collector(place: Place, first_cells: Sequence[str], categories: tuple[str, ...] | None) -> Cells:
    """For a column that a model already has."""
    return NumberCells(place) if categories is None and not is_boolean(first_cells[0].strip()) else TextCells(place)


def fit_columns(
    headings: Headings, cells: dict[int, Cells], label: int | None, *, categorical: Collection[int] = ()
) -> tuple[Columns, list[Cells]]:
    """Judge every column but the label. Return the result, and the cells of the columns that it keeps."""
    kept: dict[int, tuple[str, ...] | None] = {}
    skipped = []
    for column in range(len(headings)):
        if column == label:
            continue
        found = cells[column]
        if isinstance(found, TextCells) and column in categorical:
            kept[column] = _categories(found)
        elif reason := "it is an index" if headings.is_index(column) else _why_useless(found, headings.names[column]):
            _log.warning("%s is left out: %s", found.place, reason)
            skipped.append(column)
        else:
            kept[column] = _categories(found) if isinstance(found, TextCells) and not _is_boolean(found) else None
            if isinstance(found, NumberCells) and _counts_up(found.values, ENOUGH_SAMPLES):
                _log.warning("%s counts the rows, and is used as a feature; to leave it out, name it id", found.place)
            elif isinstance(found, NumberCells) and _is_clock(found.values, headings.names[column]):
                _log.warning("%s seems to be a clock, and is used as a feature; if it is one, delete it", found.place)
    if not kept:
        raise InputError(f"{headings.source} has no column to learn from")
    columns = Columns(
        names=tuple(headings.names[column] for column in kept) if headings.written else None,
        categories=tuple(kept.values()),
        label=headings.names[label] if headings.written and label is not None else None,
        label_position=label,
        skipped=tuple(skipped),
    )
    if columns.width > MAX_FEATURES:
        raise InputError(f"{headings.source} has {columns.width:,} values a sample, and the limit is {MAX_FEATURES:,}")
    return columns, [cells[column] for column in kept]


def _why_useless(cells: Cells, name: str) -> str | None:
    if isinstance(cells, NumberCells):
        return "it only numbers the rows" if _numbers_the_rows(cells.values, name) else None
    texts, samples = cells.texts, len(cells.codes)
    present = [text for text in texts[:_JUDGED_TEXTS] if not is_missing(text)]
    if texts == [""]:
        return "it is empty"
    if present and 2 * sum(map(is_moment, present)) > len(present):
        return "it holds dates or times"
    if not _IDENTIFIER.fullmatch(name):
        _refuse_spoilt_numbers(cells, present)
    if len(texts) > MAX_CATEGORIES or (samples >= ENOUGH_SAMPLES and 2 * len(texts) > samples):
        return f"with {len(texts):,} different texts in {samples:,} rows, it holds names or notes, not categories"
    return None


def _counts_up(values: NDArray[np.float64], fewest: int) -> bool:
    return len(values) >= fewest and values[0].is_integer() and bool((np.diff(values) == 1).all())


def _is_clock(values: NDArray[np.float64], name: str) -> bool:
    """In a log, the time tells the classes apart, but only until the log ends."""
    rises = len(values) >= ENOUGH_SAMPLES and values[0] < values[-1] and bool((np.diff(values) >= 0).all())
    return rises and bool(_CLOCK.search(loose(name)))


def _numbers_the_rows(values: NDArray[np.float64], name: str) -> bool:
    if _COUNTER.fullmatch(loose(name)):
        return _counts_up(values, 3)
    return bool(_IDENTIFIER.fullmatch(name) and (values % 1 == 0).all()) and len(np.unique(values)) == len(values) > 2


def _refuse_spoilt_numbers(cells: TextCells, present: list[str]) -> None:
    """Measurements must not turn into categories because of how some are written."""
    counts = dict(zip(cells.texts[:_JUDGED_TEXTS], np.bincount(cells.codes).tolist(), strict=False))
    if not (word := cells.first(lambda text: not number(text))):
        return
    if mostly_numbers(counts):
        raise cells.place.not_a_number(*word)
    quantities = [text for text in present if is_quantity(text)]
    # A few whole quantities, such as 2WD and 4WD, are categories.
    many = len(quantities) > min(_FEW_QUANTITIES, max(2, len(cells.codes) // 2))
    if 2 * len(quantities) > len(present) and (many or any(re.search(r"\d[.,]\d", text) for text in quantities)):
        sample, text = cells.first(lambda text: is_quantity(text) and not number(text)) or word
        raise InputError(
            f"{cells.place.at(sample)}: {shown(text)} is a number with a unit or a sign beside it; "
            "keep only the number, and put the unit in the header"
        )


def _is_boolean(cells: TextCells) -> bool:
    present = [text for text in cells.texts if not is_missing(text)]
    return bool(present) and all(map(is_boolean, present))


def _categories(cells: TextCells) -> tuple[str, ...]:
    texts = tuple(sorted(cells.texts))
    _log.info("%s is text, and each category becomes a feature: %s", cells.place, listed(texts))
    warn_of_doubtful_texts(cells, "category")
    if found := cells.first(number):
        _log.warning("%s: %s is read as a category, like the text in its column", cells.place.at(found[0]), found[1])
    return texts


def warn_of_doubtful_texts(cells: TextCells, kind: str) -> None:
    """Texts that are taken as written, but may be slips."""
    if found := cells.first(is_missing):
        what = shown(found[1]) if found[1] else "an empty cell"
        _log.warning("%s: %s is read as a %s of its own", cells.place.at(found[0]), what, kind)
    spellings: dict[str, str] = {}
    if found := cells.first(lambda text: spellings.setdefault(loose(text).rstrip("."), text) != text):
        other = spellings[loose(found[1]).rstrip(".")]
        _log.warning("%s: %s is not the same %s as %s", cells.place.at(found[0]), shown(found[1]), kind, shown(other))


def matrix(columns: Columns, cells: Sequence[Cells], samples: int, source: object) -> NDArray[np.float64]:
    check_size(source, samples * columns.width * 8)
    x, start = np.zeros((samples, columns.width)), 0
    for categories, found in zip(columns.categories, cells, strict=True):
        if isinstance(found, NumberCells):
            x[:, start] = found.values
        elif categories is None:
            x[:, start] = _truth_values(found)
        else:
            indices = _category_indices(found, categories)
            known = np.flatnonzero(indices >= 0)
            x[known, start + indices[known]] = 1
        start += 1 if categories is None else len(categories)
    return x


def _truth_values(cells: TextCells) -> NDArray[np.bool_]:
    if found := cells.first(lambda text: not is_boolean(text)):
        if is_missing(found[1]):
            raise cells.place.not_a_number(*found)
        raise InputError(f"{cells.place.at(found[0])}: {shown(found[1])} is not true or false, like the cells above it")
    return np.array([BOOLEANS[text.lower()] for text in cells.texts])[cells.codes]


def _category_indices(cells: TextCells, categories: tuple[str, ...]) -> NDArray[np.int64]:
    """For each sample the index of its category, or -1."""
    known = {text: index for index, text in enumerate(categories)}
    indices = np.array([known.get(text, -1) for text in cells.texts])[cells.codes]
    if found := cells.first(lambda text: text not in known):
        _log.warning(
            "%s: training never had %s; in %d of %d rows, all the features of this column are 0",
            cells.place.at(found[0]),
            listed(text for text in cells.texts if text not in known),
            (indices < 0).sum(),
            len(indices),
        )
    return indices
