"""What the text of one cell can mean."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

BOOLEANS = {"false": False, "true": True}
OTHER_MARK = {".": ",", ",": "."}
# Three digits after a mark may be a fraction or thousands.
UNSURE_NUMBER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"

# Invisible characters that exports leave around a cell: NUL, DOS's end of file, zero-width space, byte-order mark.
_INVISIBLE = "\0\x1a\u200b\ufeff"
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "--", ".", "<na>", "#n/a", "#div/0!", "#value!", "#ref!"}
_TYPOGRAPHY = str.maketrans("−–－＋．，\u00a0\u202f\u2009’", "---+.,   '")
_PLAIN = re.compile(r"[+-]?(?:\d+(?:([.,])\d*)?|([.,])\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_UNSURE = re.compile(UNSURE_NUMBER)
_QUANTITY = re.compile(
    r"[-+(<>~]?(?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3} )? ?(-?\d[\d.,' \u00a0\u202f]{0,30})"
    r"(?:[-)]|(?!(?:st|nd|rd|th)$)(?:[^\W\d]|[%‰°℃$€£¥])[^\s\d]{0,11}\d?)?"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-]\d\d:?\d\d))?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|\d\d?[- ][a-z]{3}[- ]\d\d(?:\d\d)?"
    rf"|(?:[a-z]{{3,9}},? )?(?:{_MONTH} \d\d?|\d\d?\.? {_MONTH}),? \d{{4}}"
)
_MOMENT = re.compile(rf"(?:{_DATE})(?:[t ,]+{_TIME})?|{_TIME}", re.IGNORECASE)
_NORMALISED_CHARACTERS = 1000
_SHOWN_CHARACTERS = 60
_LISTED = 10


class Number(NamedTuple):
    """`mark` is the decimal mark that the spelling shows, if any. If not `sure`, it may instead group thousands."""

    value: float
    mark: str = ""
    sure: bool = True


def clean(cell: str) -> str:
    """Without padding, and with one spelling of accents and line ends."""
    cell = cell.strip().strip(_INVISIBLE).strip().replace("\r\n", "\n").replace("\r", "\n")
    return _normalised("NFC", cell)


def loose(text: str) -> str:
    """The same for spellings that differ only in case, spacing or the width of letters."""
    return " ".join(_normalised("NFKC", text).casefold().split())


def _normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """An overlong word stays as it is, because sorting a run of accents takes quadratic time."""
    if len(text) <= _NORMALISED_CHARACTERS:
        return unicodedata.normalize(form, text)
    # No ASCII character joins the one before it, so the pieces can be done one by one.
    pieces = re.findall(r"(?s).[^\x00-\x7f]*", text)
    return "".join(_normalised(form, piece) if len(piece) <= _NORMALISED_CHARACTERS else piece for piece in pieces)


def number(cell: str) -> Number | None:
    """The number in a clean cell."""
    if not cell.isascii():
        cell = cell.translate(_TYPOGRAPHY)
    if plain := _PLAIN.fullmatch(cell):
        return Number(float(cell.replace(",", ".")), plain[1] or plain[2] or "", not _UNSURE.fullmatch(cell))
    if grouped := _GROUPED.fullmatch(cell):
        value = float(cell.replace(grouped[1], "").replace(",", "."))
        return Number(value, grouped[2] or OTHER_MARK.get(grouped[1], ""))
    return None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_boolean(cell: str) -> bool:
    return cell.lower() in BOOLEANS


def is_value(cell: str) -> bool:
    """Whether it is a number, true or false: what a column's name seldom is."""
    return is_boolean(cell) or number(cell) is not None


def is_quantity(cell: str) -> bool:
    """Whether it is a number, perhaps with a unit, a currency or an accountant's sign."""
    return bool((quantity := _QUANTITY.fullmatch(cell)) and number(quantity[1].strip()))


def is_moment(cell: str) -> bool:
    """Whether it is a date or a time of day."""
    return bool(_MOMENT.fullmatch(cell))


def shown(cell: str) -> str:
    """Quoted and short, for a message."""
    return repr(cell if len(cell) <= _SHOWN_CHARACTERS else cell[:_SHOWN_CHARACTERS] + "…")


def listed(cells: Iterable[str]) -> str:
    cells = list(cells)
    more = f" and {len(cells) - _LISTED:,} more" if cells[_LISTED:] else ""
    return ", ".join(map(shown, cells[:_LISTED])) + more
