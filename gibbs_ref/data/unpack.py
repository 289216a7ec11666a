"""Open a file that may be gzipped, whatever its name ends in."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .dataset import MAX_ARRAY_BYTES

GZIP_MAGIC = b"\x1f\x8b"
MAX_FILE_BYTES = MAX_ARRAY_BYTES
# Gzip states no size that can be trusted, so a bomb shows only by how much it swells. Real tables stay far below.
MAX_SWELLING = 500
_HARMLESS_BYTES = 1 << 28
PIECE_BYTES = 1 << 20

Stream = gzip.GzipFile | io.BufferedReader


@contextmanager
def unpacked(path: Path) -> Iterator[Stream]:
    """The file's content. A failure to read it becomes an `InputError`."""
    try:
        with path.open("rb") as raw:
            yield gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == GZIP_MAGIC else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def most_unpacked_bytes(stored: int) -> int:
    """More than this from so many stored bytes is taken for a bomb."""
    return max(_HARMLESS_BYTES, MAX_SWELLING * stored)


def pieces(stream: Stream, path: Path) -> Iterator[bytes]:
    """The content of `unpacked(path)`, a little at a time, unless it is too large."""
    stored, size = path.stat().st_size, 0
    while piece := stream.read(PIECE_BYTES):
        size += len(piece)
        if max(stored, size) > MAX_FILE_BYTES:
            raise InputError(f"{path} holds more than {MAX_FILE_BYTES >> 30} GiB, which is the limit")
        taken = os.lseek(stream.fileno(), 0, os.SEEK_CUR)  # of the stored bytes, so far
        if size > most_unpacked_bytes(taken):
            raise InputError(
                f"{path} unpacks to more than {MAX_SWELLING} times its size; if you trust it, unpack it first"
            )
        yield piece
