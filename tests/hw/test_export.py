"""The exported Verilog."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gibbs_hw
from gibbs_hw.export import core_verilog
from gibbs_ref import InputError
from gibbs_sim.verilator import find_verilator
from small_cores import CORES, core_options, verilog_of


def test_two_exports_compile_together_as_verilog_2005(tmp_path):
    (tmp_path / "first.v").write_text(verilog_of("single"))
    (tmp_path / "second.v").write_text(core_verilog(CORES["single"].resized(lanes=2), "second"))
    (tmp_path / "both.v").write_text("module both; gibbs_core a(); second b(); endmodule\n")
    strict = ["--lint-only", "--default-language", "1364-2005", "-Wno-lint", "-Wno-style", "-Werror-MODDUP"]
    finished = find_verilator().run(*strict, "both.v", "first.v", "second.v", cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr


def test_the_export_is_the_same_in_another_process_and_names_no_path(tmp_path):
    command = [sys.executable, "-m", "gibbs_cli", "verilog", "-o", tmp_path, *core_options("single")]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "12345"}, check=True, timeout=600)
    text = (tmp_path / "gibbs_core.v").read_text()
    assert text == verilog_of("single")
    assert str(Path(gibbs_hw.__file__).parent) not in text and ".py" not in text


def test_ports_have_the_names_that_vendor_tools_infer():
    ports = re.search(r"^module gibbs_core\((.*?)\);", verilog_of("single"), re.MULTILINE | re.DOTALL)[1]
    lite = "awaddr awvalid awready wdata wstrb wvalid wready bresp bvalid bready araddr arvalid arready rdata rresp"
    assert set(re.findall(r"\w+", ports)) == {
        *("aclk", "aresetn", "s_axi_rvalid", "s_axi_rready"),
        *(f"{bus}_{name}" for bus in ("s_axis", "m_axis") for name in ("tdata", "tlast", "tvalid", "tready")),
        *(f"s_axi_{name}" for name in lite.split()),
    }


def test_the_smallest_core_has_no_signal_of_zero_width():
    assert not re.search(r"\[-1:0\]|\b0'[hbd]|\{ *\}", verilog_of("single"))


@pytest.mark.parametrize("name", ["", "9lives", "a-b", "../up", "core\n", "x" * 65, "module", "logic"])
def test_names_that_verilog_cannot_take(name):
    with pytest.raises(InputError, match="the name"):
        core_verilog(CORES["single"], name)
