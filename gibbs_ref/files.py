"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError

MAKER = "Made by gibbs-ensemble"
"""Goes into pictures and traces, so that a command can tell them from a user's own."""


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot make the folder {path}: {cause}") from error


def check_writable(path: Path) -> None:
    """Fail before long work whose result could not be saved."""
    try:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        needed = [path] if path.exists() else []
        if not needed or path.is_file():
            folder = next(parent for parent in path.resolve().parents if parent.exists())
            make_folder(folder)  # fails if it is a file
            needed.append(folder)  # where the draft, or the first missing folder, goes
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    if not all(os.access(place, os.W_OK) for place in needed):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` once the block ends without an error."""
    check_writable(path)
    make_folder(path.parent)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as device:  # a pipe or /dev/null must not be replaced
                yield device
        else:
            yield from _write_and_rename(path.resolve())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _write_and_rename(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode())
