"""Folders that are made once and then reused while they are intact: the fetched Verilator, and each build."""

import hashlib
import logging
import os
import re
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gibbs_hw.verilog import ToolError

_STARTED, _FINISHED, _SEAL = ".started", ".finished", ".seal"
# Nobody else gives a folder such a name, so it is the cache's own even with its marks gone.
_KEYED_NAME = re.compile(r"(builds|runtimes)/[0-9a-f]{20}")
_log = logging.getLogger(__name__)


def cache_root() -> Path:
    return Path(os.environ.get("GIBBS_CACHE") or user_cache_path("gibbs-ensemble")).absolute()


def content_key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def cached_folder(
    name: str, fill: Callable[[Path], None], is_intact: Callable[[Path], bool] = lambda folder: True
) -> Path:
    """The folder of this name, after `fill` has run to its end in it. One that is not intact is filled afresh."""
    folder = cache_root() / name
    started, finished = folder / _STARTED, folder / _FINISHED
    if finished.exists() and is_intact(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if finished.exists():
                if is_intact(folder):
                    return folder
                _log.info("%s is not as it was made, so it is made again", folder)
                finished.replace(started)
            # GIBBS_CACHE may name a folder where the user keeps a `verilator` of their own.
            is_ours = started.exists() or _KEYED_NAME.fullmatch(name)
            if not is_ours and folder.exists() and any(folder.iterdir()):
                raise ToolError(f"{folder} is not marked as the cache's: move it, or set GIBBS_CACHE to another folder")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            started.touch()
            fill(folder)
            started.replace(finished)
    except OSError as error:
        raise ToolError(f"cannot use the cache {cache_root()}: {error}; set GIBBS_CACHE to another folder") from error
    return folder


def sealed_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """A cached folder of a few files, which are checked at each use: loading a damaged library kills the process."""

    def fill_and_seal(folder: Path) -> None:
        fill(folder)
        (folder / _SEAL).write_bytes(_seal(folder))

    return cached_folder(name, fill_and_seal, _matches_seal)


def find_sealed_folder(name: str) -> Path | None:
    """The sealed folder of this name, if it has been filled and is intact."""
    folder = cache_root() / name
    return folder if _matches_seal(folder) else None


def _seal(folder: Path) -> bytes:
    files = sorted(folder.glob("[!.]*"))
    return "".join(f"{file.name} {file_digest(file)} {file.stat().st_mode & stat.S_IXUSR}\n" for file in files).encode()


def _matches_seal(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _seal(folder)
    except OSError:
        return False
