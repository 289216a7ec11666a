"""The step between nextpnr's placer and its router."""

import random
import re
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from itertools import product

import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from gibbs_hw.board import bitstream
from gibbs_hw.board.boards.reading import BOARDS
from gibbs_hw.flow import synth
from gibbs_hw.flow.delays import Delays
from gibbs_hw.flow.devices import DEVICES, ECP5
from gibbs_hw.flow.ecp5 import annealer
from gibbs_hw.flow.ecp5.placement import prepare_to_route, shorten_slow_paths
from gibbs_hw.gateware.lib.fixed import Exp
from gibbs_hw.verilog import ToolError


class Placed:
    """A module as nextpnr writes it after placing, and its delays."""

    def __init__(self):
        self.cells, self.delays, self.nets = {}, Delays(""), {}

    def add(self, name, kind, x, y, site, parameters=(), **nets):
        connections = {port: [self.nets.setdefault(net, len(self.nets))] for port, net in nets.items()}
        attributes = {"NEXTPNR_BEL": f"X{x}/Y{y}/{site}"}
        self.cells[name] = dict(type=kind, attributes=attributes, parameters=dict(parameters), connections=connections)

    def fixed(self, name, x, y):
        self.add(name, "DP16KD", x, y, "EBR0")
        self.delays.launches[name, "DO"], self.delays.setups[name, "DI0"] = 1000, 0

    def flip_flop(self, name, x, y, slot, **nets):
        self.add(name, "TRELLIS_FF", x, y, f"SLICE{'ABCD'[slot // 2]}.FF{slot % 2}", **nets)
        self.delays.launches[name, "Q"], self.delays.setups[name, "M"] = 500, 0

    def lut(self, name, x, y, slot, mode=None, **nets):
        parameters = {"MODE": mode} if mode else {}
        self.add(name, "TRELLIS_COMB", x, y, f"SLICE{'ABCD'[slot // 2]}.K{slot % 2}", parameters, **nets)
        self.delays.drivers[name, "F"][name, "A"] = 200

    def wire(self, source, sink):
        self.delays.drivers[sink][source] = 0

    def improved(self, seed=1):
        """The column, row and site of each cell."""
        module = {"cells": deepcopy(self.cells)}
        shorten_slow_paths(module, self.delays, seed)
        return places(module["cells"])


def places(cells):
    found = {
        name: re.fullmatch(r"X(\d+)/Y(\d+)/(.*)", cell["attributes"]["NEXTPNR_BEL"]) for name, cell in cells.items()
    }
    return {name: (int(place[1]), int(place[2]), place[3]) for name, place in found.items()}


def test_registers_spread_out_along_a_long_way():
    """The wires' total length is the same wherever they lie between the two ends."""
    design = Placed()
    design.fixed("start", 0, 5)
    design.fixed("end", 60, 5)
    for x in range(1, 60):
        design.lut(f"idle{x}", x, 6, 0)
    design.flip_flop("first", 1, 6, 2)
    design.flip_flop("second", 2, 6, 2)
    design.wire(("start", "DO"), ("first", "M"))
    design.wire(("first", "Q"), ("second", "M"))
    design.wire(("second", "Q"), ("end", "DI0"))
    after = design.improved()
    # The RAM's output is 500 ps later than a flip-flop's, which is ten tiles.
    assert (after["first"][0], after["second"][0]) == pytest.approx((13, 38), abs=3)
    assert (after["start"], after["end"]) == ((0, 5, "EBR0"), (60, 5, "EBR0"))


def test_flip_flops_with_a_reset_of_their_own_move_through_full_tiles():
    design = Placed()
    design.fixed("start", 0, 5)
    design.fixed("end", 30, 5)
    for x, slot in product(range(1, 30), range(8)):
        design.flip_flop(f"ff_{x}_{slot}", x, 6, slot, LSR="rare" if x == 1 else "usual")
    for slot in range(8):
        design.wire(("start", "DO"), (f"ff_1_{slot}", "M"))
        design.delays.setups["end", f"DI{slot}"] = 0
        design.wire((f"ff_1_{slot}", "Q"), ("end", f"DI{slot}"))
    after = design.improved()
    (column,) = {after[f"ff_1_{slot}"][0] for slot in range(8)}
    assert column == pytest.approx(10, abs=2)


def crowded(seed):
    """Tiles of every kind with a row of RAM between them, and random wires."""
    design, draw = Placed(), random.Random(seed)
    design.fixed("ram", 3, 3)
    for x, y in [(x, y) for x in range(2, 10) for y in (1, 2, 4, 5)]:
        reset, is_ram = draw.choice("rrs"), (x, y) in [(8, 2), (9, 4)]
        if is_ram:
            design.add(f"port_{x}_{y}", "TRELLIS_RAMW", x, y, "SLICEC.RAMW")
        for slot in range(8):
            name, link = f"{x}_{y}_{slot}", 8 * x + slot
            if is_ram and slot < 6:
                design.lut(f"bit_{name}", x, y, slot, "DPRAM" if slot < 4 else "RAMW_BLOCK")
            elif y in (1, 5) and 16 <= link < 28:
                design.lut(f"carry_{name}", x, y, slot, "CCU2", FCI=(y, link), FCO=(y, link + 1))
            elif draw.random() < 0.6:
                design.lut(f"lut_{name}", x, y, slot)
            if draw.random() < 0.5:
                has_lut = any(f"{kind}_{name}" in design.cells for kind in ("lut", "carry"))
                fed = {"DI": name} if has_lut and draw.random() < 0.6 else {}
                design.flip_flop(f"ff_{name}", x, y, slot, LSR=reset, CE=(x + y + slot // 2) % 3, **fed)
    flip_flops, luts = (
        [name for name, cell in design.cells.items() if cell["type"] == kind] for kind in ("TRELLIS_FF", "TRELLIS_COMB")
    )
    for name in luts:
        design.wire((draw.choice(flip_flops), "Q"), (name, "A"))
    for name in flip_flops:
        design.wire((draw.choice(luts), "F"), (name, "M"))
    return design


def test_every_kind_of_cell_moves_and_the_result_is_legal():
    moved = set()
    for seed in range(4):
        design = crowded(seed)
        before, after = places(design.cells), design.improved(seed)
        check_legal(design, before, after)
        moved |= {name.split("_")[0] for name in after if after[name][:2] != before[name][:2]}
    assert moved == {"lut", "ff", "carry", "bit", "port"}


def check_legal(design, before, after):
    assert len(set(after.values())) == len(after)
    assert {(x, y) for name, (x, y, _) in after.items() if name != "ram"} <= {place[:2] for place in before.values()}
    assert [name for name, (_, y, _) in after.items() if y == 3] == ["ram"]

    shared, shifts = defaultdict(set), defaultdict(set)
    for name, (x, y, site) in after.items():
        cell, (kind, *first_place) = design.cells[name], name.split("_")
        ports, slice_ = cell["connections"], site.partition(".")[0]
        assert re.sub(r"SLICE.|\d", "", site) == re.sub(r"SLICE.|\d", "", before[name][2])
        if kind == "ff":
            shared["reset", x, y].update(ports["LSR"])
            shared["enable", x, y, slice_].update(ports["CE"])
            if "DI" in ports:
                own_lut = after.get(f"lut{name[2:]}") or after[f"carry{name[2:]}"]
                assert own_lut == (x, y, site.replace("FF", "K"))
        elif cell["type"] == "TRELLIS_COMB":
            shared["mode", x, y, slice_].add(cell["parameters"].get("MODE"))
        if kind in ("carry", "bit", "port"):
            assert site == before[name][2]
            shifts[first_place[1]].add((x - before[name][0], y - before[name][1]))
    assert {len(values) for values in [*shared.values(), *shifts.values()]} == {1}


def test_the_seed_decides_the_result():
    design = crowded(0)
    assert design.improved(1) == design.improved(1) != design.improved(2)


def test_a_design_with_no_timed_path_stays_as_it_is():
    design = Placed()
    design.lut("first", 2, 2, 0)
    design.lut("second", 9, 2, 0)
    design.wire(("first", "F"), ("second", "A"))
    assert design.improved() == places(design.cells)


def with_placement_step(device, step):
    return replace(device, family=replace(ECP5, improve_placement=step))


@pytest.mark.yosys
def test_nextpnr_refuses_an_illegal_placement(monkeypatch):
    def put_logic_beside_a_carry(module, delays, seed):
        shorten_slow_paths(module, delays, seed)
        luts = [cell for cell in module["cells"].values() if cell["type"] == "TRELLIS_COMB"]
        carry = next(cell for cell in luts if cell["parameters"].get("MODE") == "CCU2")
        plain = next(cell for cell in luts if "MODE" not in cell["parameters"])
        carry["attributes"], plain["attributes"] = plain["attributes"], carry["attributes"]
        prepare_to_route(module)

    monkeypatch.setitem(DEVICES, "ecp5-25f", with_placement_step(DEVICES["ecp5-25f"], put_logic_beside_a_carry))
    with pytest.raises(ToolError, match="is not valid for cell"):
        synth.synthesise(Exp(), "ecp5-25f", placement=1)


class EveryKindOfCell(wiring.Component):
    rx: In(1)
    tx: Out(1)

    def elaborate(self, platform):
        m = Module()
        count, product = Signal(10), Signal(16)
        m.submodules.block = block = Memory(shape=8, depth=1024, init=[n % 251 for n in range(1024)])
        m.submodules.luts = luts = Memory(shape=8, depth=16, init=[n * 37 % 251 for n in range(16)])
        far, near, write = block.read_port(), luts.read_port(), luts.write_port()
        m.d.comb += [far.addr.eq(count), near.addr.eq(count), write.addr.eq(count[4:])]
        m.d.comb += [write.data.eq(far.data), write.en.eq(self.rx)]
        m.d.sync += [count.eq(count + self.rx), product.eq(far.data * near.data), self.tx.eq(product.xor())]
        return m


def kept_by_swaps(table, mode):
    """The router may swap any inputs of plain logic, but none of a LUT RAM. The last four bits make a carry."""
    return {"LOGIC": table.count("1"), "CCU2": (table.count("1"), table[-4:].count("1"))}.get(mode, table)


def configuration(folder, board):
    """All but the wires, and the router's choice between a tile's two resets."""
    assert bitstream.build_bitstream(lambda hz: EveryKindOfCell(), board, folder, clocks_mhz=[25]).bitstream
    found = set()
    for part in (folder / synth.WORK_FOLDER / "routed.txt").read_text().split("\n."):
        heading, *lines = re.sub(r"enum: LSR[01]", "enum: LSR", part).splitlines()
        for number, line in enumerate(lines):
            if lut := re.fullmatch(r"word: (SLICE.)(.*INIT) (\d+)", line):
                mode = re.search(rf"{lut[1]}.MODE (\w+)", part)[1]
                found.add((heading, lut[1], lut[2], kept_by_swaps(lut[3], mode)))
            elif line and not re.match(r"arc:|enum: SLICE.\.[A-D][01]MUX", line):
                found.add((heading, line, heading.startswith("bram_init") and number))
        if not heading.startswith("tile"):
            found.add((heading,))
    return found


@pytest.mark.yosys
def test_nothing_is_lost_between_the_two_runs_of_nextpnr(monkeypatch, tmp_path):
    board = BOARDS["icepi-zero"]
    in_one_run = configuration(tmp_path, replace(board, device=with_placement_step(board.device, None)))
    monkeypatch.setattr(annealer, "anneal", lambda *_: None)
    assert configuration(tmp_path, board) == in_one_run
    assert all(word in str(in_one_run) for word in ("EHXPLLL", "MULT18", "DP16KD", "DPRAM", "CCU2", "bram_init"))
