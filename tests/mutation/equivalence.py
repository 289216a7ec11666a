"""Prove with ABC that a mutation is no fault: say, a bit stuck at the value that it always has."""

import re

from yosys import run_script

from .mutants import SWITCH, SWITCH_BITS


def _with_switch_at(logic, number):
    constants = "".join(f".names {SWITCH}[{bit}]\n" + "1\n" * (number >> bit & 1) for bit in range(SWITCH_BITS))
    head, _, gates = logic.partition(".names")
    head = re.sub(rf" {SWITCH}\[\d+\]", "", head)
    return f"{head}{constants}.names{gates}"


def changes_nothing(mutants, number):
    """Whether every port, flip-flop and memory gets the same values as before, in any state and for any input."""
    # ABC takes all flip-flops to have one clock.
    if "CLK[" in mutants.descriptions[number - 1]:
        return False
    sources = {"good.blif": _with_switch_at(mutants.logic, 0), "mutant.blif": _with_switch_at(mutants.logic, number)}
    (log,) = run_script("yosys-abc", "cec good.blif mutant.blif", sources)
    return "Networks are equivalent" in log
