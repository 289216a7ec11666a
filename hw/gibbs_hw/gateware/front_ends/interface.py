"""The one signature of every front end: frames in, rows of votes out."""

from typing import Any

from amaranth import Module
from amaranth.lib.wiring import In, Out, connect, flipped

from gibbs_hw.registers import Error
from gibbs_hw.sizes import CoreSizes
from gibbs_ref.spec import SEED_BITS

from .. import layouts
from ..host.buses import AXI_STREAM
from ..part import PartComponent
from .starter import PACING, Starter


class FrontEnd(PartComponent):
    """Has the ports of `PartComponent`, and these.

    Ports
    -----
    proposed, possible : Out
        The sizes that CONFIGURE would put in use, but for the classes, and whether they go together.
    seed : In
    start_up : In
        Pulses after CONFIGURE. The front end makes its perceptrons, and ends that as a job.
    keeps_state : In
        Says that its memories hold a built-in model, which start-up must leave.
    frames : In(AXI_STREAM)
    hold : In
        While it is high no frame begins.
    errors : Out
        Pulses a bit for each bad frame, which is dropped.
    empty : Out
        It holds no frame, nor part of one.
    pacing : In(PACING)
        When a sample may start.
    votes : Out
        A row a cycle.
    has_tally : Out
        It is its turn to ask the tally: in its jobs, and for a sample that is its own business.
    """

    def __init__(self, core: CoreSizes) -> None:
        super().__init__(
            core,
            {
                "proposed": Out(layouts.in_use(core)),
                "possible": Out(1, init=1),
                "seed": In(SEED_BITS),
                "start_up": In(1),
                "keeps_state": In(1),
                "frames": In(AXI_STREAM),
                "hold": In(1),
                "errors": Out(len(Error)),
                "empty": Out(1),
                "pacing": In(PACING),
                "votes": Out(layouts.vote_row(core)),
                "has_tally": Out(1),
            },
        )

    def traced(self) -> dict[str, dict[str, Any]]:
        """For each step from a sample to its votes, the signals that a wave trace shows."""
        return {"votes": {name: self.votes[name] for name in ("valid", "row", "fires")}}

    def _join(self, m: Module, buffer: Any, starter: Starter, samples: Any) -> None:
        """Wire the two blocks that every front end has, and the stream of whole `samples`.

        Its own assignments may then override these.
        """
        connect(m, flipped(self.frames), buffer.frames)
        connect(m, samples, starter.sample)
        connect(m, flipped(self.pacing), starter.pacing)
        m.d.comb += [buffer.hold.eq(self.hold), self.errors.eq(buffer.errors), self.empty.eq(buffer.idle)]
        m.d.comb += [buffer.in_use.eq(self.in_use), starter.in_use.eq(self.in_use)]
