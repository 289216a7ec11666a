"""A link to the core under cocotb, where cocotbext-axi drives the ports and stalls them at random."""

from multiprocessing import Pipe
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_hw import CoreError, Link
from gibbs_hw.frames import Beats

from .cocotb_run import Bench

_EXIT_SECONDS = 30


class CocotbLink(Link):
    """Passes each call to the bench `serve`, in the simulator's process."""

    slowness = 256

    def __init__(self, verilog: str, *, seed: int = 0) -> None:
        self._pipe, far_end = Pipe()
        with far_end:
            pipe = far_end.fileno()
            self._bench = Bench(verilog, "gibbs_sim.in_cocotb.serve", {"pipe": pipe}, seed=seed, pass_fds=(pipe,))

    def read(self, address: int, count: int = 1) -> NDArray[np.uint32]:
        return self._call("read", address, count)

    def write(self, address: int, values: NDArray[np.uint32]) -> None:
        self._call("write", address, values)

    def wait_until_clear(self, address: int, mask: int, cycle_limit: int) -> None:
        self._call("wait_until_clear", address, mask, cycle_limit)

    def exchange(self, frames: Beats, reply_beats: int, cycle_limit: int) -> Beats:
        return self._call("exchange", frames, reply_beats, cycle_limit)

    def close(self) -> None:
        self._pipe.close()
        self._bench.stop()

    def _call(self, method: str, *arguments: Any) -> Any:
        if self._pipe.closed:
            raise CoreError("the simulator has been closed")
        try:
            self._pipe.send((method, arguments))
            answer = self._pipe.recv()
        except (EOFError, OSError):
            self._pipe.close()
            self._bench.finish(_EXIT_SECONDS)
            raise CoreError("the simulator ended too soon") from None
        if isinstance(answer, CoreError):
            raise answer
        return answer
