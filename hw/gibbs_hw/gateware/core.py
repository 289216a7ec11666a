"""The whole core: the blocks, and the wires between them."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from gibbs_ref import InputError, Model

from ..registers import Error, Status
from ..spec import CoreSpec
from . import layouts
from .control import Control
from .decision import Decision
from .front_ends.dense.front_end import dense
from .front_ends.image.front_end import convolutional
from .host.axi_lite import AxiLitePort
from .host.buses import AXI_LITE, AXI_STREAM
from .host.mailbox import Mailbox
from .host.register_file import RegisterFile
from .host.results import Results
from .host.state_port import StatePort
from .layouts import Operation
from .lib.pipeline import either, registered
from .rules.gibbs.weigher import Weigher
from .rules.margin.corrector import Corrector
from .rules.margin.sinh import Sinh
from .rules.margin.snapshots import Snapshots
from .tally import Tally, TallyAction, change_latency, tally_request
from .weighted_sum import WeightedSum


def min_period(core: CoreSpec) -> int:
    """The fewest cycles between samples: a prediction's frame must be out, and a tally's change stored."""
    return max(core.max_classes + 1, change_latency(core))


def check_model(core: CoreSpec, model: Model) -> None:
    """Raise `InputError` unless the core can wake up with this model."""
    if model.is_float:
        raise InputError("the model was learned with --engine float, and no core can hold it")
    core.check_holds(model.settings)
    if model.settings.convolution and model.thresholds is None:
        raise InputError("the model has seen no images, so its filters have no thresholds yet")


class GibbsCore(wiring.Component):
    """A classifier that learns and predicts the sample frames on `s_axis`, and answers on `m_axis`.

    `s_axi` is the AXI4-Lite port of the registers. Everything runs in the `sync` domain. After reset the core
    configures itself, for its full capacity or with `model` in it, and holds frames back until it has.
    The `mailbox` lets a CPU send and receive frames through the registers, and drives `irq`, which stays low without.
    docs/interface.md has the frames and registers, and docs/theory.md the timing.
    """

    def __init__(self, spec: CoreSpec | None = None, *, model: Model | None = None, mailbox: bool = True) -> None:
        self.spec, self._model, self._has_mailbox = spec or CoreSpec(), model, mailbox
        super().__init__({"s_axis": In(AXI_STREAM), "m_axis": Out(AXI_STREAM), "s_axi": In(AXI_LITE), "irq": Out(1)})
        if model:
            check_model(self.spec, model)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, model = self.spec, self._model
        settings, tallies = (model.settings, model.tallies) if model else (None, None)
        m.submodules.axi_lite = axi_lite = AxiLitePort()
        m.submodules.registers = registers = RegisterFile(core, settings, mailbox=self._has_mailbox)
        m.submodules.control = control = Control(core, preloaded=model is not None)
        m.submodules.state_port = port = StatePort(core)
        m.submodules.tally = tally = Tally(core, tallies)
        m.submodules.weigher = weigher = Weigher(core)
        m.submodules.weighted_sum = weighted_sum = WeightedSum(core)
        m.submodules.decision = decision = Decision(core)
        m.submodules.results = results = Results(core)
        to_results = weighted_sum.latency + core.max_classes + 1 + decision.latency + results.latency
        timing = {"min_period": min_period(core), "after_votes": max(to_results, change_latency(core))}
        if core.convolutional:
            front = convolutional(m, core, control, port, tally, model, **timing)
        else:
            front = dense(m, core, control, **timing)
        buffer, starter, row = front.buffer, front.starter, front.votes

        connect(m, flipped(self.s_axi), axi_lite.bus)
        connect(m, axi_lite.access, registers.access)
        connect(m, registers.command, control.command)
        connect(m, registers.state, port.state)
        connect(m, buffer.sample, starter.sample)
        m.d.comb += [block.in_use.eq(control.in_use) for block in (registers, weigher, decision)]
        mailbox_status = self._join_streams(m, buffer.frames, results.frames, empty=buffer.idle & ~results.pending)

        def does(name: str, *operations: Any, only_if: Any = 1) -> Value:
            return registered(m, Cat(starter.operation == each for each in operations).any() & only_if, name)

        # From the votes to the tallies or a result.
        margin_rule = layouts.margin_in_use(core, control.in_use)
        tallying = does("tallying", Operation.LEARN, only_if=~margin_rule)
        surveying = does("surveying", Operation.SURVEY, only_if=core.convolutional)
        correcting = does("correcting", Operation.LEARN, Operation.RELEARN, only_if=margin_rule)
        predicting, reporting = does("predicting", Operation.PREDICT), does("reporting", Operation.VOTES)
        learn = Signal(tally_request(core))
        with m.If(row.valid & (tallying | surveying)):
            m.d.comb += [learn.action.eq(TallyAction.LEARN), learn.with_count.eq(row.first), learn.row.eq(row.row)]
            m.d.comb += [learn.label.eq(Mux(surveying, 0, row.label)), learn.slots.eq(row.fires)]
        requests = [learn, front.request, control.request, port.request, weigher.request]
        summed = [Mux(row.valid & predicting, row, 0), port.votes, weigher.votes]
        jobs_done, busy = [front.job_done, weigher.done], [front.busy]
        if core.margin_rule:
            corrector, margin_job_done = self._add_margin_rule(m)
            m.d.comb += [
                corrector.votes.eq(row),
                corrector.votes.valid.eq(row.valid & correcting),
                corrector.counting.eq(does("counting", Operation.LEARN)),
                corrector.reserve.eq(starter.reserve_place),
                starter.has_place.eq(corrector.has_room),
            ]
            requests.append(corrector.request)
            summed.append(corrector.scored)
            jobs_done.append(margin_job_done)
            busy.append(corrector.busy)
        m.d.comb += [
            tally.request.eq(either(*requests)),
            tally.value.eq(port.value),
            weighted_sum.votes.eq(either(*summed)),
            weighted_sum.write.eq(either(port.write, weigher.write)),
            decision.sums.eq(weighted_sum.sums),
            decision.sums.valid.eq(weighted_sum.sums.valid & registered(m, control.run_samples & predicting)),
            decision.norm.eq(weigher.norm),
            decision.facts.eq(weigher.facts),
            results.reserve.eq(starter.reserve),
            results.prediction.eq(decision.result),
            results.votes.eq(row),
            results.votes.valid.eq(row.valid & reporting),
        ]

        # Jobs between samples.
        samples_idle = buffer.idle & starter.idle
        m.d.comb += [
            control.settings.eq(registers.settings),
            control.samples_idle.eq(samples_idle),
            control.learning.eq(~starter.idle & (tallying | correcting)),
            control.accessing.eq(port.busy),
            control.job_done.eq(either(*jobs_done)),
            control.outdates_weights.eq(registers.weighing_changed | port.wrote_tally | tally.learned & ~margin_rule),
            control.wrote_weight.eq(port.wrote_weight),
            control.needs_weights.eq(starter.needs_weights),
            port.allowed.eq(control.may_access),
            buffer.hold.eq(control.hold_frames),
            starter.enable.eq(control.run_samples & front.has_room),
            starter.stale.eq(control.stale),
            starter.has_room.eq(results.has_room),
            starter.busy.eq(either(*busy)),
            weigher.start.eq(control.weigh),
            weigher.keep_weights.eq(control.keep_weights),
            weigher.beta.eq(registers.settings.beta),
            weigher.balanced.eq(registers.settings.balanced),
        ]
        for block in (port, weigher):
            m.d.comb += [block.reply.eq(tally.reply), block.sums.eq(weighted_sum.sums)]

        status = {
            Status.BUSY: control.hold_frames | ~samples_idle | mailbox_status[Status.SENDING],
            Status.RESULT: results.pending,
            Status.STALE: control.weights_outdated,
            Status.FULL: tally.full,
            Status.RESET: registers.was_reset,
            **mailbox_status,
        }
        faults = {Error.OVERFLOW: tally.dropped, Error.UNSUITED: control.unsuited}
        m.d.comb += [
            registers.status.eq(registered(m, Cat(status[flag] for flag in Status), "status")),
            registers.errors.eq(buffer.errors | Cat(faults.get(error, Const(0)) for error in Error)),
            registers.learned.eq(tally.learned & ~surveying),
            registers.predicted.eq(decision.result.valid & decision.result.last),
        ]
        return m

    def _join_streams(self, m: Module, samples: Any, results: Any, *, empty: Value) -> dict[Status, Value]:
        """Join the frames to the ports, through the mailbox if there is one. Return the mailbox's bits of STATUS."""
        flags = (Status.SENDING, Status.RECEIVED, Status.LAST)
        if not self._has_mailbox:
            connect(m, flipped(self.s_axis), samples)
            connect(m, flipped(self.m_axis), results)
            return dict.fromkeys(flags, Const(0))
        registers = m.submodules.registers
        m.submodules.mailbox = mailbox = Mailbox()
        connect(m, flipped(self.s_axis), mailbox.s_axis)
        connect(m, flipped(self.m_axis), mailbox.m_axis)
        connect(m, mailbox.samples, samples)
        connect(m, mailbox.results, results)
        connect(m, registers.mailbox, mailbox.access)
        m.d.comb += [mailbox.empty.eq(empty), registers.result_waits.eq(results.tvalid), self.irq.eq(registers.irq)]
        m.d.comb += registers.configures.eq(m.submodules.control.configures)
        return dict(zip(flags, (mailbox.access.sending, mailbox.access.received, mailbox.access.last), strict=True))

    def _add_margin_rule(self, m: Module) -> tuple[Corrector, Value]:
        """Add its three blocks. Return the corrector, and what pulses when one of their jobs is done."""
        blocks = m.submodules
        registers, control, port, tally = blocks.registers, blocks.control, blocks.state_port, blocks.tally
        blocks.corrector = corrector = Corrector(self.spec)
        blocks.sinh = sinh = Sinh(self.spec)
        blocks.snapshots = snapshots = Snapshots(self._model.tallies.snapshots if self._model else 0)
        m.d.comb += [
            corrector.in_use.eq(control.in_use),
            corrector.margin.eq(registers.settings.margin),
            corrector.sums.eq(blocks.weighted_sum.sums),
            registers.corrected.eq(corrector.corrected),
            blocks.weigher.newly_seen.eq(corrector.newly_seen),
            sinh.start.eq(control.fill_table),
            sinh.beta.eq(registers.settings.beta),
            sinh.counters.eq(tally.counters),
            blocks.weighted_sum.row.eq(sinh.weights),
            snapshots.add.eq(control.add_snapshot),
            snapshots.clear.eq(control.clear_snapshots),
            snapshots.invert.eq(control.invert),
            snapshots.write.eq(port.write_snapshots),
            snapshots.value.eq(registers.state.value),
            control.snapshots.eq(snapshots.count),
            port.snapshots.eq(snapshots.count),
            tally.reciprocal.eq(snapshots.reciprocal),
        ]
        return corrector, sinh.done | snapshots.inverted
