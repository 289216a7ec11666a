"""Move flip-flops into an ECP5's RAM blocks and multipliers, which have registers of their own.

Yosys uses none of those, so a RAM block's data takes 5.8 ns where it could take 1.0. Doing it here, on the netlist,
keeps the exported Verilog free of vendor cells. The netlist does the same in every cycle as before.
A RAM port also loses a slow write mode that it does not need.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

Cell = dict[str, Any]
Bit = int | str
"""A net's number, or a constant."""


class _Netlist:
    """A flattened module of Yosys's JSON netlist, in which every port of a cell has one bit."""

    def __init__(self, module: dict[str, Any]) -> None:
        self.cells: dict[str, Cell] = module["cells"]
        self._drivers: dict[Bit, str] = {}
        self._readers: dict[Bit, list[tuple[str, str]]] = defaultdict(list)
        for name, cell in self.cells.items():
            for port, bits in cell["connections"].items():
                for bit in bits:
                    if cell["port_directions"][port] == "output":
                        self._drivers[bit] = name
                    else:
                        self._readers[bit].append((name, port))
        for port, wire in module["ports"].items():
            for bit in wire["bits"]:
                self._readers[bit].append(("", port))

    def driver(self, bit: Bit) -> Cell | None:
        return self.cells.get(self._drivers.get(bit, ""))

    def used(self, name: str, pattern: str) -> dict[str, Bit]:
        """The cell's ports of such a name that a net joins to a reader."""
        ports = {port: bits[0] for port, bits in self.cells[name]["connections"].items() if bits}
        return {port: bit for port, bit in ports.items() if re.fullmatch(pattern, port) and self._is_read(bit)}

    def _is_read(self, bit: Bit) -> bool:
        return isinstance(bit, int) and bool(self._readers[bit])

    def followers(self, name: str, pattern: str) -> dict[str, str]:
        """The flip-flop behind each of these outputs, or none unless each has one, alone, and all work as one."""
        readers = {port: self._readers[bit] for port, bit in self.used(name, pattern).items()}
        if any(len(pins) != 1 or pins[0][1] != "DI" for pins in readers.values()):
            return {}
        found = {port: pins[0][0] for port, pins in readers.items()}
        return found if shared_controls([self.cells.get(follower) for follower in found.values()]) else {}

    def take_outputs(self, name: str, followers: dict[str, str]) -> None:
        for port, follower in followers.items():
            (bit,) = self.cells[name]["connections"][port] = self.cells.pop(follower)["connections"]["Q"]
            self._drivers[bit] = name

    def take_input(self, name: str, port: str) -> None:
        """Wire the port to what its flip-flop takes. The flip-flop stays if anything else reads it."""
        (old,) = self.cells[name]["connections"][port]
        leader = self._drivers[old]
        self._readers[old].remove((name, port))
        (new,) = self.cells[leader]["connections"]["DI"]
        self.connect(name, port, new)
        if not self._readers[old]:
            self._readers[new].remove((leader, "DI"))
            del self.cells[leader]

    def connect(self, name: str, port: str, bit: Bit) -> None:
        self.cells[name]["connections"][port], self.cells[name]["port_directions"][port] = [bit], "input"
        self._readers[bit].append((name, port))


def shared_controls(cells: Sequence[Cell | None]) -> tuple[Bit, Bit] | None:
    """The one clock and enable of these flip-flops, if that is all they have, and they start at zero."""
    controls = {_controls(cell) for cell in cells}
    return controls.pop() if len(controls) == 1 else None


def _controls(cell: Cell | None) -> tuple[Bit, Bit] | None:
    if cell is None or cell["type"] != "TRELLIS_FF":
        return None
    ports = cell["connections"]
    if ports["LSR"] != ["0"] or not _has_defaults(cell, LSRMUX="LSR", REGSET="RESET", CLKMUX="CLK"):
        return None
    # Yosys ends a string that looks like a number with a space.
    enable = cell["parameters"]["CEMUX"].strip()
    if enable not in ("1", "CE"):
        return None
    return ports["CLK"][0], ports["CE"][0] if enable == "CE" else "1"


def _has_defaults(cell: Cell, **defaults: str) -> bool:
    return all(cell["parameters"].get(name, value) == value for name, value in defaults.items())


def _drop_read_before_write(netlist: _Netlist, name: str) -> None:
    """Yosys picks this mode where any would do, but it limits the block to 155 MHz, and the normal one to 212."""
    ram = netlist.cells[name]
    for side in "AB":
        only_reads, only_writes = ram["connections"][f"WE{side}"] == ["0"], not netlist.used(name, rf"DO{side}\d+")
        if ram["parameters"].get(f"WRITEMODE_{side}") == "READBEFOREWRITE" and (only_reads or only_writes):
            ram["parameters"][f"WRITEMODE_{side}"] = "NORMAL"


def _register_ram(netlist: _Netlist, name: str) -> None:
    ram = netlist.cells[name]
    # With a write port of 36 bits, B is the only read port, and has the outputs of both.
    is_wide = int(ram["parameters"]["DATA_WIDTH_A"], 2) == 36
    for sides in ["AB"] if is_wide else ["A", "B"]:
        followers = netlist.followers(name, rf"DO[{sides}]\d+")
        controls = shared_controls([netlist.cells[follower] for follower in followers.values()])
        port = sides[-1]
        if not controls or not _has_defaults(ram, **{f"REGMODE_{port}": "NOREG", f"CLK{port}MUX": f"CLK{port}"}):
            continue
        clock, enable = controls
        own = {pin: ram["connections"][f"{pin}{port}"] for pin in ("CLK", "RST", "CE")}
        # The port's reset would clear the new register too, and its enable must not be what holds that back.
        if own["CLK"] == [clock] and own["RST"] == ["0"] and own["CE"] in (["1"], [enable]):
            netlist.take_outputs(name, followers)
            for side in sides:
                ram["parameters"][f"REGMODE_{side}"] = "OUTREG"
                netlist.connect(name, f"OCE{side}", enable)


def _register_product(netlist: _Netlist, name: str) -> None:
    multiplier = netlist.cells[name]
    followers = netlist.followers(name, r"P\d+")
    controls = shared_controls([netlist.cells[follower] for follower in followers.values()])
    # Project Trellis knows no way to choose the output register's enable.
    if not controls or controls[1] != "1" or "CLK0" in multiplier["connections"]:
        return
    netlist.take_outputs(name, followers)
    multiplier["parameters"]["REG_OUTPUT_CLK"] = "CLK0"
    for port, bit in {"CLK0": controls[0], "CE0": "1", "RST0": "0"}.items():
        netlist.connect(name, port, bit)


def _register_operands(netlist: _Netlist, name: str) -> None:
    settings, ports = netlist.cells[name]["parameters"], netlist.cells[name]["connections"]
    if settings.get("REG_OUTPUT_CLK") != "CLK0" or {"REG_INPUTA_CLK", "REG_INPUTB_CLK"} & settings.keys():
        return
    # The registers start at zero, so a constant one in each operand would change the first product.
    if all(any(ports.get(f"{operand}{bit}") == ["1"] for bit in range(18)) for operand in "AB"):
        return
    # nextpnr can time the operands' registers only as a pair. They delay the SIGNED pins too.
    operands = netlist.used(name, r"[AB]\d+|SIGNED[AB]")
    leaders = [netlist.driver(bit) for bit in operands.values()]
    if shared_controls(leaders) == (ports["CLK0"][0], ports["CE0"][0]) and ports["RST0"] == ["0"]:
        for port in operands:
            netlist.take_input(name, port)
        settings["REG_INPUTA_CLK"] = settings["REG_INPUTB_CLK"] = "CLK0"


def use_own_registers(module: dict[str, Any]) -> None:
    """Change a module of a JSON netlist in place."""
    netlist = _Netlist(module)
    # Operands come last: a flip-flop between two of these cells saves more time in the first.
    for kind, step in (
        ("DP16KD", _drop_read_before_write),
        ("DP16KD", _register_ram),
        ("MULT18X18D", _register_product),
        ("MULT18X18D", _register_operands),
    ):
        for name in [name for name, cell in netlist.cells.items() if cell["type"] == kind]:
            step(netlist, name)
