"""Run one job at a time between samples: a command, new weights, or the host's access to the state."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from gibbs_ref.spec import MAX_SNAPSHOTS, SEED_BITS

from ..registers import Command
from ..spec import CoreSpec
from . import layouts
from .front_ends.image.geometry import Geometry
from .host.register_file import COMMAND_STREAM, settings_layout
from .layouts import Operation
from .lib.pipeline import index, named, registered, step
from .lib.ram import ram_awake
from .rules.margin.corrector import correction_latency
from .rules.margin.snapshots import COUNT_SHAPE
from .tally import TallyAction, change_latency, tally_request

_JOBS = {
    "any": ["make_perceptrons", "weigh"],
    "margin": ["fill_table", "invert"],
    "convolution": ["restart_thresholds", "bisect"],
}
"""The pulses that start other blocks. `job_done` answers each."""


class Control(wiring.Component):
    """A command holds new frames back, and runs once `samples_idle` says that the earlier ones are through.

    `stale` says that a sample needs `weigh` first. A change that comes while the weights are being made leaves
    them stale. `request` is all zeros when it asks for nothing. `configures` is high in the cycle that CONFIGURE takes
    the settings.

    With `preloaded`, the CONFIGURE that follows a reset keeps what the memories hold. That ends for good when the host
    configures the core, or when a reset comes while the core is `learning` or otherwise changing its state.
    """

    def __init__(self, core: CoreSpec, *, preloaded: bool = False) -> None:
        self._core, self._preloaded = core, preloaded
        self._jobs = _JOBS["any"] + _JOBS["margin"] * core.margin_rule + _JOBS["convolution"] * core.convolutional
        members = {
            "command": In(COMMAND_STREAM),
            "unsuited": Out(1),
            "configures": Out(1),
            "settings": In(settings_layout(core)),
            "in_use": Out(layouts.in_use(core)),
            "seed": Out(SEED_BITS),
            **dict.fromkeys(["samples_idle", "learning", "accessing", "job_done"], In(1)),
            **dict.fromkeys(["hold_frames", "run_samples", "may_access", *self._jobs], Out(1)),
            **dict.fromkeys(["outdates_weights", "wrote_weight", "needs_weights"], In(1)),
            **dict.fromkeys(["stale", "weights_outdated", "keep_weights"], Out(1)),
            "request": Out(tally_request(core)),
        }
        if core.margin_rule:
            members |= {"snapshots": In(COUNT_SHAPE), "add_snapshot": Out(1), "clear_snapshots": Out(1)}
        members |= {"surveying": In(1)} if core.convolutional else {"probe": Out(stream.Signature(Operation))}
        super().__init__(members)

    def _proposed(self, m: Module) -> tuple[dict[str, Any], Value]:
        """What CONFIGURE would put in use, and whether it can."""
        core, settings = self._core, self.settings
        sizes = {"last_class": settings.classes - 1} | ({"margin_rule": settings.rule} if core.margin_rule else {})
        if not core.convolutional:
            names = {"last_feature": "features", "last_plane": "planes", "last_perceptron": "perceptrons"}
            return sizes | {last: settings[name] - 1 for last, name in names.items()}, Const(1)
        m.submodules.geometry = geometry = Geometry(core)
        m.d.comb += geometry.settings.eq(settings)
        return sizes | {"geometry": geometry.geometry, "last_perceptron": geometry.last_perceptron}, geometry.possible

    def _keeps_state(self, m: Module, booting: Value, changing: Value) -> Value:
        if not self._preloaded:
            return Const(0)
        # Neither has a reset, so they can tell what was going on when one came.
        whole, was_changing = Signal(init=1, reset_less=True), registered(m, changing & ~booting)
        with m.If(Mux(booting, was_changing, self.configures)):
            m.d.sync += whole.eq(0)
        return whole

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, command, request = self._core, self.command.payload, self.request
        margin_rule = layouts.margin_in_use(core, self.in_use)
        proposed, possible = self._proposed(m)
        booting, changing = Signal(init=1), Signal()
        keeps_state = self._keeps_state(m, booting, changing)

        awake = ram_awake(m)
        sweep_action, norms_outdated = Signal(TallyAction), Signal()
        label, row = Signal(layouts.class_shape(core)), Signal(index(core.max_rows))
        last_class, last_row = named(m, label == core.max_classes - 1), named(m, row == core.max_rows - 1)
        settle_cycles = correction_latency(core) if core.margin_rule else change_latency(core)
        wait = Signal(range(settle_cycles + 1), init=Geometry.latency - 1)

        def start(job: Signal, state: str) -> None:
            m.d.sync += job.eq(1)
            m.next = state

        def sweep(action: Any) -> None:
            m.d.sync += sweep_action.eq(action)
            m.next = "SWEEP"

        def clear_unless_kept() -> None:
            m.d.sync += self.weights_outdated.eq(1)
            sweep(TallyAction.WRITE)
            with m.If(keeps_state):
                m.next = "RUN"

        def weigh(keep_weights: Any) -> None:
            m.d.sync += [self.keep_weights.eq(keep_weights), self.weights_outdated.eq(0), norms_outdated.eq(0)]
            start(self.weigh, "WEIGH")

        m.d.sync += [*(getattr(self, job).eq(0) for job in self._jobs), self.unsuited.eq(0), request.eq(0)]
        with m.If(self.wrote_weight):
            m.d.sync += [self.weights_outdated.eq(0), norms_outdated.eq(1)]
        with m.FSM(init="WAKE" if core.convolutional else "COMMAND") as fsm:
            with m.State("RUN"):
                m.d.sync += booting.eq(0)
                with m.If(self.needs_weights):
                    weigh(~self.weights_outdated)
                with m.Elif(self.samples_idle & self.command.valid & ~self.accessing):
                    m.next = "COMMAND"

            with m.State("COMMAND"):
                m.d.comb += self.command.ready.eq(1)
                with m.If((command == Command.CONFIGURE) & possible):
                    m.d.comb += self.configures.eq(1)
                    m.d.sync += [self.seed.eq(self.settings.seed), *(self.in_use[k].eq(v) for k, v in proposed.items())]
                    m.next = "TAKE_SEED"
                with m.Elif(command == Command.CLEAR):
                    sweep(TallyAction.WRITE)
                with m.Elif((command == Command.HALVE) & ~margin_rule):
                    sweep(TallyAction.HALVE)
                with m.Elif(command == Command.WEIGH):
                    weigh(0)
                if core.margin_rule:
                    with m.Elif((command == Command.SNAPSHOT) & margin_rule & (self.snapshots != MAX_SNAPSHOTS)):
                        m.d.comb += self.add_snapshot.eq(1)
                        sweep(TallyAction.SNAPSHOT)
                    with m.Elif((command == Command.AVERAGE) & margin_rule):
                        m.next = "RUN"
                        with m.If(self.snapshots != 0):
                            start(self.invert, "INVERT")
                if core.convolutional:
                    with m.Elif((command == Command.BISECT) & self.surveying):
                        start(self.bisect, "THRESHOLDS")
                with m.Else():
                    m.d.sync += self.unsuited.eq(1)
                    m.next = "RUN"

            # The first CONFIGURE waits here: it has taken its settings, and no memory has been used yet.
            with m.State("TAKE_SEED"), m.If(awake):
                start(self.make_perceptrons, "PERCEPTRONS")
            if core.convolutional:
                with m.State("WAKE"):
                    m.d.sync += wait.eq(wait - 1)
                    with m.If(wait == 0):
                        m.next = "COMMAND"
                with m.State("PERCEPTRONS"), m.If(self.job_done):
                    with m.If(keeps_state):
                        clear_unless_kept()
                    with m.Else():
                        start(self.restart_thresholds, "THRESHOLDS")
                with m.State("THRESHOLDS"), m.If(self.job_done):
                    sweep(TallyAction.WRITE)
            else:
                with m.State("PERCEPTRONS"), m.If(self.job_done):
                    m.next = "PROBE_ZEROS"
                for probe, then in [("PROBE_ZEROS", "PROBE_ONES"), ("PROBE_ONES", "PROBING")]:
                    with m.State(probe):
                        m.d.comb += [self.probe.valid.eq(1), self.probe.payload.eq(getattr(Operation, probe))]
                        with m.If(self.probe.ready):
                            m.next = then
                with m.State("PROBING"):
                    m.d.comb += self.run_samples.eq(1)
                    with m.If(self.samples_idle):
                        clear_unless_kept()

            with m.State("WEIGH"), m.If(self.job_done):
                m.next = "RUN"
                if core.margin_rule:
                    with m.If(margin_rule):
                        start(self.fill_table, "TABLE")
            if core.margin_rule:
                # Raising no counter of a row still sends all of them through the table.
                for state, action in [("TABLE", TallyAction.RAISE), ("INVERT", TallyAction.AVERAGE)]:
                    with m.State(state), m.If(self.job_done):
                        sweep(action)

            clears, refreshes = (sweep_action == action for action in (TallyAction.WRITE, TallyAction.RAISE))
            with m.State("SWEEP"):
                m.d.sync += [request.action.eq(sweep_action), request.label.eq(label), request.row.eq(row)]
                m.d.sync += [request.slots.eq(Mux(clears, -1, 0)), request.with_count.eq(last_row)]
                m.d.sync += [step(row, last_row), wait.eq(settle_cycles)]
                with m.If(~refreshes & (sweep_action != TallyAction.SNAPSHOT)):
                    m.d.sync += self.weights_outdated.eq(1)
                with m.If(last_row):
                    m.d.sync += step(label, last_class)
                    with m.If(last_class):
                        m.next = "SETTLE"
            with m.State("SETTLE"):
                m.d.sync += wait.eq(wait - 1)
                with m.If(wait == 0):
                    if core.margin_rule:
                        m.d.comb += self.clear_snapshots.eq(clears | (sweep_action == TallyAction.AVERAGE))
                    m.next = "RUN"

        with m.If(self.outdates_weights):
            m.d.sync += self.weights_outdated.eq(1)
        running = named(m, fsm.ongoing("RUN") & ~self.accessing)
        with m.If(running):
            m.d.comb += self.run_samples.eq(1)
        sweeping = fsm.ongoing("SWEEP") | fsm.ongoing("SETTLE")
        m.d.comb += [
            changing.eq(self.learning | sweeping & ~refreshes),
            self.stale.eq(self.weights_outdated | norms_outdated),
            self.hold_frames.eq(self.command.valid | ~running),
            self.may_access.eq(~self.hold_frames & self.samples_idle),
        ]
        return m
