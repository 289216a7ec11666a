"""The wires from a frame to its votes, for dense and for convolutional perceptrons."""

from typing import Any, NamedTuple

from amaranth import Const, Module, Value
from amaranth.lib.wiring import connect

from gibbs_ref import Model

from ..spec import CoreSpec
from .array import Array
from .control import Control
from .filter_array import FilterArray
from .filter_loader import FilterLoader
from .image_buffer import ImageBuffer
from .patterns import Patterns
from .pipeline import delayed, registered
from .pooling import Pooling, pooling_latency
from .sample_buffer import SampleBuffer
from .scanner import Scanner
from .sequencer import Sequencer
from .starter import Starter
from .state_port import StatePort
from .strings import Strings
from .tally import Tally
from .thresholds import Thresholds
from .votes import Votes


class FrontEnd(NamedTuple):
    """What the rest of the core sees of either."""

    buffer: SampleBuffer | ImageBuffer
    starter: Starter
    votes: Any
    job_done: Value
    has_room: Value = Const(1)
    busy: Value = Const(0)
    request: Any = Const(0)
    """To the tally."""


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


def convolutional(
    m: Module,
    core: CoreSpec,
    control: Control,
    port: StatePort,
    tally: Tally,
    model: Model | None,
    *,
    min_period: int,
    after_votes: int,
) -> FrontEnd:
    known = () if model is None or model.thresholds is None else model.thresholds.tolist()
    m.submodules.patterns = patterns = Patterns(core)
    m.submodules.thresholds = thresholds = Thresholds(core, known)
    m.submodules.filter_loader = loader = FilterLoader(core)
    m.submodules.image_buffer = buffer = ImageBuffer(core)
    m.submodules.filter_array = array = FilterArray(core)
    m.submodules.pooling = pooling = Pooling(core, min_period=min_period)
    m.submodules.scanner = scanner = Scanner(core, drain_cycles=pooling_latency(core) + after_votes)

    m.d.comb += [block.in_use.eq(control.in_use) for block in (patterns, thresholds, loader, buffer, pooling, scanner)]
    m.d.comb += [
        patterns.start.eq(control.make_perceptrons),
        patterns.seed.eq(control.seed),
        thresholds.restart.eq(control.restart_thresholds),
        thresholds.bisect.eq(control.bisect),
        thresholds.reply.eq(tally.reply),
        thresholds.access.eq(port.threshold),
        port.threshold_done.eq(thresholds.done),
        port.threshold_value.eq(thresholds.value),
        control.surveying.eq(thresholds.surveying),
        buffer.surveying.eq(thresholds.surveying),
        loader.forget.eq(registered(m, ~control.run_samples)),
        loader.group.eq(scanner.group),
        loader.wants_group.eq(scanner.wants_group),
        scanner.has_group.eq(loader.has_group),
        patterns.pair.eq(loader.pair),
        thresholds.pair.eq(loader.pair),
        loader.pattern.eq(patterns.pattern),
        loader.thresholds.eq(thresholds.values),
        array.load.eq(loader.load),
        array.entry.eq(loader.entry),
        buffer.place.eq(scanner.place),
        array.patch.eq(buffer.patch),
        array.marks.eq(delayed(m, scanner.marks, buffer.latency, reset=True)),
        pooling.reserve.eq(scanner.starts),
        pooling.cell.eq(array.cell),
        pooling.fires.eq(array.fires),
    ]
    votes, done = registered(m, pooling.votes, "votes", reset=True), patterns.done | thresholds.done
    return FrontEnd(buffer, scanner, votes, done, pooling.has_room, pooling.busy, thresholds.request)
