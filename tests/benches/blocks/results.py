"""`Results`: every reserved frame leaves whole and in order, however the receiver stalls."""

from typing import Any

import cocotb

from gibbs_hw.frames import BEAT_BITS
from gibbs_hw.gateware.host.results import FRAMES
from gibbs_sim.in_cocotb.common import integer
from gibbs_sim.in_cocotb.host import watch_offers

from ..stimulus import between, random_bits
from .ports import Ports


async def _queue_frame(ports: Ports) -> list[tuple[int, bool]]:
    """Reserve room, put a prediction or a sample's votes in, and return the beats with their TLAST."""
    core, rng = ports.core, ports.rng
    await ports.until("has_room", 1000)
    await ports.pulse(reserve=1)
    if rng.random() < 0.5:
        beats = [random_bits(rng, BEAT_BITS) for _ in range(core.max_classes + 1)]
        for number, beat in enumerate(beats, start=1):
            await ports.pulse(prediction={"valid": 1, "last": number == len(beats), "data": beat})
    else:
        rows = rng.integers(2, size=(between(rng, 1, core.max_rows), core.votes_per_cycle))
        for row, bits in enumerate(rows):
            await ports.pulse(votes={"valid": 1, "last": row == len(rows) - 1, "row": row, "fires": integer(bits)})
        beats = [integer(rows.ravel()[first:][:BEAT_BITS]) for first in range(0, rows.size, BEAT_BITS)]
    await ports.idle(ports.block.latency)
    return [(beat, number == len(beats)) for number, beat in enumerate(beats, start=1)]


@cocotb.test()
@cocotb.parametrize(ready_share=[0.1, 1.0])
async def results(dut: Any, ready_share: float) -> None:
    ports = await Ports.after_reset(dut, "results")
    signals = (getattr(dut, f"results_frames_{name}") for name in ("tvalid", "tready", "tdata", "tlast"))
    cocotb.start_soon(watch_offers(dut.aclk, *signals))
    received = []

    async def receive() -> None:
        while True:
            await ports.cycle(frames_tready=ports.rng.random() < ready_share)
            if ports["frames_tvalid"] and ports["frames_tready"]:
                received.append((ports["frames_tdata"], ports["frames_tlast"]))

    wanted = [beat for _ in range(FRAMES) for beat in await _queue_frame(ports)]
    assert ports["pending"] and not ports["has_room"]
    cocotb.start_soon(receive())
    wanted += [beat for _ in range(20) for beat in await _queue_frame(ports)]
    for _ in range(2000):
        await ports.cycle()
        if not ports["pending"]:
            break
    assert received == wanted
    await ports.idle(20)
    assert received == wanted and ports["has_room"] and not ports["pending"]
