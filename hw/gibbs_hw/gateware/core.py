"""The whole core: the blocks, and the wires between them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..registers import Error, Status
from ..spec import CoreSpec
from . import layouts
from .array import Array
from .axi_lite import AxiLitePort
from .buses import AXI_LITE, AXI_STREAM
from .control import Control
from .decision import Decision
from .layouts import Operation
from .pipeline import delayed, registered
from .register_file import RegisterFile
from .results import Results
from .sample_buffer import SampleBuffer
from .sequencer import Sequencer
from .strings import Strings
from .tally import Tally, TallyAction, change_latency, tally_request
from .votes import Votes
from .weigher import Weigher
from .weighted_sum import WeightedSum


def min_period(core: CoreSpec) -> int:
    """The fewest cycles between samples: a prediction's frame must be out, and a tally's change stored."""
    return max(core.max_classes + 1, change_latency(core))


class GibbsCore(wiring.Component):
    """A classifier that learns and predicts the sample frames on `s_axis`, and answers on `m_axis`.

    `s_axi` is the AXI4-Lite port of the registers. Everything runs in the `sync` domain. After reset the core
    configures itself for its full capacity, and holds frames back until it has.
    docs/interface.md has the frames and registers, and docs/theory.md the timing.
    """

    def __init__(self, spec: CoreSpec | None = None) -> None:
        self.spec = spec or CoreSpec()
        super().__init__({"s_axis": In(AXI_STREAM), "m_axis": Out(AXI_STREAM), "s_axi": In(AXI_LITE)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self.spec
        m.submodules.axi_lite = axi_lite = AxiLitePort()
        m.submodules.registers = registers = RegisterFile(core)
        m.submodules.control = control = Control(core)
        m.submodules.strings = strings = Strings(core)
        m.submodules.sample_buffer = buffer = SampleBuffer(core)
        m.submodules.array = array = Array(core)
        m.submodules.voter = votes = Votes(core)
        m.submodules.tally = tally = Tally(core)
        m.submodules.weigher = weigher = Weigher(core)
        m.submodules.weighted_sum = weighted_sum = WeightedSum(core)
        m.submodules.decision = decision = Decision(core)
        m.submodules.results = results = Results(core)
        fetch_latency = max(buffer.latency, strings.window_latency)
        to_votes = fetch_latency + array.latency + core.rows_per_group + votes.latency
        to_results = weighted_sum.latency + core.max_classes + 1 + decision.latency + results.latency
        m.submodules.sequencer = sequencer = Sequencer(
            core, min_period=min_period(core), drain_cycles=to_votes + max(to_results, change_latency(core))
        )

        connect(m, flipped(self.s_axis), buffer.frames)
        connect(m, flipped(self.m_axis), results.frames)
        connect(m, flipped(self.s_axi), axi_lite.bus)
        connect(m, axi_lite.access, registers.access)
        connect(m, registers.command, control.command)
        connect(m, registers.state, control.state)
        connect(m, control.probe, buffer.probe)
        connect(m, buffer.sample, sequencer.sample)
        for block in (registers, strings, buffer, sequencer, votes, weigher, decision):
            m.d.comb += block.in_use.eq(control.in_use)

        # From a frame to its votes.
        m.d.comb += [
            buffer.last_word.eq(strings.last_word),
            strings.beat.eq(buffer.beat),
            buffer.s.eq(strings.s),
            sequencer.last_word.eq(strings.last_word),
            sequencer.last_group.eq(strings.last_group),
            sequencer.has_room.eq(results.has_room),
            results.reserve.eq(sequencer.reserve),
            buffer.fetch.eq(sequencer.fetch),
            strings.fetch.eq(sequencer.fetch),
            array.word.eq(delayed(m, buffer.word, fetch_latency - buffer.latency)),
            array.window.eq(delayed(m, strings.window, fetch_latency - strings.window_latency)),
            array.marks.eq(delayed(m, sequencer.marks, fetch_latency, reset=True)),
            votes.sums.eq(array.sums),
            votes.operation.eq(sequencer.operation),
            strings.row.eq(votes.row),
            votes.signs.eq(strings.signs),
        ]

        # From the votes to the tallies or a result. Only one source is ever active, so an OR joins them.
        row = votes.votes
        learning, predicting, reporting = (
            registered(m, sequencer.operation == operation, name)
            for operation, name in [
                (Operation.LEARN, "learning"),
                (Operation.PREDICT, "predicting"),
                (Operation.VOTES, "reporting"),
            ]
        )
        learn = Signal(tally_request(core))
        with m.If(row.valid & learning):
            m.d.comb += [learn.action.eq(TallyAction.LEARN), learn.with_count.eq(row.first)]
            m.d.comb += [learn.label.eq(row.label), learn.row.eq(row.row), learn.slots.eq(row.fires)]
        predict = layouts.vote_row(core)(Mux(row.valid & predicting, row, 0))
        m.d.comb += [
            tally.request.eq(_either(learn, control.request, weigher.request)),
            tally.value.eq(control.value),
            weighted_sum.votes.eq(_either(predict, control.votes, weigher.votes)),
            weighted_sum.write.eq(_either(control.write, weigher.write)),
            decision.sums.eq(weighted_sum.sums),
            decision.sums.valid.eq(weighted_sum.sums.valid & registered(m, control.run_samples)),
            decision.norm.eq(weigher.norm),
            decision.facts.eq(weigher.facts),
            results.prediction.eq(decision.result),
            results.votes.eq(row),
            results.votes.valid.eq(row.valid & reporting),
        ]

        # Jobs between samples.
        samples_idle = buffer.idle & sequencer.idle
        m.d.comb += [
            control.settings.eq(registers.settings),
            control.samples_idle.eq(samples_idle),
            control.strings_done.eq(strings.done),
            control.outdates_weights.eq(registers.weighing_changed | tally.learned),
            control.needs_weights.eq(sequencer.needs_weights),
            control.weigh_done.eq(weigher.done),
            buffer.hold.eq(control.hold_frames),
            sequencer.enable.eq(control.run_samples),
            sequencer.stale.eq(control.stale),
            strings.start.eq(control.make_strings),
            strings.seed.eq(control.seed),
            weigher.start.eq(control.weigh),
            weigher.keep_weights.eq(control.keep_weights),
            weigher.beta.eq(registers.settings.beta),
            weigher.balanced.eq(registers.settings.balanced),
        ]
        for block in (control, weigher):
            m.d.comb += [block.reply.eq(tally.reply), block.sums.eq(weighted_sum.sums)]

        status = {
            Status.BUSY: control.hold_frames | ~samples_idle,
            Status.RESULT: results.pending,
            Status.STALE: control.weights_outdated,
            Status.FULL: tally.full,
        }
        m.d.comb += [
            registers.status.eq(registered(m, Cat(status[flag] for flag in Status), "status")),
            registers.errors.eq(buffer.errors | Mux(tally.dropped, Error.OVERFLOW.value, 0)),
            registers.learned.eq(tally.learned),
            registers.predicted.eq(decision.result.valid & decision.result.last),
        ]
        return m


def _either(first: Any, *others: Any) -> Value:
    joined = Value.cast(first)
    for other in others:
        joined |= Value.cast(other)
    return joined
