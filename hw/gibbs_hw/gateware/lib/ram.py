"""Memory that maps to block RAM and runs at the array's clock rate."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from gibbs_hw.spec import ceil_div

from .pipeline import delayed, index, registered

# Block RAM is slow to give its data, so nothing but a register may follow it. A deeper memory is split into
# banks by hand, to keep the choice between them behind that register.
BANK_DEPTH = 1024
# Deep, narrow blocks need fewer wires. Past this depth they would waste their ninth bits.
DEEPEST_BANK = 2048
# Up to this depth, synthesis may use LUTs or flip-flops.
SHALLOW_DEPTH = 16
# An iCE40's RAM works only from about 3 µs after configuration. This many cycles last that long up to 170 MHz.
# It must be a power of two, because `ram_awake` looks only at its counter's top bit.
WAKE_CYCLES = 512
# The widths and depths of an iCE40's RAM block, the widest first.
ICE40_BLOCKS = {16: 256, 8: 512, 4: 1024, 2: 2048}


def ram_latency(depth: int) -> int:
    return 2 if depth <= BANK_DEPTH else 3


def bank_depths(depth: int) -> list[int]:
    """Falling powers of two, and then the rest. So each bank starts at a multiple of its own size."""
    depths = []
    while depth > BANK_DEPTH:
        depths.append(min(1 << (depth.bit_length() - 1), DEEPEST_BANK))
        depth -= depths[-1]
    return [*depths, depth] if depth else depths


def ram_awake(m: Module) -> Value:
    """High from `WAKE_CYCLES` cycles after the FPGA is configured. A reset does not start the wait again."""
    age = Signal(range(WAKE_CYCLES + 1), name="ram_age", reset_less=True)
    with m.If(~age[-1]):
        m.d.sync += age.eq(age + 1)
    return age[-1]


def without_spare_bits(width: int, depth: int) -> tuple[int, int]:
    """The least width and depth, from these up, that leave no word of an iCE40's RAM blocks partly used.

    Yosys 0.71 takes spare bits as undefined, and lets that spread to the initial content beside them.
    """
    sizes = [(ceil_div(width, bits) * bits, ceil_div(depth, words) * words) for bits, words in ICE40_BLOCKS.items()]
    if depth <= min(ICE40_BLOCKS.values()):
        return sizes[0][0], depth
    return min(sizes, key=math.prod)


def memory(shape: Any, depth: int, init: Any = (), *, prefer_block: bool = True) -> Memory:
    """A memory whose user never needs a word in the cycle that it is written, so synthesis adds no bypass."""
    attrs: dict[str, int | str] = {"no_rw_check": 1}
    if depth > SHALLOW_DEPTH and prefer_block:
        attrs["ram_style"] = "block"
    return Memory(shape=shape, depth=len(index(depth)), init=init, attrs=attrs)


class Ram(wiring.Component):
    """One write port and one read port. `write_enable` has a bit for each of the word's equal `parts`.

    A read takes `latency` cycles. Reading a word in the cycle that it is written gives an undefined result.
    The content starts as `init`, which needs words of one part, and reset leaves it as it is.
    """

    def __init__(self, shape: Any, depth: int, *, parts: int = 1, init: Sequence[int] = ()) -> None:
        self._init = init
        self._width, self._depth, self._parts = Shape.cast(shape).width, depth, parts
        self.latency = ram_latency(depth)
        super().__init__(
            {
                "write_enable": In(parts),
                "write_address": In(index(depth)),
                "write_data": In(shape),
                "read_address": In(index(depth)),
                "read_data": Out(shape),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        depths, start, words = bank_depths(self._depth), 0, []
        for number, depth in enumerate(depths):
            width, held = without_spare_bits(self._width, depth) if self._init else (self._width, depth)
            bank = m.submodules[f"bank{number}"] = memory(width, held, self._init[start : start + depth])
            write, read = bank.write_port(granularity=width // self._parts), bank.read_port()
            enable, word = self.write_enable, read.data[: self._width]
            if len(depths) > 1:
                low_bits = (max(depth, BANK_DEPTH) - 1).bit_length()
                enable = Mux(self.write_address[low_bits:] == start >> low_bits, enable, 0)
                word = Mux(registered(m, self.read_address[low_bits:] == start >> low_bits), word, 0)
            start += depth
            m.d.comb += [
                write.en.eq(enable),
                write.addr.eq(self.write_address),
                # Copies fill the wider word, because synthesis would drop constant bits.
                write.data.eq(Value.cast(self.write_data).replicate(ceil_div(width, self._width))),
                read.addr.eq(self.read_address),
            ]
            words.append(registered(m, word))
        m.d.comb += self.read_data.eq(delayed(m, reduce(or_, words), self.latency - 2))
        return m
