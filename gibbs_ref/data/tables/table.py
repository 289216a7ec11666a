"""CSV and TSV files, as people save them."""

import logging
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from gibbs_ref.errors import InputError

from ..columns import Columns
from ..dataset import Samples, check_size
from .cells import clean, shown
from .collectors import Cells, Place, TextCells, settle_marks
from .features import fit_columns, known_collector, matrix, new_collector
from .label_column import read_labels, refuse_measurements
from .layout import Layout
from .matching import Headings, match, training_label
from .text_file import text_lines

_SUFFIXES = (".csv", ".tsv", ".psv", ".tab", ".txt", ".dat", ".data")

_log = logging.getLogger(__name__)


def is_table_name(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def read_table(path: Path, *, label: str | None = None, columns: Columns | None = None) -> Samples:
    """A table to learn from; or, given a model's `columns`, one for that model, which need have no labels."""
    label = None if label is None else clean(str(label))
    with text_lines(path) as lines:
        table = _Table(*Layout.find(lines, path, label, columns))
        return _new_samples(table, label) if columns is None else _known_samples(table, label, columns)


class _Table:
    def __init__(self, layout: Layout, lines: Iterator[str]) -> None:
        self._layout, self._lines = layout, lines
        self.source = layout.source
        written = None if layout.header is None else [layout.header[position] for position in layout.filled]
        self.headings = Headings(layout.source, layout.filled, written)
        self.rows = array("i")
        self.mark = ""

    def gather(
        self, features: Sequence[int], collector: Callable[[int, Place, Sequence[str]], Cells], label: int | None
    ) -> tuple[dict[int, Cells], TextCells | None]:
        """Read to the end. `collector` is asked once for each feature column, with its first cells."""
        positions = self.headings.positions
        blank = sorted(set(range(self._layout.length)) - set(positions))
        labels = None if label is None else TextCells(self._place(label))
        cells: dict[int, Cells] = {}
        for rows, chunk in self._layout.chunks(self._lines):
            self.rows.extend(rows)
            check_size(self.source, len(self.rows) * len(features) * 8)
            for position in blank:
                self._check_blank(position, rows, chunk[position])
            for column in features:
                if column not in cells:
                    cells[column] = collector(column, self._place(column), chunk[positions[column]])
                cells[column].add(chunk[positions[column]])
            if labels is not None and label is not None:
                labels.add(chunk[positions[label]])
        # Spreadsheets turn to semicolons where the comma is the decimal mark.
        self.mark = settle_marks(cells.values(), "," if self._layout.separator == ";" else ".")
        return cells, labels

    def _place(self, column: int) -> Place:
        return Place(self.source, self.headings.title(column), self.rows)

    def _check_blank(self, position: int, rows: list[int], cells: Sequence[str]) -> None:
        for row, cell in zip(rows, cells, strict=True):
            if cell and clean(cell):
                raise InputError(
                    f"{self.source}: row {row}, column {position + 1}: {shown(cell)} is in a column that has no name "
                    "and is empty above; name the column, or clear the cell"
                )


def _new_samples(table: _Table, label: str | None) -> Samples:
    headings = table.headings
    label_column = training_label(headings, label)
    cells, labels = table.gather(
        [column for column in range(len(headings)) if column != label_column],
        lambda column, place, first: new_collector(place, first, as_text=headings.is_index(column)),
        label_column,
    )
    columns, kept = fit_columns(headings, cells, label_column)
    y = None if labels is None else read_labels(labels, table.mark, required=True)
    if label is None and labels is not None and y is not None:
        refuse_measurements(labels, y)
    columns = replace(columns, text_labels=y is not None and y.dtype.kind == "U")
    x = matrix(columns, kept, len(table.rows), table.source)
    return Samples.checked(x, y, source=table.source, columns=columns)


def _known_samples(table: _Table, label: str | None, columns: Columns) -> Samples:
    features, label_column = match(table.headings, columns, label)
    categories = dict(zip(features, columns.categories, strict=True))
    cells, labels = table.gather(
        features, lambda column, place, first: known_collector(place, first, categories[column]), label_column
    )
    if len(table.headings) == 1:
        _warn_of_gaps(table)
    y = None if labels is None else read_labels(labels, table.mark, required=False, as_text=columns.text_labels)
    x = matrix(columns, [cells[column] for column in features], len(table.rows), table.source)
    return Samples.checked(x, y, source=table.source, columns=columns)


def _warn_of_gaps(table: _Table) -> None:
    """With one column, an empty row may be a missing value, after which no prediction is on its sample's row."""
    if gap := next((row + 1 for row, later in pairwise(table.rows) if later > row + 1), None):
        _log.warning("%s: row %d is empty, and is not counted as a sample", table.source, gap)
