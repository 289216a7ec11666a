"""The wires from a frame to its votes, for dense perceptrons."""

from amaranth import Module
from amaranth.lib.wiring import connect

from gibbs_hw.gateware.control import Control
from gibbs_hw.gateware.lib.pipeline import delayed
from gibbs_hw.spec import CoreSpec

from ..interface import FrontEnd
from .array import Array
from .sample_buffer import SampleBuffer
from .sequencer import Sequencer
from .strings import Strings
from .votes import Votes


def dense(m: Module, core: CoreSpec, control: Control, *, min_period: int, after_votes: int) -> FrontEnd:
    m.submodules.strings = strings = Strings(core)
    m.submodules.sample_buffer = buffer = SampleBuffer(core)
    m.submodules.array = array = Array(core)
    m.submodules.voter = votes = Votes(core)
    fetch_latency = max(buffer.latency, strings.window_latency)
    to_votes = fetch_latency + array.latency + core.rows_per_group + votes.latency
    m.submodules.sequencer = sequencer = Sequencer(core, min_period=min_period, drain_cycles=to_votes + after_votes)

    connect(m, control.probe, buffer.probe)
    m.d.comb += [block.in_use.eq(control.in_use) for block in (strings, buffer, sequencer, votes)]
    m.d.comb += [
        strings.start.eq(control.make_perceptrons),
        strings.seed.eq(control.seed),
        buffer.last_word.eq(strings.last_word),
        strings.beat.eq(buffer.beat),
        buffer.s.eq(strings.s),
        sequencer.last_word.eq(strings.last_word),
        sequencer.last_group.eq(strings.last_group),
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
    return FrontEnd(buffer, sequencer, votes.votes, strings.done)
