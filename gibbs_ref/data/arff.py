"""Weka's ARFF, a table whose header lists attributes; and its offspring for time series, aeon's .ts."""

import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from .cells import Column
from .dataset import Dataset, Samples
from .reading import text_lines
from .roles import read_labels

_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:(['"])(.+?)\1|([^\s{]+))\s*(\{?)""")
_QUOTED = re.compile(r"(?<![^,\s])'((?:[^'\\]|\\.)*+)'")


def read_series(path: Path) -> Dataset:
    """Samples × channels × length. A line has colons between its channels, and before its label."""
    lines = dict(enumerate(map(str.strip, text_lines(path)), 1))
    tags = " ".join(line for line in lines.values() if line.startswith("@")).lower()
    rows = {row: line.split(":") for row, line in lines.items() if line[:1] not in "@#%"}
    if "@data" not in tags or re.search(r"@(timestamps|targetlabel)\s+true", tags):
        raise InputError(f"{path} needs a line @data, and can have neither time stamps nor regression targets")
    labels = [cells.pop() for cells in rows.values()] if re.search(r"@classlabel\s+true", tags) else []
    x = []
    for row, channels in rows.items():
        try:
            x.append(np.array([channel.split(",") for channel in channels], np.float64))
        except ValueError as error:
            raise InputError(f"{path}: line {row} needs channels of numbers, of one length: {error!s:.99}") from None
    y = read_labels(Column(path, 0, "label", list(rows), labels.copy)) if labels else None
    return Dataset(Samples.checked(x, y, source=path))


def split_arff(lines: list[str], source: object) -> tuple[dict[str, bool], list[str]]:
    """Whether each attribute lists its categories, and the lines with only the samples. Other files have none."""
    if not next((line for line in map(str.strip, lines) if line[:1] not in "%"), "").lower().startswith("@relation"):
        return {}, lines
    if any(line.lstrip().lower().startswith(("{", "@end")) for line in lines):
        raise InputError(f"{source} is sparse or relational ARFF; save it as plain ARFF, or as .ts if it holds series")
    attributes = {found[2] or found[3]: bool(found[4]) for found in map(_ATTRIBUTE.match, lines) if found}
    return attributes, ["\n" if line.lstrip()[:1] in "@%" else _QUOTED.sub(_as_in_csv, line) for line in lines]


def _as_in_csv(quoted: re.Match[str]) -> str:
    return '"' + re.sub(r"\\(.)", r"\1", quoted[1]).replace('"', '""') + '"'
