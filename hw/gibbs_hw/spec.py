"""What is built into a core: its capacities and its parallelism."""

import math
from dataclasses import dataclass, replace
from typing import Self

from gibbs_ref import InputError, Settings, spec
from gibbs_ref.errors import check_range
from gibbs_ref.front_ends.image.settings import FILTER_STEP, MAX_PATCH, MAX_SIDE

MAX_LANES = 1024
MAX_WORD_BITS = 1024
MAX_VOTES_PER_CYCLE = 32
CAPACITIES = ("features", "planes", "perceptrons", "classes")


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


@dataclass(frozen=True, kw_only=True)
class CoreSpec:
    """A core's sizes. The defaults are the preset `small`. No result depends on its parallelism."""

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
    margin_rule: bool = True
    """Whether the margin rule is built in, beside the gibbs rule."""
    max_side: int = 0
    """0 for dense perceptrons. Otherwise they are convolutional, and this is the most pixels each way.

    A word is then one patch, and a lane takes a filter and its opposite. Features and planes follow from the side.
    """

    def __post_init__(self) -> None:
        for name, low, high in [
            ("max_features", 1, spec.MAX_FEATURES),
            ("max_planes", 1, spec.MAX_PLANES),
            ("max_perceptrons", 1, spec.MAX_PERCEPTRONS),
            ("max_classes", spec.MIN_CLASSES, spec.MAX_CLASSES),
            ("lanes", 1, MAX_LANES),
            ("word_bits", 1, MAX_WORD_BITS),
            ("votes_per_cycle", 1, MAX_VOTES_PER_CYCLE),
            ("max_side", 0, MAX_SIDE),
        ]:
            object.__setattr__(self, name, check_range(name, getattr(self, name), low, high))
        object.__setattr__(self, "margin_rule", bool(self.margin_rule))
        if self.convolutional:
            self._check_convolutional()
            object.__setattr__(self, "max_features", self.max_side**2)
            object.__setattr__(self, "max_planes", 1)
        elif self.votes_per_cycle.bit_count() != 1 or self.lanes % self.votes_per_cycle:
            raise InputError(
                f"votes_per_cycle must be a power of two that divides the {self.lanes} lanes, "
                f"not {self.votes_per_cycle}"
            )

    def _check_convolutional(self) -> None:
        patches = [side**2 for side in range(1, min(MAX_PATCH, self.max_side) + 1)]
        if self.word_bits not in patches:
            raise InputError(
                f"a convolutional core's word is one patch, so word_bits must be one of {patches}, not {self.word_bits}"
            )
        if self.votes_per_cycle == 1 or math.gcd(FILTER_STEP, self.group_size) % self.votes_per_cycle:
            raise InputError(
                f"a convolutional core's votes_per_cycle must be a power of two from 2 to {FILTER_STEP} "
                f"that divides twice the {self.lanes} lanes, not {self.votes_per_cycle}"
            )
        check_range("a convolutional core's max_perceptrons", self.max_perceptrons, FILTER_STEP, spec.MAX_PERCEPTRONS)

    def resized(self, **sizes: int) -> Self:
        """A copy with other sizes. Unless it is given, `votes_per_cycle` shrinks until it divides the lanes."""
        lanes = check_range("lanes", sizes.get("lanes", self.lanes), 1, MAX_LANES)
        following = {"votes_per_cycle": math.gcd(self.votes_per_cycle, lanes)}
        if side := sizes.get("max_side", self.max_side):
            following["votes_per_cycle"] = max(math.gcd(self.votes_per_cycle, 2 * lanes, FILTER_STEP), 2)
            following["word_bits"] = min(math.isqrt(self.word_bits), side, MAX_PATCH) ** 2
        core = replace(self, **following | sizes)  # type: ignore[arg-type]
        if fixed := [name for name, size in sizes.items() if getattr(core, name) != size]:
            raise InputError(f"a convolutional core has one plane and a feature for each pixel, so {fixed[0]} is fixed")
        return core

    def sized_for(self, settings: Settings) -> Self:
        """A copy with just the capacity and the rule for these settings, which must have its kind of perceptrons."""
        sizes = {f"max_{name}": getattr(settings, name) for name in CAPACITIES} | {"margin_rule": settings.margin_rule}
        self._check_kind(settings)
        if shape := settings.convolution:
            del sizes["max_features"]
            sizes |= {"max_side": max(shape.height, shape.width), "word_bits": shape.patch**2}
            sizes["lanes"] = min(self.lanes, settings.filters // 2)
        return self.resized(**sizes)

    def _check_kind(self, settings: Settings) -> None:
        if settings.convolution and not self.convolutional:
            raise InputError("the model has convolutional perceptrons, and the core dense ones (use --preset conv)")
        if self.convolutional and not settings.convolution:
            raise InputError("the model has dense perceptrons, and the core convolutional ones (use another --preset)")

    def check_holds(self, settings: Settings) -> None:
        """Name everything in the settings that this core is too small for."""
        self._check_kind(settings)
        shape = settings.convolution
        excesses = [
            f"{needed} {name}, and the core holds {held} (raise --max-{name})"
            for name in CAPACITIES[2 if shape else 0 :]
            if (needed := getattr(settings, name)) > (held := getattr(self, f"max_{name}"))
        ]
        if shape and max(shape.height, shape.width) > self.max_side:
            excesses.append(
                f"images of {shape.height} × {shape.width}, and the core holds {self.max_side} pixels each way "
                "(raise --max-side)"
            )
        if shape and shape.patch > self.max_patch:
            excesses.append(
                f"a patch of {shape.patch**2} pixels, and the core's word has {self.word_bits} (raise --word-bits)"
            )
        if settings.margin_rule and not self.margin_rule:
            excesses.append("the margin rule, and the core is built without it (add --margin-rule)")
        if excesses:
            raise InputError("the model has " + "; ".join(excesses))

    @property
    def convolutional(self) -> bool:
        return self.max_side > 0

    @property
    def max_patch(self) -> int:
        return math.isqrt(self.word_bits)

    @property
    def max_filters(self) -> int:
        """With a grid of one cell."""
        return self.max_perceptrons - self.max_perceptrons % FILTER_STEP

    @property
    def group_size(self) -> int:
        """The perceptrons, or filters, that the array works on at once."""
        return 2 * self.lanes if self.convolutional else self.lanes

    @property
    def xnor_bits_per_cycle(self) -> int:
        return self.lanes * self.word_bits

    @property
    def max_words(self) -> int:
        """Words in a plane."""
        return ceil_div(self.max_features, self.word_bits)

    @property
    def max_groups(self) -> int:
        return ceil_div(self.max_perceptrons, self.group_size)

    @property
    def max_rows(self) -> int:
        """Rows of `votes_per_cycle` perceptrons."""
        return ceil_div(self.max_perceptrons, self.votes_per_cycle)

    @property
    def rows_per_group(self) -> int:
        return self.group_size // self.votes_per_cycle

    @property
    def window_bits(self) -> int:
        """The bits of the string r that all lanes need for one word."""
        return self.lanes + self.word_bits - 1

    def utilisation(self, settings: Settings, cycles_per_sample: float, *, count_padding: bool = True) -> float:
        """The share of the array's XNOR bits that did useful work. With padding, a plane's last word is full."""
        if shape := settings.convolution:
            patch_bits = self.word_bits if count_padding else shape.patch**2
            useful = settings.filters // 2 * math.prod(shape.positions) * patch_bits
        else:
            padded = ceil_div(settings.features, self.word_bits) * self.word_bits
            useful = settings.perceptrons * settings.planes * (padded if count_padding else settings.features)
        return useful / (cycles_per_sample * self.xnor_bits_per_cycle)


PRESETS = {
    "tiny": CoreSpec(
        max_features=64, max_perceptrons=256, max_classes=4, lanes=2, word_bits=16, votes_per_cycle=1, margin_rule=False
    ),
    "small": CoreSpec(),
    "dense": CoreSpec(max_features=1024, max_perceptrons=4096, lanes=64, word_bits=160),
    "conv": CoreSpec(max_side=32, max_perceptrons=4096, lanes=224, word_bits=49, votes_per_cycle=16),
}
