"""The register table. The decoder, the driver and the documentation are all made from it."""

from dataclasses import dataclass
from enum import Enum, IntEnum, IntFlag, StrEnum
from typing import Any

from gibbs_ref import Settings, spec

from .spec import CoreSpec

ADDRESS_BITS = 12
DATA_BITS = 32
WORD_MAX = (1 << DATA_BITS) - 1
IDENTITY = int.from_bytes(b"GIBB", "big")
INTERFACE_VERSION = 1


class Access(StrEnum):
    CONSTANT = "constant"
    READ = "read"
    WRITE = "write"
    READ_WRITE = "read, write"
    CLEAR = "read, write 1 to clear"
    STATE = "read, write when idle"


class Command(IntEnum):
    CONFIGURE = 1
    CLEAR = 2
    HALVE = 3
    WEIGH = 4


class Status(IntFlag):
    BUSY = 1
    RESULT = 2
    STALE = 4
    FULL = 8


class Error(IntFlag):
    SHORT_FRAME = 1
    LONG_FRAME = 2
    BAD_OPCODE = 4
    BAD_LABEL = 8
    OVERFLOW = 16
    REFUSED = 32


@dataclass(frozen=True)
class Entry:
    address: int
    access: Access
    meaning: str


class Register(Entry, Enum):
    ID = 0x00, Access.CONSTANT, f'0x{IDENTITY:08X}, the letters "GIBB".'
    VERSION = 0x04, Access.CONSTANT, f"The version of these registers and frames: {INTERFACE_VERSION}."
    MAX_FEATURES = 0x08, Access.CONSTANT, "The most features that the core holds."
    MAX_PLANES = 0x0C, Access.CONSTANT, "The most planes."
    MAX_PERCEPTRONS = 0x10, Access.CONSTANT, "The most perceptrons."
    MAX_CLASSES = 0x14, Access.CONSTANT, "The most classes."
    LANES = 0x18, Access.CONSTANT, "The lanes of the array."
    WORD_BITS = 0x1C, Access.CONSTANT, "The features that a lane takes in a cycle."
    VOTES_PER_CYCLE = 0x20, Access.CONSTANT, "The votes that are tallied or weighed in a cycle."

    SEED = 0x40, Access.READ_WRITE, "The seed of the perceptrons, from the next CONFIGURE on. Resets to 0."
    FEATURES = 0x44, Access.READ_WRITE, "Features in use, from the next CONFIGURE on. Resets to the most."
    PLANES = 0x48, Access.READ_WRITE, "Planes in use, likewise."
    PERCEPTRONS = 0x4C, Access.READ_WRITE, "Perceptrons in use, likewise."
    CLASSES = 0x50, Access.READ_WRITE, "Classes in use, at least 2, likewise."
    BETA = 0x54, Access.READ_WRITE, "β × 65536, from the next prediction on. Resets to β = 16."
    BALANCED = 0x58, Access.READ_WRITE, "1 weighs two classes equally, whatever their counts. Resets to 0."

    COMMAND = 0x80, Access.WRITE, "Runs a command, after the frames that have already begun. Reads as 0."
    STATUS = 0x84, Access.READ, "What the core is doing."
    ERRORS = 0x88, Access.CLEAR, "What has gone wrong since the bit was last cleared."
    LEARNED = 0x8C, Access.READ, "Samples learned since reset, modulo 2³²."
    PREDICTED = 0x90, Access.READ, "Samples predicted since reset, modulo 2³²."
    CYCLES = 0x94, Access.READ, "Clock cycles with BUSY or RESULT set since reset, modulo 2³²."

    CURSOR_CLASS = 0xC0, Access.READ_WRITE, "The class that COUNT, TALLY and WEIGHT refer to."
    CURSOR_PERCEPTRON = 0xC4, Access.READ_WRITE, "The perceptron that TALLY and WEIGHT refer to."
    COUNT = 0xC8, Access.STATE, "The samples learned of the cursor's class."
    TALLY = 0xCC, Access.STATE, "How many of them made the cursor's perceptron fire. Steps the cursor."
    WEIGHT = 0xD0, Access.STATE, "α of the cursor's class and perceptron. Steps the cursor."


FIELDS: dict[Register, dict[Any, str]] = {
    Register.COMMAND: {
        Command.CONFIGURE: "Take SEED and the four sizes, make the perceptrons, and clear all tallies.",
        Command.CLEAR: "Clear all tallies and counts.",
        Command.HALVE: "Halve all tallies and counts, rounding up.",
        Command.WEIGH: "Turn tallies into weights now. Otherwise the next prediction does it first.",
    },
    Register.STATUS: {
        Status.BUSY: "A command or a sample is waiting or under way.",
        Status.RESULT: "A result has not left the core yet.",
        Status.STALE: "The weights are older than the tallies, BETA or BALANCED.",
        Status.FULL: "Learning has stopped at a full class. Halving, clearing or writing tallies restarts it.",
    },
    Register.ERRORS: {
        Error.SHORT_FRAME: "A frame ended early, and was dropped.",
        Error.LONG_FRAME: "A frame did not end on its last beat, and was dropped up to the next TLAST.",
        Error.BAD_OPCODE: "A frame had an unknown opcode, and was dropped.",
        Error.BAD_LABEL: "A LEARN frame's class was not below CLASSES, and the frame was dropped.",
        Error.OVERFLOW: "A LEARN frame was dropped because a class is full.",
        Error.REFUSED: "A register access was answered with SLVERR, and changed nothing.",
    },
}
"""What the named values or bits of a register mean."""

SIZE_REGISTERS = tuple(Register[name.upper()] for name in CoreSpec.__dataclass_fields__)


def constant_values(core: CoreSpec) -> dict[Register, int]:
    sizes = {register: getattr(core, register.name.lower()) for register in SIZE_REGISTERS}
    return {Register.ID: IDENTITY, Register.VERSION: INTERFACE_VERSION, **sizes}


def setting_values(settings: Settings) -> dict[Register, int]:
    return {
        Register.SEED: settings.seed,
        Register.FEATURES: settings.features,
        Register.PLANES: settings.planes,
        Register.PERCEPTRONS: settings.perceptrons,
        Register.CLASSES: settings.classes,
        Register.BETA: settings.beta_code,
        Register.BALANCED: int(settings.balanced),
    }


def reset_settings(core: CoreSpec) -> Settings:
    """The settings that a core wakes up with."""
    return Settings(
        features=core.max_features, planes=core.max_planes, perceptrons=core.max_perceptrons, classes=core.max_classes
    )


def write_limits(core: CoreSpec) -> dict[Register, tuple[int, int]]:
    """The lowest and highest value of each register that can be written. Any other is refused."""
    return {
        Register.SEED: (0, (1 << spec.SEED_BITS) - 1),
        Register.FEATURES: (1, core.max_features),
        Register.PLANES: (1, core.max_planes),
        Register.PERCEPTRONS: (1, core.max_perceptrons),
        Register.CLASSES: (spec.MIN_CLASSES, core.max_classes),
        Register.BETA: (0, (1 << spec.BETA_BITS) - 1),
        Register.BALANCED: (0, 1),
        Register.COMMAND: (min(Command).value, max(Command).value),
        Register.ERRORS: (0, WORD_MAX),
        Register.CURSOR_CLASS: (0, core.max_classes - 1),
        Register.CURSOR_PERCEPTRON: (0, core.max_perceptrons - 1),
        Register.COUNT: (0, spec.TALLY_MAX),
        Register.TALLY: (0, spec.TALLY_MAX),
        Register.WEIGHT: (0, spec.WEIGHT_MAX),
    }


def register_tables() -> str:
    """The registers and their fields, in Markdown."""
    lines = ["| address | register | access | meaning |", "|---|---|---|---|"]
    lines += [f"| 0x{r.address:02X} | `{r.name}` | {r.access} | {r.meaning} |" for r in Register]
    for register, members in FIELDS.items():
        kind = "mask" if isinstance(next(iter(members)), IntFlag) else "value"
        lines += ["", f"| `{register.name}` {kind} | name | meaning |", "|---|---|---|"]
        lines += [f"| 0x{member.value:02X} | `{member.name}` | {meaning} |" for member, meaning in members.items()]
    return "\n".join(lines) + "\n"
