"""Reads and writes of a tally share one address, so only content that is built in can show a wrong one."""

from itertools import product

import numpy as np
import pytest
from amaranth.sim import Simulator

from gibbs_hw.gateware.tally import Tally, TallyAction
from gibbs_ref import Tallies
from small_cores import EVERY_CORE


@pytest.mark.parametrize("name", ["odd", "narrow", "stamps"])
def test_each_built_in_tally_is_at_its_own_address(name):
    core = EVERY_CORE[name]
    fires = 1 + np.arange(core.max_classes * core.max_perceptrons).reshape(core.max_classes, -1)
    counts = fires[:, -1]
    tally, found = Tally(core, Tallies(fires, counts)), []

    async def bench(context):
        for label, perceptron in product(range(core.max_classes), range(core.max_perceptrons)):
            row, slot = divmod(perceptron, core.votes_per_cycle)
            context.set(tally.request, {"action": TallyAction.READ, "label": label, "row": row, "slots": 1 << slot})
            await context.tick()
            context.set(tally.request, {})
            found.append(await context.tick().sample(tally.reply.tally, tally.reply.count).until(tally.reply.valid))

    simulator = Simulator(tally)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run_until(1e-2)
    assert found == [(number, count) for row, count in zip(fires, counts, strict=True) for number in row]
