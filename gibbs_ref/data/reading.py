"""Files as bytes or as lines of text, gzipped or not, within the limits on size."""

import gzip
import logging
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from ..errors import InputError

MAX_BYTES, MAX_LINES, MAX_LINE_CHARACTERS = 16 << 30, 100_000_000, 1 << 22
GZIP_MAGIC = b"\x1f\x8b"
# Gzip states no size that can be trusted, so a bomb shows only by how much it swells. Real tables stay far below.
_MAX_SWELLING, _HARMLESS_BYTES = 500, 1 << 28
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NOT_WESTERN = re.compile(rb"\xc3[\x80-\xbf]|[\xc0-\xff]{5}")  # an accent in UTF-8, or a word of another script

log = logging.getLogger(__package__)


def check_size(source: object, size: int, *, packed: int | None = None) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} claims {size / 2**30:,.0f} GiB, and the limit is {MAX_BYTES >> 30} GiB")
    if packed is not None and size > max(_HARMLESS_BYTES, _MAX_SWELLING * packed):
        raise InputError(f"{source} unpacks to more than {_MAX_SWELLING} times its size; if you trust it, unpack it")


@contextmanager
def failures_named(source: object) -> Iterator[None]:
    """What is within the limits may still be too much for this machine, or be unreadable."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"{source} does not fit in memory") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source} is a damaged gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from error


@contextmanager
def unpacked(path: Path, *, measure: bool = True) -> Iterator[Any]:
    """A stream of the file's content. With `measure`, a gzip bomb is refused before any memory is taken for it."""
    with failures_named(path), path.open("rb") as raw:
        check_size(path, path.stat().st_size)
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == GZIP_MAGIC else raw
        while measure and stream is not raw and stream.read(1 << 20):
            check_size(path, stream.tell(), packed=raw.tell())
        stream.seek(0)
        yield stream


def text_lines(path: Path) -> list[str]:
    with unpacked(path) as stream:
        content = stream.read()
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines, which is the limit")
    # The library ranks by likeness to prose, which garbles some tables in UTF-8. So it only says which encodings fit.
    fits = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    fitting = [fit for fit in fits if len(_CONTROL.findall(start := str(fit)[:4096])) <= max(2, len(start) // 20)]
    best = min(fitting, key=lambda fit: (fit.encoding != "utf_8", fit.encoding != "cp1252"), default=None)
    is_garbled = best and best.encoding == "cp1252" and _NOT_WESTERN.search(content)
    if best is None or is_garbled or (best.encoding.startswith("utf_16_") and not re.search("[\r\n]", str(best))):
        expected = "UTF-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "UTF-8"
        line = _CONTROL.split(content.decode(expected, "replace").replace("\ufffd", "\0"), 1)[0].count("\n") + 1
        raise InputError(f"{path}: line {line} is not {expected} text; delete it, or save the table as CSV in UTF-8")
    if best.encoding == "cp1252":
        log.info("%s is not UTF-8, so it is read as Windows-1252", path)
    lines = re.findall(r".*\n|.+", str(best).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    if len(longest := max(lines, key=len, default="")) > MAX_LINE_CHARACTERS:
        raise InputError(f"{path}: line {lines.index(longest) + 1} has more than {MAX_LINE_CHARACTERS:,} characters")
    return lines
