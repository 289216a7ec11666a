"""A LiteX system for a ULX3S: a VexRiscv, with the core on its bus and `irq` on one of its interrupts.

gibbs verilog --preset tiny -o core
python docs/examples/in_litex.py core build [FIRMWARE.bin]

It writes the system's Verilog and build script to build/gateware, and its C headers to build/generated.
"""

import sys
from pathlib import Path

from litex.build.generic_platform import IOStandard, Pins
from litex.build.io import CRG
from litex.build.lattice import LatticeECP5Platform
from litex.gen import LiteXModule
from litex.soc.cores.gpio import GPIOOut
from litex.soc.integration import export
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect.axi import AXILiteInterface
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel
from migen import ClockSignal, Constant, Instance, ResetSignal

CORE_BASE, CORE_BYTES = 0x8000_0000, 0x1000
PINS = [
    ("clk25", 0, Pins("G2"), IOStandard("LVCMOS33")),
    ("leds", 0, Pins("B2 C2 C1 D2 D1 E2 E1 H3"), IOStandard("LVCMOS33")),
    ("esp32_gpio0", 0, Pins("L2 F1"), IOStandard("LVCMOS33")),  # L2 on boards before v3.1.6, and F1 from then on
]


class Gibbs(LiteXModule):
    """The exported core. The CPU sends frames through its registers, so the streams are tied off."""

    def __init__(self, platform: LatticeECP5Platform, folder: Path, name: str = "gibbs_core") -> None:
        self.bus = bus = AXILiteInterface(data_width=32, address_width=32)
        self.ev = EventManager()
        self.ev.attention = EventSourceLevel(name="attention", description="A result waits, or there is an error.")
        self.ev.finalize()
        platform.add_source(str(folder / f"{name}.v"))
        self.specials += Instance(
            name,
            i_aclk=ClockSignal(),
            i_aresetn=~ResetSignal(),
            o_irq=self.ev.attention.trigger,
            i_s_axi_awaddr=bus.aw.addr[:12],
            i_s_axi_awvalid=bus.aw.valid,
            o_s_axi_awready=bus.aw.ready,
            i_s_axi_wdata=bus.w.data,
            i_s_axi_wstrb=bus.w.strb,
            i_s_axi_wvalid=bus.w.valid,
            o_s_axi_wready=bus.w.ready,
            o_s_axi_bresp=bus.b.resp,
            o_s_axi_bvalid=bus.b.valid,
            i_s_axi_bready=bus.b.ready,
            i_s_axi_araddr=bus.ar.addr[:12],
            i_s_axi_arvalid=bus.ar.valid,
            o_s_axi_arready=bus.ar.ready,
            o_s_axi_rdata=bus.r.data,
            o_s_axi_rresp=bus.r.resp,
            o_s_axi_rvalid=bus.r.valid,
            i_s_axi_rready=bus.r.ready,
            i_s_axis_tdata=Constant(0, 32),
            i_s_axis_tlast=0,
            i_s_axis_tvalid=0,
            i_m_axis_tready=0,
        )


class System(SoCCore):
    def __init__(self, folder: Path, firmware: str | None) -> None:
        platform = LatticeECP5Platform("LFE5U-85F-6BG381C", PINS, toolchain="trellis")
        super().__init__(
            platform,
            clk_freq=25_000_000,
            cpu_type="vexriscv",
            cpu_variant="minimal",
            integrated_rom_size=0x8000,
            integrated_rom_init=get_mem_data(firmware, endianness="little"),
            integrated_sram_size=0x2000,
            with_uart=False,
            with_timer=False,
        )
        self.crg = CRG(platform.request("clk25"))
        self.leds = GPIOOut(platform.request("leds"))
        # While its GPIO0 is low, the ESP32's firmware may configure the FPGA again.
        self.comb += platform.request("esp32_gpio0").eq(0b11)
        self.gibbs = Gibbs(platform, folder)
        # Reading some registers changes them, so the region must not be cached.
        self.bus.add_slave("gibbs_core", self.gibbs.bus, SoCRegion(origin=CORE_BASE, size=CORE_BYTES, cached=False))
        self.irq.add("gibbs")


def build(folder: Path, output: Path, firmware: str | None = None) -> None:
    """LiteX's `Builder` does the same, but needs the sources of its BIOS even when it compiles none."""
    system = System(folder.resolve(), firmware)
    system.platform.output_dir = str(output.resolve())
    # With LiteX's usual style of combinational logic, Icarus Verilog hangs in the bus bridge.
    system.build(build_dir=str(output.resolve() / "gateware"), build_name="system", run=False, regular_comb=False)
    headers = output / "generated"
    headers.mkdir(exist_ok=True)
    (headers / "mem.h").write_text(export.get_mem_header(system.mem_regions))
    (headers / "soc.h").write_text(export.get_soc_header(system.constants))
    (headers / "csr.h").write_text(
        export.get_csr_header(system.csr_regions, system.constants, with_access_functions=False)
    )


if __name__ == "__main__":
    build(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
