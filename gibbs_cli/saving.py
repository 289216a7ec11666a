"""Save the model of `fit`, so that neither a failed test nor a second run at the same time loses samples."""

import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gibbs_ref import InputError, Model, save_model
from gibbs_ref.files import atomic_write

# Leaves room for more in a file's name, even at four bytes a character.
_LONGEST_STEM = 50
_log = logging.getLogger(__name__)

Save = Callable[[Model], None]


@contextmanager
def model_saver(output: Path | None, resumed: Path | None) -> Iterator[Save]:
    """Load, learn, save and test within the block. What is saved stays, even if the test then fails.

    The resumed file is replaced only after the block, or repeating a failed command would learn the samples twice.
    """
    if output is None:
        yield lambda model: None
    elif resumed is not None and output.is_file() and resumed.exists() and output.samefile(resumed):
        with _in_turn(output), _replacing(output) as save:
            yield save
    else:
        with _saving(output) as save:
            yield save


@contextmanager
def _saving(path: Path, note: str = "") -> Iterator[Save]:
    saved = False

    def save(model: Model) -> None:
        nonlocal saved
        save_model(model, path)
        saved = True

    try:
        yield save
    except BaseException:
        if saved:
            _log.warning("The learned model is saved in %s%s", path, note)
        raise


@contextmanager
def _replacing(output: Path) -> Iterator[Save]:
    spare = output.resolve().with_name(f"{output.stem[:_LONGEST_STEM]}-untested-{secrets.token_hex(4)}.npz")
    before = output.read_bytes()
    with _saving(spare, f", and {output} is as it was") as save:
        yield save
    # Only another `fit --resume` waits for the lock.
    if output.read_bytes() != before:
        raise InputError(f"another program changed {output} meanwhile, so this run's model is in {spare}; run it again")
    with atomic_write(output) as stream:
        stream.write(spare.read_bytes())
    spare.unlink()


@contextmanager
def _in_turn(model: Path) -> Iterator[None]:
    target = model.resolve()
    path = target.with_name(f".{target.name[:_LONGEST_STEM]}.lock")
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _log.info("Waiting for another run that is resuming %s", model)
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release, and not before
            path.unlink()
        lock.release()
