"""Walk each sample through the array, and start it only when nothing downstream can stall it."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..spec import CoreSpec
from . import layouts
from .layouts import Operation
from .pipeline import index, named, step
from .sample_buffer import sample_tag


class Sequencer(wiring.Component):
    """Issues a `fetch` a cycle: each word of each plane, the highest plane first, for each group of perceptrons.

    Groups start at least `rows_per_group` cycles apart, which is how long their votes take to leave the array,
    and samples at least `min_period` apart. `operation` holds for every sample in the pipeline: before it
    changes, the pipeline gets `drain_cycles` to empty.

    A sample with a result waits for `has_room`, and pulses `reserve`. A prediction that finds the weights `stale`
    raises `needs_weights`, and waits until they are not and `enable` is back.
    """

    def __init__(self, core: CoreSpec, *, min_period: int, drain_cycles: int) -> None:
        self._core, self._min_period, self._drain_cycles = core, min_period, drain_cycles
        super().__init__(
            {
                "sample": In(stream.Signature(sample_tag(core))),
                "in_use": In(layouts.in_use(core)),
                "last_word": In(index(core.max_words)),
                "last_group": In(index(core.max_groups)),
                "enable": In(1),
                "stale": In(1),
                "has_room": In(1),
                "needs_weights": Out(1),
                "reserve": Out(1),
                "operation": Out(Operation),
                "fetch": Out(layouts.fetch(core)),
                "marks": Out(layouts.word_marks(core)),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        fetch, marks, tag = self.fetch, self.marks, self.sample.payload

        def timer(name: str, cycles: int) -> tuple[Signal, Signal]:
            """A restart input, and an output that is high from `cycles` cycles after it."""
            restart, left = Signal(name=f"restart_{name}"), Signal(index(cycles), name=f"{name}_left")
            expired = Signal(name=f"{name}_over", init=1)
            with m.If(restart):
                m.d.sync += [left.eq(cycles - 1), expired.eq(cycles <= 1)]
            with m.Elif(~expired):
                m.d.sync += [left.eq(left - 1), expired.eq(left == 1)]
            return restart, expired

        restart_group, group_over = timer("group", self._core.rows_per_group)
        restart_period, period_over = timer("period", self._min_period)
        restart_drain, drained = timer("drain", self._drain_cycles)

        at_group_start = Signal(init=1)
        last_word = named(m, fetch.word == self.last_word)
        ends_group = named(m, last_word & (fetch.plane == 0))
        predicts = tag.operation == Operation.PREDICT
        has_result = named(m, predicts | (tag.operation == Operation.VOTES))

        m.d.sync += self.reserve.eq(0)
        with m.FSM() as fsm:
            with m.State("WAIT"):
                m.d.sync += [fetch.word.eq(0), fetch.plane.eq(self.in_use.last_plane), fetch.group.eq(0)]
                with m.If(self.sample.valid & self.enable & (drained | (tag.operation == self.operation))):
                    with m.If(predicts & self.stale):
                        with m.If(drained):
                            m.next = "WEIGHTS"
                    with m.Elif(period_over & (self.has_room | ~has_result)):
                        m.d.sync += [self.operation.eq(tag.operation), self.reserve.eq(has_result)]
                        m.next = "ISSUE"
            with m.State("WEIGHTS"):
                m.d.comb += self.needs_weights.eq(1)
                with m.If(~self.enable):
                    m.next = "WAIT"
            with m.State("ISSUE"):
                m.d.comb += restart_drain.eq(1)
                with m.If(group_over | ~at_group_start):
                    m.d.comb += [
                        marks.starts_group.eq(at_group_start),
                        marks.starts_plane.eq(fetch.word == 0),
                        marks.ends_group.eq(ends_group),
                        restart_group.eq(at_group_start),
                        restart_period.eq(at_group_start & marks.first_group),
                    ]
                    m.d.sync += [step(fetch.word, last_word), at_group_start.eq(ends_group)]
                    with m.If(ends_group):
                        m.d.sync += [fetch.plane.eq(self.in_use.last_plane), fetch.group.eq(fetch.group + 1)]
                        with m.If(fetch.group == self.last_group):
                            m.next = "RELEASE"
                    with m.Elif(last_word):
                        m.d.sync += fetch.plane.eq(fetch.plane - 1)
            with m.State("RELEASE"):
                m.d.comb += self.sample.ready.eq(1)
                m.next = "WAIT"
        m.d.comb += [
            marks.first_group.eq(fetch.group == 0),
            marks.label.eq(tag.label),
            self.idle.eq(fsm.ongoing("WAIT") & drained),
        ]
        return m
