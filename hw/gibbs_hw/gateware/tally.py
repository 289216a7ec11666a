"""The tallies and class counts, and the one pipeline that reads and changes them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from gibbs_ref.spec import TALLY_BITS, TALLY_MAX

from ..spec import CoreSpec
from . import layouts
from .pipeline import delayed, index, named, registered
from .ram import Ram, ram_latency


class TallyAction(enum.Enum, shape=3):  # type: ignore[call-arg]
    NONE = 0
    READ = 1
    LEARN = 2
    HALVE = 3
    WRITE = 4


def tally_request(core: CoreSpec) -> data.StructLayout:
    """An action on one row of one class.

    `slots` marks the tallies to read, raise or write, and `with_count` includes the class's count in a change.
    """
    return data.StructLayout(
        {
            "action": TallyAction,
            "label": layouts.class_shape(core),
            "row": index(core.max_rows),
            "slots": core.votes_per_cycle,
            "with_count": 1,
        }
    )


TALLY_REPLY = data.StructLayout({"valid": 1, "tally": TALLY_BITS, "count": TALLY_BITS})


def reply_latency(core: CoreSpec) -> int:
    """Cycles from a READ request to its reply."""
    return ram_latency(core.max_classes * core.max_rows) + 3


def change_latency(core: CoreSpec) -> int:
    """Cycles that must pass from a request that changes a row or count to the next that uses it."""
    return reply_latency(core)


class Tally(wiring.Component):
    """Takes a `request` a cycle. `value` is what WRITE stores, and must stay steady until it has.

    A LEARN request `with_count` starts a sample. If its class is full, that sample and all later ones change
    nothing and pulse `dropped`, and `full` stays high until a HALVE or a WRITE. Other samples pulse `learned`.
    """

    def __init__(self, core: CoreSpec) -> None:
        self._core = core
        super().__init__(
            {
                "request": In(tally_request(core)),
                "value": In(TALLY_BITS),
                "reply": Out(TALLY_REPLY),
                "learned": Out(1),
                "dropped": Out(1),
                "full": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self._core
        row_layout = data.ArrayLayout(TALLY_BITS, core.votes_per_cycle)
        m.submodules.rows = rows = Ram(row_layout, core.max_classes * core.max_rows)
        m.submodules.counts = counts = Ram(TALLY_BITS, core.max_classes)

        request = registered(m, self.request, reset=True)
        address = registered(m, (request.label * core.max_rows + request.row)[: len(rows.read_address)], "address")
        m.d.comb += [rows.read_address.eq(address), counts.read_address.eq(registered(m, request.label))]
        count = delayed(m, counts.read_data, rows.latency - counts.latency)

        early = delayed(m, request, rows.latency, reset=True)
        read = registered(m, early, "read", reset=True)
        halves, writes, learns, reads = (
            registered(m, early.action == action, reset=True)
            for action in (TallyAction.HALVE, TallyAction.WRITE, TallyAction.LEARN, TallyAction.READ)
        )

        def changed(old: Value, chosen: Value) -> Value:
            """The new value, two cycles later."""
            base = registered(m, Mux(writes & chosen, self.value, Mux(halves, old[1:], old)))
            one_more = registered(m, Mux(halves, old[0], learns & chosen))
            return registered(m, (base + one_more)[:TALLY_BITS])

        # No tally is above its class's count, so the count is the first to fill.
        starts_sample = named(m, learns & read.with_count)
        refuses = named(m, self.full | (count == TALLY_MAX))
        m.d.sync += [self.learned.eq(starts_sample & ~refuses), self.dropped.eq(starts_sample & refuses)]
        with m.If(halves | writes):
            m.d.sync += self.full.eq(0)
        with m.Elif(starts_sample):
            m.d.sync += self.full.eq(refuses)

        stores = Signal()
        m.d.sync += stores.eq(registered(m, halves | writes | learns, reset=True) & ~self.full)
        stored = delayed(m, read, 2)
        m.d.comb += [
            rows.write_enable.eq(stores),
            rows.write_address.eq(delayed(m, address, rows.latency + 2)),
            rows.write_data.eq(
                Cat(changed(old, chosen) for old, chosen in zip(rows.read_data, read.slots, strict=True))
            ),
            counts.write_enable.eq(stores & stored.with_count),
            counts.write_address.eq(stored.label),
            counts.write_data.eq(changed(count, read.with_count)),
        ]

        chosen_tally: Any = 0
        for old, chosen in zip(rows.read_data, read.slots, strict=True):
            chosen_tally |= Mux(chosen, old, 0)
        m.d.comb += [
            self.reply.valid.eq(registered(m, reads, reset=True)),
            self.reply.tally.eq(registered(m, chosen_tally)),
            self.reply.count.eq(registered(m, count)),
        ]
        return m
