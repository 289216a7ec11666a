"""A UART: 8 data bits, no parity, one stop bit."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

_PHASE_BITS = 12
_RATE_ERROR = 0.0025


def _bit_clock(m: Module, cycles_per_bit: float, running: Value, first_tick: float) -> Signal:
    """Ticks `first_tick` cycles after `running` rises, and then once a bit. The period need not be whole cycles."""
    for width in range(1, _PHASE_BITS + 1):
        step = round((1 << width) / cycles_per_bit)
        if abs(step * cycles_per_bit / (1 << width) - 1) <= _RATE_ERROR:
            break
    phase = Signal(width + 1, reset_less=True)
    with m.If(running):
        m.d.sync += phase.eq(phase[:width] + step)
    with m.Else():
        m.d.sync += phase.eq(max((1 << width) - round(first_tick * step), 0))
    return phase[width]


class UartReceiver(wiring.Component):
    """Eight data bits, no parity and one stop bit.

    Ports
    -----
    line : In
    bytes : Out(stream)
        `valid` pulses in the middle of a stop bit. The payload stays for a bit's time at least.
    """

    def __init__(self, cycles_per_bit: float) -> None:
        self._cycles_per_bit = cycles_per_bit
        super().__init__({"line": In(1, init=1), "bytes": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line, running, bit = Signal(init=1), Signal(), Signal(range(10))
        m.submodules.synchroniser = FFSynchronizer(self.line, line, init=1)
        # On average the edge is seen half a cycle late, and `running` rises a cycle after that.
        tick = _bit_clock(m, self._cycles_per_bit, running, (self._cycles_per_bit - 1) // 2 - 1)
        m.d.sync += self.bytes.valid.eq(0)
        with m.If(~running):
            m.d.sync += [running.eq(~line), bit.eq(0)]
        with m.Elif(tick):
            m.d.sync += bit.eq(bit + 1)
            with m.If(bit == 0):
                m.d.sync += running.eq(~line)
            with m.Elif(bit == 9):
                m.d.sync += [running.eq(0), self.bytes.valid.eq(line)]
            with m.Else():
                m.d.sync += self.bytes.payload.eq(Cat(self.bytes.payload[1:], line))
        return m


class UartTransmitter(wiring.Component):
    """Eight data bits, no parity and one stop bit.

    Ports
    -----
    bytes : In(stream)
        Takes a byte a cycle after the stop bit of the one before.
    line : Out
    """

    def __init__(self, cycles_per_bit: float) -> None:
        self._cycles_per_bit = cycles_per_bit
        super().__init__({"bytes": In(stream.Signature(8)), "line": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        running, bit, rest = Signal(), Signal(range(10)), Signal(8, reset_less=True)
        tick = _bit_clock(m, self._cycles_per_bit, running, self._cycles_per_bit - 1)
        m.d.comb += self.bytes.ready.eq(~running)
        with m.If(~running):
            m.d.sync += [running.eq(self.bytes.valid), self.line.eq(~self.bytes.valid)]
            m.d.sync += [rest.eq(self.bytes.payload), bit.eq(0)]
        with m.Elif(tick):
            m.d.sync += [Cat(self.line, rest).eq(Cat(rest, 1)), bit.eq(bit + 1), running.eq(bit != 9)]
        return m
