"""What the kernels share: the form of their arrays, the popcount instruction, and threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numba.extending
import numpy as np
from numpy.typing import NDArray

from ..batches import even_parts


def intrinsic(definition: Callable[..., Any]) -> Any:
    """Numba's decorator, without the annotations that make mypy ask callers for the typing context."""
    return numba.extending.intrinsic(definition)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """The array in the one form that a kernel reads. Each other layout, or a writable one, would be compiled anew."""
    view = np.require(array, requirements=["C", "ALIGNED", "ENSUREARRAY"]).view()
    view.flags.writeable = False
    return view


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def thread_count() -> int:
    """Every core that this process may use, unless OMP_NUM_THREADS, which joblib sets in its workers, says fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdecimal() and int(asked) else cores


def in_parallel(work: Callable[[slice], object], rows: int, *, least: int) -> None:
    """Share `rows` among threads, at least `least` for each. Numba's own threads would not survive a fork."""
    threads = max(1, min(thread_count(), rows // least))
    first, *others = even_parts(rows, threads)
    with ThreadPoolExecutor(threads) as pool:
        waiting = [pool.submit(work, part) for part in others]
        work(first)
        for job in waiting:
            job.result()
