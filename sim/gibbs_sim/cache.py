"""Folders that are made once and then reused: the fetched Verilator, and each build."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gibbs_hw.verilog import ToolError

_FINISHED = ".finished"


def cache_root() -> Path:
    return Path(os.environ.get("GIBBS_CACHE") or user_cache_path("gibbs-ensemble")).absolute()


def content_key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def finished_folder(name: str) -> Path | None:
    """The folder of this name, if it has been filled."""
    folder = cache_root() / name
    return folder if (folder / _FINISHED).exists() else None


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder of this name, after `fill` has once run to its end in it."""
    folder = cache_root() / name
    finished = folder / _FINISHED
    if finished.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                finished.touch()
    except OSError as error:
        raise ToolError(f"cannot use the cache {cache_root()}: {error}; set GIBBS_CACHE to another folder") from error
    return folder
