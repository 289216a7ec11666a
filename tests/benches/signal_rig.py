"""A `Rig` for a signal core: streams, and a survey that the plain reference follows window by window."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gibbs_hw.frames import Opcode, sample_frames, stream_frame
from gibbs_hw.registers import Register
from gibbs_ref import Window
from gibbs_ref.front_ends.signal import plain

from .rig import Rig
from .stimulus import by_channel, random_bits, random_readings, windows_in


class SignalRig(Rig):
    survey: plain.Survey

    @classmethod
    async def surveying(cls, dut: Any, window: Window, **changes: Any) -> Self:
        """Just configured, by default with two views."""
        rig = await cls.after_reset(dut)
        changes = {"seed": random_bits(rig.rng, 32), "perceptrons": 128, "beta": 4.0} | changes
        await rig.on_both("configure", replace(rig.settings, window=window, features=window.readings, **changes))
        rig.survey = plain.Survey(rig.settings)
        return rig

    @classmethod
    async def surveyed(cls, dut: Any, window: Window, **changes: Any) -> Self:
        rig = await cls.surveying(dut, window, **changes)
        rig.send(Opcode.SURVEY, rig.survey.left)
        await rig.finish()
        return rig

    def expect(self, opcode: Opcode, codes: NDArray[Any], label: int = 0) -> list[int]:
        if opcode != Opcode.SURVEY:
            return super().expect(opcode, codes, label)
        self.survey.take(by_channel(self.settings, codes))
        self.reference.write_thresholds(self.survey.tables.row())
        return sample_frames(self.settings, opcode, codes[None], label)[0].tolist()

    def send_framed(self, opcode: Opcode, windows: NDArray[np.int16], label: int = 0) -> None:
        for codes in windows:
            self.host.source.send_nowait(self.expect(opcode, codes, label))

    def readings_for(self, windows: int) -> NDArray[np.int16]:
        window = plain.window_of(self.settings)
        return random_readings(self.settings, self.rng, window.length + (windows - 1) * window.hop)

    def send_stream(self, opcode: Opcode, readings: NDArray[np.int16], label: int = 0, *, extra: int = 0) -> None:
        """The reference gets the windows one by one. `extra` readings follow, of which it hears nothing."""
        for codes in windows_in(self.settings, readings):
            self.expect(opcode, codes, label)
        self.host.source.send_nowait(stream_frame(opcode, readings, label).tolist() + [0x1234] * extra)

    async def check_tables(self) -> None:
        await self.drain()
        found, wanted = await self.on_both("read_thresholds")
        assert found.tolist() == wanted.tolist(), f"the tables differ at {np.flatnonzero(found != wanted)}"

    async def survey_left(self) -> int:
        await self.drain()
        return await self.read(Register.SURVEY_LEFT)
