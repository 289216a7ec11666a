"""The fast harness: a link to the Verilated core through a small C++ loop."""

import ctypes
import os
from ctypes import c_char_p, c_int, c_uint32, c_uint64, c_void_p
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_hw import CoreError, Link
from gibbs_hw.export import DEFAULT_NAME
from gibbs_hw.frames import Beats
from gibbs_hw.link import ACCESS_CYCLE_LIMIT, RefusedError

from .verilator import build

_REFUSED, _TIMED_OUT, _BAD_FRAMING = 1, 2, 3
_WORDS = np.ctypeslib.ndpointer(np.uint32, flags="C_CONTIGUOUS")
# The result type, and the argument types after the harness itself.
_FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "close": (None, []),
    "cycles": (c_uint64, []),
    "read": (c_int, [c_uint32, _WORDS, c_uint64, c_uint64]),
    "write": (c_int, [c_uint32, _WORDS, c_uint64, c_uint64]),
    "wait_until_clear": (c_int, [c_uint32, c_uint32, c_uint64]),
    "exchange": (c_int, [_WORDS, c_uint64, c_uint64, _WORDS, c_uint64, c_uint64]),
    "open_trace": (None, [c_char_p]),
    "record": (None, [c_int]),
}
LIBRARY_FLAGS = (
    *("--x-assign", "fast", "--x-initial", "fast", "--timescale", "1ns/1ns"),
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"),
    # The compiler may be newer than the C++ library that Python has loaded.
    *("-LDFLAGS", "-shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL"),
)
_FLAGS = ("--top-module", DEFAULT_NAME, *LIBRARY_FLAGS)
_TRACE_FLAGS = ("--trace", "--trace-depth", "1", "--trace-max-width", "4096")


class HarnessLink(Link):
    """Simulates the Verilog of a core, from reset. With `trace`, `record` writes its ports to that VCD file."""

    slowness = 8

    def __init__(self, verilog: str, *, trace: Path | None = None) -> None:
        sources = {
            "core.v": verilog,
            "harness.cpp": files(__package__).joinpath("harness.cpp").read_text(encoding="utf-8"),
        }
        self._library = ctypes.CDLL(str(build(sources, _FLAGS + (_TRACE_FLAGS if trace else ()), "harness.so")))
        self._library.harness_open.restype = c_void_p
        self._harness = self._library.harness_open()
        if trace:
            self._call("open_trace", os.fsencode(trace))

    @property
    def cycles(self) -> int:
        """Clock cycles simulated so far."""
        return self._call("cycles")

    def record(self, on: bool) -> None:
        self._call("record", on)

    def read(self, address: int, count: int = 1) -> NDArray[np.uint32]:
        values = np.zeros(count, dtype=np.uint32)
        _check(self._call("read", address, values, count, ACCESS_CYCLE_LIMIT), address, "answer a read")
        return values

    def write(self, address: int, values: NDArray[np.uint32]) -> None:
        outcome = self._call("write", address, np.ascontiguousarray(values), len(values), ACCESS_CYCLE_LIMIT)
        _check(outcome, address, "answer a write")

    def wait_until_clear(self, address: int, mask: int, cycle_limit: int) -> None:
        _check(self._call("wait_until_clear", address, mask, cycle_limit), address, "finish its work")

    def exchange(self, frames: Beats, reply_beats: int, cycle_limit: int) -> Beats:
        replies = np.zeros((len(frames), reply_beats), dtype=np.uint32)
        outcome = self._call("exchange", np.ascontiguousarray(frames), *frames.shape, replies, reply_beats, cycle_limit)
        _check(outcome, 0, "take or answer a frame")
        return replies

    def close(self) -> None:
        if self._harness:
            self._call("close")
            self._harness = None

    def _call(self, name: str, *arguments: Any) -> Any:
        if not self._harness:
            raise CoreError("the simulator has been closed")
        function = self._library[f"harness_{name}"]
        function.restype, rest = _FUNCTIONS[name]
        function.argtypes = [c_void_p, *rest]
        return function(self._harness, *arguments)


def _check(outcome: int, address: int, task: str) -> None:
    if outcome == _REFUSED:
        raise RefusedError(address)
    if outcome == _TIMED_OUT:
        raise CoreError(f"the core did not {task} in time")
    if outcome == _BAD_FRAMING:
        raise CoreError("the core sent a result frame of the wrong length")
