"""IDX files, MNIST's format, gzipped or not."""

import gzip
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .dataset import Dataset, Samples
from .reading import check_size, unpacked

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
# Unpacking tools turn the dash before "idx" into a dot, and EMNIST puts a prefix on the names.
IDX_NAME = re.compile(r"(?i)(?:[^.].*[-_])?(train|t10k|test)[-_](images|labels)[-_.]idx\d[-_.]\w+(?:\.gz)?")


def read_idx(path: Path) -> NDArray[Any]:
    with unpacked(path, measure=False) as stream:
        magic = stream.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES or not 1 <= magic[3] <= 8:
            raise InputError(f"{path} is not an IDX file: it starts with {magic!r}")
        if len(sizes := stream.read(4 * magic[3])) < 4 * magic[3]:
            raise InputError(f"{path} ends inside its header")
        shape, dtype = np.frombuffer(sizes, ">u4").tolist(), np.dtype(_TYPES[magic[2]])
        if not (expected := math.prod(shape) * dtype.itemsize):
            raise InputError(f"{path} is empty: its header gives the shape {tuple(shape)}")
        check_size(path, expected, packed=path.stat().st_size if isinstance(stream, gzip.GzipFile) else None)
        # Memory grows with the bytes that are really there, whatever the header claims.
        content = bytearray()
        while piece := stream.read(min(1 << 24, expected + 1 - len(content))):
            content += piece
    if len(content) != expected:
        found = "more" if len(content) > expected else f"only {len(content):,}"
        raise InputError(f"{path}: the header promises {expected:,} bytes of data, and the file has {found}")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def read_idx_folder(folder: Path) -> Dataset:
    """Read the files named as MNIST's are. A folder with one part has no test part."""
    files: dict[str, Path] = {}
    for path in idx_files(folder):
        role = " ".join(IDX_NAME.findall(path.name)[0]).lower().replace("t10k", "test")
        # A file beside its own gzipped copy is common, and harmless.
        if files.setdefault(role, path) != path and not np.array_equal(read_idx(files[role]), read_idx(path)):
            raise InputError(f"{files[role]} and {path} differ, and both look like the {role}; keep one")
    parts = []
    for images, labels in [(files.get(f"{part} images"), files.get(f"{part} labels")) for part in ("train", "test")]:
        if images:
            source = f"{images} with {labels.name}" if labels else images
            parts.append(Samples.checked(read_idx(images), read_idx(labels) if labels else None, source=source))
        elif labels:
            raise InputError(f"{labels} has no file of images beside it")
    if not parts:
        raise InputError(f"{folder} has no IDX files named like train-images-idx3-ubyte, with or without .gz")
    return Dataset(*parts)


def idx_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if IDX_NAME.fullmatch(path.name) and path.is_file()]
