"""Predictions as CSV."""

import csv
import io
import re
from collections.abc import Iterable

from gibbs_ref.labels import Label

# A spreadsheet runs a cell that starts like this as a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def _cell(label: Label) -> Label:
    is_formula = isinstance(label, str) and _FORMULA.match(label) and not _NUMBER.fullmatch(label)
    return f"'{label}" if is_formula else label


def label_table(labels: Iterable[Label]) -> str:
    """A header, then a row for each label. Text that looks like a formula gets an apostrophe in front."""
    text = io.StringIO()
    for label in ["label", *labels]:
        # Quoting every separator in use keeps a cell whole, whichever of them the reader expects.
        splits = isinstance(label, str) and re.search(r"[;\t\r]", label)
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL if splits else csv.QUOTE_MINIMAL).writerow(
            [_cell(label)]
        )
    return text.getvalue()
