"""Our popcount beside a plain sum() of XNOR bits, and the whole array of `dense`."""

from amaranth import Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gibbs_hw import PRESETS
from gibbs_hw.flow.synth import synthesise
from gibbs_hw.gateware.front_ends.dense.array import Array
from gibbs_hw.gateware.lib.popcount import BANK_LANES, Popcount
from jobs import in_parallel

from .common import LOGS, table

DENSE = PRESETS["dense"]


class PlainSum(wiring.Component):
    def __init__(self, lanes, word_bits):
        counts = data.ArrayLayout(range(word_bits + 1), lanes)
        super().__init__({"word": In(word_bits), "window": In(lanes + word_bits - 1), "counts": Out(counts)})

    def elaborate(self, platform):
        m = Module()
        for lane, count in enumerate(self.counts):
            matches = [~(bit ^ self.window[lane + place]) for place, bit in enumerate(self.word)]
            m.d.comb += count.eq(sum(matches))
        return m


# The name, the lanes, and how to make it.
DESIGNS = [
    ("our array, with its accumulators", DENSE.lanes, lambda: Array(DENSE)),
    ("our popcount, one bank", BANK_LANES, lambda: Popcount(BANK_LANES, DENSE.word_bits)),
    ("plain `sum()`, not pipelined", BANK_LANES, lambda: PlainSum(BANK_LANES, DENSE.word_bits)),
]


def _row(number):
    name, lanes, make = DESIGNS[number]
    result = synthesise(make(), "ecp5-85f", folder=LOGS / f"array{number}")
    size, used = f"{lanes} × {DENSE.word_bits}", result.used
    each = f"{used.lut4 / (lanes * DENSE.word_bits):.2f}"
    return name, size, f"{used.lut4:,}", each, f"{used.ff:,}", f"{result.fmax_mhz:.0f}"


def measure():
    header = ["design", "lanes × bits", "LUT4", "LUT4 a bit", "flip-flops", "routed MHz"]
    return table(header, in_parallel(_row, range(len(DESIGNS))))
