"""IDX files, MNIST's format, gzipped or not."""

import gzip
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .dataset import Dataset, Samples, check_size
from .unpack import MAX_SWELLING, Stream, most_unpacked_bytes, unpacked

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_READ_BYTES = 1 << 24
# Unpacking tools turn the dash before "idx" into a dot, and EMNIST puts a prefix on the names.
_NAME = re.compile(r"(?:[^.].*[-_])?(train|t10k|test)[-_](images|labels)[-_.]idx\d[-_.]\w+(?:\.gz)?", re.IGNORECASE)


def read_idx(path: Path) -> NDArray[Any]:
    with unpacked(path) as stream:
        return _parse(stream, path)


def _parse(stream: Stream, path: Path) -> NDArray[Any]:
    magic = stream.read(4)
    if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES or not 1 <= magic[3] <= 8:
        raise InputError(f"{path} is not an IDX file: it starts with {magic!r}")
    sizes = stream.read(4 * magic[3])
    if len(sizes) < 4 * magic[3]:
        raise InputError(f"{path} ends inside its header")
    shape = np.frombuffer(sizes, ">u4").tolist()
    if 0 in shape:
        raise InputError(f"{path} is empty: its header gives the shape {tuple(shape)}")
    dtype = np.dtype(_TYPES[magic[2]])
    expected = math.prod(shape) * dtype.itemsize
    check_size(path, expected)
    if isinstance(stream, gzip.GzipFile) and expected > most_unpacked_bytes(path.stat().st_size):
        raise InputError(
            f"{path}: the header promises {expected:,} bytes of data, more than {MAX_SWELLING} times the file's size; "
            "if you trust it, unpack it first"
        )
    # Memory grows with the bytes that are really there, whatever the header claims.
    content = bytearray()
    while len(content) <= expected and (piece := stream.read(min(_READ_BYTES, expected + 1 - len(content)))):
        content += piece
    if len(content) != expected:
        found = "more" if len(content) > expected else f"only {len(content):,}"
        raise InputError(f"{path}: the header promises {expected:,} bytes of data, and the file has {found}")
    array = np.frombuffer(content, dtype).reshape(shape)
    return array if dtype.isnative else array.byteswap(inplace=True).view(dtype.newbyteorder("="))


def read_idx_folder(folder: Path) -> Dataset:
    """Read the files named as MNIST's are. A folder with one part has no test part."""
    files = _find_files(folder)
    parts = []
    for part in ("train", "test"):
        images, labels = files.get((part, "images")), files.get((part, "labels"))
        if images is not None:
            source = f"{images} with {labels.name}" if labels else images
            parts.append(Samples.checked(read_idx(images), read_idx(labels) if labels else None, source=source))
        elif labels is not None:
            raise InputError(f"{labels} has no file of images beside it")
    if not parts:
        raise InputError(f"{folder} has no IDX files named like train-images-idx3-ubyte, with or without .gz")
    return Dataset(*parts)


def is_idx_name(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def idx_files(folder: Path) -> list[Path]:
    """The files of a folder that are named as MNIST's are."""
    try:
        return [path for path in sorted(folder.iterdir()) if is_idx_name(path) and path.is_file()]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error


def _find_files(folder: Path) -> dict[tuple[str, str], Path]:
    files: dict[tuple[str, str], Path] = {}
    for path in idx_files(folder):
        part, content = _NAME.findall(path.name)[0]
        role = ("train" if part.lower() == "train" else "test", content.lower())
        first = files.setdefault(role, path)
        # A file beside its own gzipped copy is common, and harmless.
        if first != path and not np.array_equal(read_idx(first), read_idx(path)):
            raise InputError(f"{first} and {path} differ, and both look like the {' '.join(role)}; keep one")
    return files
