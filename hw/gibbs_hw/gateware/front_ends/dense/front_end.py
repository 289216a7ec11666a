"""The wires from a frame to its votes, for dense perceptrons."""

from typing import Any

from amaranth import Module, Value

from gibbs_hw.gateware.layouts import Operation
from gibbs_hw.gateware.lib.pipeline import delayed
from gibbs_hw.sizes import CoreSizes

from ..interface import FrontEnd
from ..starter import after_votes, min_period
from .array import Array, array_latency
from .sample_buffer import SampleBuffer, sample_memory
from .sequencer import Sequencer
from .strings import Strings, window_memory
from .votes import Votes, votes_latency

_LANES_TRACED = 8


def fetch_latency(core: CoreSizes) -> int:
    return max(sample_memory(core).latency, window_memory(core).latency)


def fetch_to_votes(core: CoreSizes) -> int:
    """From a group's last fetch to its first row of votes."""
    return fetch_latency(core) + array_latency(core) + votes_latency(core)


class DenseFrontEnd(FrontEnd):
    """Its start-up makes the strings, and then sends the two probes through. The ports are those of `FrontEnd`."""

    def __init__(self, core: CoreSizes) -> None:
        super().__init__(core)
        drain_cycles = fetch_to_votes(core) + core.rows_per_group + after_votes(core)
        self._sequencer = Sequencer(core, min_period=min_period(core), drain_cycles=drain_cycles)
        self._array, self._votes = Array(core), Votes(core)

    def traced(self) -> dict[str, dict[str, Any]]:
        pacing, fetch, array = self.pacing, self._sequencer.fetch, self._array
        dots = {f"dot{slot}": dot for slot, dot in zip(range(_LANES_TRACED), self._votes.dots, strict=False)}
        return {
            "sequencer": {"operation": pacing.operation, "idle": pacing.idle}
            | {"group": fetch.group, "plane": fetch.plane, "word": fetch.word},
            "array": {"input_word": array.word, "weight_window": array.window}
            | {"starts_group": array.marks.starts_group, "ends_group": array.marks.ends_group}
            | {f"lane{lane}_sum": total for lane, total in zip(range(_LANES_TRACED), array.lanes, strict=False)},
            "votes": dots | super().traced()["votes"],
        }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, settings, proposed = self._core, self.settings, self.proposed
        m.submodules.strings = strings = Strings(core)
        m.submodules.sample_buffer = buffer = SampleBuffer(core)
        m.submodules.sequencer = sequencer = self._sequencer
        m.submodules.array = array = self._array
        m.submodules.voter = votes = self._votes
        self._join(m, buffer, sequencer, buffer.sample)
        probing = self._start_up(m, strings, buffer)

        m.d.comb += [
            proposed.last_feature.eq(settings.features - 1),
            proposed.last_plane.eq(settings.planes - 1),
            proposed.last_perceptron.eq(settings.perceptrons - 1),
            strings.in_use.eq(self.in_use),
            strings.start.eq(self.start_up),
            strings.seed.eq(self.seed),
            buffer.last_word.eq(strings.last_word),
            strings.beat.eq(buffer.beat),
            buffer.s.eq(strings.s),
            sequencer.pacing.enable.eq(self.pacing.enable | probing),
            sequencer.last_word.eq(strings.last_word),
            sequencer.last_group.eq(strings.last_group),
            buffer.fetch.eq(sequencer.fetch),
            strings.fetch.eq(sequencer.fetch),
            array.word.eq(delayed(m, buffer.word, fetch_latency(core) - buffer.latency)),
            array.window.eq(delayed(m, strings.window, fetch_latency(core) - strings.window_latency)),
            array.marks.eq(delayed(m, sequencer.marks, fetch_latency(core), reset=True)),
            votes.in_use.eq(self.in_use),
            votes.sums.eq(array.sums),
            votes.operation.eq(self.pacing.operation),
            strings.row.eq(votes.row),
            votes.signs.eq(strings.signs),
            self.votes.eq(votes.votes),
        ]
        return m

    def _start_up(self, m: Module, strings: Strings, buffer: SampleBuffer) -> Value:
        """Return whether the probes may run."""
        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(strings.done):
                m.next = "PROBE_ZEROS"
            for probe, then in [("PROBE_ZEROS", "PROBE_ONES"), ("PROBE_ONES", "PROBING")]:
                with m.State(probe):
                    m.d.comb += [buffer.probe.valid.eq(1), buffer.probe.payload.eq(getattr(Operation, probe))]
                    with m.If(buffer.probe.ready):
                        m.next = then
            with m.State("PROBING"), m.If(self.empty & self.pacing.idle):
                m.d.comb += self.jobs.done.eq(1)
                m.next = "IDLE"
        return fsm.ongoing("PROBING")
