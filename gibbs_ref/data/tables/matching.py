"""Which column of a table is the label, and which are the features."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gibbs_ref.errors import InputError

from ..columns import Columns
from .cells import listed, loose, shown
from .header import LABEL_NAMES

_INDEX_NAME = re.compile(r"|unnamed: \d+(\.\d+)?|id")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Headings:
    """The columns of a table that are not blank. Each is known by its index in `positions`."""

    source: object
    positions: Sequence[int]
    """Where each stands in a row, from 0."""
    written: Sequence[str] | None
    """The header's cell above each."""

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def names(self) -> list[str]:
        """All different. Repeats are numbered as pandas numbers them, so that a frame matches its file."""
        written = self.written or [""] * len(self)
        taken, repeats, names = set(written), dict[str, int](), []
        for position, cell in zip(self.positions, written, strict=True):
            name = base = cell or f"column {position + 1}"
            if base in repeats or (not cell and base in taken):
                while name in taken:
                    repeats[base] = repeats.get(base, 0) + 1
                    name = f"{base}.{repeats[base]}"
                _log.info("%s: column %d repeats a name, and is called %s", self.source, position + 1, shown(name))
            repeats.setdefault(base, 0)
            taken.add(name)
            names.append(name)
        return names

    def title(self, column: int) -> str:
        named = self.written and self.written[column]
        return f"column {shown(self.names[column]) if named else self.positions[column] + 1}"

    def is_index(self, column: int) -> bool:
        """Whether its heading says that it only tells the rows apart."""
        if self.written is None or not _INDEX_NAME.fullmatch(loose(self.written[column])):
            return False
        return bool(self.written[column]) or column < self._unnamed_at_start

    @cached_property
    def _unnamed_at_start(self) -> int:
        return next((column for column, cell in enumerate(self.written or ()) if cell), len(self))

    def find(self, names: Sequence[str]) -> list[int | None]:
        """The column of each name: the one spelled so, or else the only other that differs just in case or spacing."""
        exact, wanted = {name: column for column, name in enumerate(self.names)}, set(names)
        similar: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            if name not in wanted:
                similar.setdefault(loose(name), []).append(column)
        found: list[int | None] = []
        for name in names:
            options = [exact[name]] if name in exact else similar.pop(loose(name), [])
            if len(options) > 1:
                raise InputError(f"{self.source}: {shown(name)} may be any of {listed(self.names[c] for c in options)}")
            found.append(options[0] if options else None)
        return found

    def chosen_label(self, label: str) -> int:
        """The column that --label gives by name or by number."""
        if self.written and (column := self.find([label])[0]) is not None:
            return self._only(column)
        if re.fullmatch(r"\d{1,9}", label) and int(label) - 1 in self.positions:
            return self.positions.index(int(label) - 1)
        numbers = f"a number from {self.positions[0] + 1} to {self.positions[-1] + 1}"
        choices = f"its columns are {listed(self.names)}" if self.written else f"it has no header, so give {numbers}"
        raise InputError(f"{self.source} has no column {shown(label)} for --label; {choices}")

    def usual_label(self, among: Sequence[int]) -> int | None:
        """The column named label, class, target or y, in that order."""
        for name in LABEL_NAMES if self.written else ():
            if found := [column for column in among if loose(self.names[column]) == name]:
                return self._only(found[0], *found[1:])
        return None

    def _only(self, column: int, *rivals: int) -> int:
        if self.written and (rivals or self.written.count(self.names[column]) > 1):
            raise InputError(
                f"{self.source} has more than one column named {shown(self.names[column])}; "
                "give the number of the label column with --label"
            )
        return column


def training_label(headings: Headings, label: str | None) -> int:
    if len(headings) < 2:
        raise InputError(
            f"{headings.source} is not a table of features and labels: it has only one column; "
            "separate the cells with commas, semicolons, tabs or |"
        )
    if label is not None:
        return headings.chosen_label(label)
    named = headings.usual_label(range(len(headings)))
    column = len(headings) - 1 if named is None else named
    if loose(headings.names[column]) != LABEL_NAMES[0]:
        _log.info("%s: the labels are in %s; --label chooses another", headings.source, headings.title(column))
    return column


def match(headings: Headings, known: Columns, label: str | None) -> tuple[list[int], int | None]:
    """The column of each of a model's features, and the label column if there is one."""
    chosen = None if label is None else headings.chosen_label(label)
    if known.names and headings.written:
        features, found = _by_name(headings, known.names, known.label, chosen)
        if not known.skipped:  # or else the twin may be the column that training left out
            _refuse_twins(headings, features, found)
    else:
        features, found = _by_position(headings, known, chosen)
        if known.names or headings.written:
            _log.info("%s: the columns are matched to the model's by position, not by name", headings.source)
    if extra := sorted(set(range(len(headings))) - {*features, found}):
        names = listed(headings.names[column] for column in extra)
        _log.info("%s: the model does not use %s", headings.source, names)
    return features, found


def _by_name(
    headings: Headings, names: Sequence[str], label: str | None, chosen: int | None
) -> tuple[list[int], int | None]:
    found = headings.find([*names, label] if label and chosen is None else names)
    if missing := [name for name, column in zip(names, found, strict=False) if column is None]:
        raise InputError(
            f"{headings.source} lacks the column{'s' * (len(missing) > 1)} {listed(missing)}, which the model needs; "
            f"it has {listed(headings.names)}"
        )
    features = [column for column in found[: len(names)] if column is not None]
    if chosen is None:
        return features, found[-1] if label else headings.usual_label(sorted({*range(len(headings))} - {*features}))
    if chosen in features:
        raise InputError(f"{headings.source}: {headings.title(chosen)} is a feature of the model, so not the label")
    return features, chosen


def _refuse_twins(headings: Headings, features: list[int], label: int | None) -> None:
    written, used = headings.written or [], {*features, label}
    unused = {name for column, name in enumerate(written) if column not in used} - {""}
    if twins := [written[column] for column in features if written[column] in unused]:
        raise InputError(f"{headings.source} has more than one column named {shown(twins[0])}; rename the others")


def _by_position(headings: Headings, known: Columns, chosen: int | None) -> tuple[list[int], int | None]:
    present = list(range(len(headings)))
    if not known.skipped and len(present) > len(known):
        present = [column for column in present if column == chosen or not headings.is_index(column)]
    if chosen is None and (named := headings.usual_label(present)) is not None:
        # With no column to spare, y is a coordinate.
        chosen = None if loose(headings.names[named]) == "y" and len(present) == len(known) else named

    # The training table's columns, as F for a feature, L for the label and - for one left out.
    length = len(known) + len(known.skipped) + (known.label_position is not None)
    special = dict.fromkeys(known.skipped, "-") | {known.label_position: "L"}
    roles = "".join(special.get(at, "F") for at in range(length))
    roles += "" if "L" in roles else "L"
    unlabelled = roles.replace("L", "")
    forms = [unlabelled, unlabelled.replace("-", "")]
    if chosen is not None:
        present.remove(chosen)
    else:
        # Without a header of its own, the training table is the only form that its user has seen.
        forms += [roles, roles.replace("-", "")] if known.names or len(known.skipped) != 1 else [roles]
    fitting = {form for form in forms if len(form) == len(present)}
    if len(fitting) > 1:
        raise InputError(
            f"{headings.source} has no header, and one column more than the model's {len(known)}, which may be the "
            "label or the column left out in training; add a header"
        )
    if not fitting:
        beside = "" if chosen is None else " beside the label"
        raise InputError(
            f"{headings.source} has {len(present)} column{'s' * (len(present) != 1)}{beside}, "
            f"and the model needs {len(known)}" + (", or one more with the label" if chosen is None else "")
        )
    form = fitting.pop()
    if "L" in form:
        chosen = present[form.index("L")]
        _log.info("%s: the labels are in %s", headings.source, headings.title(chosen))
    return [column for column, role in zip(present, form, strict=True) if role == "F"], chosen
