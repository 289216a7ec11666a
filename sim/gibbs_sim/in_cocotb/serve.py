"""The far end of `CocotbLink`."""

from multiprocessing.connection import Connection
from typing import Any

import cocotb

from gibbs_hw import CoreError

from .common import parameters
from .host import Host

_STALLED_SHARE = 0.25


@cocotb.test()
async def serve(dut: Any) -> None:
    host = await Host.started(dut)
    with Connection(parameters()["pipe"]) as pipe:
        while True:
            try:
                method, arguments = pipe.recv()  # simulated time stands still meanwhile
            except EOFError:
                return
            # Stalling costs time in every cycle, so only the ports in use stall.
            host.stall_streams(_STALLED_SHARE if method == "exchange" else 0)
            host.stall_bus(_STALLED_SHARE if method in ("read", "write") else 0)
            try:
                pipe.send(await getattr(host, method)(*arguments))
            except CoreError as error:
                pipe.send(error)
