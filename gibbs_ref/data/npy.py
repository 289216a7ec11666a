"""One array in NumPy's .npy format, judged by its header before any memory is taken for it."""

import io
import math
import sys
import warnings
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..errors import InputError
from .dataset import check_size

_MAX_HEADER_BYTES = 1 << 16


def read_npy(stream: IO[bytes], stream_bytes: int, source: str) -> NDArray[Any]:
    # NumPy remarks on old spellings in a header, such as Python 2's, and then reads them correctly.
    with warnings.catch_warnings(action="ignore"):
        # It would read a header of any claimed length before it judged it.
        shape, dtype = _shape_and_type(stream.read(_MAX_HEADER_BYTES), source)
        size = math.prod(shape) * max(dtype.itemsize, 1)
        check_size(source, size)
        if size > stream_bytes:
            raise InputError(f"{source} promises {size:,} bytes of data, and has only {stream_bytes:,}")
        stream.seek(0)
        array = npy.read_array(stream, allow_pickle=False)
    # zipfile tests the checksum only at the end, which a damaged shape or type would stop short of.
    if stream.read(1):
        raise InputError(f"{source} is damaged: it has more data than its header promises")
    if dtype.kind == "U" and not _is_unicode(array):
        raise InputError(f"{source} is damaged: its text is not Unicode")
    return array


def _shape_and_type(start: bytes, source: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    header = io.BytesIO(start)
    read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
    try:
        shape, _, dtype = read_header(header)
    except Exception as error:  # Python's own parser reads it, and that may raise anything, even MemoryError
        raise InputError(f"{source} has a damaged header: {str(error)[:200] or 'it is nested too deeply'}") from None
    if dtype.hasobject:
        raise InputError(
            f"{source} holds Python objects, which only pickle can read; save it with .astype(float) or .astype(str)"
        )
    if any(type(side) is not int or side < 0 for side in shape) or math.prod(filter(None, shape)) > sys.maxsize:
        raise InputError(f"{source} has a damaged header: no array has the shape {str(shape)[:200]}")
    return shape, dtype


def _is_unicode(texts: NDArray[np.str_]) -> bool:
    """NumPy takes any 32 bits for a character, and Python does not."""
    codes = np.frombuffer(texts.ravel("K"), f"{texts.dtype.byteorder}u4")
    return bool((codes <= sys.maxunicode).all())
