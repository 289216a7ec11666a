"""The margin rule in the whole core."""

from dataclasses import replace
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles

from gibbs_hw.frames import LABEL_SHIFT, Opcode
from gibbs_hw.link import RefusedError
from gibbs_hw.registers import Command, Error, Register, Status
from gibbs_ref import Tallies, spec
from gibbs_ref.rules.margin import plain as plain_margin

from ..rig import Rig
from ..stimulus import random_samples

MARGIN: dict[str, Any] = {"rule": "margin", "beta": spec.MARGIN_BETA}


@cocotb.test()
@cocotb.parametrize(stalled_share=[0.0, 0.5])
async def a_sample_sees_every_earlier_correction(dut: Any, stalled_share: float) -> None:
    """The same sample, back to back, is hard until its corrections pass the margin, and then no longer."""
    rig = await Rig.configured(dut, **MARGIN, margin=8.0)
    if rig.core.convolutional:
        await rig.on_both("write_thresholds", [2] * rig.settings.filters)
    rig.host.stall_streams(stalled_share)
    sample = max(random_samples(rig.settings, rig.rng, 8), key=lambda codes: rig.reference.votes(codes[None]).sum())
    counters = [[0] * rig.settings.perceptrons for _ in range(rig.settings.classes)]
    fired, hard = rig.reference.votes(sample[None])[0].astype(int).tolist(), 0
    for label in [1] * 12 + [0] * 12:
        hard += plain_margin.correct(rig.settings, counters, fired, label)
        rig.host.source.send_nowait(rig.expect(Opcode.LEARN, sample, label))
    await rig.check_tallies()
    assert 0 < await rig.read(Register.CORRECTED) == hard < 24
    await rig.finish()


@cocotb.test()
async def interleaved_frames_need_no_new_weights(dut: Any) -> None:
    rig = await Rig.configured(dut, **MARGIN)
    rig.host.stall_streams(0.3)
    # Class 0 is unseen at first, so its score must come alive with its first sample.
    rig.send(Opcode.LEARN, label=1)
    for initial in "PLPRVRLVPR":
        rig.send(next(opcode for opcode in Opcode if opcode.name[0] == initial), int(rig.rng.integers(1, 4)))
    rig.teach_every_class(1)
    rig.send(Opcode.PREDICT)
    await rig.check_tallies()
    assert await rig.read(Register.STATUS) == 0
    assert await rig.read(Register.LEARNED) == rig.reference.read_counts().sum()
    await rig.finish()


@cocotb.test()
async def the_low_bits_of_beta_reach_the_weights(dut: Any) -> None:
    """They move only a few entries of the table, so the counters go through all of it."""
    rig = await Rig.after_reset(dut)
    await rig.on_both("configure", replace(rig.settings, **MARGIN))
    empty = Tallies.zeros(rig.settings)
    counters = np.resize(np.arange(spec.COUNTER_MAX, -1, -1), empty.fires.shape)
    await rig.on_both("write_tallies", Tallies.of_counters(counters, empty.fires, empty.counts + 1, 0))
    for code in (1003, 1019, 1022, 1025):
        await rig.on_both("set_beta", code / (1 << spec.BETA_FRACTION_BITS))
        found, wanted = await rig.on_both("read_weights")
        assert found.tolist() == wanted.tolist(), f"BETA = {code}"


@cocotb.test()
async def commands_and_beta_in_mid_stream(dut: Any) -> None:
    rig = await Rig.configured(dut, **MARGIN, margin=64.0)
    for command in [Command.SNAPSHOT] * 3 + [Command.AVERAGE, Command.AVERAGE, Command.SNAPSHOT]:
        rig.send(Opcode.LEARN, 4)
        await rig.host.source.wait()
        await rig.write(Register.COMMAND, command)
        getattr(rig.reference, command.name.lower())()
    rig.send(Opcode.PREDICT)
    await rig.check_tallies()
    await rig.on_both("set_beta", 0.2)
    rig.send(Opcode.RELEARN, 4)
    await rig.check_tallies()
    assert await rig.read(Register.SNAPSHOTS) == 1
    await rig.finish()


@cocotb.test()
async def counters_sums_and_counts_at_their_limits(dut: Any) -> None:
    rig = await Rig.configured(dut, **MARGIN, margin=float(spec.MARGIN_MAX))
    shape = (rig.settings.classes, rig.settings.perceptrons)
    counters = np.broadcast_to(np.resize([spec.COUNTER_MAX, -spec.COUNTER_MAX], shape[1]), shape)
    nearly = spec.MAX_SNAPSHOTS - 1
    await rig.on_both(
        "write_tallies", Tallies.of_counters(counters, counters * nearly, np.full(shape[0], spec.TALLY_MAX - 1), nearly)
    )
    await rig.on_both("snapshot")
    await rig.write(Register.COMMAND, Command.SNAPSHOT)
    rig.teach_every_class()
    await rig.check_tallies()
    assert await rig.take_errors() == Error.UNSUITED
    await rig.on_both("average")
    assert rig.reference.read_tallies().counters.tolist() == counters.tolist()
    rig.send(Opcode.PREDICT, 2)
    await rig.check_tallies()
    await rig.finish()


@cocotb.test()
async def every_bit_of_the_reciprocal_reaches_the_means(dut: Any) -> None:
    """65536 / 171 is 0b101111111, and its sums are large enough for the low bits to show."""
    rig = await Rig.configured(dut, **MARGIN)
    empty = Tallies.zeros(rig.settings)
    for snapshots in (2, 3, 6, 171):
        most = spec.COUNTER_MAX * snapshots
        sums = rig.rng.integers(-most, most + 1, size=empty.fires.shape)
        await rig.on_both("write_tallies", Tallies.of_counters(empty.fires, sums, empty.counts + 1, snapshots))
        await rig.on_both("average")
        await rig.check_tallies()


@cocotb.test()
async def what_does_not_suit_the_rule_changes_nothing(dut: Any) -> None:
    rig = await Rig.configured(dut)
    for rule, commands in [("gibbs", [Command.SNAPSHOT, Command.AVERAGE]), ("margin", [Command.HALVE])]:
        await rig.on_both("configure", replace(rig.settings, rule=rule))
        rig.teach_every_class()
        for command in commands:
            await rig.drain()
            await rig.write(Register.COMMAND, command)
            await rig.check_tallies()
            assert await rig.take_errors() == Error.UNSUITED
    rig.host.source.send_nowait([rig.settings.classes << LABEL_SHIFT | Opcode.RELEARN, *rig.frame(Opcode.LEARN)[1:]])
    await rig.check_tallies()
    try:
        await rig.write(Register.WEIGHT, 1)
    except RefusedError:
        rig.send(Opcode.PREDICT)
    await rig.drain()
    assert await rig.take_errors() == Error.BAD_LABEL | Error.REFUSED


@cocotb.test()
@cocotb.parametrize(doing=["correcting", "averaging"])
async def reset_in_mid_change(dut: Any, doing: str) -> None:
    rig = await Rig.configured(dut, **MARGIN, margin=64.0)
    rig.send(Opcode.LEARN, 10)
    if doing == "averaging":
        await rig.drain()
        await rig.on_both("snapshot")
        await rig.write(Register.COMMAND, Command.AVERAGE)
    await ClockCycles(dut.aclk, 25 if doing == "averaging" else 600)
    assert await rig.read(Register.STATUS) & Status.BUSY
    await rig.reset()
    rig.teach_every_class()
    rig.send(Opcode.PREDICT)
    await rig.check_tallies()
    assert await rig.read(Register.SNAPSHOTS) == 0
    await rig.finish()
