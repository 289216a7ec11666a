"""Convolutional perceptrons in the whole core."""

from dataclasses import replace
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles

from gibbs_hw.frames import BEAT_BITS, Opcode, sample_frames
from gibbs_hw.link import RefusedError
from gibbs_hw.registers import WORD_MAX, Acknowledge, Command, Error, Register
from gibbs_ref import Tallies
from gibbs_ref.spec import CELLS_FOR_EACH_FIRE, THRESHOLD_BITS

from ..rig import Rig
from ..stimulus import random_samples, random_settings


@cocotb.test()
async def surveys_learns_and_predicts(dut: Any) -> None:
    """Frames and commands follow one another with no wait, and each line has ones in its padding."""
    rig = await Rig.after_reset(dut)
    await rig.on_both("configure", replace(random_settings(rig.core, rig.rng), beta=4.0))
    shape = rig.settings.convolution
    assert shape and shape.width < BEAT_BITS
    rig.host.stall_streams(0.3)
    images = random_samples(rig.settings, rig.rng, 3)
    frames = sample_frames(rig.settings, Opcode.SURVEY, images, 0xFFFF)
    frames[:, 1:] |= WORD_MAX << shape.width & WORD_MAX
    for _ in range(THRESHOLD_BITS):
        await rig.host.exchange(frames, 0, rig.patience)
        await rig.write(Register.COMMAND, Command.BISECT)
    rig.reference.calibrate(images)
    rig.teach_every_class()
    rig.send(Opcode.VOTES, 3)
    rig.send(Opcode.PREDICT, 3)
    await rig.check_tallies()
    found, wanted = await rig.on_both("read_thresholds")
    assert found.tolist() == wanted.tolist()
    assert await rig.read(Register.LEARNED) == rig.reference.read_counts().sum()
    await rig.finish()


@cocotb.test()
async def bisects_a_survey_of_millions_to_the_last_fire(dut: Any) -> None:
    """Each filter fires in exactly a fifth of its cells, or once more. Only the latter sets its threshold's bit."""
    rig = await Rig.after_reset(dut)
    await rig.on_both("configure", rig.settings)
    filters = rig.settings.filters
    targets = rig.rng.integers(1 << THRESHOLD_BITS, size=filters)
    fifths = [0x333333, 0x1FFFFF, 0x2AAAAA, 0x155555, 0x199999, 0x200000]
    for bit, fifth in zip(reversed(range(THRESHOLD_BITS)), fifths, strict=True):
        survey = Tallies.zeros(rig.settings)
        survey.counts[0], survey.fires[0] = CELLS_FOR_EACH_FIRE * fifth, fifth
        survey.fires[0, :filters] += targets >> bit & 1
        await rig.on_both("write_tallies", survey)
        await rig.write(Register.COMMAND, Command.BISECT)
        await rig.drain()
    found, _ = await rig.on_both("read_thresholds")
    assert found.tolist() == targets.tolist()


@cocotb.test()
async def sizes_that_do_not_go_together_change_nothing(dut: Any) -> None:
    rig = await Rig.configured(dut)
    rig.teach_every_class(1)
    for register, value in [(Register.HEIGHT, 1), (Register.WIDTH, 1), (Register.GRID, 8), (Register.FILTERS, 17)]:
        await rig.drain()
        good = await rig.read(register)
        await rig.write(register, value)
        await rig.write(Register.COMMAND, Command.CONFIGURE)
        rig.send(Opcode.PREDICT)
        await rig.drain()
        assert await rig.take_errors() == Error.UNSUITED
        await rig.write(register, good)
    await rig.write(Register.COMMAND, Command.BISECT)
    await rig.check_tallies()
    assert await rig.take_errors() == Error.UNSUITED


@cocotb.test()
async def a_written_threshold_acts_at_once_and_ends_the_survey(dut: Any) -> None:
    rig = await Rig.after_reset(dut)
    await rig.on_both("configure", rig.settings)
    for threshold in (0, 2, 63):
        await rig.drain()
        await rig.on_both("write_thresholds", [threshold] * rig.settings.filters)
        rig.send(Opcode.VOTES, 2)
    rig.host.source.send_nowait(rig.frame(Opcode.SURVEY))
    await rig.check_tallies()
    await rig.write(Register.CURSOR_PERCEPTRON, rig.settings.filters)
    try:
        await rig.read(Register.THRESHOLD)
    except RefusedError:
        await rig.drain()
    assert await rig.take_errors() == Error.BAD_OPCODE | Error.REFUSED


@cocotb.test()
@cocotb.parametrize(doing=["scanning", "bisecting", "configuring"])
async def reset_at_any_moment(dut: Any, doing: str) -> None:
    rig = await Rig.configured(dut)
    await rig.on_both("configure", rig.settings)
    if doing == "scanning":
        rig.send(Opcode.LEARN, 5)
    else:
        await rig.write(Register.COMMAND, Command.BISECT if doing == "bisecting" else Command.CONFIGURE)
    await ClockCycles(dut.aclk, int(rig.rng.integers(10, 60 if doing == "bisecting" else 600)))
    await rig.reset()
    await rig.write(Register.ERRORS, Acknowledge.RESET)  # or the driver would not read what the reset has left
    await rig.drain()
    found, wanted = await rig.on_both("read_thresholds")
    assert found.tolist() == wanted.tolist()
    await rig.on_both("write_thresholds", [2] * rig.settings.filters)
    rig.teach_every_class(1)
    rig.send(Opcode.PREDICT)
    await rig.check_tallies()
    await rig.finish()
