"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from typing import Any

_QUIET_SECONDS = 1
_LOG_SECONDS = 10


class ProgressBars:
    """A `Progress`. Steps that end within a second show nothing."""

    def __init__(self) -> None:
        self._step: str | None = None
        self._bar: Any = None
        self._last_line = 0.0

    def __call__(self, step: str, done: int, total: int) -> None:
        if step != self._step:
            self._end()
            self._step, self._last_line = step, time.monotonic()
            if sys.stderr.isatty():
                from tqdm import tqdm

                self._bar = tqdm(desc=step, total=total, delay=_QUIET_SECONDS, leave=False, unit="")
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._last_line >= _LOG_SECONDS:
            self._last_line = time.monotonic()
            print(f"{step}: {done:,} of {total:,}", file=sys.stderr, flush=True)
        if done >= total:
            self._end()

    def _end(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._step = self._bar = None
