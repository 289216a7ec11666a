"""Map a user's labels to the class numbers that an engine takes."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .batches import batches
from .data.cells import loose, shown
from .errors import InputError
from .spec import MAX_CLASSES, MIN_CLASSES

Label = bool | int | float | str
UNKNOWN_CLASS = -1
_LISTED_LABELS = 20
# Sorting takes several times the memory of the labels, so their batches are those of a wide array.
_BATCH_WIDTH = 64
# The marks that make -1, 1.5 or 1/2 other numbers than 1, 15 or 12.
_NUMBER_MARKS = re.compile(r"((?:^[-.,]+|(?<=\d)\W)(?=\d))")
# Codes as short as `a` and `A`, or `Aa` and `AA`, may well be different classes.
_LONGEST_CODE = 2
_log = logging.getLogger(__name__)


def _key(label: Label) -> str:
    """The same text for 3, 3.0 and "3"."""
    return str(label if isinstance(label, str) or label != int(label) else int(label))


def _gist(label: Label) -> str:
    """The same for labels that differ only in case, spaces or punctuation."""
    text = loose(_key(label))
    pieces = _NUMBER_MARKS.split(text)
    pieces[::2] = ("".join(c for c in piece if unicodedata.category(c)[0] not in "PZ") for piece in pieces[::2])
    return "".join(pieces) or text


def _ambiguity(label: Label, known: Label) -> str:
    return f"the labels {shown(str(label))} and {shown(str(known))} differ only in case, spaces or punctuation"


def _refusal(label: Label, known: Label) -> InputError:
    return InputError(f"{_ambiguity(label, known)}: spell them alike if they are one class, and further apart if not")


@dataclass(frozen=True)
class Labels:
    """`names[c]` is the label of class c. With `positive`, class 1 is those labels and class 0 the rest."""

    names: tuple[Label, ...]
    positive: tuple[Label, ...] | None = None
    lookalikes: tuple[Label, ...] = ()
    """Training labels that are not positive, though they are spelled nearly like one that is."""

    @classmethod
    def fit(cls, y: NDArray[Any], positive: Iterable[Label] | None = None) -> Self:
        return cls.among(np.unique(y).tolist(), positive)

    @classmethod
    def among(cls, found: list[Label], positive: Iterable[Label] | None = None) -> Self:
        """Classes in the order of these labels."""
        if len(set(found)) < len(found) or not found:
            raise InputError(f"the classes must be different labels, not {found}")
        if positive is not None:
            chosen = _chosen(found, positive)
            return cls((0, 1), chosen, _lookalikes(found, chosen))
        if len(found) < MIN_CLASSES:
            raise InputError(f"learning needs two classes or more, and every training label is {found[0]!r}")
        if len(found) > MAX_CLASSES:
            raise InputError(f"the training data has {len(found)} different labels, and the limit is {MAX_CLASSES}")
        _check_apart(found)
        return cls(tuple(found))

    def classes(self, y: NDArray[Any]) -> NDArray[np.int64]:
        """The class of each label, or `UNKNOWN_CLASS`. A label that is nearly a known one is refused."""
        if self.positive is None:
            known, default = {_key(name): c for c, name in enumerate(self.names)}, UNKNOWN_CLASS
        else:
            known, default = {_key(name): int(name in self.positive) for name in self.positive + self.lookalikes}, 0
        y = np.asarray(y)
        classes = np.empty(y.shape, dtype=np.int64)
        for rows in batches(len(y), width=_BATCH_WIDTH):
            found, inverse = np.unique(y[rows], return_inverse=True)
            self._check_unlike([label for label in found.tolist() if _key(label) not in known])
            classes[rows] = np.array([known.get(_key(label), default) for label in found.tolist()])[inverse]
        return classes

    def _check_unlike(self, strangers: list[Label]) -> None:
        known = {_gist(name): name for name in self.positive or self.names} if strangers else {}
        for label in strangers:
            if (gist := _gist(label)) in known:
                raise _refusal(label, known[gist])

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
        except (TypeError, InputError):  # texts beside huge numbers cannot even be sorted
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


def _check_apart(found: list[Label]) -> None:
    firsts: dict[str, Label] = {}
    pairs = [(label, first) for label in found if (first := firsts.setdefault(_gist(label), label)) != label]
    for label, first in pairs:
        if len(_gist(label)) > _LONGEST_CODE:
            raise _refusal(label, first)
    if pairs:
        _log.warning("They are learned as two classes, though %s", _ambiguity(*pairs[0]))


def _lookalikes(found: list[Label], positive: tuple[Label, ...]) -> tuple[Label, ...]:
    """Only a single character, as in a set of letters, may stand on both sides."""
    gists = {_gist(label): label for label in positive}
    alike = tuple(label for label in found if _gist(label) in gists and label not in positive)
    for label in alike:
        if len(_gist(label)) > 1:
            raise _refusal(label, gists[_gist(label)])
        _log.warning("Only the second is positive, though %s", _ambiguity(label, gists[_gist(label)]))
    return alike
