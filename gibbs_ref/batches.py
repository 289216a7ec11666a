"""Work in pieces, so that memory stays flat and progress can be shown."""

from collections.abc import Callable, Iterator
from itertools import pairwise

Progress = Callable[[str, int, int], None]
"""Told the name of a step, the units done and the units in all."""

_BATCH_CELLS = 1 << 22


def silent(step: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def batches(rows: int, *, width: int, step: str = "", progress: Progress = silent) -> Iterator[slice]:
    """Slices that cover `rows`, each small enough for an array of `width` columns."""
    size = max(1, _BATCH_CELLS // width)
    for start in range(0, rows, size):
        progress(step, start, rows)
        yield slice(start, min(start + size, rows))
    progress(step, rows, rows)


def even_parts(rows: int, count: int) -> list[slice]:
    """`count` slices that cover `rows`, as equal as they can be."""
    return [slice(*ends) for ends in pairwise(rows * part // count for part in range(count + 1))]
