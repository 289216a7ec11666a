"""pandas DataFrames, read by the rules for tables. pandas itself is never imported."""

import sys
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref.errors import InputError

from ..columns import Columns
from .cells import clean
from .collectors import Cells, NumberCells, Place, settle_marks
from .features import fit_columns, known_collector, matrix, new_collector
from .matching import Headings, match

_SOURCE = "the frame"


def is_frame(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def frame_columns(frame: Any, label: str | None) -> Columns:
    headings = _headings(frame)
    label = None if label is None else clean(str(label))
    label_column = headings.names.index(label) if label is not None and label in headings.names else None
    categorical = {column for column, dtype in enumerate(frame.dtypes) if dtype.name == "category"}
    cells: dict[int, Cells] = {}
    for column in range(len(headings)):
        series, place = _column(frame, headings, column)
        if column == label_column:
            continue
        is_index = headings.is_index(column)
        if _holds_numbers(series) and not is_index:
            cells[column] = _numbers(series, place)
        else:
            texts = _texts(series)
            cells[column] = new_collector(place, texts, as_text=is_index or column in categorical)
            cells[column].add(texts)
    settle_marks(cells.values(), ".")
    return replace(fit_columns(headings, cells, label_column, categorical=categorical)[0], label=label or None)


def frame_matrix(frame: Any, columns: Columns) -> NDArray[np.float64]:
    headings = _headings(frame)
    # The numbers that pandas gives to columns are names too, once either frame has them in another order.
    numbers = [str(number) for number in range(len(headings))]
    if columns.names and not headings.written and set(columns.names) <= set(numbers):
        headings = replace(headings, written=numbers)
    elif not columns.names and headings.written and set(headings.written) == set(numbers):
        frame = frame.iloc[:, [headings.written.index(number) for number in numbers]]
        headings = _headings(frame)
    by_name = columns.names and headings.written
    features = match(headings, columns, None)[0] if by_name else _by_position(len(headings), columns)
    cells: list[Cells] = []
    for column, categories in zip(features, columns.categories, strict=True):
        series, place = _column(frame, headings, column)
        if categories is None and _holds_numbers(series):
            cells.append(_numbers(series, place))
        else:
            texts = _texts(series)
            cells.append(known_collector(place, texts, categories))
            cells[-1].add(texts)
    settle_marks(cells, ".")
    return matrix(columns, cells, len(frame), _SOURCE)


def _by_position(count: int, columns: Columns) -> list[int]:
    """Unlike a file, a frame is not expected to carry its labels, so a column too many is a mistake."""
    if count == len(columns):
        return list(range(count))
    if count != len(columns) + len(columns.skipped):
        raise InputError(f"{_SOURCE} has {count} columns, and the model needs {len(columns)}")
    positions = [position for position in range(count + 1) if position != columns.label_position][:count]
    return [column for column, position in enumerate(positions) if position not in columns.skipped]


def _headings(frame: Any) -> Headings:
    if not is_frame(frame):
        raise InputError(f"a pandas DataFrame is needed, not {type(frame).__name__}")
    if frame.empty:
        raise InputError(f"{_SOURCE} is empty, with the shape {frame.shape}")
    names = list(frame.columns)
    unnamed = all(isinstance(name, Integral) for name in names) and names == list(range(len(names)))
    return Headings(_SOURCE, range(len(names)), None if unnamed else [clean(str(name)) for name in names])


def _column(frame: Any, headings: Headings, column: int) -> tuple[Any, Place]:
    series, place = frame.iloc[:, column].infer_objects(), Place(_SOURCE, headings.title(column), frame.index)
    if series.dtype.kind in "cm":
        raise InputError(f"{place} holds {series.dtype}; turn it into real numbers")
    return series, place


def _holds_numbers(series: Any) -> bool:
    return series.dtype.kind in "biuf" and not series.isna().all()


def _numbers(series: Any, place: Place) -> NumberCells:
    cells = NumberCells(place)
    cells.add_values(series.to_numpy(np.float64, na_value=np.nan))
    return cells


def _texts(series: Any) -> list[str]:
    # One missing value turns a column of whole numbers into floats, which must still name the same categories.
    return [
        "" if missing else str(int(value) if isinstance(value, float) and value.is_integer() else value)
        for value, missing in zip(series.tolist(), series.isna().tolist(), strict=True)
    ]
