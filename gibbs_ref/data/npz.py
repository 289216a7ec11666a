"""NumPy's .npz archives, read without pickle."""

import gzip
import io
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
from .unpack import Stream, pieces, unpacked

# What zipfile and NumPy raise on a damaged archive.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, tokenize.TokenError),
    *(EOFError, OSError, RuntimeError, SyntaxError, TypeError, ValueError, OverflowError),
)
# The most that one stored byte can stand for.
_SWELLING = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
_MAX_HEADER_BYTES = 1 << 16
_WORKBOOK_PARTS = ("[Content_Types].xml", "content.xml")
_SAMPLES_AND_LABELS = {"X", "x", "Y", "y"}


def read_arrays(path: Path, wanted: Container[str] | None = None) -> dict[str, NDArray[Any] | None]:
    """Every array's name, with its content if it is wanted."""
    with unpacked(path) as stream:
        stored = _size(stream, path)
        try:
            with zipfile.ZipFile(stream) as archive:
                entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
                chosen = {name: entry for name, entry in entries.items() if wanted is None or name in wanted}
                _check_claims(chosen, stored, path)
                return {
                    name: _read_array(archive, entry, f"{path}: {name}") if name in chosen else None
                    for name, entry in entries.items()
                }
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged, or is not an .npz file: {error}") from error


def _size(stream: Stream, path: Path) -> int:
    return sum(map(len, pieces(stream, path))) if isinstance(stream, gzip.GzipFile) else path.stat().st_size


def _check_claims(entries: dict[str, zipfile.ZipInfo], stored: int, path: Path) -> None:
    """Judge the archive by its directory, before anything is unpacked."""
    check_size(path, sum(entry.file_size for entry in entries.values()))
    for name, entry in entries.items():
        if entry.file_size > _SWELLING.get(entry.compress_type, math.inf) * min(entry.compress_size, stored):
            raise InputError(f"{path} is damaged: it is too small for the {entry.file_size:,} bytes of {name}")


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, source: str) -> NDArray[Any]:
    with archive.open(entry) as stream:
        # NumPy would read a header of any claimed length before it judged it.
        start = io.BytesIO(stream.read(_MAX_HEADER_BYTES))
        read_header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(start)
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
    """Read the samples `X` and, if they are there, the labels `y`. Either name may be in either case.

    With no `X`, read `X_train` and `y_train`, and `X_test` and `y_test` as the test part.
    """
    arrays = read_arrays(path, wanted=_SAMPLES_AND_LABELS)
    if samples := _part(arrays, "", path):
        return Dataset(samples)
    if any(part in arrays for part in _WORKBOOK_PARTS):
        raise InputError(f"{path} is a spreadsheet's workbook; save it as CSV")
    arrays = read_arrays(path, wanted={name + part for name in _SAMPLES_AND_LABELS for part in ("_train", "_test")})
    if train := _part(arrays, "_train", f"{path} (training part)"):
        return Dataset(train, _part(arrays, "_test", f"{path} (test part)"))
    has_table = any(name.lower().endswith((".csv", ".tsv")) for name in arrays)
    hint = "unzip the table first" if has_table else "save it with np.savez(path, X=..., y=...)"
    raise InputError(f"{path} has no array named X (it holds {', '.join(arrays) or 'nothing'}); {hint}")


def _part(arrays: dict[str, NDArray[Any] | None], suffix: str, source: object) -> Samples | None:
    x, y = arrays.get(f"X{suffix}", arrays.get(f"x{suffix}")), arrays.get(f"y{suffix}", arrays.get(f"Y{suffix}"))
    return None if x is None else Samples.checked(x, y, source=source)
