"""Ask Yosys which bits are one and the same, and which can never change."""

import json

from gibbs_hw.export import DEFAULT_NAME
from yosys import run_script

_SCRIPT = f"""
read_verilog core.v; hierarchy -top {DEFAULT_NAME}; proc; flatten; setattr -set keep 1 w:* w:$* %d
opt -full; wreduce; opt -full; techmap t:$mul t:$mem* %u %n; opt -full; write_json nets.json
"""
CONSTANTS = ("0", "1")


def find_nets(verilog):
    """For each signal's path, the net of each bit: a number, or one of `CONSTANTS`."""
    _, netlist = run_script("yosys", _SCRIPT, {"core.v": verilog}, "nets.json")
    return {name: net["bits"] for name, net in json.loads(netlist)["modules"][DEFAULT_NAME]["netnames"].items()}
