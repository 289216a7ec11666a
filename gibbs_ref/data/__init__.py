"""Turn the DATA of a command into samples."""

import os
import re
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path
from zipfile import is_zipfile

from ..errors import InputError, check_range
from ..spec import MAX_FEATURES
from .arff import read_series
from .builtin import digits, gaussian, mnist_folder
from .clocks import is_clock, read_clock
from .columns import Columns, is_frame
from .dataset import Dataset, Samples
from .grid import read_columns
from .idx import IDX_NAME, read_idx_folder
from .matching import chosen_columns, match
from .npz import read_npz
from .reading import failures_named, log
from .roles import fit_schema, matrix, read_labels, training_label

__all__ = ["Columns", "Dataset", "Samples", "is_frame", "is_table", "load_data"]

_FORMS = "digits, mnist, gaussian:D,N, a table such as a .csv file, an .npz or .ts file, or a folder of IDX files"
_NO_TABLE = re.compile(r"(?s)digits|gaussian:.*|.*\.(?i:npz|npy|ts|jsonl?|xml|html?|xls|parquet|h5|mat)(\.(?i:gz))?")


def load_data(
    source: str | os.PathLike[str],
    *,
    label: str | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    columns: Columns | None = None,
    width: int | None = None,
) -> Dataset:
    """Load samples and their labels.

    Parameters
    ----------
    source : `digits`, `mnist`, `gaussian:D,N`, a table, an .npz or .ts file, or a folder of IDX files.
    label : a table's label column, by name or by its number from 1.
    ignore, keep : columns to leave out, and columns to learn from that would be left out, given likewise.
    columns, width : a model's columns, or the width of its samples, to match a table to. It then needs no labels.
    """
    name, path = os.fspath(source), Path(source)
    with failures_named(source):
        if is_table(source):
            return _read_table(path, None if label is None else str(label), ignore, keep, columns, width)
        is_built_in = name.startswith("gaussian:") or source == "digits" or (source == "mnist" and not path.exists())
        if not is_built_in and not (name and path.exists()):
            raise InputError(f"there is no file or folder '{source}'; DATA is {_FORMS}")
        if label is not None or ignore or keep:
            raise InputError(f"--label, --ignore and --keep choose columns of a table, and {source} is not one")
        return _built_in(name) if is_built_in else _read_arrays(path)


def is_table(source: str | os.PathLike[str]) -> bool:
    """Whether `load_data` reads `source` as a table, as it does any file of no other kind."""
    path = Path(source)
    is_other = _NO_TABLE.fullmatch(str(source)) or IDX_NAME.fullmatch(path.name)
    return not is_other and path.is_file() and not is_zipfile(path)


def _read_table(
    path: Path, label: str | None, ignore: Iterable[str], keep: Iterable[str], known: Columns | None, width: int | None
) -> Dataset:
    model = known or (None if width is None else Columns(None, (None,) * check_range("width", width, 1, MAX_FEATURES)))
    table = read_columns(path, label, model)
    labels = None if label is None else chosen_columns(table, [label], "--label")[0]
    ignored, kept = chosen_columns(table, ignore, "--ignore"), chosen_columns(table, keep, "--keep")
    if torn := [column for column in table if (column is labels) + (column in ignored) + (column in kept) > 1]:
        raise InputError(f"{torn[0]} is given to more than one of --label, --ignore and --keep")
    if model is None:
        labels = labels or training_label([column for column in table if column not in ignored + kept], path)
        y = read_labels(labels)
        schema, features = fit_schema(table, labels, y is not None and y.dtype.kind == "U", ignored, kept)
        model = known = Columns(**vars(schema))
    else:
        features, labels = match(table, model, labels, ignored, kept)
        y = read_labels(labels, required=False, as_text=model.text_labels) if labels else None
        # With one column, an empty row may be a missing value, after which no prediction is on its sample's row.
        if len(table) == 1 and (gaps := [row + 1 for row, later in pairwise(table[0].rows) if later > row + 1]):
            log.warning("%s: row %d is empty, and is not counted as a sample", path, gaps[0])
    clocks = [column for column in table if column is not labels and is_clock(column)]
    samples = Samples.checked(matrix(model, features), y, source=path, columns=known)
    return Dataset(samples, read_clock=partial(read_clock, clocks) if clocks else None)


def _built_in(name: str) -> Dataset:
    if name in ("digits", "mnist"):
        return digits() if name == "digits" else read_idx_folder(mnist_folder())
    if not (sizes := re.fullmatch(r"gaussian:\s*(\d{1,18})\s*,\s*(\d{1,18})\s*", name)):
        raise InputError(f"{name}: give the features and the samples, as in gaussian:100,10000")
    return gaussian(int(sizes[1]), int(sizes[2]))


def _read_arrays(path: Path) -> Dataset:
    if path.is_dir():
        return read_idx_folder(path)
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device; save its content to a file first")
    kind = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if kind in ("xls", "xlsx", "xlsm", "ods"):
        raise InputError(f"{path} is a spreadsheet's workbook; save it as CSV")
    if kind in ("npz", "ts") or is_zipfile(path):
        return read_series(path) if kind == "ts" else read_npz(path)
    if IDX_NAME.fullmatch(path.name):
        raise InputError(f"{path} is one IDX file of a set; give its folder, {path.parent}, as DATA")
    raise InputError(f"{path} is not in a format that can be read; DATA is {_FORMS}")
