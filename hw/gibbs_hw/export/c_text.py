"""Spell values in C."""

import textwrap
from collections.abc import Iterable

INT32_MIN, INT32_MAX = -(1 << 31), (1 << 31) - 1
_LINE_LENGTH = 120
_INDENT = "    "
# The question mark could start a trigraph.
_ESCAPED = b'"\\?'


def c_string(text: str | None) -> str:
    """A literal of the text's UTF-8, in plain ASCII. Octal escapes end after three digits; hex ones would run on."""
    if text is None:
        return "NULL"
    spelled = (
        f"\\{byte:03o}" if not 0x20 <= byte < 0x7F else "\\" * (byte in _ESCAPED) + chr(byte)
        for byte in text.encode(errors="backslashreplace")
    )
    return f'"{"".join(spelled)}"'


def c_strings(texts: Iterable[str | None]) -> str:
    return "\n".join(f"{_INDENT}{c_string(text)}," for text in texts)


def c_integers(values: Iterable[int]) -> str:
    # C has no negative literals, and 2147483648 is not an int32_t.
    spelled = " ".join("INT32_MIN," if value == INT32_MIN else f"{value}," for value in values)
    return textwrap.fill(spelled, _LINE_LENGTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
