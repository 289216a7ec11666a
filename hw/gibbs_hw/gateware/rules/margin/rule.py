"""The wires of the margin rule."""

from typing import Any

from amaranth import Cat, Module, Signal

from gibbs_hw.gateware.layouts import Operation
from gibbs_hw.gateware.lib.pipeline import multiplexed, named, registered
from gibbs_hw.gateware.tally import TallyAction
from gibbs_hw.registers import Command
from gibbs_hw.sizes import CoreSizes
from gibbs_ref.spec import COUNTER_BITS, MAX_SNAPSHOTS

from ..interface import Rule
from .corrector import Corrector
from .sinh import Sinh
from .snapshots import Snapshots


class MarginRule(Rule):
    """A class's score is its sum. The ports are those of `Rule`, and the count of snapshots begins as `snapshots`."""

    def __init__(self, core: CoreSizes, snapshots: int = 0) -> None:
        self._first_snapshots = snapshots
        super().__init__(core)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.corrector = corrector = Corrector(self._core)
        m.submodules.sinh = sinh = Sinh(self._core)
        m.submodules.snapshot_count = snapshots = Snapshots(self._first_snapshots)
        self._run_jobs(m, sinh, snapshots)
        self._note_classes(m, sinh, corrector)

        learns = self.operation == Operation.LEARN
        learning = registered(m, self.active & (learns | (self.operation == Operation.RELEARN)), "learning")
        accessed = named(m, self.state.start & self.state.register.snapshots)
        m.d.comb += [
            corrector.in_use.eq(self.in_use),
            corrector.margin.eq(self.settings.margin),
            corrector.counting.eq(registered(m, learns, "counting")),
            corrector.reserve.eq(self.reserve),
            corrector.votes.eq(self.votes),
            corrector.votes.valid.eq(self.votes.valid & learning),
            corrector.sums.eq(self.sums),
            self.has_room.eq(corrector.has_room),
            self.busy.eq(corrector.busy),
            self.corrected.eq(corrector.corrected),
            self.summed.eq(corrector.scored),
            self.request.eq(corrector.request),
            self.score.eq(self.sums.total),
            sinh.beta.eq(self.settings.beta),
            *(sinh.counters[name].eq(self.changed[name]) for name in ("valid", "label", "row")),
            sinh.counters.values.eq(Cat(tally[:COUNTER_BITS] for tally in self.changed.values)),
            self.row.eq(sinh.weights),
            self.factor.eq(snapshots.reciprocal),
            snapshots.write.eq(accessed & self.state.writes),
            snapshots.value.eq(self.state.value),
            self.state.done.eq(registered(m, accessed, reset=True)),
            self.state.reply.eq(snapshots.count),
        ]
        return m

    def _run_jobs(self, m: Module, sinh: Sinh, snapshots: Snapshots) -> None:
        jobs = self.jobs
        snapshot = named(m, (jobs.command == Command.SNAPSHOT) & (snapshots.count != MAX_SNAPSHOTS))
        takes_snapshot, averages = (
            registered(m, jobs.offered & self.active & asked, name, reset=True)
            for name, asked in [("takes_snapshot", snapshot), ("averages", jobs.command == Command.AVERAGE)]
        )
        # Raising no counter of a row still sends all of them through the table.
        sweeps = [
            (sinh.done, TallyAction.RAISE),
            (takes_snapshot, TallyAction.SNAPSHOT),
            (snapshots.inverted, TallyAction.AVERAGE),
        ]
        m.d.comb += [
            jobs.accepts.eq(self.active & (snapshot | (jobs.command == Command.AVERAGE))),
            sinh.start.eq(self.weigh & self.active),
            snapshots.invert.eq(averages & (snapshots.count != 0)),
            jobs.done.eq(sinh.done | takes_snapshot | snapshots.inverted | averages & ~snapshots.invert),
            jobs.sweep.eq(multiplexed(*sweeps, otherwise=TallyAction.NONE)),
            snapshots.add.eq(jobs.swept == TallyAction.SNAPSHOT),
            snapshots.clear.eq((jobs.swept == TallyAction.WRITE) | (jobs.swept == TallyAction.AVERAGE)),
        ]

    def _note_classes(self, m: Module, sinh: Sinh, corrector: Corrector) -> None:
        """The sweep that makes the weights passes each class's count too, in order."""
        refreshing, has_samples = Signal(), registered(m, self.reply.count != 0)
        m.d.sync += refreshing.eq(sinh.done | refreshing & (self.jobs.swept == TallyAction.NONE))
        with m.If(refreshing & self.changed.valid & (self.changed.row == 0)):
            m.d.sync += self.seen.eq(Cat(self.seen[1:], has_samples))
        with m.Else():
            m.d.sync += self.seen.eq(self.seen | corrector.newly_seen)
