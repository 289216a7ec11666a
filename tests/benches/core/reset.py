"""Reset, at any moment, gives a core that works. RAM keeps its content, so the core must clear it."""

from typing import Any

import cocotb
from cocotb.triggers import ClockCycles

from gibbs_hw.frames import Opcode
from gibbs_hw.register_map import setting_values
from gibbs_hw.registers import WORD_MAX, Acknowledge, Command, Register, Status

from ..rig import Rig


async def _check_as_new(rig: Rig) -> None:
    """Frames go in at once, with no register touched."""
    rig.teach_every_class(2)
    rig.send(Opcode.VOTES)
    rig.send(Opcode.PREDICT, 2)
    await rig.finish()
    assert await rig.read(Register.LEARNED) == 2 * rig.settings.classes
    assert await rig.read(Register.PREDICTED) == 2


@cocotb.test()
async def usable_straight_after_reset(dut: Any) -> None:
    rig = await Rig.after_reset(dut)
    await _check_as_new(rig)
    for register, value in setting_values(rig.core, rig.settings).items():
        assert await rig.read(register) == value
    await rig.check_tallies()


@cocotb.test()
async def says_that_it_was_reset_until_that_is_acknowledged(dut: Any) -> None:
    rig = await Rig.after_reset(dut)

    async def says_so() -> bool:
        return bool(await rig.read(Register.STATUS) & Status.RESET)

    for _ in range(2):
        assert await says_so()
        await rig.drain()
        await rig.write(Register.COMMAND, Command.CONFIGURE)
        await rig.write(Register.BETA, WORD_MAX)
        await rig.write(Register.ERRORS, WORD_MAX ^ Acknowledge.RESET.value)
        assert await says_so() and not dut.irq.value and await rig.read(Register.ERRORS) == 0
        await rig.write(Register.ERRORS, Acknowledge.RESET)
        assert not await says_so()
        await rig.reset()


@cocotb.test()
async def reset_in_mid_frame(dut: Any) -> None:
    rig = await Rig.configured(dut, beta=2.0, classes=2)
    rig.host.source.send_nowait([Opcode.LEARN.value])
    rig.teach_every_class()
    await rig.drain()
    rig.host.source.send_nowait(rig.frame(Opcode.LEARN))
    await ClockCycles(dut.aclk, 3)
    assert not rig.host.source.idle()
    await rig.reset()
    await _check_as_new(rig)
    await rig.check_tallies()


@cocotb.test()
@cocotb.parametrize(opcode=[Opcode.LEARN, Opcode.PREDICT, Opcode.VOTES])
async def reset_in_mid_stream(dut: Any, opcode: Opcode) -> None:
    """Tallies are being updated, or results are on their way out."""
    rig = await Rig.configured(dut)
    rig.teach_every_class()
    rig.send(Opcode.PREDICT)
    await rig.drain()
    rig.host.sink.pause = True
    rig.send(opcode, 40)
    await ClockCycles(dut.aclk, int(rig.rng.integers(60, 120)))
    await rig.reset()
    rig.host.sink.pause = False
    await _check_as_new(rig)


@cocotb.test()
@cocotb.parametrize(command=[Command.CONFIGURE, Command.HALVE, Command.WEIGH])
async def reset_in_mid_command(dut: Any, command: Command) -> None:
    rig = await Rig.configured(dut)
    rig.teach_every_class()
    await rig.drain()
    await rig.write(Register.COMMAND, command)
    await ClockCycles(dut.aclk, 2 if command == Command.HALVE else int(rig.rng.integers(100, 300)))
    await rig.reset()
    await _check_as_new(rig)
