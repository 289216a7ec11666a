"""NumPy's .npz archives, read without pickle."""

import lzma
import math
import tokenize
import zipfile
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from ..errors import InputError
from .dataset import Dataset, Samples, check_size

# What zipfile and NumPy raise on a damaged archive.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, tokenize.TokenError),
    *(EOFError, OSError, RuntimeError, SyntaxError, TypeError, ValueError),
)


def read_arrays(path: Path, wanted: Container[str] | None = None) -> dict[str, NDArray[Any] | None]:
    """Every array's name, with its content if it is wanted."""
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
            return {
                name: _read_array(archive, entry, f"{path}: {name}") if wanted is None or name in wanted else None
                for name, entry in entries.items()
            }
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not an .npz file: {error}") from error


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, source: str) -> NDArray[Any]:
    with archive.open(entry) as stream:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError(
                f"{source} holds Python objects, which only pickle can read; "
                "save it with .astype(float) or .astype(str)"
            )
        size = math.prod(shape) * max(dtype.itemsize, 1)
        check_size(source, size)
        if size > entry.file_size:
            raise InputError(f"{source} promises {size:,} bytes of data, and has only {entry.file_size:,}")
        stream.seek(0)
        array = npy.read_array(stream, allow_pickle=False)
        # zipfile tests the checksum only at the end, which a damaged shape or type would stop short of.
        if stream.read(1):
            raise InputError(f"{source} is damaged: it has more data than its header promises")
        return array


def read_npz(path: Path) -> Dataset:
    """Read the samples `X` and, if they are there, the labels `y`. Either name may be in either case."""
    arrays = read_arrays(path, wanted={"X", "x", "Y", "y"})
    x, y = arrays.get("X", arrays.get("x")), arrays.get("y", arrays.get("Y"))
    if x is None:
        found = ", ".join(arrays) or "nothing"
        raise InputError(f"{path} has no array named X (it holds {found}); save it with np.savez(path, X=..., y=...)")
    return Dataset(Samples.checked(x, y, source=path))
