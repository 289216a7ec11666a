"""Turn the DATA of a command into samples."""

import os
import re
import zipfile
from pathlib import Path

from ..errors import InputError
from .builtin import digits, gaussian
from .dataset import Dataset, Samples
from .idx import read_idx_folder
from .npz import read_npz

__all__ = ["Dataset", "Samples", "load_data"]

_FORMS = "digits, gaussian:D,N, a folder of IDX files or an .npz file"


def load_data(source: str | os.PathLike[str]) -> Dataset:
    """Load `digits`, `gaussian:D,N`, a folder of IDX files or an .npz file."""
    if source == "digits":
        return digits()
    if isinstance(source, str) and source.startswith("gaussian:"):
        if not (sizes := re.fullmatch(r"gaussian:\s*(\d{1,18})\s*,\s*(\d{1,18})\s*", source)):
            raise InputError(f"{source}: give the features and the samples, as in gaussian:100,10000")
        return gaussian(int(sizes[1]), int(sizes[2]))
    path = Path(source)
    try:
        found = bool(os.fspath(source)) and path.exists()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not found:
        raise InputError(f"there is no file or folder '{source}'; DATA is {_FORMS}")
    if path.is_dir():
        return read_idx_folder(path)
    if path.suffix.lower() == ".npz" or zipfile.is_zipfile(path):
        return read_npz(path)
    raise InputError(f"{path} is not in a format that can be read; DATA is {_FORMS}")
