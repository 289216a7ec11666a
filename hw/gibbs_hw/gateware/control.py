"""Run one job at a time between samples: a command, new weights, or the host's access to the state."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from gibbs_ref.spec import SEED_BITS, TALLY_BITS

from ..registers import Command
from ..spec import CoreSpec
from . import layouts
from .layouts import Operation
from .pipeline import index, named, step
from .register_file import COMMAND_STREAM, settings_layout, state_access
from .tally import TALLY_REPLY, TallyAction, change_latency, tally_request


class Control(wiring.Component):
    """A command holds new frames back, and runs once `samples_idle` says that the earlier ones are through.

    Access to the state is refused unless the core is idle, so that the bus never waits on a stream.
    `stale` says that a prediction needs `weigh` first. A change that comes while the weights are being made leaves
    them stale. `request`, `votes` and `write` are all zeros when they ask for nothing.
    """

    def __init__(self, core: CoreSpec) -> None:
        self._core = core
        super().__init__(
            {
                "command": In(COMMAND_STREAM),
                "state": In(state_access(core)),
                "settings": In(settings_layout(core)),
                "in_use": Out(layouts.in_use(core)),
                "seed": Out(SEED_BITS),
                "samples_idle": In(1),
                "hold_frames": Out(1),
                "run_samples": Out(1),
                "make_strings": Out(1),
                "strings_done": In(1),
                "probe": Out(stream.Signature(Operation)),
                "outdates_weights": In(1),
                "needs_weights": In(1),
                "stale": Out(1),
                "weights_outdated": Out(1),
                "weigh": Out(1),
                "keep_weights": Out(1),
                "weigh_done": In(1),
                "request": Out(tally_request(core)),
                "value": Out(TALLY_BITS),
                "reply": In(TALLY_REPLY),
                "votes": Out(layouts.vote_row(core)),
                "sums": In(layouts.class_sum(core)),
                "write": Out(layouts.weight_write(core)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, state, request = self._core, self.state, self.request
        halving, norms_outdated = Signal(), Signal()
        label, row = Signal(layouts.class_shape(core)), Signal(index(core.max_rows))
        last_class, last_row = named(m, label == core.max_classes - 1), named(m, row == core.max_rows - 1)
        settling = Signal(range(change_latency(core) + 1))

        def weigh(keep_weights: Any) -> None:
            m.d.sync += [self.weigh.eq(1), self.keep_weights.eq(keep_weights)]
            m.d.sync += [self.weights_outdated.eq(0), norms_outdated.eq(0)]
            m.next = "WEIGH"

        def answer(value: Any) -> None:
            m.d.sync += [state.done.eq(1), state.refused.eq(0), state.reply.eq(value)]

        m.d.sync += [self.make_strings.eq(0), self.weigh.eq(0), request.eq(0), self.votes.eq(0), self.write.eq(0)]
        m.d.sync += [state.done.eq(state.start), state.refused.eq(1), settling.eq(change_latency(core))]
        with m.FSM() as fsm:
            with m.State("RUN"):
                with m.If(self.needs_weights):
                    weigh(~self.weights_outdated)
                with m.Elif(self.samples_idle & self.command.valid):
                    m.next = "COMMAND"
                with m.Elif(self.samples_idle & state.start):
                    m.d.sync += state.done.eq(0)
                    m.next = "ACCESS"

            with m.State("COMMAND"):
                m.d.comb += self.command.ready.eq(1)
                m.d.sync += halving.eq(self.command.payload == Command.HALVE)
                with m.If(self.command.payload == Command.CONFIGURE):
                    m.d.sync += [
                        self.seed.eq(self.settings.seed),
                        self.in_use.last_feature.eq(self.settings.features - 1),
                        self.in_use.last_plane.eq(self.settings.planes - 1),
                        self.in_use.last_perceptron.eq(self.settings.perceptrons - 1),
                        self.in_use.last_class.eq(self.settings.classes - 1),
                    ]
                    m.next = "TAKE_SEED"
                with m.Elif(self.command.payload == Command.WEIGH):
                    weigh(0)
                with m.Else():
                    m.next = "SWEEP"
            with m.State("TAKE_SEED"):
                m.d.sync += self.make_strings.eq(1)
                m.next = "STRINGS"
            with m.State("STRINGS"), m.If(self.strings_done):
                m.next = "PROBE_ZEROS"
            for probe, then in [("PROBE_ZEROS", "PROBE_ONES"), ("PROBE_ONES", "PROBING")]:
                with m.State(probe):
                    m.d.comb += [self.probe.valid.eq(1), self.probe.payload.eq(getattr(Operation, probe))]
                    with m.If(self.probe.ready):
                        m.next = then
            with m.State("PROBING"), m.If(self.samples_idle):
                m.next = "SWEEP"
            with m.State("SWEEP"):
                m.d.sync += request.action.eq(Mux(halving, TallyAction.HALVE, TallyAction.WRITE))
                m.d.sync += [request.label.eq(label), request.row.eq(row), request.slots.eq(-1), self.value.eq(0)]
                m.d.sync += [request.with_count.eq(last_row), step(row, last_row), self.weights_outdated.eq(1)]
                with m.If(last_row):
                    m.d.sync += step(label, last_class)
                    with m.If(last_class):
                        m.next = "SETTLE"
            with m.State("WEIGH"), m.If(self.weigh_done):
                m.next = "RUN"

            with m.State("ACCESS"):
                cursor_row, slot = layouts.row_of(core, state.perceptron), layouts.slot_mask(core, state.perceptron)
                with m.If(state.weight & state.writes):
                    m.d.sync += [self.write.valid.eq(1), self.write.weight.eq(state.value)]
                    m.d.sync += [self.write.label.eq(state.label), self.write.perceptron.eq(state.perceptron)]
                    m.d.sync += [self.weights_outdated.eq(0), norms_outdated.eq(1)]
                    m.next = "WRITTEN"
                with m.Elif(state.weight):
                    m.d.sync += [self.votes.valid.eq(1), self.votes.last.eq(1)]
                    m.d.sync += [self.votes.row.eq(cursor_row), self.votes.fires.eq(slot)]
                    m.next = "READ_WEIGHT"
                with m.Else():
                    m.d.sync += request.action.eq(Mux(state.writes, TallyAction.WRITE, TallyAction.READ))
                    m.d.sync += [request.label.eq(state.label), request.row.eq(cursor_row), self.value.eq(state.value)]
                    m.d.sync += [request.slots.eq(Mux(state.count, 0, slot)), request.with_count.eq(state.count)]
                    m.next = "READ_TALLY"
                    with m.If(state.writes):
                        m.d.sync += self.weights_outdated.eq(1)
                        m.next = "WRITTEN"
            with m.State("READ_TALLY"), m.If(self.reply.valid):
                answer(Mux(state.count, self.reply.count, self.reply.tally))
                m.next = "RUN"
            weight = Signal.like(self.write.weight, name="weight")
            with m.State("READ_WEIGHT"), m.If(self.sums.valid):
                with m.If(self.sums.label == state.label):
                    m.d.sync += weight.eq(self.sums.total)
                with m.If(self.sums.label == core.max_classes - 1):
                    m.next = "GIVE_WEIGHT"
            with m.State("GIVE_WEIGHT"):
                answer(weight)
                m.next = "RUN"
            for name in ("WRITTEN", "SETTLE"):
                with m.State(name):
                    m.d.sync += settling.eq(settling - 1)
                    with m.If(settling == 0):
                        if name == "WRITTEN":
                            answer(0)
                        m.next = "RUN"

        with m.If(self.outdates_weights):
            m.d.sync += self.weights_outdated.eq(1)
        m.d.comb += [
            self.stale.eq(self.weights_outdated | norms_outdated),
            self.hold_frames.eq(self.command.valid | ~fsm.ongoing("RUN")),
            self.run_samples.eq(fsm.ongoing("RUN") | fsm.ongoing("PROBING")),
        ]
        return m
