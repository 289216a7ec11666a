"""Our models of the ECP5's RAM block and multiplier, in what a core's testbench would not show."""

from importlib.resources import files

import pytest

from gibbs_hw.flow.netlist import simulate
from soc.tools import need_programs

# Each port is a register of the testbench, and a bus stands for its numbered pins.
RAM = {f"{port}{side}": bits for port, bits in {"CS": 3, "AD": 14, "DI": 18, "DO": 18}.items() for side in "AB"}
RAM |= {f"{port}{side}": 1 for port in ("CLK", "CE", "OCE", "WE", "RST") for side in "AB"}
MULTIPLIER = {"A": 18, "B": 18, "C": 18, "P": 36}
MULTIPLIER |= dict.fromkeys(("CLK0", "CE0", "RST0", "SIGNEDA", "SIGNEDB", "SOURCEA", "SOURCEB"), 1)
WIDE = {"DATA_WIDTH_A": 36, "DATA_WIDTH_B": 36}


@pytest.fixture
def run(tmp_path):
    """Gives the value of `shown` after each cycle, or a line of FAIL. Inputs start at 0, and enables at 1."""
    need_programs("iverilog")

    def run(kind, parameters, shown, *cycles):
        lines, pins = [], []
        for port, bits in (RAM if kind == "DP16KD" else MULTIPLIER).items():
            is_output = port.startswith(("DO", "P"))
            lines.append(
                f"wire [{bits - 1}:0] {port};" if is_output else f"reg [{bits - 1}:0] {port} = {'CE' in port[:3]:d};"
            )
            pins += [f".{port}{bit if bits > 1 else ''}({port}[{bit}])" for bit in range(bits)]
        settings = ", ".join(f".{name}({value!r})".replace("'", '"') for name, value in parameters.items())
        clocks = "{CLKA, CLKB}" if kind == "DP16KD" else "CLK0"
        lines += [f"{kind} #({settings}) tested({', '.join(pins)});", f"reg [35:0] seen [0:{len(cycles)}];"]
        lines += ["initial begin"]
        for number, cycle in enumerate(cycles):
            lines.append(f"{cycle}; #5 {clocks} = ~0; #5 {clocks} = 0; seen[{number}] = {shown};")
        lines += ['$write("PASS");', *(f'$write(" %0d", seen[{number}]);' for number in range(len(cycles))), "end"]
        (tmp_path / "bench.v").write_text("\n".join(["module bench;", *lines, "endmodule", ""]))
        verdict = simulate([tmp_path / "bench.v", files("gibbs_hw.flow") / "ecp5/cells.v"], tmp_path)
        return list(map(int, verdict.split()[1:])) if verdict.startswith("PASS") else verdict

    return run


@pytest.mark.parametrize(
    ("width", "words"),
    [(18, {16: 7}), (9, {0: 0x1A6, 8: 0x0C3}), (4, {0: 6, 4: 0xA, 8: 3}), (2, {0: 2, 2: 1}), (1, {7: 1, 9: 1, 10: 0})],
)
def test_every_width_reads_the_same_initial_content(run, width, words):
    parameters = {"DATA_WIDTH_B": width, "INITVAL_01": 7 << 20 | 0x0C3 << 9 | 0x1A6}
    assert run("DP16KD", parameters, "DOB", *(f"ADB = 256 + {address}" for address in words)) == list(words.values())


@pytest.mark.parametrize("width", [1, 2, 4, 9])
def test_a_narrow_write_changes_only_its_word(run, width):
    address, offset = (8, 9) if width == 9 else (8 + width, 9 + width)
    cycles = [f"WEA = 1; ADA = {address}; DIA = ~0; CEB = 0", "WEA = 0; CEB = 1"]
    assert run("DP16KD", {"DATA_WIDTH_A": width}, "DOB", *cycles) == [0, (2**width - 1) << offset]


def test_a_wide_write_has_an_enable_for_each_byte(run):
    cycles = ["WEA = 1; ADA = 32 + 4'b1001; {DIB, DIA} = ~36'b0", "ADA = 32; ADB = 32"]
    assert run("DP16KD", WIDE, "{DOB, DOA}", *cycles) == [0, 0x1FF << 27 | 0x1FF]


def test_a_word_that_is_being_written_is_neither_the_old_nor_the_new(run):
    cycles = ["WEA = 1; ADA = 3; DIA = 6", "ADA = 16 + 3"]
    during, after = run("DP16KD", {"INITVAL_00": 5}, "DOB", *cycles)
    assert during not in (5, 6) and after == 6


@pytest.mark.parametrize(("mode", "word"), [("NORMAL", 5), ("READBEFOREWRITE", 7), ("WRITETHROUGH", 6)])
def test_what_a_port_shows_while_it_writes(run, mode, word):
    parameters = {"WRITEMODE_A": mode, "INITVAL_00": 7 << 20 | 5}
    assert run("DP16KD", parameters, "DOA", "ADA = 0", "WEA = 1; ADA = 16 + 3; DIA = 6") == [5, word]


@pytest.mark.parametrize(("mode", "words"), [("NOREG", [5, 7, 7, 5]), ("OUTREG", [0, 5, 5, 7])])
def test_the_output_register_delays_and_holds(run, mode, words):
    cycles = ["ADB = 0", "ADB = 16", "ADB = 0; CEB = 0; OCEB = 0", "CEB = 1; OCEB = 1"]
    assert run("DP16KD", {"REGMODE_B": mode, "INITVAL_00": 7 << 20 | 5}, "DOB", *cycles) == words


@pytest.mark.parametrize(("signed_a", "signed_b"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_each_operand_has_its_own_sign(run, signed_a, signed_b):
    a, b = (-3 if signed_a else 2**18 - 3), (-5 if signed_b else 2**18 - 5)
    cycle = f"A = -3; B = -5; SIGNEDA = {signed_a}; SIGNEDB = {signed_b}"
    assert run("MULT18X18D", {}, "P", cycle) == [a * b % 2**36]


@pytest.mark.parametrize(
    ("registers", "products"),
    [("", [6, 20, 42]), ("INPUTA", [6, 20, 28]), ("OUTPUT", [6, 20, 20]), ("INPUTA INPUTB OUTPUT", [0, 6, 6])],
)
def test_a_multiplier_s_registers_delay_and_hold(run, registers, products):
    parameters = {f"REG_{name}_CLK": "CLK0" for name in registers.split()}
    assert run("MULT18X18D", parameters, "P", "A = 2; B = 3", "A = 4; B = 5", "A = 6; B = 7; CE0 = 0") == products


@pytest.mark.parametrize(
    ("kind", "parameters", "cycle", "what"),
    [
        ("DP16KD", {"DATA_WIDTH_A": 8}, "CEA = 1", "these widths"),
        ("DP16KD", {"DATA_WIDTH_B": 36}, "CEA = 1", "these widths"),
        ("DP16KD", {"REGMODE_A": "REG"}, "CEA = 1", "this REGMODE"),
        ("DP16KD", {"WRITEMODE_B": "NEW"}, "CEA = 1", "this WRITEMODE"),
        ("DP16KD", {"CLKBMUX": "INV"}, "CEA = 1", "an inverted clock"),
        ("DP16KD", {"CSDECODE_A": "0b001"}, "CEA = 1", "a block select"),
        ("DP16KD", {"CEAMUX": "INV"}, "CEA = 1", "CEAMUX"),
        ("DP16KD", {}, "CSB = 4", "a block select"),
        ("DP16KD", {}, "RSTB = 1", "a reset"),
        ("DP16KD", {}, "#1 CLKA = 1", "two clocks"),
        ("DP16KD", {}, "WEA = 1; WEB = 1; ADA = 3; ADB = 3", "two writes"),
        ("DP16KD", {}, "WEA = 1; ADA = {9'bx, 5'd3}", "a write to an unknown address"),
        ("DP16KD", WIDE, "WEA = 0", "a WEA or WEB"),
        ("DP16KD", WIDE | {"REGMODE_A": "OUTREG"}, "WEA = 1; OCEB = 0", "two output enables"),
        ("MULT18X18D", {"REG_PIPELINE_CLK": "CLK0"}, "A = 1", "REG_PIPELINE_CLK"),
        ("MULT18X18D", {"REG_OUTPUT_CLK": "CLK1"}, "A = 1", "a clock other than CLK0"),
        ("MULT18X18D", {"REG_OUTPUT_CLK": "CLK0"}, "RST0 = 1", "a reset"),
        ("MULT18X18D", {}, "#2 SOURCEB = 1", "an operand from the shift chain"),
    ],
)
def test_what_is_not_modelled_stops_the_simulation(run, kind, parameters, cycle, what):
    assert run(kind, parameters, "0", cycle).startswith(f"FAIL: there is no model of {what}")
