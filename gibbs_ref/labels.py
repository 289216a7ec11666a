"""Map a user's labels to the class numbers that an engine takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .batches import batches
from .errors import InputError
from .spec import MAX_CLASSES, MIN_CLASSES

Label = bool | int | float | str
UNKNOWN_CLASS = -1
_LISTED_LABELS = 20
# Sorting takes several times the memory of the labels, so their batches are those of a wide array.
_BATCH_WIDTH = 64


def _key(label: Label) -> str:
    """The same text for 3, 3.0 and "3"."""
    return str(label if isinstance(label, str) or label != int(label) else int(label))


@dataclass(frozen=True)
class Labels:
    """`names[c]` is the label of class c. With `positive`, class 1 is those labels and class 0 the rest."""

    names: tuple[Label, ...]
    positive: tuple[Label, ...] | None = None

    @classmethod
    def fit(cls, y: NDArray[Any], positive: Iterable[Label] | None = None) -> Self:
        return cls.among(np.unique(y).tolist(), positive)

    @classmethod
    def among(cls, found: list[Label], positive: Iterable[Label] | None = None) -> Self:
        """Classes in the order of these labels."""
        if len(set(found)) < len(found) or not found:
            raise InputError(f"the classes must be different labels, not {found}")
        if positive is not None:
            return cls((0, 1), _chosen(found, positive))
        if len(found) < MIN_CLASSES:
            raise InputError(f"learning needs two classes or more, and every training label is {found[0]!r}")
        if len(found) > MAX_CLASSES:
            raise InputError(f"the training data has {len(found)} different labels, and the limit is {MAX_CLASSES}")
        return cls(tuple(found))

    def classes(self, y: NDArray[Any]) -> NDArray[np.int64]:
        """The class of each label, or `UNKNOWN_CLASS`."""
        if self.positive is None:
            known, default = {_key(name): c for c, name in enumerate(self.names)}, UNKNOWN_CLASS
        else:
            known, default = {_key(name): 1 for name in self.positive}, 0
        y = np.asarray(y)
        classes = np.empty(y.shape, dtype=np.int64)
        for rows in batches(len(y), width=_BATCH_WIDTH):
            found, inverse = np.unique(y[rows], return_inverse=True)
            classes[rows] = np.array([known.get(_key(label), default) for label in found.tolist()])[inverse]
        return classes

    def known_classes(self, y: NDArray[Any]) -> NDArray[np.int64]:
        """The class of each label, which must have one."""
        classes = self.classes(y)
        if (classes == UNKNOWN_CLASS).any():
            row = int(np.argmax(classes == UNKNOWN_CLASS))
            raise InputError(f"sample {row} has the label {y[row].item()!r}, which is not a class of the model")
        return classes

    def of(self, classes: NDArray[np.int64]) -> NDArray[Any]:
        """The label of each class."""
        # NumPy would round a mix of small whole numbers and those past 2^63 to floats.
        huge = all(type(name) is int and 0 <= name < 1 << 64 for name in self.names) and int(max(self.names)) >> 63
        return np.array(self.names, dtype=np.uint64 if huge else None)[classes]

    def are_told_apart(self) -> bool:
        """Whether each name leads back to its class from one array, in which 3 and "3" would be the same."""
        classes = np.arange(len(self.names))
        try:
            return np.array_equal(Labels(self.names).classes(self.of(classes)), classes)
        except TypeError:  # texts beside huge numbers cannot even be sorted
            return False


def same_labels(typed: Iterable[Label], labels: Iterable[Label]) -> bool:
    """Whether labels as a user typed them are just these."""
    spellings = {spell(label): label for label in labels for spell in (str, _key)}
    return {spellings.get(_key(label)) for label in typed} == set(spellings.values())


def _chosen(found: list[Label], positive: Iterable[Label]) -> tuple[Label, ...]:
    spellings = {spell(label): label for label in found for spell in (str, _key)}
    chosen = set()
    for wanted in [positive] if isinstance(positive, Label) else positive:
        if _key(wanted) not in spellings:
            listed = ", ".join(map(str, found[:_LISTED_LABELS])) + (", …" if found[_LISTED_LABELS:] else "")
            raise InputError(f"the positive label {wanted!r} is not in the training data, which has {listed}")
        chosen.add(spellings[_key(wanted)])
    if len(chosen) in (0, len(found)):
        raise InputError("the positive labels must be some of the training labels, but not all")
    return tuple(label for label in found if label in chosen)
