"""The 32-bit counters, whose high bits no simulation of a whole core reaches."""

import pytest
from amaranth import Fragment
from amaranth.sim import Simulator

from gibbs_hw.gateware.host.register_file import RegisterFile
from gibbs_hw.registers import DATA_BITS, Register, Status
from small_cores import CORES

CAUSES = {
    Register.LEARNED: ("learned", 1),
    Register.PREDICTED: ("predicted", 1),
    Register.CORRECTED: ("corrected", 1),
    Register.CYCLES: ("status", Status.BUSY.value),
}


@pytest.mark.parametrize("register", CAUSES, ids=lambda register: register.name)
def test_a_counter_carries_into_every_bit_and_then_wraps(register):
    registers = RegisterFile(CORES["odd"])
    design = Fragment.get(registers, None)
    flip_flops = (signal for statement in design.statements["sync"] for signal in statement._lhs_signals())
    counter = next(signal for signal in flip_flops if signal.name == register.name.lower())
    (cause, level), access, found = CAUSES[register], registers.access, []

    async def pulse(context, signal, value):
        context.set(signal, value)
        await context.tick()
        context.set(signal, 0)

    async def bench(context):
        context.set(access.address, register.address)
        for bits in range(DATA_BITS + 1):
            context.set(counter, (1 << bits) - 1)
            await pulse(context, getattr(registers, cause), level)
            await pulse(context, access.start, 1)
            (reply,) = await context.tick().sample(access.reply).until(access.done)
            found.append(reply)

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run_until(1e-3)
    assert found == [1 << bit for bit in range(DATA_BITS)] + [0]
