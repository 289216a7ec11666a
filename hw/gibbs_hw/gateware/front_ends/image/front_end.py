"""The wires from a frame to its votes, for convolutional perceptrons."""

from amaranth import Module

from gibbs_hw.gateware.control import Control
from gibbs_hw.gateware.host.state_port import StatePort
from gibbs_hw.gateware.lib.pipeline import delayed, registered
from gibbs_hw.gateware.tally import Tally
from gibbs_hw.spec import CoreSpec
from gibbs_ref import Model

from ..interface import FrontEnd
from .filter_array import FilterArray
from .filter_loader import FilterLoader
from .image_buffer import ImageBuffer
from .patterns import Patterns
from .pooling import Pooling, pooling_latency
from .scanner import Scanner
from .thresholds import Thresholds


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
