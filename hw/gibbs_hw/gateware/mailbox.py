"""Let a CPU with no DMA send and receive frames through registers."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..frames import BEAT_BITS
from .buses import AXI_STREAM

MAILBOX_ACCESS = wiring.Signature(
    {
        **{"open": Out(1), "send": Out(1), "send_last": Out(1), "value": Out(BEAT_BITS), "take": Out(1)},
        **{"sending": In(1), "received": In(1), "last": In(1), "beat": In(BEAT_BITS)},
    }
)
"""As the register file sees it. `send`, `send_last` and `take` are pulses."""


class Mailbox(wiring.Component):
    """Joins `samples` and `results` to the stream ports or, while `access.open`, to the registers.

    The ports then take and offer nothing. It holds one beat to send, which closing the mailbox drops.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                **{"s_axis": In(AXI_STREAM), "m_axis": Out(AXI_STREAM)},
                **{"samples": Out(AXI_STREAM), "results": In(AXI_STREAM)},
                "access": In(MAILBOX_ACCESS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access, samples, results = self.access, self.samples, self.results
        beat, last = Signal(BEAT_BITS, reset_less=True), Signal()
        with m.If(access.send | access.send_last):
            m.d.sync += [beat.eq(access.value), last.eq(access.send_last), access.sending.eq(1)]
        with m.Elif(samples.tready | ~access.open):
            m.d.sync += access.sending.eq(0)
        m.d.comb += [
            samples.tvalid.eq(Mux(access.open, access.sending, self.s_axis.tvalid)),
            samples.tdata.eq(Mux(access.open, beat, self.s_axis.tdata)),
            samples.tlast.eq(Mux(access.open, last, self.s_axis.tlast)),
            self.s_axis.tready.eq(samples.tready & ~access.open),
            self.m_axis.tvalid.eq(results.tvalid & ~access.open),
            self.m_axis.tdata.eq(results.tdata),
            self.m_axis.tlast.eq(results.tlast),
            results.tready.eq(Mux(access.open, access.take, self.m_axis.tready)),
            access.received.eq(results.tvalid & access.open),
            access.last.eq(access.received & results.tlast),
            access.beat.eq(results.tdata),
        ]
        return m
