"""Which flip-flops move into an ECP5's RAM blocks and multipliers, and which must stay."""

from copy import deepcopy

import pytest

from gibbs_hw.flow.ecp5.registers import use_own_registers

CLOCK, OTHER_CLOCK, ENABLE, OTHER = 2, 3, 4, 5


def _cell(kind, parameters, **ports):
    return {
        "type": kind,
        "parameters": parameters,
        "port_directions": {port: "output" if port.startswith(("DO", "P", "Q")) else "input" for port in ports},
        "connections": {port: [bit] for port, bit in ports.items()},
    }


def _flip_flop(data, output):
    settings = {"CEMUX": "1 ", "CLKMUX": "CLK", "LSRMUX": "LSR", "REGSET": "RESET"}
    return _cell("TRELLIS_FF", settings, CLK=CLOCK, LSR="0", DI=data, Q=output)


def _multiplier(a, b, *product):
    outputs = {f"P{number}": bit for number, bit in enumerate(product)}
    return _cell("MULT18X18D", {}, A0=a, A1=a, A2="0", B0=b, B1="0", SIGNEDA="1", SIGNEDB="1", **outputs)


def _change(cell, **changes):
    """Parameters have names of their own, so any other name is that of an input."""
    for name, value in changes.items():
        if name in cell["parameters"]:
            cell["parameters"][name] = value
        else:
            cell["connections"][name], cell["port_directions"][name] = [value], "input"


def _improved(cells, outputs=(20, 21)):
    module = {"cells": deepcopy(cells), "ports": {"outputs": {"bits": list(outputs)}}}
    use_own_registers(module)
    return module["cells"]


@pytest.fixture
def ram():
    """A writes, and B reads into two flip-flops."""
    settings = {"DATA_WIDTH_A": f"{18:b}", "CLKAMUX": "CLKA", "CLKBMUX": "CLKB"}
    settings |= {"REGMODE_A": "NOREG", "REGMODE_B": "NOREG", "WRITEMODE_A": "NORMAL", "WRITEMODE_B": "NORMAL"}
    ports = {"CLKA": CLOCK, "CEA": "1", "OCEA": "1", "RSTA": "0", "WEA": OTHER, "DOA0": 12}
    ports |= {"CLKB": CLOCK, "CEB": "1", "OCEB": "1", "RSTB": "0", "WEB": "0", "DOB0": 10, "DOB1": 11, "DOB2": 13}
    return {"cell": _cell("DP16KD", settings, **ports), "first": _flip_flop(10, 20), "second": _flip_flop(11, 21)}


@pytest.fixture
def multiplier():
    """With a flip-flop for each operand, and two for the product."""
    operands = {"a": _flip_flop(30, 40), "b": _flip_flop(31, 41)}
    return {"cell": _multiplier(40, 41, 10, 11), "first": _flip_flop(10, 20), "second": _flip_flop(11, 21), **operands}


@pytest.fixture(params=["ram", "multiplier"])
def either(request):
    return request.getfixturevalue(request.param)


def _ports(cell, names):
    return [cell["connections"][name][0] for name in names.split()]


def _modes(cell, name):
    return [cell["parameters"][f"{name}_{side}"] for side in "AB"]


def test_a_ram_takes_the_flip_flops_of_the_port_that_reads(ram):
    (cell,) = _improved(ram).values()
    assert _modes(cell, "REGMODE") == ["NOREG", "OUTREG"]
    assert _ports(cell, "DOB0 DOB1 OCEB") == [20, 21, "1"]


@pytest.mark.parametrize("read_enable", ["1", ENABLE])
def test_a_wide_ram_takes_them_on_both_sides_with_their_enable(ram, read_enable):
    _change(ram["cell"], DATA_WIDTH_A=f"{36:b}", CLKA=OTHER_CLOCK, CEB=read_enable)
    _change(ram["first"], DI=12, CEMUX="CE", CE=ENABLE)
    _change(ram["second"], CEMUX="CE", CE=ENABLE)
    (cell,) = _improved(ram).values()
    assert _modes(cell, "REGMODE") == ["OUTREG", "OUTREG"]
    assert _ports(cell, "DOA0 DOB1 OCEA OCEB") == [20, 21, ENABLE, ENABLE]


def test_a_wide_ram_does_not_register_half_a_word(ram):
    _change(ram["cell"], DATA_WIDTH_A=f"{36:b}")
    assert _improved(ram, (20, 21, 12)) == ram


UNFIT = [
    {"LSR": OTHER},
    {"LSRMUX": "INV"},
    {"REGSET": "SET"},
    {"CLKMUX": "INV"},
    {"CEMUX": "INV", "CE": ENABLE},
]
UNLIKE = [{"CLK": OTHER_CLOCK}, {"CEMUX": "CE", "CE": ENABLE}]


@pytest.mark.parametrize("change", UNFIT, ids=str)
def test_flip_flops_that_do_more_than_delay_stay(either, change):
    for name in ("first", "second"):
        _change(either[name], **change)
    assert _improved(either) == either


@pytest.mark.parametrize("change", UNFIT + UNLIKE, ids=str)
def test_all_stay_if_one_differs(either, change):
    _change(either["second"], **change)
    assert _improved(either) == either


def test_all_stay_if_an_output_has_a_second_reader(either):
    either["third"] = _flip_flop(11, 22)
    assert _improved(either) == either


@pytest.mark.parametrize("has_flip_flop", [True, False])
def test_all_stay_if_an_output_is_a_port(either, has_flip_flop):
    if not has_flip_flop:
        del either["second"]
    assert _improved(either, (20, 11)) == either


def test_all_stay_if_an_output_feeds_something_else(either):
    either["second"] = _cell("TRELLIS_DPR16X4", {}, DI=11)
    assert _improved(either) == either


@pytest.mark.parametrize(
    "change",
    [{"CLKB": OTHER_CLOCK}, {"CLKBMUX": "INV"}, {"RSTB": OTHER}, {"CEB": ENABLE}, {"REGMODE_B": "OUTREG"}],
    ids=str,
)
def test_a_ram_port_that_works_otherwise_takes_none(ram, change):
    _change(ram["cell"], **change)
    assert _improved(ram) == ram


@pytest.mark.parametrize(("outputs", "mode"), [((20, 21), "NORMAL"), ((20, 21, 12), "READBEFOREWRITE")])
def test_only_a_port_that_both_reads_and_writes_keeps_the_slow_write_mode(ram, outputs, mode):
    _change(ram["cell"], WRITEMODE_A="READBEFOREWRITE", WRITEMODE_B="READBEFOREWRITE")
    assert _modes(_improved(ram, outputs)["cell"], "WRITEMODE") == [mode, "NORMAL"]


def test_a_multiplier_takes_the_flip_flops_on_both_sides(multiplier):
    (cell,) = _improved(multiplier).values()
    assert cell["parameters"] == dict.fromkeys(("REG_INPUTA_CLK", "REG_INPUTB_CLK", "REG_OUTPUT_CLK"), "CLK0")
    assert _ports(cell, "A0 A1 A2 B0 P0 P1 CLK0 CE0 RST0") == [30, 30, "0", 31, 20, 21, CLOCK, "1", "0"]


def test_an_operand_that_others_read_is_copied(multiplier):
    cells = _improved(multiplier, (20, 21, 40))
    assert cells.keys() == {"cell", "a"} and cells["a"] == multiplier["a"]
    assert _ports(cells["cell"], "A0 B0") == [30, 31]


def test_a_product_with_an_enable_stays(multiplier):
    for name in ("first", "second", "a", "b"):
        _change(multiplier[name], CEMUX="CE", CE=ENABLE)
    assert _improved(multiplier) == multiplier


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *(("b", change) for change in UNFIT + UNLIKE),
        ("cell", {"B1": OTHER}),
        ("cell", {"SIGNEDA": OTHER}),
        ("cell", {"A2": "1", "B1": "1"}),
    ],
    ids=str,
)
def test_both_operands_stay_if_one_bit_cannot_move(multiplier, name, change):
    _change(multiplier[name], **change)
    cells = _improved(multiplier)
    assert cells.keys() == {"cell", "a", "b"} and cells["cell"]["parameters"] == {"REG_OUTPUT_CLK": "CLK0"}
    assert _ports(cells["cell"], "A0 B0") == [40, 41]


def test_a_multiplier_takes_no_second_set_of_registers(multiplier):
    cells = _improved(multiplier)
    cells |= {
        "a": _flip_flop(50, 30),
        "b": _flip_flop(51, 31),
        "first": _flip_flop(20, 60),
        "second": _flip_flop(21, 61),
    }
    assert _improved(cells, (60, 61)) == cells


def test_a_flip_flop_between_two_multipliers_moves_once_into_the_first(multiplier):
    cells = _improved(multiplier | {"earlier": _multiplier(50, 51, 30)})
    assert cells.keys() == {"cell", "earlier", "b"}
    assert cells["cell"]["parameters"] == cells["earlier"]["parameters"] == {"REG_OUTPUT_CLK": "CLK0"}
    assert _ports(cells["earlier"], "P0") == _ports(cells["cell"], "A0") == [40]
