"""How the columns of a table become the numbers of a sample, and pandas DataFrames as tables."""

import sys
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .cells import Column, clean, named_apart
from .matching import Schema, column_roles, match
from .roles import fit_schema, matrix


@dataclass(frozen=True)
class Columns(Schema):
    """The feature columns of the table that a model learned from, in the order of the sample's values.

    Parameters
    ----------
    names : None if the table had no header.
    categories : for each column, None if it gives one number, or else the texts that each give a 0 or 1.
    label : the name of the label column.
    text_labels : whether the labels are text, so that a later file with only 1.10 in it is not read as 1.1.
    label_position, skipped : where the label and the columns that were left out stood, from 0.
    """

    def __post_init__(self) -> None:
        named = self.names is None or (_are_different(self.names, str) and self.label not in self.names)
        texts = isinstance(self.categories, tuple) and all(c is None or _are_different(c, str) for c in self.categories)
        if not (texts and self.categories and named and len(self.names or self.categories) == len(self)):
            raise InputError("the columns need different names, and each None or different texts as its categories")
        if not isinstance(self.label, str | None) or not isinstance(self.text_labels, bool):
            raise InputError("the columns' 'label' must be text, and their 'text_labels' true or false")
        label = () if self.label_position is None else (self.label_position,)
        places = self.skipped + label if isinstance(self.skipped, tuple) else (-1,)
        if places and not (_are_different(places, int) and 0 <= min(places) <= max(places) < len(self) + len(places)):
            raise InputError("the positions of the label and of skipped columns must be different places in the table")

    def to_json(self) -> dict[str, Any]:
        """An object for `json.dumps`."""
        return asdict(self)

    @classmethod
    def from_json(cls, content: object) -> Self:
        """The reverse of `to_json`, for the `content` that `json.loads` gives."""
        keys = [entry.name for entry in fields(cls)]
        if not isinstance(content, dict) or set(content) != set(keys):
            raise InputError(f"the columns must be an object with the keys {', '.join(keys)}")
        return cls(**{key: _as_tuples(content[key]) for key in keys})

    @classmethod
    def from_frame(cls, frame: Any, *, label: str | None = None) -> Self:
        """The columns of a pandas `frame` of features. `label` names the labels, which need not be in the frame."""
        table, label = _frame_columns(frame), None if label is None else clean(str(label))
        schema, _ = fit_schema(table, next((column for column in table if column.name == label), None), False, [], None)
        return replace(cls(**vars(schema)), label=label or None)

    def transform(self, frame: Any) -> NDArray[np.float64]:
        """A row of `width` numbers for each row of a pandas `frame`, whose columns are matched by name."""
        table = _frame_columns(frame, self.names or ())
        if self.names and table[0].heading is not None:
            return matrix(self, match(table, self, None)[0])
        if {column.heading for column in table} == set(map(str, range(len(table)))):  # pandas' numbers, in any order
            table.sort(key=lambda column: int(column.name))
        roles = column_roles("the frame", len(table), self, may_have_label=False)
        return matrix(self, [column for column, role in zip(table, roles, strict=True) if role == "F"])


def _are_different(items: Any, kind: type) -> bool:
    is_of_kind = isinstance(items, tuple) and all(isinstance(item, kind) for item in items)
    return is_of_kind and 0 < len(items) == len(set(items))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def is_frame(data: object) -> bool:
    """Whether `data` is a pandas DataFrame. pandas itself is never imported."""
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _frame_columns(frame: Any, known_names: tuple[str, ...] = ()) -> list[Column]:
    if not is_frame(frame) or frame.empty:
        raise InputError(f"a pandas DataFrame with rows and columns is needed, not this {type(frame).__name__}")
    names, table = [clean(str(name)) for name in frame.columns], []
    named = list(frame.columns) != list(range(len(names))) or (known_names and set(known_names) <= set(names))
    for at, name in enumerate(names):
        series = frame.iloc[:, at].infer_objects()
        table.append(column := Column("the frame", at, name if named else None, frame.index, partial(_texts, series)))
        column.categorical = series.dtype.name == "category"
        if series.dtype.kind in "cm":
            raise InputError(f"{column} holds {series.dtype}; turn it into real numbers")
        if series.dtype.kind in "biuf" and np.isfinite(values := series.to_numpy(np.float64, na_value=np.nan)).all():
            column.plain_numbers = values
    return named_apart(table)


def _texts(series: Any) -> list[str]:
    # One missing value turns a column of whole numbers into floats, which must still name the same categories.
    cells = [int(value) if isinstance(value, float) and value.is_integer() else value for value in series.tolist()]
    return ["" if missing else str(cell) for cell, missing in zip(cells, series.isna().tolist(), strict=True)]
