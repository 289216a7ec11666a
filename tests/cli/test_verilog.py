"""gibbs verilog."""

import re
from pathlib import Path

from gibbs_hw.registers import Register
from small_cores import core_options


def test_it_writes_the_named_core_and_its_registers(gibbs):
    files = gibbs("verilog", "-o", "new/folder", "--name=sorter", *core_options("single"), "--json").facts["files"]
    assert sorted(map(Path, files)) == sorted(Path("new/folder").iterdir())
    modules = re.findall(r"^module \\?([\w.]+)", Path("new/folder/sorter.v").read_text(), re.MULTILINE)
    assert "sorter" in modules and all(module.startswith("sorter") for module in modules)
    table = Path("new/folder/sorter.md").read_text()
    assert all(f"| 0x{register.address:02X} | `{register.name}` |" in table for register in Register)
