"""All that is on a board but its PLL and pins."""

from typing import Any

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, ResetSignal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect

from gibbs_ref import Model

from ..gateware.core import GibbsCore
from ..gateware.lib.pipeline import registered
from ..spec import CoreSpec
from .interpreter import Interpreter
from .packet_port import PacketPort
from .uart import UartReceiver, UartTransmitter

TOP_NAME = "gibbs_board"


class BoardTop(wiring.Component):
    """The core behind the UART bridge.

    Ports
    -----
    rx : In, tx : Out
    busy : Out
        The bridge has a packet in hand.
    """

    def __init__(self, core: CoreSpec, *, cycles_per_bit: float, buffer_bytes: int, model: Model | None = None) -> None:
        self._model = model
        self._core, self._cycles_per_bit, self._buffer_bytes = core, cycles_per_bit, buffer_bytes
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "busy": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = UartReceiver(self._cycles_per_bit)
        m.submodules.transmitter = transmitter = UartTransmitter(self._cycles_per_bit)
        m.submodules.port = port = PacketPort(self._buffer_bytes)
        m.submodules.interpreter = interpreter = Interpreter(self._buffer_bytes)
        core = GibbsCore(self._core, model=self._model, mailbox=False)
        # A domain of its own gives the core one reset wire, straight from a register.
        m.domains.core = domain = ClockDomain(local=True)
        m.submodules.core = DomainRenamer("core")(core)
        m.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(registered(m, ResetSignal() | interpreter.reset_core))]

        m.d.comb += [receiver.line.eq(self.rx), self.tx.eq(transmitter.line), self.busy.eq(port.busy)]
        connect(m, receiver.bytes, port.received)
        connect(m, port.sent, transmitter.bytes)
        connect(m, port.request, interpreter.request)
        connect(m, interpreter.registers, core.s_axi)
        connect(m, interpreter.samples, core.s_axis)
        connect(m, core.m_axis, interpreter.results)
        return m
