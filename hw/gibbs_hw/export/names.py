"""The export's name, which starts the name of every file, module, function and macro."""

import re

from gibbs_ref import InputError

from ..verilog import RESERVED_WORDS

DEFAULT_NAME = "gibbs_core"
_MAX_NAME_LENGTH = 64


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or len(name) > _MAX_NAME_LENGTH:
        raise InputError(
            f"the name {name!r} must be a letter and then letters, digits or _, {_MAX_NAME_LENGTH} at most"
        )
    if name in RESERVED_WORDS:
        raise InputError(f"the name {name!r} is a keyword of Verilog or SystemVerilog")


def macro_prefix(name: str) -> str:
    """Capitals, as C expects. A name with capitals of its own stays, so that `Left` and `left` can share a program."""
    return name.upper() if name.islower() else name
