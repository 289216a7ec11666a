"""How the columns of a table become the numbers of a sample."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError


@dataclass(frozen=True)
class Columns:
    """The feature columns of the table that a model learned from, in the order of the sample's values.

    A column of numbers gives one value. A column of text gives a 0 or 1 for each of its categories.
    """

    names: tuple[str, ...] | None
    """None if the table had no header."""
    categories: tuple[tuple[str, ...] | None, ...]
    """For each feature column, its categories, or None if it holds numbers."""
    label: str | None = None
    """The name of the label column."""
    text_labels: bool = False
    """Whether the labels are text, so that a later file with only 1.10 in it is not read as the number 1.1."""
    # Only matching by position needs these two, and an index column does not make a table a different one.
    label_position: int | None = field(default=None, compare=False)
    """Where the label column stood, from 0."""
    skipped: tuple[int, ...] = field(default=(), compare=False)
    """Where the columns stood that were left out, from 0."""

    def __post_init__(self) -> None:
        if not isinstance(self.categories, tuple) or not self.categories:
            raise InputError("the columns need an entry in 'categories' for each feature column, and at least one")
        if not all(texts is None or _are_different_texts(texts) for texts in self.categories):
            raise InputError("the categories of a column must be different texts, and at least one")
        if self.names is not None and not (_are_different_texts(self.names) and len(self.names) == len(self)):
            raise InputError(f"the names of the columns must be {len(self)} different texts")
        if not isinstance(self.label, str | None) or self.label in (self.names or ()):
            raise InputError("the name of the label column must be text, and not that of a feature column")
        if not isinstance(self.text_labels, bool):
            raise InputError("the columns' 'text_labels' must be true or false")
        if not isinstance(self.skipped, tuple) or not self._positions_fit():
            raise InputError("the positions of the label and of skipped columns must be different places in the table")

    def _positions_fit(self) -> bool:
        positions = self.skipped if self.label_position is None else (*self.skipped, self.label_position)
        inside = all(type(position) is int and 0 <= position < len(self) + len(positions) for position in positions)
        return inside and len(set(positions)) == len(positions)

    def __len__(self) -> int:
        """The number of feature columns."""
        return len(self.categories)

    @property
    def width(self) -> int:
        """The number of values in a sample."""
        return sum(1 if texts is None else len(texts) for texts in self.categories)

    def name_of_value(self, index: int) -> str:
        """For a message: the column that this value of a sample comes from."""
        column = [at for at, texts in enumerate(self.categories) for _ in texts or [None]][index]
        return f"the column {self.names[column]!r}" if self.names else f"feature column {column + 1}"

    def to_json(self) -> dict[str, Any]:
        """An object of lists and plain values, for `json.dumps`."""
        return {entry.name: _nested(getattr(self, entry.name), list) for entry in fields(self)}

    @classmethod
    def from_json(cls, content: object) -> Self:
        """The reverse of `to_json`, for what `json.loads` gives."""
        keys = [entry.name for entry in fields(cls)]
        if not isinstance(content, dict) or set(content) != set(keys):
            raise InputError(f"the columns must be an object with the keys {', '.join(keys)}")
        return cls(**{key: _nested(content[key], tuple) for key in keys})

    @staticmethod
    def from_frame(frame: Any, *, label: str | None = None) -> "Columns":
        """The columns of a pandas DataFrame of features. `label` names the labels, which need not be in the frame."""
        from .tables.frames import frame_columns  # which imports this module

        return frame_columns(frame, label)

    def transform(self, frame: Any) -> NDArray[np.float64]:
        """A row of `width` numbers for each row of a pandas DataFrame, whose columns are matched by name."""
        from .tables.frames import frame_matrix

        return frame_matrix(frame, self)


def _are_different_texts(texts: object) -> bool:
    if not isinstance(texts, tuple) or not all(isinstance(text, str) for text in texts):
        return False
    return 0 < len(texts) == len(set(texts))


def _nested(value: Any, container: type) -> Any:
    return container(_nested(item, container) for item in value) if isinstance(value, list | tuple) else value
