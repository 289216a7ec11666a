"""NumPy's .npz archives, read without pickle, and judged by their headers before any memory is taken."""

import io
import lzma
import math
import sys
import warnings
import zipfile
import zlib
from collections.abc import Container
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..errors import InputError
from .dataset import Dataset, Samples
from .reading import check_size, unpacked

# What zipfile and NumPy raise on a damaged archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, OverflowError)
# The most that one stored byte can stand for.
_SWELLING = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}


def read_npz(path: Path) -> Dataset:
    """Read the samples `X` and any labels `y`, named in either case; or else `X_train`, `X_test` and so on."""
    for suffixes in ([""], ["_train", "_test"]):
        arrays = read_arrays(path, {letter + suffix for letter in "XxYy" for suffix in suffixes})
        xs = [x for end in suffixes if (x := arrays.get(f"X{end}", arrays.get(f"x{end}"))) is not None]
        ys = [arrays.get(f"y{end}", arrays.get(f"Y{end}")) for end in suffixes]
        if {f"X{suffixes[0]}", f"x{suffixes[0]}"} & set(arrays):
            return Dataset(*(Samples.checked(x, y, source=path) for x, y in zip(xs, ys, strict=False)))
    advice = "save it with np.savez(path, X=..., y=...); unzip a table first, and save a workbook as CSV"
    raise InputError(f"{path} has no array named X (it holds {', '.join(arrays) or 'nothing'}); {advice}")


def read_arrays(path: Path, wanted: Container[str], most_bytes: int | None = None) -> dict[str, NDArray[Any] | None]:
    """Every array's name, with its content if it is wanted. One of more than `most_bytes` counts as damage."""
    # NumPy warns of old spellings in a header, such as Python 2's, and then reads them correctly.
    with unpacked(path) as file, warnings.catch_warnings(action="ignore"):
        try:
            file_bytes, archive = file.seek(0, io.SEEK_END), zipfile.ZipFile(file)
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            chosen, arrays = {name: member for name, member in members.items() if name in wanted}, {}
            check_size(path, sum(member.file_size for member in chosen.values()))
            for name, member in chosen.items():
                size, packed, source = member.file_size, min(member.compress_size, file_bytes), f"{path}: {name}"
                if most_bytes is not None and size > most_bytes:
                    raise InputError(f"{path} is damaged: {name} has more than the {most_bytes:,} bytes it can have")
                if size > _SWELLING.get(member.compress_type, size) * packed:
                    raise InputError(f"{path} is damaged: it is too small for the {size:,} bytes of {name}")
                stream = archive.open(member)
                if member.compress_type not in _SWELLING:
                    check_size(source, size, packed=packed)
                    stream = _unpacked_warily(stream, file.read(9) if member.compress_type == zipfile.ZIP_LZMA else b"")
                arrays[name] = _read_npy(stream, size, source)
            return dict.fromkeys(members) | arrays
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged, or is not an .npz file: {str(error) or 'it ends early'}") from error


def _unpacked_warily(member: Any, lzma_header: bytes) -> IO[bytes]:
    """zipfile unpacks all that it has read of bzip2 or LZMA, and a few kilobytes of those can hold gigabytes."""
    if int.from_bytes(lzma_header[5:], "little") > 1 << 27:  # twice what the strongest preset takes
        raise ValueError("its LZMA dictionary is too large")
    member.MIN_READ_SIZE = 64
    return io.BytesIO(b"".join(iter(lambda: member.read(64), b"")))


def _read_npy(stream: IO[bytes], stream_bytes: int, source: str) -> NDArray[Any]:
    header = io.BytesIO(stream.read(1 << 16))  # NumPy would read one of any claimed length
    read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
    try:
        shape, _, dtype = read_header(header)
    except Exception as error:  # Python's own parser reads it, and that may raise anything, even MemoryError
        raise InputError(f"{source} has a damaged header: {str(error)[:200] or 'it is nested too deeply'}") from None
    if dtype.hasobject:
        advice = "save it with .astype(float) or .astype(str)"
        raise InputError(f"{source} holds Python objects, which only pickle can read; {advice}")
    if any(type(side) is not int or side < 0 for side in shape) or math.prod(filter(None, shape)) > sys.maxsize:
        raise InputError(f"{source} has a damaged header: no array has the shape {str(shape)[:200]}")
    check_size(source, size := math.prod(shape) * max(dtype.itemsize, 1))
    if size > stream_bytes:
        raise InputError(f"{source} promises {size:,} bytes of data, and has only {stream_bytes:,}")
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    if stream.read(1):  # zipfile tests the checksum only at the end
        raise InputError(f"{source} is damaged: it has more data than its header promises")
    if dtype.kind == "U" and (np.frombuffer(array.ravel("K"), f"{dtype.byteorder}u4") > sys.maxunicode).any():
        raise InputError(f"{source} is damaged: its text is not Unicode")
    return array
