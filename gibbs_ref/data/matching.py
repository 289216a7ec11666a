"""What a model remembers of its table, and how a table's columns are found by name or by position."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ..errors import InputError, listed, shown
from .cells import Column, clean, loose
from .reading import log

LABEL_NAMES = ("label", "class", "target", "y")


@dataclass(frozen=True)
class Schema:
    """The fields of `Columns`, which describes them."""

    names: tuple[str, ...] | None
    categories: tuple[tuple[str, ...] | None, ...]
    label: str | None = None
    text_labels: bool = False
    # Only matching by position needs these two, and an index column does not make a table a different one.
    label_position: int | None = field(default=None, compare=False)
    skipped: tuple[int, ...] = field(default=(), compare=False)

    def __len__(self) -> int:
        return len(self.categories)

    @property
    def width(self) -> int:
        """The number of values in a sample."""
        return sum(1 if texts is None else len(texts) for texts in self.categories)


def index_columns(table: list[Column]) -> set[Column]:
    """Those whose heading says that they only tell the rows apart."""
    unnamed = takewhile(lambda column: column.heading == "", table)
    return {*unnamed, *(column for column in table if re.fullmatch(r"unnamed: [\d.]+|id", loose(column.name)))}


def usual_label(among: list[Column]) -> Column | None:
    """The column named label, class, target or y, in that order. Between x and z, y is a reading."""
    names = [loose(column.heading or "") for column in among]
    name = next((name for name in LABEL_NAMES if name in names), None)
    if name is None or (name == "y" != names[-1] and {"x", "z"} <= set(names)):
        return None
    if names.count(name) > 1:
        raise InputError(f"{among[0].source} has more than one column named {name!r}; give its number with --label")
    return among[names.index(name)]


def _find(table: list[Column], names: Sequence[str]) -> list[Column | None]:
    """The column of each name: the one spelled so, or else the only other that differs just in case or spacing."""
    exact, similar = {column.name: column for column in table if column.heading is not None}, defaultdict(list)
    for name in sorted(set(exact) - set(names)):
        similar[loose(name)].append(name)
    options = [[name] if name in exact else similar.pop(loose(name), []) for name in names]
    for name, spellings in zip(names, options, strict=True):
        if len(spellings) > 1:
            raise InputError(f"{table[0].source}: {shown(name)} may be any of {listed(spellings)}")
    return [exact[spellings[0]] if spellings else None for spellings in options]


def chosen_columns(table: list[Column], names: Iterable[str], option: str) -> list[Column]:
    """The columns that an option gives, by name or by number."""
    names = [clean(str(name)) for name in ([names] if isinstance(names, str) else names)]
    by_number, chosen = {str(column.position + 1): column for column in table}, []
    for name, column in zip(names, _find(table, names), strict=True):
        if column and any(other.heading == name and other is not column for other in table):
            raise InputError(f"{column.source} has more than one column named {name!r}; give its number with {option}")
        if not (column := column or by_number.get(name)):
            hint = f"give one of {listed(by_number if table[0].heading is None else (c.name for c in table))}"
            raise InputError(f"{table[0].source} has no column {shown(name)} for {option}; {hint}")
        chosen.append(column)
    return chosen


def match(
    table: list[Column], known: Schema, label: Column | None, ignore: Sequence[Column] = (), keep: Sequence[Column] = ()
) -> tuple[list[Column], Column | None]:
    """The column of each of a model's features, and the label column if there is one."""
    source, present = table[0].source, [column for column in table if column not in ignore]
    if known.names and table[0].heading is not None:
        features, label = _by_name(table, known, label)
    else:
        # A table of the training table's form still has the columns that training left out.
        as_trained = {table.index(column) for column in ignore} <= set(known.skipped)
        features, label = _by_position(table if as_trained or not present else present, known, label)
        if known.names or table[0].heading is not None:
            log.info("%s: the columns are matched to the model's by position, not by name", source)
    if wrong := [c for c in (label, *ignore) if c in features] + [c for c in keep if c not in features]:
        raise InputError(f"{wrong[0]} is {'not ' * (wrong[0] in keep)}a feature of the model; no option changes that")
    if extra := set(present) - {*features, label}:
        log.info("%s: the model does not use %s", source, listed(c.name for c in present if c in extra))
    return features, None if label in ignore else label


def _by_name(table: list[Column], known: Schema, label: Column | None) -> tuple[list[Column], Column | None]:
    source, names = table[0].source, known.names or ()
    found = _find(table, [*names, known.label] if known.label and not label else names)
    if missing := [name for name, column in zip(names, found, strict=False) if column is None]:
        lacked, present = f"column{'s' * (len(missing) > 1)} {listed(missing)}", listed(c.name for c in table)
        raise InputError(f"{source} lacks the {lacked}, which the model needs; it has {present}")
    features, used = [column for column in found[: len(names)] if column], {*found, label}
    others = [column for column in table if column not in used]
    # If training left a column out, it may be the twin.
    if not known.skipped and (twins := {c.heading for c in others if c.heading} & {c.heading for c in features}):
        raise InputError(f"{source} has more than one column named {min(twins)!r}; rename the others")
    return features, label or (found[-1] if known.label else usual_label(others))


def _by_position(table: list[Column], known: Schema, label: Column | None) -> tuple[list[Column], Column | None]:
    indexes = index_columns(table) - {label} if not known.skipped and len(table) > len(known) else set()
    present = [column for column in table if column not in indexes]
    # With no column to spare, y is a coordinate.
    if not label and (named := usual_label(present)) and (loose(named.name) != "y" or len(present) != len(known)):
        label = named
    present = [column for column in present if column is not label]
    roles = column_roles(table[0].source, len(present), known, may_have_label=not label)
    if label := present[roles.index("L")] if "L" in roles else label:
        log.info("%s: the labels are in %s", label.source, label.title)
    return [column for column, role in zip(present, roles, strict=True) if role == "F"], label


def column_roles(source: object, count: int, known: Schema, *, may_have_label: bool) -> str:
    """For each of `count` columns without names, F for a feature, L for the label or - for one left out."""
    last = len(known) + len(known.skipped)
    special = dict.fromkeys(known.skipped, "-") | {last if known.label_position is None else known.label_position: "L"}
    roles = "".join(special.get(at, "F") for at in range(last + 1))
    forms = [roles.replace("L", ""), "F" * len(known)]
    if may_have_label:
        # Without a header of its own, the training table is the only form that its user has seen.
        forms += [roles, roles.replace("-", "")] if known.names or len(known.skipped) != 1 else [roles]
    if len(fitting := {form for form in forms if len(form) == count}) == 1:
        return fitting.pop()
    found = f"{source} has {count} column{'s' * (count != 1)}"
    if fitting:
        raise InputError(f"{found}, and one may be the label or the column left out in training; add a header")
    raise InputError(f"{found}, and the model needs {len(known)}{', or one more with the label' * may_have_label}")
