"""The steps of the testbench, each a line of Verilog, with every answer taken from the reference."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gibbs_ref import ReferenceEngine, Settings

from ..frames import BEAT_BITS, Opcode, sample_frames
from ..registers import WORD_MAX, Command, Register, Status, setting_values
from ..spec import CoreSpec

Codes = NDArray[np.uint8]


class Script:
    """Does each thing to `reference`, and notes the steps that do the same to the core and check its answers."""

    def __init__(self, core: CoreSpec) -> None:
        self.core, self.reference = core, ReferenceEngine()
        self.lines: list[str] = []
        self.steps = 0
        self._through_mailbox = False
        # NumPy has frozen RandomState's stream, so the vectors are the same in every export.
        self._random = np.random.RandomState(0)

    def section(self, title: str) -> None:
        self.lines += ["", f"// {title}"]

    def _step(self, task: str, *arguments: str) -> None:
        self.lines.append(f"{task}({', '.join(arguments)});")
        self.steps += 1

    def write(self, register: Register, value: int) -> None:
        self._step("write", register.name, _word(value))

    def expect(self, register: Register, value: int) -> None:
        self._step("expect_read", register.name, _word(value))

    def expect_refusal(self, register: Register) -> None:
        self._step("expect_refused_write", register.name)

    def expect_irq(self, level: int) -> None:
        self._step("await_irq", str(level))

    def wait_until_idle(self) -> None:
        self._step("await_clear", Register.STATUS.name, _word(Status.BUSY))

    def run(self, command: Command) -> None:
        self.write(Register.COMMAND, command)
        self.wait_until_idle()

    def use_mailbox(self, used: bool) -> None:
        self.write(Register.MAILBOX, used)
        self._through_mailbox = used

    def configure(self, settings: Settings) -> None:
        self.reference.configure(settings)
        for register, value in setting_values(self.core, settings).items():
            self.write(register, value)
        self.run(Command.CONFIGURE)

    def samples(self, count: int) -> Codes:
        settings = self.reference.settings
        return self._random.randint(0, 1 << settings.planes, (count, settings.features), np.int64).astype(np.uint8)

    def send_beats(self, beats: Iterable[int]) -> None:
        self._frame("post" if self._through_mailbox else "send", beats)

    def send(self, opcode: Opcode, codes: Codes, classes: NDArray[np.int64] | int = 0) -> None:
        for frame in sample_frames(self.reference.settings, opcode, codes, classes):
            self.send_beats(frame)

    def learn(self, codes: Codes, classes: NDArray[np.int64], *, again: bool = False) -> None:
        (self.reference.relearn if again else self.reference.learn)(codes, classes)
        self.send(Opcode.RELEARN if again else Opcode.LEARN, codes, classes)

    def predict(self, codes: Codes) -> None:
        """No more samples than the core has room for results, since all are sent before any result is taken."""
        self.send(Opcode.PREDICT, codes)
        self.expect_predictions(codes)

    def expect_predictions(self, codes: Codes) -> None:
        prediction = self.reference.predict(codes)
        for scores, winner in zip(prediction.scores, prediction.classes, strict=True):
            self._expect_frame([*scores, winner])

    def votes(self, codes: Codes) -> None:
        self.send(Opcode.VOTES, codes)
        for votes in self.reference.votes(codes):
            self._expect_frame(np.packbits(np.pad(votes, (0, -len(votes) % BEAT_BITS)), bitorder="little").view("<u4"))

    def point_at(self, label: int) -> None:
        self.write(Register.CURSOR_CLASS, label)
        self.write(Register.CURSOR_PERCEPTRON, 0)

    def expect_table(self, register: Register, label: int, values: Iterable[int]) -> None:
        """The first values of one class."""
        self.point_at(label)
        for value in values:
            self.expect(register, value)

    def _expect_frame(self, beats: Iterable[int]) -> None:
        self._frame("expect_post" if self._through_mailbox else "expect_beat", beats)

    def _frame(self, task: str, beats: Iterable[int]) -> None:
        *others, last = beats
        for beat in others:
            self._step(task, _word(beat), "0")
        self._step(task, _word(last), "1")


def _word(value: int) -> str:
    return f"32'h{int(value) & WORD_MAX:08x}"
