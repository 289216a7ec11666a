"""Read a table's file into columns."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError, shown
from ..spec import MAX_FEATURES
from .arff import split_arff
from .cells import Column, clean, is_value, loose, named_apart, number
from .header import Head
from .matching import Schema
from .reading import log, text_lines

MAX_COLUMNS = 2 * MAX_FEATURES
_HEAD_ROWS, _FEWEST_ROWS, _CHUNK_CELLS = 1000, 24, 1 << 15
_SPLIT = re.compile(r"\s*[+\-−]?\d+,\d+\s*")  # for a model of one number: that number, or two cells
# Where spaces part the cells, the words of a title pass for names.
_PROSE = re.compile(r"^[A-Z][a-z]+( [a-z]{3,}| \d+)+$|^[A-Z].* (of|the|from|for|by|[Ll]og|Export|ready)\b|[,:!]( |$)")
_TITLE = "may be a title or a header; delete a title, or name every column, and the label column 'label'"

Row = tuple[int, list[str]]  # its number, as a spreadsheet counts, and its cells


def read_columns(path: Path, label: str | None, known: Schema | None) -> list[Column]:
    """Those that have a name or a value. `label` and a model's columns help to find the header."""
    attributes, lines = split_arff(text_lines(path), path)
    if declared := re.fullmatch(r'(?i)"?sep=([^\w"\n])"?[,;\t]*+\s*', "".join(lines[:1])):
        lines[0] = "\n"
    separator = declared[1] if declared else _separator(lines, known)
    rows = _split(lines, separator, path)
    head = Head(first := _first_rows(rows, path), path, label, known)
    header, top = (None, min(first)) if attributes else head.find()
    if not (samples := [(row, cells) for row, cells in first.items() if row >= top and row != header]):
        raise InputError(f"{path} has no samples under its first row")
    for row in (row for row in first if row < top):
        log.info("%s: row %d is above the table, and is skipped: %s", path, row, shown(separator.join(first[row])))
    if not (names := _names(head.rows[header], head.extent, samples) if header else [*attributes]):
        log.info("%s has no header: row %d is read as a sample", path, top)
    elif header:
        is_prose = separator == " " and _PROSE.search(" ".join(first[header])) and not head.is_named(header)
        head.refuse_if(is_prose or len(first[header]) + (not names[0]) < len(names), header, _TITLE)
    is_open = separator == "," and not (declared or label or attributes or loose("".join(names[-1:])) in head.expected)
    if is_open and known and known.categories == (None,) and all(_SPLIT.fullmatch(lines[at - 1]) for at, _ in samples):
        advice = "start the file with the line 'sep=;' if its commas are decimal marks, or 'sep=,' if they part cells"
        raise InputError(f"{path}: row {samples[0][0]} may be one number, or a number and a label; {advice}")
    found = map(number, {cell for _, cells in samples for cell in cells if "." in cell or "," in cell})
    marks = {mark for values in found if len(values) == 1 for mark in values}
    # Spreadsheets turn to semicolons where the comma is the decimal mark.
    usual = "," if separator == ";" else "."
    mark = min(marks) if len(marks) == 1 else "." if separator == "," else ""
    numbers, texts = _gather(chain(samples, rows), names, len(names) or head.extent, separator, path)
    table, filled = [], {at for row, _ in samples for at in head.rows[row]}
    for at, text in enumerate(texts):
        name, is_listed = (names[at], attributes.get(names[at], False)) if names else (None, False)
        column = Column(path, at, name, numbers, partial(text.split, "\r"), is_listed, mark, usual)
        if name or at in filled:
            table.append(column)
        else:
            column.refuse(bool, "is in a column that has no name and is empty above; name it, or clear the cell")
    return named_apart(table)


def _separator(lines: list[str], known: Schema | None) -> str:
    lines = list(islice((line.strip(" \n") for line in lines if line.strip(",;|\t \n\x1a")), _HEAD_ROWS))
    if not lines or (known and known.names and len(known) == 1 and loose(known.names[0]) in map(loose, lines)):
        return "\t"  # one column, in which a comma is a decimal mark
    # The later lines lie below any title. Quotes hide separators, and a semicolon at the end separates nothing.
    later = [re.sub(r'"[^"]*"', "0", line).rstrip(";") for line in lines[len(lines) // 2 :][-_FEWEST_ROWS:]]
    words = re.findall(r"[^ ]+", " ".join(later))[:1000]
    others = [word for word in words if word.endswith(",") or not is_value(word)]
    if len(words) >= 2 * max(len(later), len(others)) and not re.search(r"[,;|\t]", "".join(others)):
        return " "
    found = [mark for mark in "\t;|," if 2 * sum(mark in line for line in later) >= len(later)]
    if len(found) < 2 or (found[1] == "," and not re.search(r"\D,|,\D", " ".join(later))):  # decimal commas at most
        return found[0] if found else ";" if lines[-1].endswith(";") else "\t"
    from clevercsv import Sniffer  # takes as long to import as a large table takes to read

    dialect = Sniffer().sniff(re.sub(r"(?m)[\\\0'\"]|(?<=[,;|])\t|^\t", "", "\n".join(later)[:20_000]), found)
    return (dialect and dialect.delimiter) or found[0]


def _split(lines: list[str], separator: str, source: object) -> Iterator[Row]:
    ends = [line.rstrip()[-1] for line in islice(filter(str.strip, lines), _HEAD_ROWS)]
    if separator != ";" and 2 * ends.count(";") > len(ends):
        lines = [line.rstrip().removesuffix(";") + "\n" for line in lines]
    if separator != "\t":  # the parser sees a quote after spaces, but not after a tab
        lines = [re.sub(r'(?<![ \t])[ \t]++"', ' "', line) if "\t" in line else line for line in lines]
    row = 0
    try:
        for row, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
            yield row, cells
    except csv.Error as error:
        raise InputError(f"{source}: row {row + 1}: {error}; is a quote not closed?") from error


def _first_rows(rows: Iterator[Row], source: object) -> dict[int, list[str]]:
    """Enough to judge by, with clean cells."""
    first, size = {}, 0
    for row, cells in rows:
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{source} has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}")
        if "".join(cells := list(map(clean, cells))).strip(",;|"):
            first[row], size = cells, size + len(cells)
        if len(first) >= _HEAD_ROWS or (size > _CHUNK_CELLS and len(first) >= _FEWEST_ROWS):
            break
    if not first:
        raise InputError(f"{source} is empty")
    return first


def _names(header: dict[int, str], extent: int, samples: list[Row]) -> list[str]:
    """R's write.table has no cell above the row names, and numpy.savetxt starts with a #."""
    names, firsts = [header.get(at, "") for at in range(max(*header, extent - 1) + 1)], [row[0] for _, row in samples]
    are_numbered = firsts == [str(count + 1) for count in range(len(firsts))]
    if not names[-1] and len(set(firsts)) == len(firsts) > 1 and (are_numbered or not any(map(is_value, firsts))):
        return ["", *names[:-1]]
    return names[1:] if names[0] == "#" and len(names) > extent else [names[0].removeprefix("# "), *names[1:]]


def _gather(rows: Iterable[Row], names: list[str], length: int, separator: str, path: Path) -> tuple[Any, list[str]]:
    """The samples' row numbers, and each column as one text, to save memory. No cell has the CR that parts them."""
    numbers, chunks, chunk = array("i"), [], list[list[str]]()
    for row, cells in rows:
        if not (text := "".join(cells))[-1:].isalnum() and not clean(text):
            continue
        if "\n" in text and any("\n" in cell.strip() and cell.count(separator) >= length - 1 for cell in cells):
            raise InputError(f"{path}: row {row}: a quote opens and is not closed, so it takes in the next rows")
        if len(cells) != length and (len(cells) < length or clean("".join(cells[length:]))):
            advice = f"put quotes around a cell that has {separator!r} in it" if cells[length:] else "complete it"
            found = f"row {row} ({shown(separator.join(cells))}) has {len(cells)} cell{'s' * (len(cells) > 1)}"
            raise InputError(f"{path}: {found}, and the table has {length} columns; {advice}, or delete the row")
        if cells == names and not all(map(is_value, cells)):
            raise InputError(f"{path}: row {row} repeats the header, as in joined files; delete it")
        if len(chunk) * length > _CHUNK_CELLS:
            chunks.append(_joined(chunk))
            chunk = []
        numbers.append(row)
        chunk.append(cells)
    return numbers, _joined([*chunks, _joined(chunk)])[:length]


def _joined(rows: list[list[str]]) -> list[str]:
    return list(map("\r".join, zip(*rows, strict=False)))
