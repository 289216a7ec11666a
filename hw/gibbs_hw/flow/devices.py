"""The FPGAs that synthesis knows, and how their cells are counted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

from gibbs_ref import InputError

from .delays import Delays
from .ecp5.registers import use_own_registers
from .tools import NEXTPNR_ECP5, NEXTPNR_GOWIN, NEXTPNR_ICE40, Tool


@dataclass(frozen=True)
class Resources:
    lut4: int
    """With an ECP5's carry cell as two, a Gowin's as one, and LUTs used as RAM. On Xilinx, LUTs of up to six inputs."""
    ff: int
    bram: int
    dsp: int

    def within(self, capacity: "Resources") -> bool:
        return all(used <= held for used, held in zip(astuple(self), astuple(capacity), strict=True))


@dataclass(frozen=True)
class Family:
    name: str
    synthesis: str
    """The Yosys commands, for a design whose top is chosen."""
    cells: Mapping[str, tuple[str, int]]
    """For each cell type, the resource that it takes and how much."""
    router: Tool | None
    usual_mhz: float
    """The clock rate to assume where no board gives one."""
    package_option: str = "--package"
    shares_cells: bool = False
    """Whether a flip-flop can share a logic cell only with the LUT that feeds it, so that packing decides the fit."""
    improve_netlist: Callable[[dict[str, Any]], None] | None = None
    """Changes the top module of Yosys's JSON netlist."""
    improve_placement: Callable[[dict[str, Any], Delays, int], None] | None = None
    """Changes that of nextpnr's, between placing and routing, given its delays and a seed."""

    def count(self, cells: Mapping[str, int]) -> Resources:
        used = dict.fromkeys(Resources.__dataclass_fields__, 0)
        for cell, (resource, amount) in self.cells.items():
            used[resource] += amount * cells.get(cell, 0)
        return Resources(**used)


@dataclass(frozen=True)
class Device:
    name: str
    family: Family
    capacity: Resources
    router_options: tuple[str, ...] = ()
    package: str = ""
    """As nextpnr names it. For Gowin that is the whole part number."""
    spare_pins: tuple[str, ...] = ()
    """For the clock and the input of a design that is only measured, where nextpnr places no pin by itself."""


def _without_rare_controls(*cells: str, initial: str) -> str:
    """Neighbouring flip-flops share their reset and their enable, so rare ones go into the LUTs."""
    return "dfflegalize -mince 4 -minsrst 4" + "".join(f" -cell $_{cell}_ {initial}" for cell in cells)


def _ecp5_synthesis() -> str:
    command = "synth_ecp5 -nowidelut"
    # ABC would let all logic grow as deep as the deepest, to save LUTs. With -t each output keeps its least depth.
    # Wide LUTs would cost a quarter more area, and the design is pipelined for plain LUT4.
    # The annealer would also part their halves.
    mapping = "strash;&get,-n;" + "&st;&synch2;&if,-K,4,-t,-C,16;" * 2 + "&put"
    steps = [
        f"{command} -run :map_ffs",
        _without_rare_controls("DFF_?", "DFFE_?P", "SDFF_?P?", "SDFFE_?P?P", initial="01"),
        # Only a flip-flop with no reset can move into a multiplier.
        "dffunmap -srst-only t:MULT18X18D %ci2",
        f"{command} -run map_ffs:map_luts",
        f"abc -lut 4 -script +{mapping}",
        f"{command} -run map_cells:check",
        # So that a slow path can be told by its registers.
        "rename -wire -suffix _ff t:TRELLIS_FF",
        f"{command} -run check:",
    ]
    return "; ".join(steps)


def _improve_ecp5_placement(module: dict[str, Any], delays: Delays, seed: int) -> None:
    # Numba takes a while to load, and `gibbs plan` needs none of it.
    from .ecp5.placement import prepare_to_route, shorten_slow_paths

    shorten_slow_paths(module, delays, seed)
    prepare_to_route(module)


ECP5 = Family(
    name="ECP5",
    synthesis=_ecp5_synthesis(),
    cells={
        "LUT4": ("lut4", 1),
        "CCU2C": ("lut4", 2),
        "TRELLIS_DPR16X4": ("lut4", 6),  # four hold the bits, and two more give up their slice to the write port
        "TRELLIS_FF": ("ff", 1),
        "DP16KD": ("bram", 1),
        "MULT18X18D": ("dsp", 1),
    },
    router=NEXTPNR_ECP5,
    usual_mhz=150,
    improve_netlist=use_own_registers,
    improve_placement=_improve_ecp5_placement,
)


def _ice40_synthesis(command: str) -> str:
    """Yosys's flow, with three more steps that `tiny` needs to fit the UP5K."""
    steps = [
        # LUTs cannot be RAM here, so even the shallowest memories are cheaper in blocks.
        'setattr -set ram_style "block" a:no_rw_check',
        f"{command} -run :map_gates",
        # A short carry chain wastes more cells than it saves.
        "techmap -map +/techmap.v t:$alu r:Y_WIDTH<=8 %i",
        f"{command} -run map_gates:map_ffs",
        _without_rare_controls("DFF_?", "DFFE_?P", "SDFF_?P?", "SDFFCE_?P?P", initial="0"),
        f"{command} -run map_ffs:",
    ]
    return "; ".join(steps)


ICE40 = Family(
    name="iCE40",
    synthesis=_ice40_synthesis("synth_ice40"),
    cells={
        "SB_LUT4": ("lut4", 1),
        **{f"SB_DFF{kind}": ("ff", 1) for kind in ("", "E", "R", "S", "SR", "SS", "ER", "ES", "ESR", "ESS")},
        "SB_RAM40_4K": ("bram", 1),
        "SB_MAC16": ("dsp", 1),
    },
    router=NEXTPNR_ICE40,
    usual_mhz=24,
    shares_cells=True,
)
ICE40_ULTRA = replace(ICE40, synthesis=_ice40_synthesis("synth_ice40 -dsp"))

GW1N = Family(
    name="Gowin",
    synthesis="synth_gowin -nowidelut -family gw1n",
    cells={
        **{cell: ("lut4", 1) for cell in ("LUT1", "LUT2", "LUT3", "LUT4", "ALU")},
        **{f"RAM16SDP{width}": ("lut4", 6) for width in (1, 2, 4)},  # as on the ECP5
        **{f"DFF{reset}{enable}": ("ff", 1) for reset in ("", "R", "S", "C", "P") for enable in ("", "E")},
        **{cell: ("bram", 1) for cell in ("SP", "SPX9", "SDPB", "SDPX9B", "DPB", "DPX9B")},
        **{"MULT9X9": ("dsp", 1), "MULT18X18": ("dsp", 1), "MULT36X36": ("dsp", 4)},
    },
    router=NEXTPNR_GOWIN,
    usual_mhz=45,
    package_option="--device",
)
GW2A = replace(GW1N, synthesis="synth_gowin -nowidelut -family gw2a")

XILINX7 = Family(
    name="Xilinx",
    synthesis="synth_xilinx -family xc7 -flatten -noiopad",
    cells={
        **{cell: ("lut4", 1) for cell in ("INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "SRL16E", "SRLC32E")},
        **{"RAM32X1S": ("lut4", 1), "RAM64X1S": ("lut4", 1), "RAM128X1S": ("lut4", 2), "RAM256X1S": ("lut4", 4)},
        **{"RAM32X1D": ("lut4", 2), "RAM64X1D": ("lut4", 2), "RAM128X1D": ("lut4", 4)},
        **{"RAM32M": ("lut4", 4), "RAM64M": ("lut4", 4)},
        **{cell: ("ff", 1) for cell in ("FDRE", "FDSE", "FDCE", "FDPE")},
        **{"RAMB18E1": ("bram", 1), "RAMB36E1": ("bram", 2)},
        "DSP48E1": ("dsp", 1),
    },
    router=None,
    usual_mhz=100,
)


def _ecp5(size: int, luts: int, bram: int, dsp: int) -> Device:
    options = (f"--{size}k", "--speed", "6", "--lpf-allow-unconstrained")
    # The default placer leaves some registers far from the RAM that feeds them, and those few set the clock.
    placer = ("--placer", "static", "--threads", "1")
    return Device(f"ecp5-{size}f", ECP5, Resources(luts, luts, bram, dsp), options + placer, "CABGA381")


def _ice40(part: str, package: str, cells: int, bram: int, dsp: int = 0) -> Device:
    family = ICE40_ULTRA if dsp else ICE40
    return Device(f"ice40-{part}", family, Resources(cells, cells, bram, dsp), (f"--{part}",), package)


def _gowin(die: str, family: Family, capacity: Resources, part: str, spare_pins: tuple[str, str]) -> Device:
    return Device(die.lower(), family, capacity, ("--vopt", f"family={die}"), part, spare_pins)


def _xilinx(part: str, luts: int, bram: int, dsp: int) -> Device:
    return Device(part, XILINX7, Resources(luts, 2 * luts, bram, dsp))


DEVICES = {
    device.name: device
    for device in (
        _ecp5(25, 24288, 56, 28),
        _ecp5(45, 43848, 108, 72),
        _ecp5(85, 83640, 208, 156),
        _ice40("up5k", "sg48", 5280, 30, 8),
        _ice40("hx1k", "tq144", 1280, 16),
        _ice40("hx8k", "ct256", 7680, 32),
        _ice40("lp8k", "cm225", 7680, 32),
        _gowin("GW1N-9C", GW1N, Resources(8640, 6480, 26, 20), "GW1NR-LV9QN88PC6/I5", ("52", "18")),
        _gowin("GW2A-18C", GW2A, Resources(20736, 15552, 46, 48), "GW2A-LV18PG256C8/I7", ("H11", "T13")),
        _xilinx("xc7a35t", 20800, 100, 90),
        _xilinx("xc7a100t", 63400, 270, 240),
        _xilinx("xc7a200t", 134600, 730, 740),
        _xilinx("xc7z020", 53200, 280, 220),
    )
}

DEFAULT_DEVICES = (DEVICES["ecp5-25f"], DEVICES["ecp5-85f"])
"""Without a device named, the first of these that holds the design."""


def first_that_holds(used: Resources, devices: Sequence[Device]) -> Device:
    """The first device with room, or else the last."""
    return next((device for device in devices if used.within(device.capacity)), devices[-1])


def describe_excess(used: Resources, device: Device, logic_cells: int | None = None) -> str:
    """What there is too much of, or nothing."""
    needed = asdict(used) | {"logic cells": logic_cells or 0}
    held = asdict(device.capacity) | {"logic cells": device.capacity.lut4}
    return "; ".join(
        f"it needs {amount:,} {name}, and {device.name} has {held[name]:,}"
        for name, amount in needed.items()
        if amount > held[name]
    )


def find_device(name: str) -> Device:
    if name.lower() not in DEVICES:
        raise InputError(f"the device must be one of {', '.join(DEVICES)}, not {name!r}")
    return DEVICES[name.lower()]
