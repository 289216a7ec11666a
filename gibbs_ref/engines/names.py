"""Engines by the names that users type."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from ..engine import Engine
from ..errors import InputError
from ..spec import Settings

EngineFactory = Callable[[Settings], Engine]
"""Opens an engine that can hold the settings. Whoever calls it closes the engine."""

SERIAL = "serial:"
# The chip's packages build on this one, so they are named here and loaded only when asked for.
_SOFTWARE = {"ref": "gibbs_ref:ReferenceEngine", "float": "gibbs_ref:FloatEngine"}
_SIMULATORS = {"verilator": "gibbs_sim.factories:verilator", "cocotb": "gibbs_sim.factories:cocotb"}
_BOARD = "gibbs_sim.factories:serial"


def is_board(engine: object) -> bool:
    return isinstance(engine, str) and engine.startswith(SERIAL) and engine != SERIAL


def engine_factory(engine: str | EngineFactory) -> EngineFactory:
    """The factory for a name, as `--engine` takes them. A factory stands for itself."""
    if callable(engine):
        return engine
    if is_board(engine):
        return partial(resolve_name(_BOARD), engine.removeprefix(SERIAL))
    if not isinstance(engine, str) or engine not in _SOFTWARE | _SIMULATORS:
        raise InputError(
            f"the engine must be {', '.join(_SOFTWARE | _SIMULATORS)}, {SERIAL}PORT, "
            f"or a function that opens an engine for given settings, not {engine!r}"
        )
    return resolve_name(_SIMULATORS[engine]) if engine in _SIMULATORS else lambda _: resolve_name(_SOFTWARE[engine])()
