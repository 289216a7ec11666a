"""The core's ports behind cocotbext-axi's models, as the calls of a `Link`."""

import logging
import random
from collections.abc import Awaitable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge, SimTimeoutError, Timer, with_timeout
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource
from numpy.typing import NDArray

from gibbs_hw import CoreError
from gibbs_hw.frames import BEAT_BITS, Beats
from gibbs_hw.link import ACCESS_CYCLE_LIMIT, RefusedError
from gibbs_hw.registers import DATA_BITS

from .common import PERIOD_NS, start

_POLL_CYCLES = 32
_DATA_BYTES = DATA_BITS // 8


def _stalls(share: float) -> Iterator[bool]:
    """Runs of stalled and free cycles, mostly short and now and then long."""
    while True:
        yield from [random.random() < share] * random.choice([1, 1, 1, 1, 2, 2, 3, 12])


def now() -> int:
    """The clock cycles so far."""
    return int(get_sim_time("ns")) // PERIOD_NS


async def within(cycles: int, task: str, work: Awaitable[Any]) -> Any:
    try:
        return await with_timeout(work, cycles * PERIOD_NS, "ns")
    except SimTimeoutError:
        raise CoreError(f"the core did not {task} in time") from None


async def watch_offers(clock: Any, valid: Any, ready: Any, *payload: Any) -> None:
    """AXI's rule for any channel: what is offered stays the same until it is taken."""
    waiting = None
    while True:
        await RisingEdge(clock)
        offered = [signal.value for signal in payload] if valid.value else None
        assert waiting is None or offered == waiting, f"{valid._name} offered {waiting}, and then {offered}"
        waiting = None if ready.value else offered


class Host:
    def __init__(self, dut: Any) -> None:
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **clocking, byte_size=BEAT_BITS)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **clocking, byte_size=BEAT_BITS)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), **clocking)

    @classmethod
    async def started(cls, dut: Any) -> Self:
        """Start the clock, and reset the core."""
        dut.aresetn.value = 0
        host = cls(dut)
        await start(dut)
        return host

    def stall_streams(self, share: float) -> None:
        for model in (self.source, self.sink):
            model.set_pause_generator(_stalls(share) if share else None)
            model.pause = False

    def stall_bus(self, share: float) -> None:
        writer, reader = self.bus.write_if, self.bus.read_if
        for channel in (writer.aw_channel, writer.w_channel, writer.b_channel, reader.ar_channel, reader.r_channel):
            channel.set_pause_generator(_stalls(share) if share else None)
            channel.pause = False

    async def read(self, address: int, count: int = 1) -> NDArray[np.uint32]:
        values = np.zeros(count, dtype=np.uint32)
        for index in range(count):
            answer = await within(ACCESS_CYCLE_LIMIT, "answer a read", self.bus.read(address, _DATA_BYTES))
            if answer.resp != AxiResp.OKAY:
                raise RefusedError(address)
            values[index] = int.from_bytes(answer.data, "little")
        return values

    async def write(self, address: int, values: Sequence[int] | NDArray[np.uint32]) -> None:
        for value in values:
            data = int(value).to_bytes(_DATA_BYTES, "little")
            if (await within(ACCESS_CYCLE_LIMIT, "answer a write", self.bus.write(address, data))).resp != AxiResp.OKAY:
                raise RefusedError(address)

    async def wait_until_clear(self, address: int, mask: int, cycle_limit: int) -> None:
        deadline = now() + cycle_limit
        while (await self.read(address))[0] & mask:
            if now() > deadline:
                raise CoreError("the core did not finish its work in time")
            await Timer(_POLL_CYCLES * PERIOD_NS, "ns")

    async def receive(self, cycle_limit: int) -> list[int]:
        return list((await within(cycle_limit, "answer a frame", self.sink.recv())).tdata)

    async def exchange(self, frames: Beats, reply_beats: int, cycle_limit: int) -> Beats:
        for frame in frames:
            self.source.send_nowait(frame.tolist())
        replies = [await self.receive(cycle_limit) if reply_beats else [] for _ in frames]
        if any(len(reply) != reply_beats for reply in replies):
            raise CoreError("the core sent a result frame of the wrong length")
        await within(cycle_limit * (len(frames) + 1), "take a frame", self.source.wait())
        return np.array(replies, dtype=np.uint32).reshape(len(frames), reply_beats)
