"""Walk each sample through the array of dense perceptrons."""

from amaranth import Module, Signal, Value
from amaranth.lib.wiring import In, Out

from gibbs_hw.gateware.lib.pipeline import index, named, step, timer
from gibbs_hw.sizes import CoreSizes

from ..starter import Starter
from .layouts import fetch_place, max_words, word_marks


class Sequencer(Starter):
    """Has the ports of `Starter`, and these.

    Groups start at least `rows_per_group` cycles apart, which is how long their votes take to leave the array.

    Ports
    -----
    last_word, last_group : In
    fetch, marks : Out
        One a cycle: each word of each plane, the highest plane first, for each group of perceptrons.
    """

    def __init__(self, core: CoreSizes, *, min_period: int, drain_cycles: int) -> None:
        members = {
            "last_word": In(index(max_words(core))),
            "last_group": In(index(core.max_groups)),
            "fetch": Out(fetch_place(core)),
            "marks": Out(word_marks(core)),
        }
        super().__init__(core, members, min_period=min_period, drain_cycles=drain_cycles)

    def walk(self, m: Module, waiting: Value, walking: Value) -> tuple[Value, Value]:
        fetch, marks = self.fetch, self.marks
        restart_group, group_over = timer(m, "group", self._core.rows_per_group)
        at_group_start = Signal(init=1)
        last_word = named(m, fetch.word == self.last_word)
        ends_group = named(m, last_word & (fetch.plane == 0))

        with m.If(waiting):
            m.d.sync += [fetch.word.eq(0), fetch.plane.eq(self.in_use.last_plane), fetch.group.eq(0)]
        with m.Elif(walking & (group_over | ~at_group_start)):
            m.d.comb += [
                marks.starts_group.eq(at_group_start),
                marks.starts_plane.eq(fetch.word == 0),
                marks.ends_group.eq(ends_group),
            ]
            m.d.sync += [step(fetch.word, last_word), at_group_start.eq(ends_group)]
            with m.If(ends_group):
                m.d.sync += [fetch.plane.eq(self.in_use.last_plane), fetch.group.eq(fetch.group + 1)]
            with m.Elif(last_word):
                m.d.sync += fetch.plane.eq(fetch.plane - 1)
        m.d.comb += [
            restart_group.eq(marks.starts_group),
            marks.first_group.eq(fetch.group == 0),
            marks.label.eq(self.sample.payload.label),
        ]
        return marks.starts_group & marks.first_group, marks.ends_group & (fetch.group == self.last_group)
