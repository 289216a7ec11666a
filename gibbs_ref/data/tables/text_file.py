"""The lines of a text file, in the encodings that spreadsheets save."""

import codecs
import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from gibbs_ref.errors import InputError

from ..unpack import pieces, unpacked

MAX_LINE_CHARACTERS = 1 << 22
MAX_LINES = 100_000_000

# UTF-32's little-endian mark starts with UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_WINDOWS = "cp1252"
_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SNIFFED_BYTES = 4096

_log = logging.getLogger(__name__)


@contextmanager
def text_lines(path: Path) -> Iterator[Iterator[str]]:
    """Lines with their own ends, as the csv module wants them."""
    with unpacked(path) as stream:
        encoding = _encoding(pieces(stream, path), path)
        stream.seek(0)
        # Bytes that do not decode are kept until their line is known.
        errors = "surrogateescape" if encoding in ("utf-8-sig", _WINDOWS) else "strict"
        with io.TextIOWrapper(stream, encoding, errors, newline="") as text:
            try:
                yield _checked_lines(text, path)
            except UnicodeError as error:
                raise InputError(f"{path} starts as {encoding.upper()} text, but is damaged or cut short") from error


def _encoding(content: Iterator[bytes], path: Path) -> str:
    first = next(content, b"")
    start = first[:_SNIFFED_BYTES]
    if start.startswith(_OLD_EXCEL_MAGIC):
        raise InputError(f"{path} is an Excel workbook; save it as CSV")
    declared = _declared_encoding(start)
    sample = start.decode(declared or _WINDOWS, "replace")
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise InputError(f"{path} is not a table: it holds binary data, and starts with {start[:8]!r}")
    undeclared = _utf8_or_windows(chain([first], content), path)  # checks the size too
    if not declared and undeclared == _WINDOWS:
        _log.info("%s is not UTF-8, so it is read as Windows-1252", path)
    return declared or undeclared


def _declared_encoding(start: bytes) -> str | None:
    for encoding, marks in _MARKS.items():
        if start.startswith(marks):
            return encoding
    # Without a mark, UTF-16 shows by the zero half of each digit and separator.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _utf8_or_windows(content: Iterable[bytes], path: Path) -> str:
    """The one that explains more of the bytes, so that a stray byte does not garble a whole file of UTF-8."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    good = bad = lines = 0
    for piece in content:
        lines += max(piece.count(b"\n"), piece.count(b"\r"))
        if lines > MAX_LINES:
            raise InputError(f"{path} has more than {MAX_LINES:,} lines, which is the limit")
        if not (text := decoder.decode(piece)).isascii():
            stray = text.count("\ufffd") - piece.count("\ufffd".encode())
            good, bad = good + len(text) - len(text.encode("ascii", "ignore")) - stray, bad + stray
    return _WINDOWS if bad + len(decoder.decode(b"", final=True)) > good else "utf-8-sig"


def _checked_lines(text: io.TextIOWrapper, path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"{path}: line {number} has more than {MAX_LINE_CHARACTERS:,} characters, the limit")
        if not line.isascii() and (stray := re.search("[\udc80-\udcff]", line)):
            raise InputError(
                f"{path}: line {number} has the byte {ord(stray[0]) & 0xFF:#x}, which does not fit the encoding "
                "of the rest; save the file as UTF-8"
            )
        yield line
