"""Compile a kernel, and keep it on disk for as long as nothing that it was made from changes."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on the first call. The result is kept on disk, if there is anywhere to write it."""
    # Numba freezes imported constants and helpers into a kernel, but watches only the kernel's own file.
    # It names its files after the function, so another fingerprint in the name misses them.
    fingerprint = _fingerprint(function)
    function.__qualname__ += f"_{fingerprint}"
    try:
        compiled: Any = numba.njit(function, nogil=True, cache=True)
    except RuntimeError:
        return numba.njit(function, nogil=True)
    if compiled is not function:  # which it is under NUMBA_DISABLE_JIT
        stem = function.__module__.rpartition(".")[2]
        _discard_unusable(Path(compiled.stats.cache_path), f"{stem}.{function.__name__}_", fingerprint)
    return compiled


def _fingerprint(function: Callable[..., Any]) -> str:
    # A process may have imported a constant before its file changed, so the values count as well as the sources.
    constants = [(name, value) for name, value in function.__globals__.items() if isinstance(value, Number)]
    return hashlib.sha256(_package_digest() + repr(constants).encode()).hexdigest()[:16]


@cache
def _package_digest() -> bytes:
    sources = sorted(Path(__file__).parents[1].rglob("[a-z_]*.py"))
    return hashlib.sha256(b"\0".join(source.read_bytes() for source in sources)).digest()


def _discard_unusable(folder: Path, prefix: str, fingerprint: str) -> None:
    """Numba would keep the files of other fingerprints for ever, and fail at each run on one that was cut short."""
    for file in folder.glob(f"{prefix}{'[0-9a-f]' * len(fingerprint)}-*.nb[ic]"):
        with suppress(OSError):
            if fingerprint not in file.name or not file.read_bytes().endswith(pickle.STOP):
                file.unlink()
