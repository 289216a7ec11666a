"""Which build of a tool runs, when a synthesis is kept, and which block is said to limit the clock."""

import json

import pytest
from amaranth import Module
from amaranth.lib import wiring

from gibbs_cli.main import main
from gibbs_hw.flow import synth
from gibbs_hw.flow.clock import limits
from gibbs_hw.flow.delays import Delays
from gibbs_hw.flow.devices import ECP5, ICE40
from gibbs_hw.flow.tools import NEXTPNR_ECP5, YOSYS, run_yosys
from gibbs_hw.verilog import ToolError


def put_on_path(name, script, folder, monkeypatch):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


@pytest.mark.parametrize(
    ("tool", "says", "described"),
    [
        (YOSYS, "Yosys 0.69+ (git sha1 9f09efcdb)", "yosys 0.69"),
        (YOSYS, "Yosys 1.2", "yosys 1.2"),
        (YOSYS, "Yosys 0.23 (git sha1 7ce5011c24b)", None),
        (YOSYS, "no such option", None),
        (NEXTPNR_ECP5, "Next Generation Place and Route (Version nextpnr-0.11.1-g7c0c1c40)", "nextpnr-ecp5 0.11"),
        (NEXTPNR_ECP5, "Next Generation Place and Route (Version 0.4-1+b1)", None),
    ],
)
def test_a_native_program_runs_only_if_it_is_recent(tool, says, described, tmp_path, monkeypatch):
    put_on_path(tool.program, f"echo '{says}' >&2", tmp_path, monkeypatch)
    assert (tool.command == [str(tmp_path / tool.program)]) == bool(described)
    assert tool.describe().startswith(described or "yowasp-")


def test_a_native_program_that_fails_is_named(tmp_path, monkeypatch):
    put_on_path("yosys", 'echo "Yosys 0.70"; [ "$1" = -V ] || { echo "ERROR: no ABC"; exit 1; }', tmp_path, monkeypatch)
    with pytest.raises(ToolError, match=f"ERROR: no ABC .*{tmp_path / 'yosys'}; without it on PATH"):
        run_yosys("", tmp_path)


def test_a_synthesis_is_kept_until_its_source_or_script_changes_or_it_fails(tmp_path, monkeypatch):
    runs = []

    def yosys(script, work):
        runs.append(script)
        (work / "mapped.json").write_text(json.dumps({"modules": {"top": {"cells": {}, "ports": {}}}}))
        if (work / "a.v").read_text() == "broken":
            raise ToolError("Yosys failed")

    def runs_for(text, family):
        runs.clear()
        (tmp_path / "a.v").write_text(text)
        synth.run_synthesis(family, tmp_path, "a.v")
        return len(runs)

    monkeypatch.setattr(synth, "run_yosys", yosys)
    designs = [("first", ECP5), ("first", ECP5), ("second", ECP5), ("second", ICE40), ("second", ICE40)]
    assert [runs_for(*design) for design in designs] == [1, 0, 1, 1, 0]
    with pytest.raises(ToolError):
        runs_for("broken", ICE40)
    assert runs_for("second", ICE40) == 1


class Parity(wiring.Component):
    word: wiring.In(8)
    odd: wiring.Out(1)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.odd.eq(self.word.xor())
        return m


@pytest.mark.yosys
def test_a_block_with_no_register_and_no_reset_has_no_flip_flops():
    assert synth.synthesise(Parity(), "ecp5-25f", route=False).used.ff == 0


def test_the_blocks_are_listed_from_the_slowest_path_down():
    """Registers take 500 ps. Two ends in the tally follow the control, and one in the array follows the array."""
    control, array = "measured.core.control.state_ff", "measured.core.front_end.array.popcount.pair_ff"
    ends = {"measured.core.tally.a_ff": (control, 7500), "measured.core.tally.b_ff": (control, 6500)}
    ends["measured.core.front_end.array.lane_ff"] = array, 4500
    sdf = '(CELL (CELLTYPE "top") (INSTANCE )\n'
    sdf += "".join(f"(INTERCONNECT {start}/Q {end}/DI ({ps}:{ps}:{ps})\n" for end, (start, ps) in ends.items())
    for cell in (control, array, *ends):
        sdf += f'(CELL (CELLTYPE "TRELLIS_FF") (INSTANCE {cell})\n(IOPATH CLK Q (500:500:500)\n'
        sdf += "(SETUPHOLD (posedge DI) (posedge CLK) (0:0:0)\n"
    found = [(limit.describe(), limit.mhz, limit.late_ends) for limit in limits(Delays(sdf), 160)]
    assert found == [("control to tally", 125, 2), ("front_end.array", 200, 0)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("0", "--placement must be"), ("2 --no-route", "nothing is placed"), ("2 --device xc7a35t", "nothing is placed")],
)
def test_a_placement_that_cannot_be_tried_is_refused(arguments, cause, capsys):
    assert main(["synth", "--placement", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
