"""The examples of docs/soc.md. test_c_driver.py runs the one in C."""

import json
import re
from pathlib import Path

import pytest

from gibbs_ref import Learner, Samples
from soc.models import readings, sensor_model
from soc.tools import EXAMPLES, RISCV, need_modules, need_programs, python, run, yosys

WATCH_LEDS = """
module watch;
  reg clock = 0;
  wire [7:0] leds;
  system system(.clk25(clock), .leds(leds));
  always #20 clock = ~clock;
  always @(negedge clock) if (leds === 8'hff || $time > 40 * 50000) $finish;
  always @(leds) $display("leds %0d", leds);
endmodule
"""


def test_the_amaranth_design_learns_in_simulation():
    assert python(EXAMPLES / "in_amaranth.py").splitlines() == [
        "switches 00001110: the lamp is on",
        "switches 01110000: the lamp is off",
    ]


@pytest.mark.yosys
def test_the_amaranth_design_is_synthesised_from_the_exported_verilog(tmp_path):
    python(EXAMPLES / "in_amaranth.py", tmp_path)
    assert "(* keep *) always" in (tmp_path / "lamp_core.v").read_text()
    yosys("-q", "top.ys", cwd=tmp_path)
    cells = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]["cells"].values()
    # A core that was wired wrongly would be optimised away.
    assert sum(cell["type"] == "SB_LUT4" for cell in cells) > 500


def test_the_cocotb_test_passes(sensor_folder, tmp_path):
    need_programs("iverilog")
    assert "TESTS=1 PASS=1 FAIL=0" in python(EXAMPLES / "in_cocotb.py", sensor_folder, cwd=tmp_path)


def test_the_litex_system_builds_and_its_cpu_predicts(sensor_folder, tmp_path):
    need_modules("litex", "pythondata_cpu_vexriscv")
    need_programs("iverilog", f"{RISCV}gcc")
    python(EXAMPLES / "in_litex.py", sensor_folder, "build", cwd=tmp_path)
    headers = "".join(file.read_text() for file in (tmp_path / "build/generated").iterdir())
    addresses = re.findall(r"^#define (CSR_BASE|\w+_ADDR|GIBBS_CORE_BASE|GIBBS_INTERRUPT) (.*)", headers, re.MULTILINE)

    x = readings((5,), 3, 3)[0]
    samples = str(x.tolist()).replace("[", "{").replace("]", "}")
    defines = [f"-D{name}={value}" for name, value in [*addresses, ("SAMPLES", samples)]]
    (tmp_path / "rom.ld").write_text("SECTIONS { .text 0 : { KEEP(*(.start)) *(.text*) *(.*rodata*) } }")
    flags = ["-march=rv32i_zicsr", "-mabi=ilp32", "-O2", "-ffreestanding", "-nostdlib", "-Trom.ld", *defines]
    sources = [Path(__file__).with_name("litex_firmware.c"), sensor_folder / "gibbs_core.c"]
    run(f"{RISCV}gcc", *flags, "-I", sensor_folder, *sources, "-o", "firmware.elf", cwd=tmp_path)
    run(f"{RISCV}objcopy", "-O", "binary", "firmware.elf", "firmware.bin", cwd=tmp_path)
    python(EXAMPLES / "in_litex.py", sensor_folder, "build", "firmware.bin", cwd=tmp_path)

    gateware = tmp_path / "build/gateware"
    (gateware / "watch.v").write_text(WATCH_LEDS)
    verilog = re.findall(r"^read_verilog .*?(\S+)$", (gateware / "system.ys").read_text(), re.MULTILINE)
    run("iverilog", "-g2005", "-s", "watch", "-o", "simulation", *verilog, "watch.v", cwd=gateware)
    shown = list(map(int, re.findall(r"leds (\d+)", run("vvp", "-n", "simulation", cwd=gateware))))
    expected = Learner(sensor_model()).decide(Samples(x)).classes.tolist()
    assert len(set(expected)) > 1
    assert shown[-7:] == [*(value for label in expected for value in (0x80, label)), 0xFF]


def test_the_litex_system_holds_gpio0_high_on_old_and_new_boards(sensor_folder, tmp_path):
    need_modules("litex", "pythondata_cpu_vexriscv")
    python(EXAMPLES / "in_litex.py", sensor_folder, "build", cwd=tmp_path)
    places = (tmp_path / "build/gateware/system.lpf").read_text()
    assert re.findall(r'COMP "esp32_gpio0\[\d\]" SITE "(\w+)"', places) == ["L2", "F1"]
    assert "assign esp32_gpio0 = 2'd3;" in (tmp_path / "build/gateware/system.v").read_text()


def test_the_cocotb_example_exits_1_on_a_faulty_core(sensor_folder, tmp_path):
    need_programs("iverilog")
    verilog, wire = (sensor_folder / "gibbs_core.v").read_text(), ".s_axis__tdata(s_axis_tdata"
    assert verilog.count(wire) == 1
    # Every sample is learned as class 0.
    (tmp_path / "gibbs_core.v").write_text(verilog.replace(wire, f"{wire} & ~32'h10000"))
    assert "TESTS=1 PASS=0 FAIL=1" in python(EXAMPLES / "in_cocotb.py", tmp_path, cwd=tmp_path, status=1)
