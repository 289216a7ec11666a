"""What the rest of the core sees of a front end."""

from typing import Any, NamedTuple

from amaranth import Const, Value

from .starter import Starter


class FrontEnd(NamedTuple):
    buffer: Any
    starter: Starter
    votes: Any
    job_done: Value
    has_room: Value = Const(1)
    busy: Value = Const(0)
    request: Any = Const(0)
    """To the tally."""
