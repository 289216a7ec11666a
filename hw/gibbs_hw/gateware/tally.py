"""The tallies and class counts, and the one pipeline that reads and changes them."""

from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from gibbs_ref import Tallies
from gibbs_ref.spec import COUNTER_BITS, COUNTER_MAX, MEAN_FRACTION_BITS, TALLY_BITS, TALLY_MAX

from ..spec import CoreSpec
from . import layouts
from .lib.pipeline import delayed, index, named, registered
from .lib.ram import Ram, ram_latency


class TallyAction(enum.Enum, shape=4):  # type: ignore[call-arg]
    NONE = 0
    READ = 1
    LEARN = 2
    HALVE = 3
    WRITE = 4
    # The margin rule's.
    COUNT = 5
    RAISE = 6
    LOWER = 7
    SNAPSHOT = 8
    AVERAGE = 9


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


COUNTER = signed(COUNTER_BITS)
TALLY_REPLY = data.StructLayout({"valid": 1, "tally": TALLY_BITS, "count": TALLY_BITS})


def reply_latency(core: CoreSpec) -> int:
    """Cycles from a READ request to its reply."""
    return ram_latency(core.max_classes * core.max_rows) + 3


def change_latency(core: CoreSpec) -> int:
    """Cycles that must pass from a request that changes a row or count to the next that uses it."""
    return reply_latency(core)


def _words(core: CoreSpec, tallies: Tallies | None) -> tuple[list[int], list[int]]:
    """The content of the two memories that holds these tallies."""
    if tallies is None:
        return [], []
    fires = np.pad(tallies.fires, [(0, 0), (0, core.max_rows * core.votes_per_cycle - tallies.fires.shape[1])])
    rows = fires.reshape(-1, core.votes_per_cycle).tolist()
    return [sum(tally << slot * TALLY_BITS for slot, tally in enumerate(row)) for row in rows], tallies.counts.tolist()


class Tally(wiring.Component):
    """Takes a `request` a cycle. `value` is what WRITE stores, and must stay steady until it has.

    A LEARN request `with_count` starts a sample. If its class is full, that sample and all later ones change
    nothing and pulse `dropped`, and `full` stays high until a HALVE or a WRITE. Other samples pulse `learned`.

    Under the margin rule COUNT starts a sample, and a full count stays as it is. RAISE and LOWER show the row's new
    `counters`. `reciprocal` is 1 / snapshots for AVERAGE, and must be zero for any other change.
    """

    def __init__(self, core: CoreSpec, start: Tallies | None = None) -> None:
        self._core, self._start = core, start
        margin = {"reciprocal": In(MEAN_FRACTION_BITS + 1), "counters": Out(layouts.row_write(core, COUNTER))}
        super().__init__(
            {
                "request": In(tally_request(core)),
                "value": In(TALLY_BITS),
                "reply": Out(TALLY_REPLY),
                "learned": Out(1),
                "dropped": Out(1),
                "full": Out(1),
                **(margin if core.margin_rule else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self._core
        row_layout = data.ArrayLayout(TALLY_BITS, core.votes_per_cycle)
        first_rows, first_counts = _words(core, self._start)
        m.submodules.rows = rows = Ram(row_layout, core.max_classes * core.max_rows, init=first_rows)
        m.submodules.counts = counts = Ram(TALLY_BITS, core.max_classes, init=first_counts)

        request = registered(m, self.request, reset=True)
        address = registered(m, (request.label * core.max_rows + request.row)[: len(rows.read_address)], "address")
        m.d.comb += [rows.read_address.eq(address), counts.read_address.eq(registered(m, request.label))]
        count = delayed(m, counts.read_data, rows.latency - counts.latency)

        early = delayed(m, request, rows.latency, reset=True)
        read = registered(m, early, "read", reset=True)

        def does(*actions: Any) -> Value:
            return registered(m, Cat(early.action == action for action in actions).any(), reset=True)

        halves, writes, learns, reads = map(
            does, (TallyAction.HALVE, TallyAction.WRITE, TallyAction.LEARN, TallyAction.READ)
        )

        def kept(old: Value, chosen: Value) -> Value:
            return Mux(writes & chosen, self.value, Mux(halves, old[1:], old))

        def changed(old: Value, chosen: Value, rises: Value) -> Value:
            """The new value, two cycles later."""
            one_more = registered(m, Mux(halves, old[0], rises & chosen))
            return registered(m, (registered(m, kept(old, chosen)) + one_more)[:TALLY_BITS])

        # No tally is above its class's count, so the count is the first to fill.
        starts_sample, at_most = named(m, learns & read.with_count), named(m, count == TALLY_MAX)
        refuses = named(m, self.full | at_most)
        counts_only: Any = does(TallyAction.COUNT) if core.margin_rule else 0
        m.d.sync += [self.learned.eq(starts_sample & ~refuses | counts_only), self.dropped.eq(starts_sample & refuses)]
        with m.If(halves | writes):
            m.d.sync += self.full.eq(0)
        with m.Elif(starts_sample):
            m.d.sync += self.full.eq(refuses)

        changes, stored = halves | writes | learns, delayed(m, read, 2)
        slots = list(zip(rows.read_data, read.slots, strict=True))
        if core.margin_rule:
            raises, lowers, snapshots, averages = margin_actions = [
                does(action)
                for action in (TallyAction.RAISE, TallyAction.LOWER, TallyAction.SNAPSHOT, TallyAction.AVERAGE)
            ]
            changes |= counts_only | Cat(margin_actions).any()
            one_number, reciprocal = registered(m, halves | learns), registered(m, self.reciprocal)

            def changed_by_either_rule(old: Value, chosen: Value) -> Value:
                """As `changed`. The margin rule cuts the adder in two, between the counter and the sum."""
                counter, total = old[:COUNTER_BITS].as_signed(), old[COUNTER_BITS:].as_signed()
                up = Mux(halves, old[0], chosen & (learns | raises & (counter != COUNTER_MAX)))
                down = lowers & chosen & (counter[1:] != 1 << (COUNTER_BITS - 2))
                base = registered(m, Mux(averages, 0, kept(old, chosen)))
                step = registered(m, Cat(up | down, down.replicate(COUNTER_BITS - 1)))
                added = registered(m, Mux(snapshots, counter, 0))
                mean = registered(m, total * reciprocal)[MEAN_FRACTION_BITS - 1 :][: COUNTER_BITS + 1]
                both = Cat(base[:COUNTER_BITS] | mean[1:], one_number, base[COUNTER_BITS:]) + Cat(
                    step | mean[0], 0, added, added[-1].replicate(len(total) - len(added))
                )
                return registered(m, Cat(both[:COUNTER_BITS], both[COUNTER_BITS + 1 :])[:TALLY_BITS])

            new_row = [changed_by_either_rule(*slot) for slot in slots]
            m.d.comb += [
                self.counters.valid.eq(delayed(m, raises | lowers, 2, reset=True)),
                self.counters.label.eq(stored.label),
                self.counters.row.eq(stored.row),
                self.counters.values.eq(Cat(tally[:COUNTER_BITS] for tally in new_row)),
            ]
        else:
            new_row = [changed(*slot, learns) for slot in slots]

        stores = Signal()
        m.d.sync += stores.eq(registered(m, changes, reset=True) & ~self.full)
        m.d.comb += [
            rows.write_enable.eq(stores),
            rows.write_address.eq(delayed(m, address, rows.latency + 2)),
            rows.write_data.eq(Cat(new_row)),
            counts.write_enable.eq(stores & stored.with_count),
            counts.write_address.eq(stored.label),
            counts.write_data.eq(changed(count, read.with_count, learns | counts_only & ~at_most)),
        ]

        chosen_tally: Any = 0
        for old, chosen in slots:
            chosen_tally |= Mux(chosen, old, 0)
        m.d.comb += [
            self.reply.valid.eq(registered(m, reads, reset=True)),
            self.reply.tally.eq(registered(m, chosen_tally)),
            self.reply.count.eq(registered(m, count)),
        ]
        return m
