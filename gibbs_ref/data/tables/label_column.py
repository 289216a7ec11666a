"""The labels in a column of a table: numbers, true and false, or text."""

import logging
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.errors import InputError
from gibbs_ref.spec import MAX_CLASSES

from ..dataset import check_size
from .cells import BOOLEANS, is_boolean, is_missing, is_value, number, shown
from .collectors import TextCells
from .features import ENOUGH_SAMPLES, warn_of_doubtful_texts

# Codes such as 007 and 2E1 would lose their spelling as numbers.
_CODE = re.compile(r"[+-]?0\d.*|\d+[eE]\d+")
_EXACT_BELOW = 2**53

_log = logging.getLogger(__name__)


def read_labels(cells: TextCells, mark: str, *, required: bool, as_text: bool = False) -> NDArray[Any] | None:
    """A label for each sample; or None if some lack one and they are not `required`.

    `mark` is the table's decimal mark, if known.
    """
    texts = cells.texts
    # Among names, NA may be one more. Among numbers, it stands for a label that nobody knows.
    named = as_text or not all(is_value(text) or is_missing(text) for text in texts)
    if gap := cells.first(lambda text: not text or ((texts == ["?"] or not named) and is_missing(text))):
        cause = f"{shown(gap[1])} marks a missing label" if gap[1] else "the label is empty"
        if required:
            is_sparse = 2 * np.count_nonzero(cells.codes == texts.index(gap[1])) > len(cells.codes)
            hint = "choose the label column with --label" if is_sparse else "fill it in, or delete the row"
            raise InputError(f"{cells.place.at(gap[0])}: {cause}; {hint}")
        _log.log(
            logging.INFO if len(texts) == 1 else logging.WARNING,
            "%s: %s, so the file is read without labels",
            cells.place.at(gap[0]),
            cause,
        )
        return None
    if not as_text and all(map(is_boolean, texts)):
        return np.array([BOOLEANS[text.lower()] for text in texts])[cells.codes]
    if not as_text and (values := _as_numbers(texts, mark)):
        return np.array(values)[cells.codes]
    warn_of_doubtful_texts(cells, "class")
    check_size(cells.place, 4 * max(map(len, texts)) * len(cells.codes))
    return np.array(texts)[cells.codes]


def refuse_measurements(cells: TextCells, y: NDArray[Any]) -> None:
    """For a column that --label did not choose: the y of x, y and z, or the last reading of a row."""
    different = len(cells.texts)
    if y.dtype.kind == "f" and (y % 1).any() and len(y) >= ENOUGH_SAMPLES and different > min(len(y) / 2, MAX_CLASSES):
        raise InputError(
            f"{cells.place} has {different:,} different numbers in {len(y):,} rows, so it holds measurements, "
            "not labels; choose the label column with --label"
        )


def _as_numbers(texts: list[str], mark: str) -> list[float] | None:
    """Their values, unless that would guess at a spelling or make two classes one."""
    values = []
    for text in texts:
        found = number(text)
        if found is None or _CODE.fullmatch(text) or abs(found.value) >= _EXACT_BELOW:
            return None
        if not found.sure and found.mark != (mark or "."):
            return None
        values.append(found.value)
    # 1 and 1.0 are one class, but 1.1 and 1.10 are two.
    fractions = [value for value in values if not value.is_integer()]
    return values if len(set(fractions)) == len(fractions) else None
