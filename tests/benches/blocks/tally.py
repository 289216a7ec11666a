"""`Tally`, with its requests as close together as `change_latency` allows."""

from typing import Any

import cocotb
import numpy as np
from numpy.typing import NDArray

from gibbs_hw.gateware.tally import TallyAction, change_latency, reply_latency
from gibbs_ref.spec import TALLY_MAX
from gibbs_sim.in_cocotb.common import integer

from .ports import Ports


class _Bench:
    """Keeps what the block should hold."""

    def __init__(self, ports: Ports) -> None:
        self.ports, self.core = ports, ports.core
        self.fires = np.zeros((self.core.max_classes, self.core.max_rows, self.core.votes_per_cycle), dtype=np.int64)
        self.counts = np.zeros(self.core.max_classes, dtype=np.int64)
        self.pulses = {"learned": 0, "dropped": 0}

    async def change(self, action: Any, label: int, slots: NDArray[Any]) -> None:
        """One request for each row of `slots`, and then the shortest gap before the same again."""
        requests = [
            {"action": action, "label": label, "row": row, "slots": integer(bits), "with_count": row == 0}
            for row, bits in enumerate(slots)
        ]
        await self.run(requests + [{}] * (change_latency(self.core) - len(requests)))

    async def run(self, requests: list[dict[str, Any]]) -> None:
        for request in requests:
            await self.ports.pulse(request=request)
            self.pulses = {name: count + self.ports[name] for name, count in self.pulses.items()}

    async def settle(self) -> None:
        await self.run([{}] * change_latency(self.core))

    async def fill(self, label: int, value: int) -> None:
        self.ports.set(value=value)
        await self.change(TallyAction.WRITE, label, np.ones_like(self.fires[label]))
        await self.settle()
        self.fires[label] = self.counts[label] = value

    async def learn(self, label: int, rows: int, *, counted: bool = True) -> None:
        fired = self.ports.rng.random((rows, self.core.votes_per_cycle)) < 0.7
        await self.change(TallyAction.LEARN, label, fired)
        self.fires[label, :rows] += fired * counted
        self.counts[label] += counted

    async def check(self) -> None:
        await self.settle()
        places = list(np.ndindex(self.fires.shape))
        steps = [
            {"request": {"action": TallyAction.READ, "label": label, "row": row, "slots": 1 << slot}}
            for label, row, slot in places
        ]
        assert await self.ports.stream(steps, "reply", reply_latency(self.core)) == [
            {"valid": 1, "tally": self.fires[place], "count": self.counts[place[0]]} for place in places
        ]


@cocotb.test()
async def tally(dut: Any) -> None:
    bench = _Bench(await Ports.after_reset(dut, "tally"))
    core = bench.core
    for label in range(core.max_classes):
        await bench.fill(label, 0xFFF0 if label else 0)
    for sample in range(60):
        await bench.learn(sample // 20 % core.max_classes, core.max_rows if sample % 5 == 0 else 1)
    await bench.check()
    assert bench.pulses == {"learned": 60, "dropped": 0}

    await bench.fill(1, TALLY_MAX - 1)
    for label, counted in [(1, True), (0, True), (1, False), (0, False)]:
        await bench.learn(label, core.max_rows, counted=counted)
    await bench.check()
    assert bench.pulses == {"learned": 62, "dropped": 2} and bench.ports["full"]

    for label in range(core.max_classes):
        await bench.change(TallyAction.HALVE, label, np.ones_like(bench.fires[label]))
    bench.fires, bench.counts = (bench.fires + 1) // 2, (bench.counts + 1) // 2
    await bench.learn(1, core.max_rows)
    await bench.check()
    assert not bench.ports["full"]
