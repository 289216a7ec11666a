"""Memory that maps to block RAM and runs at the array's clock rate."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Module, Mux, Shape
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .pipeline import delayed, index, registered

# Block RAM is slow to give its data, so nothing but a register may follow it. A deeper memory is split into
# banks by hand, to keep the choice between them behind that register.
BANK_DEPTH = 1024
# Deep, narrow blocks need fewer wires. Past this depth they would waste their ninth bits.
DEEPEST_BANK = 2048
# Up to this depth, synthesis may use LUTs or flip-flops.
SHALLOW_DEPTH = 16


def ram_latency(depth: int) -> int:
    return 2 if depth <= BANK_DEPTH else 3


def bank_depths(depth: int) -> list[int]:
    """Falling powers of two, and then the rest. So each bank starts at a multiple of its own size."""
    depths = []
    while depth > BANK_DEPTH:
        depths.append(min(1 << (depth.bit_length() - 1), DEEPEST_BANK))
        depth -= depths[-1]
    return [*depths, depth] if depth else depths


def memory(shape: Any, depth: int, init: Any = (), *, prefer_block: bool = True) -> Memory:
    """A memory whose user never needs a word in the cycle that it is written, so synthesis adds no bypass."""
    attrs: dict[str, int | str] = {"no_rw_check": 1}
    if depth > SHALLOW_DEPTH and prefer_block:
        attrs["ram_style"] = "block"
    return Memory(shape=shape, depth=len(index(depth)), init=init, attrs=attrs)


class Ram(wiring.Component):
    """One write port and one read port. `write_enable` has a bit for each of the word's equal `parts`.

    A read takes `latency` cycles. Reading a word in the cycle that it is written gives an undefined result.
    The content starts as `init`, and reset leaves it as it is.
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
            bank = m.submodules[f"bank{number}"] = memory(self._width, depth, self._init[start : start + depth])
            write, read = bank.write_port(granularity=self._width // self._parts), bank.read_port()
            enable, word = self.write_enable, read.data
            if len(depths) > 1:
                low_bits = (max(depth, BANK_DEPTH) - 1).bit_length()
                enable = Mux(self.write_address[low_bits:] == start >> low_bits, enable, 0)
                word = Mux(registered(m, self.read_address[low_bits:] == start >> low_bits), word, 0)
            start += depth
            m.d.comb += [
                write.en.eq(enable),
                write.addr.eq(self.write_address),
                write.data.eq(self.write_data),
                read.addr.eq(self.read_address),
            ]
            words.append(registered(m, word))
        m.d.comb += self.read_data.eq(delayed(m, reduce(or_, words), self.latency - 2))
        return m
