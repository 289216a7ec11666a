"""Carry out the host's read or write of one count, tally, weight or threshold, or of the number of snapshots."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gibbs_hw.spec import CoreSpec
from gibbs_ref.spec import TALLY_BITS

from .. import layouts
from ..front_ends.image.thresholds import threshold_access
from ..rules.margin.snapshots import COUNT_SHAPE
from ..tally import TALLY_REPLY, TallyAction, change_latency, tally_request
from .register_file import state_access


class StatePort(wiring.Component):
    """An access is refused unless it is `allowed` as it starts, so that the bus never waits on a stream.

    `busy` is high from the next cycle until its answer. `request`, `votes` and `write` are all zeros when they ask
    for nothing. `wrote_tally` and `wrote_weight` pulse at those writes.
    """

    def __init__(self, core: CoreSpec) -> None:
        self._core = core
        members = {
            "state": In(state_access(core)),
            "allowed": In(1),
            **dict.fromkeys(["busy", "wrote_tally", "wrote_weight"], Out(1)),
            "request": Out(tally_request(core)),
            "value": Out(TALLY_BITS),
            "reply": In(TALLY_REPLY),
            "votes": Out(layouts.vote_row(core)),
            "sums": In(layouts.class_sum(core)),
            "write": Out(layouts.weight_write(core)),
        }
        if core.margin_rule:
            members |= {"snapshots": In(COUNT_SHAPE), "write_snapshots": Out(1)}
        if core.convolutional:
            access = threshold_access(core)
            members |= {"threshold": Out(access), "threshold_done": In(1), "threshold_value": In(access["value"].shape)}
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, state, request = self._core, self.state, self.request
        settling = Signal(range(change_latency(core) + 1))

        def answer(value: Any) -> None:
            m.d.sync += [state.done.eq(1), state.refused.eq(0), state.reply.eq(value)]
            m.next = "IDLE"

        m.d.sync += [request.eq(0), self.votes.eq(0), self.write.eq(0)]
        m.d.sync += [state.done.eq(state.start), state.refused.eq(1), settling.eq(change_latency(core))]
        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(state.start & self.allowed):
                m.d.sync += state.done.eq(0)
                m.next = "ACCESS"
            with m.State("ACCESS"):
                cursor_row, slot = layouts.row_of(core, state.perceptron), layouts.slot_mask(core, state.perceptron)
                with m.If(state.weight & state.writes):
                    m.d.sync += [self.write.valid.eq(1), self.write.weight.eq(state.value)]
                    m.d.sync += [self.write.label.eq(state.label), self.write.perceptron.eq(state.perceptron)]
                    m.d.comb += self.wrote_weight.eq(1)
                    m.next = "WRITTEN"
                with m.Elif(state.weight):
                    m.d.sync += [self.votes.valid.eq(1), self.votes.last.eq(1)]
                    m.d.sync += [self.votes.row.eq(cursor_row), self.votes.fires.eq(slot)]
                    m.next = "READ_WEIGHT"
                if core.margin_rule:
                    with m.Elif(state.snapshots):
                        m.d.comb += self.write_snapshots.eq(state.writes)
                        answer(self.snapshots)
                if core.convolutional:
                    with m.Elif(state.threshold):
                        m.d.comb += self.threshold.start.eq(1)
                        m.next = "THRESHOLD"
                with m.Else():
                    m.d.sync += request.action.eq(Mux(state.writes, TallyAction.WRITE, TallyAction.READ))
                    m.d.sync += [request.label.eq(state.label), request.row.eq(cursor_row)]
                    m.d.sync += [request.slots.eq(Mux(state.count, 0, slot)), request.with_count.eq(state.count)]
                    m.d.comb += self.wrote_tally.eq(state.writes)
                    m.next = "READ_TALLY"
                    with m.If(state.writes):
                        m.next = "WRITTEN"
            with m.State("READ_TALLY"), m.If(self.reply.valid):
                answer(Mux(state.count, self.reply.count, self.reply.tally))
            weight = Signal(layouts.weight_shape(core))
            with m.State("READ_WEIGHT"), m.If(self.sums.valid):
                with m.If(self.sums.label == state.label):
                    m.d.sync += weight.eq(self.sums.total)
                with m.If(self.sums.label == core.max_classes - 1):
                    m.next = "GIVE_WEIGHT"
            with m.State("GIVE_WEIGHT"):
                answer(weight)
            with m.State("WRITTEN"):
                m.d.sync += settling.eq(settling - 1)
                with m.If(settling == 0):
                    answer(0)
            if core.convolutional:
                with m.State("THRESHOLD"), m.If(self.threshold_done):
                    answer(self.threshold_value)

        # Zero between accesses, which is what clearing the tallies writes.
        m.d.sync += self.value.eq(Mux(self.busy, state.value, 0))
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))
        if core.convolutional:
            m.d.comb += [self.threshold.writes.eq(state.writes), self.threshold.value.eq(state.value)]
            m.d.comb += self.threshold.filter.eq(state.perceptron)
        return m
