"""What is built into a core: its capacities and its parallelism."""

import math
from dataclasses import dataclass, replace
from typing import Self

from gibbs_ref import InputError, Settings, spec
from gibbs_ref.errors import check_range

MAX_LANES = 1024
MAX_WORD_BITS = 1024
MAX_VOTES_PER_CYCLE = 32
CAPACITIES = ("features", "planes", "perceptrons", "classes")


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


@dataclass(frozen=True, kw_only=True)
class CoreSpec:
    """A core's sizes. The defaults are the preset `small`. No result depends on the last three."""

    max_features: int = 256
    max_planes: int = 4
    max_perceptrons: int = 1024
    max_classes: int = 10
    lanes: int = 32
    """Perceptrons that the array works on at once."""
    word_bits: int = 64
    """Features that each lane takes in a cycle."""
    votes_per_cycle: int = 8
    """Votes that the tally and the weighted vote take in a cycle: a power of two that divides `lanes`."""

    def __post_init__(self) -> None:
        for name, low, high in [
            ("max_features", 1, spec.MAX_FEATURES),
            ("max_planes", 1, spec.MAX_PLANES),
            ("max_perceptrons", 1, spec.MAX_PERCEPTRONS),
            ("max_classes", spec.MIN_CLASSES, spec.MAX_CLASSES),
            ("lanes", 1, MAX_LANES),
            ("word_bits", 1, MAX_WORD_BITS),
            ("votes_per_cycle", 1, MAX_VOTES_PER_CYCLE),
        ]:
            object.__setattr__(self, name, check_range(name, getattr(self, name), low, high))
        if self.votes_per_cycle.bit_count() != 1 or self.lanes % self.votes_per_cycle:
            raise InputError(
                f"votes_per_cycle must be a power of two that divides the {self.lanes} lanes, "
                f"not {self.votes_per_cycle}"
            )

    def resized(self, **sizes: int) -> Self:
        """A copy with other sizes. Unless it is given, `votes_per_cycle` shrinks until it divides the lanes."""
        lanes = check_range("lanes", sizes.get("lanes", self.lanes), 1, MAX_LANES)
        return replace(self, **{"votes_per_cycle": math.gcd(self.votes_per_cycle, lanes), **sizes})

    def sized_for(self, settings: Settings) -> Self:
        """A copy with just the capacity for these settings."""
        return replace(self, **{f"max_{name}": getattr(settings, name) for name in CAPACITIES})

    def check_holds(self, settings: Settings) -> None:
        """Name everything in the settings that this core is too small for."""
        excesses = [
            f"{needed} {name}, and the core holds {held} (raise --max-{name})"
            for name in CAPACITIES
            if (needed := getattr(settings, name)) > (held := getattr(self, f"max_{name}"))
        ]
        if excesses:
            raise InputError("the model has " + "; ".join(excesses))

    @property
    def xnor_bits_per_cycle(self) -> int:
        return self.lanes * self.word_bits

    @property
    def max_words(self) -> int:
        """Words in a plane."""
        return ceil_div(self.max_features, self.word_bits)

    @property
    def max_groups(self) -> int:
        """Groups of `lanes` perceptrons."""
        return ceil_div(self.max_perceptrons, self.lanes)

    @property
    def max_rows(self) -> int:
        """Rows of `votes_per_cycle` perceptrons."""
        return ceil_div(self.max_perceptrons, self.votes_per_cycle)

    @property
    def rows_per_group(self) -> int:
        return self.lanes // self.votes_per_cycle

    @property
    def window_bits(self) -> int:
        """The bits of the string r that all lanes need for one word."""
        return self.lanes + self.word_bits - 1

    def utilisation(self, settings: Settings, cycles_per_sample: float, *, count_padding: bool = True) -> float:
        """The share of the array's XNOR bits that did useful work. With padding, a plane's last word is full."""
        padded = ceil_div(settings.features, self.word_bits) * self.word_bits
        useful = settings.perceptrons * settings.planes * (padded if count_padding else settings.features)
        return useful / (cycles_per_sample * self.xnor_bits_per_cycle)


PRESETS = {
    "tiny": CoreSpec(max_features=64, max_perceptrons=256, max_classes=4, lanes=2, word_bits=16, votes_per_cycle=1),
    "small": CoreSpec(),
    "dense": CoreSpec(max_features=1024, max_perceptrons=4096, lanes=64, word_bits=160),
}
