"""Start a sample only when nothing downstream can stall it."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from gibbs_hw.spec import CoreSpec

from .. import layouts
from ..layouts import Operation
from ..lib.pipeline import named, timer
from .intake import sample_tag


class Starter(wiring.Component):
    """The part of `Sequencer` and `Scanner` that decides when the next sample may begin its walk.

    Samples start at least `min_period` apart. `operation` holds for every sample in the pipeline: before it
    changes, the pipeline gets `drain_cycles` to empty, counted from the last cycle in which it was `busy`.

    A sample with a result waits for `has_room`, and pulses `reserve`. One that the margin rule learns does the same
    with `has_place` and `reserve_place`. One that finds the weights that it needs `stale` raises `needs_weights`,
    and waits until they are not and `enable` is back.
    """

    def __init__(self, core: CoreSpec, members: dict[str, Any], *, min_period: int, drain_cycles: int) -> None:
        self._core, self._min_period, self._drain_cycles = core, min_period, drain_cycles
        super().__init__(
            {
                "sample": In(stream.Signature(sample_tag(core))),
                "in_use": In(layouts.in_use(core)),
                **dict.fromkeys(["enable", "stale", "has_room", "has_place", "busy"], In(1)),
                **dict.fromkeys(["needs_weights", "reserve", "reserve_place", "idle"], Out(1)),
                "operation": Out(Operation),
                **members,
            }
        )

    def walk(self, m: Module, waiting: Value, walking: Value) -> tuple[Value, Value]:
        """Go through a sample while `walking`. Return what is high in the walk's first step, and in its last."""
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        operation = self.sample.payload.operation
        restart_period, period_over = timer(m, "period", self._min_period)
        restart_drain, drained = timer(m, "drain", self._drain_cycles)
        predicts = operation == Operation.PREDICT
        has_result = named(m, predicts | (operation == Operation.VOTES))
        learns = (operation == Operation.LEARN) | (operation == Operation.RELEARN)
        corrects = named(m, learns & layouts.margin_in_use(self._core, self.in_use))
        finished = Signal()

        m.d.sync += [self.reserve.eq(0), self.reserve_place.eq(0)]
        with m.FSM() as fsm:
            with m.State("WAIT"), m.If(self.sample.valid & self.enable & (drained | (operation == self.operation))):
                with m.If((predicts | corrects) & self.stale):
                    with m.If(drained):
                        m.next = "WEIGHTS"
                with m.Elif(period_over & (self.has_room | ~has_result) & (self.has_place | ~corrects)):
                    m.d.sync += [self.operation.eq(operation), self.reserve.eq(has_result)]
                    m.d.sync += self.reserve_place.eq(corrects)
                    m.next = "WALK"
            with m.State("WEIGHTS"):
                m.d.comb += self.needs_weights.eq(1)
                with m.If(~self.enable):
                    m.next = "WAIT"
            with m.State("WALK"), m.If(finished):
                m.next = "RELEASE"
            with m.State("RELEASE"):
                m.d.comb += self.sample.ready.eq(1)
                m.next = "WAIT"
        first_step, last_step = self.walk(m, fsm.ongoing("WAIT"), fsm.ongoing("WALK"))
        m.d.comb += [
            restart_period.eq(first_step),
            finished.eq(last_step),
            restart_drain.eq(fsm.ongoing("WALK") | self.busy),
            self.idle.eq(fsm.ongoing("WAIT") & drained),
        ]
        return m
