"""Turn the DATA of a command into samples."""

import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, check_range
from ..spec import MAX_FEATURES
from .builtin import digits, gaussian
from .columns import Columns
from .dataset import Dataset, Samples, within_memory
from .idx import is_idx_name, read_idx_folder
from .mnist import mnist_folder
from .npz import read_npz
from .tables.frames import is_frame
from .tables.table import is_table_name, read_table

__all__ = ["Columns", "Dataset", "Samples", "is_frame", "is_table", "load_data"]

_FORMS = "digits, mnist, gaussian:D,N, a .csv or .tsv table, an .npz file or a folder of IDX files"


def load_data(
    source: str | os.PathLike[str],
    *,
    label: str | None = None,
    columns: Columns | None = None,
    width: int | None = None,
) -> Dataset:
    """Load `digits`, `mnist`, `gaussian:D,N`, a CSV or TSV table, an .npz file or a folder of IDX files.

    `label` is the name of a table's label column, or its number from 1. To read a table for a model that exists,
    give the model's `columns`, or if it has none, the `width` of its samples; the labels may then be absent.
    Sources that are not tables ignore `columns` and `width`.
    """
    with within_memory(source):
        if is_table(source):
            return Dataset(_read_table(Path(source), label, columns, width))
        built_in = source == "digits" or _is_gaussian(source) or (source == "mnist" and not _exists(source))
        if not built_in and not _exists(source):
            raise InputError(f"there is no file or folder '{source}'; DATA is {_FORMS}")
        if label is not None:
            raise InputError(f"--label chooses a column of a .csv or .tsv table, and {source} is not one")
        return _built_in(str(source)) if built_in else _read_arrays(Path(source))


def is_table(source: str | os.PathLike[str]) -> bool:
    """Whether `load_data` reads this as a table."""
    path = Path(source)
    named = is_table_name(path) and not _is_gaussian(source)
    return named and _exists(source) and path.is_file() and not zipfile.is_zipfile(path)


def _is_gaussian(source: object) -> bool:
    return isinstance(source, str) and source.startswith("gaussian:")


def _exists(source: str | os.PathLike[str]) -> bool:
    try:
        return bool(os.fspath(source)) and Path(source).exists()
    except OSError as error:
        raise InputError(f"cannot read {Path(source)}: {error.strerror}") from error


def _built_in(name: str) -> Dataset:
    if name == "digits":
        return digits()
    if name == "mnist":
        return read_idx_folder(mnist_folder())
    if not (sizes := re.fullmatch(r"gaussian:\s*(\d{1,18})\s*,\s*(\d{1,18})\s*", name)):
        raise InputError(f"{name}: give the features and the samples, as in gaussian:100,10000")
    return gaussian(int(sizes[1]), int(sizes[2]))


def _read_table(path: Path, label: str | None, columns: Columns | None, width: int | None) -> Samples:
    if columns is not None or width is None:
        return read_table(path, label=label, columns=columns)
    unnamed = Columns(None, (None,) * check_range("width", width, 1, MAX_FEATURES))
    return replace(read_table(path, label=label, columns=unnamed), columns=None)


def _read_arrays(path: Path) -> Dataset:
    if path.is_dir():
        return read_idx_folder(path)
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device; save its content to a file first")
    if path.name.lower().endswith((".npz", ".npz.gz")) or zipfile.is_zipfile(path):
        return read_npz(path)
    if is_idx_name(path):
        raise InputError(f"{path} is one IDX file of a set; give its folder, {path.parent}, as DATA")
    if path.suffix.lower() == ".xls":
        raise InputError(f"{path} is an Excel workbook; save it as CSV")
    raise InputError(f"{path} is not in a format that can be read; DATA is {_FORMS}")
