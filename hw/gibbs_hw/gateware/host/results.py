"""The queue of result frames. Room is reserved before a sample starts, so back-pressure never enters the pipeline."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gibbs_hw.frames import BEAT_BITS
from gibbs_hw.spec import CoreSpec, ceil_div

from .. import layouts
from ..lib.pipeline import named, places, registered
from ..lib.ram import memory
from .buses import AXI_STREAM

FRAMES = 4
RESULT_BEAT = data.StructLayout({"valid": 1, "last": 1, "data": BEAT_BITS})


def queue_depth(core: CoreSpec) -> int:
    """A power of two above the beats of `FRAMES` frames, so that a full queue never looks empty."""
    longest = max(core.max_classes + 1, ceil_div(core.max_perceptrons, BEAT_BITS))
    return 1 << (FRAMES * longest).bit_length()


class Results(wiring.Component):
    """Queues the beats of `prediction`, and packs `votes` into beats. The two never come together.

    `reserve` claims room for a frame, and shows in `has_room` two cycles later. `pending` is high until every
    claimed frame has left. Beats leave one a cycle.
    """

    latency = 3

    def __init__(self, core: CoreSpec) -> None:
        self._core = core
        super().__init__(
            {
                "reserve": In(1),
                "has_room": Out(1),
                "pending": Out(1),
                "prediction": In(RESULT_BEAT),
                "votes": In(layouts.vote_row(core)),
                "frames": Out(AXI_STREAM),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        frames, votes, row_bits = self.frames, self.votes, self._core.votes_per_cycle

        packed = Signal(RESULT_BEAT)
        rows_in_beat = BEAT_BITS // row_bits
        place = named(m, votes.row & (rows_in_beat - 1))
        m.d.sync += [
            packed.valid.eq(votes.valid & (votes.last | (place == rows_in_beat - 1))),
            packed.last.eq(votes.last),
        ]
        for row in range(rows_in_beat):
            with m.If(votes.valid & ((place == row) | (place == 0))):
                m.d.sync += packed.data.word_select(row, row_bits).eq(Mux(place == row, votes.fires, 0))
        beat = registered(m, RESULT_BEAT(Mux(packed.valid, packed, self.prediction)), "beat", reset=True)

        m.submodules.queue = queue = memory(BEAT_BITS + 1, queue_depth(self._core))
        write, read = queue.write_port(), queue.read_port()
        m.d.comb += [write.en.eq(beat.valid), write.data.eq(Cat(beat.data, beat.last))]
        tail, head = Signal.like(write.addr, name="tail"), Signal.like(read.addr, name="head")
        m.d.comb += [write.addr.eq(tail), read.addr.eq(head)]
        with m.If(beat.valid):
            m.d.sync += tail.eq(tail + 1)

        # The memory's own output and the port's register move as one, whenever the port is free.
        fetched = Signal()
        m.d.comb += read.en.eq(frames.tready | ~frames.tvalid)
        with m.If(read.en):
            m.d.sync += [fetched.eq(head != tail), head.eq(head + (head != tail))]
            m.d.sync += [frames.tvalid.eq(fetched), Cat(frames.tdata, frames.tlast).eq(Mux(fetched, read.data, 0))]

        left = registered(m, frames.tvalid & frames.tready & frames.tlast, reset=True)
        m.d.comb += Cat(self.has_room, self.pending).eq(Cat(places(m, FRAMES, self.reserve, left)))
        return m
