"""The host driver: an `Engine` whose every answer comes from a core."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbs_ref import Engine, InputError, Prediction, Settings, Tallies, TallyOverflowError
from gibbs_ref.engine import checked_classes, checked_samples, checked_tallies, checked_weights

from . import frames, registers
from .frames import Beats, Opcode
from .link import CoreError, Link
from .registers import WORD_MAX, Command, Error, Register, Status
from .spec import CoreSpec
from .timing import longest_wait


class Driver(Engine):
    """Checks the core's identity, and reads its sizes into `core`.

    `cycles` and `samples` count, for each opcode, the core's own clock cycles and the frames that they went on.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        self.slowness = link.slowness
        self.cycles: Counter[Opcode] = Counter()
        self.samples: Counter[Opcode] = Counter()
        try:
            self.core = self._identify()
        except BaseException:
            link.close()
            raise

    def _identify(self) -> CoreSpec:
        if (identity := self._read(Register.ID)) != registers.IDENTITY:
            raise CoreError(f"this is not a gibbs core: its ID is 0x{identity:08X}, not 0x{registers.IDENTITY:08X}")
        if (version := self._read(Register.VERSION)) != registers.INTERFACE_VERSION:
            raise CoreError(
                f"the core has interface version {version}, and this driver speaks {registers.INTERFACE_VERSION}"
            )
        try:
            return CoreSpec(**{register.name.lower(): self._read(register) for register in registers.SIZE_REGISTERS})
        except InputError as error:
            raise CoreError(f"the core reports sizes that no core has: {error}") from None

    def configure(self, settings: Settings) -> None:
        self.core.check_holds(settings)
        self._wait()
        self._write(Register.ERRORS, WORD_MAX)
        for register, value in registers.setting_values(settings).items():
            self._write(register, value)
        self._run(Command.CONFIGURE)
        self._settings = settings

    def set_beta(self, beta: float, *, balanced: bool | None = None) -> None:
        super().set_beta(beta, balanced=balanced)
        values = registers.setting_values(self.settings)
        for register in (Register.BETA, Register.BALANCED):
            self._write(register, values[register])

    def learn(self, samples: ArrayLike, classes: ArrayLike) -> None:
        codes = checked_samples(self.settings, samples)
        self._exchange(Opcode.LEARN, codes, checked_classes(self.settings, classes, len(codes)))

    def predict(self, samples: ArrayLike) -> Prediction:
        codes = checked_samples(self.settings, samples)
        # The core would do this by itself, but then the cycles would count against the samples.
        self.refresh_weights()
        return frames.parse_predictions(self._exchange(Opcode.PREDICT, codes))

    def votes(self, samples: ArrayLike) -> NDArray[np.bool_]:
        return frames.parse_votes(self.settings, self._exchange(Opcode.VOTES, checked_samples(self.settings, samples)))

    def halve(self) -> None:
        self._run(Command.HALVE)

    def read_counts(self) -> NDArray[np.int64]:
        counts = []
        for label in range(self.settings.classes):
            self._point_at(label)
            counts.append(self._read(Register.COUNT))
        return np.array(counts, dtype=np.int64)

    def read_tallies(self) -> Tallies:
        return Tallies(self._read_table(Register.TALLY), self.read_counts())

    def write_tallies(self, tallies: Tallies) -> None:
        tallies = checked_tallies(self.settings, tallies)
        for label, count in enumerate(tallies.counts):
            self._point_at(label)
            self._write(Register.COUNT, count)
        self._point_at(0)
        self._write(Register.TALLY, tallies.fires)

    def read_weights(self) -> NDArray[Any]:
        self.refresh_weights()
        return self._read_table(Register.WEIGHT)

    def write_weights(self, weights: ArrayLike) -> None:
        checked = checked_weights(self.settings, weights)
        self._point_at(0)
        self._write(Register.WEIGHT, checked)

    def close(self) -> None:
        self.link.close()

    def cycles_per_sample(self, opcode: Opcode) -> float:
        return self.cycles[opcode] / self.samples[opcode]

    def _exchange(self, opcode: Opcode, codes: NDArray[np.uint8], classes: NDArray[np.int64] | int = 0) -> Beats:
        cycles_before, learned_before = self._read(Register.CYCLES), self._read(Register.LEARNED)
        batch = frames.sample_frames(self.settings, opcode, codes, classes)
        replies = self.link.exchange(batch, frames.reply_beats(self.settings, opcode), longest_wait(self.core))
        self._wait()
        self.cycles[opcode] += (self._read(Register.CYCLES) - cycles_before) & WORD_MAX
        self.samples[opcode] += len(codes)
        # The link has raised each refusal already, and none says anything of this batch.
        if errors := Error(self._read(Register.ERRORS)) & ~Error.REFUSED:
            self._write(Register.ERRORS, errors.value)
            if errors == Error.OVERFLOW:
                raise TallyOverflowError((self._read(Register.LEARNED) - learned_before) & WORD_MAX)
            raise CoreError(
                "the core reports: " + " ".join(registers.FIELDS[Register.ERRORS][error] for error in errors)
            )
        return replies

    def refresh_weights(self) -> None:
        """Have the core make its weights now, if they are stale."""
        if self._read(Register.STATUS) & Status.STALE:
            self._run(Command.WEIGH)

    def _run(self, command: Command) -> None:
        self._write(Register.COMMAND, command.value)
        self._wait()

    def _wait(self) -> None:
        self.link.wait_until_clear(Register.STATUS.address, Status.BUSY.value, longest_wait(self.core))

    def _point_at(self, label: int) -> None:
        self._write(Register.CURSOR_CLASS, label)
        self._write(Register.CURSOR_PERCEPTRON, 0)

    def _read_table(self, register: Register) -> NDArray[np.int64]:
        classes, perceptrons = self.settings.classes, self.settings.perceptrons
        self._point_at(0)
        return self.link.read(register.address, classes * perceptrons).astype(np.int64).reshape(classes, perceptrons)

    def _read(self, register: Register) -> int:
        return int(self.link.read(register.address)[0])

    def _write(self, register: Register, values: ArrayLike) -> None:
        self.link.write(register.address, np.asarray(values, dtype=np.uint32).ravel())
