"""A camera core's survey when it is stalled, of little use, or cut short by a reset."""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles

from gibbs_hw.frames import Opcode
from gibbs_hw.gateware.host.results import FRAMES
from gibbs_hw.registers import Acknowledge, Register
from gibbs_ref import Picture

from ..stimulus import extreme_samples
from ..survey_rig import SurveyRig

SMALL = Picture(height=4, width=5, channels=3, grid=1, survey=2)


@cocotb.test()
async def held_results_stop_the_survey_and_spoil_nothing(dut: Any) -> None:
    rig = await SurveyRig.surveying(dut, SMALL, perceptrons=32)
    rig.host.sink.pause = True
    rig.send(Opcode.SURVEY)
    rig.send(Opcode.VOTES, FRAMES + 1)
    rig.send(Opcode.SURVEY, 3)
    rig.send(Opcode.VOTES, 2)
    await ClockCycles(dut.aclk, rig.pause)
    assert dut.s_axis_tvalid.value and not dut.s_axis_tready.value
    rig.host.sink.pause = False
    await rig.check_tables()
    await rig.finish()


@cocotb.test()
async def the_longest_survey_takes_from_its_late_pictures(dut: Any) -> None:
    rig = await SurveyRig.surveying(dut, Picture(height=5, width=5, channels=3, grid=2, survey=256), perceptrons=128)
    while rig.survey.left:
        rig.send(Opcode.SURVEY, 32)
        await rig.drain()
    rig.send(Opcode.VOTES, 2)
    await rig.check_tables()
    await rig.finish()


@cocotb.test()
@cocotb.parametrize(extreme=range(3))
async def a_survey_of_one_extreme_picture(dut: Any, extreme: int) -> None:
    rig = await SurveyRig.surveying(dut, SMALL, perceptrons=96)
    pictures = extreme_samples(rig.settings)
    rig.send_framed(Opcode.SURVEY, pictures[[extreme] * rig.survey.left])
    rig.send_framed(Opcode.VOTES, pictures)
    rig.send(Opcode.VOTES, 2)
    await rig.check_tables()
    await rig.finish()


@cocotb.test()
@cocotb.parametrize(pictures_done=[0, 2, 4], cycles=[10, 45, 70, 100, 130])
async def reset_at_any_moment(dut: Any, pictures_done: int, cycles: int) -> None:
    """In each stage of the survey and after it. Nothing of the old tables, lanes or half a picture may stay."""
    rig = await SurveyRig.surveying(dut, SMALL, perceptrons=64)
    settings = rig.settings
    rig.send_framed(Opcode.SURVEY, extreme_samples(settings)[:pictures_done])
    await rig.drain()
    rig.send(Opcode.SURVEY if rig.survey.left else Opcode.LEARN, 2)
    await ClockCycles(dut.aclk, cycles + int(rig.rng.integers(20)))
    await rig.reset()
    await rig.write(Register.ERRORS, Acknowledge.RESET)
    assert await rig.survey_left() == 2 * 256
    rig.send(Opcode.VOTES)
    await rig.drain()
    assert not np.any((await rig.on_both("read_thresholds"))[0])
    await rig.begin_survey(settings)
    rig.send(Opcode.SURVEY, rig.survey.left)
    rig.send(Opcode.VOTES)
    await rig.check_tables()
    await rig.finish()
