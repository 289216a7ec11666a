"""The core inside your own Amaranth design: an LED that learns which positions of eight switches should light it.

python docs/examples/in_amaranth.py            simulates it
python docs/examples/in_amaranth.py DIR        writes its build for an iCEBreaker
"""

import sys
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator, SimulatorContext
from amaranth_boards.icebreaker import ICEBreakerPlatform

from gibbs_hw import CoreSpec, VerilogCore
from gibbs_hw.frames import LABEL_SHIFT, Opcode

SWITCHES = 8
# The core wakes up configured for all that it holds, so this design writes no register.
SPEC = CoreSpec(
    max_features=SWITCHES,
    max_planes=1,
    max_perceptrons=16,
    max_classes=2,
    lanes=2,
    word_bits=SWITCHES,
    votes_per_cycle=1,
    margin_rule=False,
)


class LearningLamp(wiring.Component):
    """While `teach` is high it learns that `switches` mean `wanted`. Otherwise it predicts, and sets `lamp`."""

    switches: In(SWITCHES)
    teach: In(1)
    wanted: In(1)
    lamp: Out(1)
    sampled: Out(1)
    answered: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = VerilogCore(SPEC, name="lamp_core")
        samples, results = core.s_axis, core.m_axis

        # A frame is a header and one plane. A beat must stay as it is until the core takes it.
        plane = Signal(SWITCHES)
        with m.If(~samples.tvalid):
            header = Mux(self.teach, self.wanted << LABEL_SHIFT | Opcode.LEARN.value, Opcode.PREDICT.value)
            m.d.sync += [samples.tvalid.eq(1), samples.tdata.eq(header), plane.eq(self.switches)]
            m.d.comb += self.sampled.eq(1)
        with m.Elif(samples.tready):
            m.d.sync += [samples.tdata.eq(plane), samples.tlast.eq(~samples.tlast), samples.tvalid.eq(~samples.tlast)]

        # A result is a score for each class, and then the winner.
        m.d.comb += results.tready.eq(1)
        m.d.sync += self.answered.eq(results.tvalid & results.tlast)
        with m.If(results.tvalid & results.tlast):
            m.d.sync += self.lamp.eq(results.tdata[0])
        return m


class OnIcebreaker(Elaboratable):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.lamp = lamp = LearningLamp()
        levels = Attrs(IO_STANDARD="SB_LVCMOS")
        platform.add_resources(
            [
                Resource("switches", 0, Pins("1 2 3 4 7 8 9 10", dir="i", conn=("pmod", 0)), levels),
                Resource("buttons", 0, Pins("1 2", dir="i", conn=("pmod", 1)), levels),
            ]
        )
        m.submodules.switches = switches = io.Buffer("i", platform.request("switches", dir="-"))
        m.submodules.buttons = buttons = io.Buffer("i", platform.request("buttons", dir="-"))
        m.submodules.led = led = io.Buffer("o", platform.request("led", dir="-"))
        m.submodules.inputs = FFSynchronizer(Cat(switches.i, buttons.i), Cat(lamp.switches, lamp.teach, lamp.wanted))
        m.d.comb += led.o.eq(lamp.lamp)
        return m


def simulate() -> None:
    lamp = LearningLamp()
    lessons = [(0b00001111, 1), (0b00000111, 1), (0b11110000, 0), (0b11100000, 0)]
    questions = [0b00001110, 0b01110000]

    async def operator(context: SimulatorContext) -> None:
        for switches, wanted in [*lessons, *((question, None) for question in questions)]:
            context.set(lamp.switches, switches)
            context.set(lamp.teach, wanted is not None)
            context.set(lamp.wanted, wanted or 0)
            await context.tick().until(lamp.sampled)

    async def observer(context: SimulatorContext) -> None:
        for question in questions:
            (lit,) = await context.tick().sample(lamp.lamp).until(lamp.answered)
            print(f"switches {question:08b}: the lamp is {'on' if lit else 'off'}")

    simulator = Simulator(lamp)
    simulator.add_clock(1e-6)
    simulator.add_testbench(operator)
    simulator.add_testbench(observer)
    simulator.run()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        ICEBreakerPlatform().build(OnIcebreaker(), do_build=False).extract(sys.argv[1])
    else:
        simulate()
