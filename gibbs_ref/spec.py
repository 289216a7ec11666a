"""The number formats and run-time settings that the reference and the hardware share.

No format depends on a core's size, so a model gives the same bits on every core that holds it.
"""

import math
from dataclasses import dataclass
from numbers import Real

from .errors import InputError, check_range
from .front_ends.camera.settings import Picture
from .front_ends.image.settings import Convolution
from .front_ends.signal.settings import FILTER_VOTES, Window

MAX_FEATURES = 1 << 16
MAX_PLANES = 8
MAX_PERCEPTRONS = 1 << 16
MAX_CLASSES = 1 << 8

SEED_BITS = 32
TALLY_BITS = 24
TALLY_MAX = (1 << TALLY_BITS) - 1
BETA_BITS = 32
BETA_FRACTION_BITS = 16
BETA_MAX = (1 << (BETA_BITS - BETA_FRACTION_BITS)) - 1
MANTISSA_BITS = 16
RATE_FRACTION_BITS = 24
EXPONENT_BITS = 14
EXPONENT_FRACTION_BITS = 10
EXPONENT_MAX = (1 << EXPONENT_BITS) - 1
# The fraction bits that an exponent has beyond those of the product (rate × β) that it comes from.
EXPONENT_EXTRA_BITS = EXPONENT_FRACTION_BITS - RATE_FRACTION_BITS - BETA_FRACTION_BITS
WEIGHT_BITS = 8
WEIGHT_MAX = (1 << WEIGHT_BITS) - 1
SCORE_BITS = 32
SCORE_FRACTION_BITS = 30
UNSEEN_SCORE = -(1 << (SCORE_BITS - 1))

RULES = ("gibbs", "margin")
# Under the margin rule, a tally's low byte is a signed counter and the rest is the signed sum of its snapshots.
COUNTER_BITS = 8
COUNTER_MAX = (1 << (COUNTER_BITS - 1)) - 1
MAX_SNAPSHOTS = 255
MEAN_FRACTION_BITS = 16
MARGIN_BITS = 16
MARGIN_FRACTION_BITS = 8
MARGIN_MAX = (1 << (MARGIN_BITS - MARGIN_FRACTION_BITS)) - 1
# The margin is stated for votes of ±1. With the chip's votes of 0 and 1, a step moves a lead a quarter as far.
LEAD_SHIFT = MARGIN_FRACTION_BITS + 2
MARGIN_BETA = 1 / 64

MAX_MEMORY = 1 << 13
PHASE_BITS = 16
# The golden ratio of a whole turn.
PHASE_STEP = 40503
# Past this many samples of a class, the chance of being kept falls no further, so a memory follows a slow drift.
MOST_SEEN = (1 << PHASE_BITS) - 1
# A few samples show less of a class than many, so a replay gives a class with fewer than these a wider margin.
NEW_CLASS_SAMPLES, NEW_CLASS_SHIFT = 32, 1
REPLAYS, UNAVERAGED_REPLAYS = 10, 5
# A class's limit is the sum of its trials over 32, which is a little more than their mean.
LIMIT_TRIALS, LIMIT_SHIFT, LIMIT_PARTNERS = 34, 5, 4
TOLERANCE_BITS = 12
TOLERANCE_FRACTION_BITS = 8
TOLERANCE_MAX = (1 << (TOLERANCE_BITS - TOLERANCE_FRACTION_BITS)) - 1

THRESHOLD_BITS = 6
THRESHOLD_MAX = (1 << THRESHOLD_BITS) - 1
UNCALIBRATED_THRESHOLD = THRESHOLD_MAX // 2
# A filter's threshold lets one cell in this many fire.
CELLS_FOR_EACH_FIRE = 5

PAPER_FEWEST_FEATURES = 3


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What an engine is told at run time.

    Parameters
    ----------
    features : the codes in an encoded sample.
    planes : the bits of each code.
    perceptrons : the size of the ensemble.
    classes : the number of classes.
    seed : picks the perceptrons.
    beta : how sharply the weights favour the better perceptrons. The margin rule needs a small one, such as 1/64.
    balanced : whether classes weigh equally, whatever their counts.
    rule : `"gibbs"` or `"margin"`.
    margin : for the margin rule, in units of `perceptrons`.
    memory : for the margin rule, the samples whose votes are kept. A core with fewer slots keeps none.
    convolution : the sizes of convolutional perceptrons.
    window : the sizes of a window of sensor readings, for signal filters.
    picture : the sizes of a picture, for camera filters. With none of these three, the perceptrons are dense.
    """

    features: int
    planes: int = 4
    perceptrons: int = 1024
    classes: int = 2
    seed: int = 0
    beta: float = 16.0
    balanced: bool = False
    rule: str = "gibbs"
    margin: float = 2.0
    memory: int = 0
    convolution: Convolution | None = None
    window: Window | None = None
    picture: Picture | None = None

    def __post_init__(self) -> None:
        for name, low, high in [
            ("features", 1, MAX_FEATURES),
            ("planes", 1, MAX_PLANES),
            ("perceptrons", 1, MAX_PERCEPTRONS),
            ("classes", 1, MAX_CLASSES),
            ("memory", 0, MAX_MEMORY),
            ("seed", 0, (1 << SEED_BITS) - 1),
        ]:
            object.__setattr__(self, name, check_range(name, getattr(self, name), low, high))
        # A core's registers also hold a fraction beyond the whole limit, and so may a blob that was saved from them.
        for name, high in [
            ("beta", BETA_MAX + 1 - 2**-BETA_FRACTION_BITS),
            ("margin", MARGIN_MAX + 1 - 2**-MARGIN_FRACTION_BITS),
        ]:
            object.__setattr__(self, name, _checked_number(name, getattr(self, name), high))
        object.__setattr__(self, "balanced", bool(self.balanced))
        check_rule_name(self.rule)
        if self.memory and not self.margin_rule:
            raise InputError("only the margin rule has a memory")
        if sum(map(bool, (self.convolution, self.window, self.picture))) > 1:
            raise InputError("the settings can have only one of a convolution, a window and a picture")
        if self.shape:
            self.shape.check_sizes(self.features, self.planes, self.perceptrons)

    @property
    def shape(self) -> Convolution | Window | Picture | None:
        """The front end's own sizes. Dense perceptrons have none."""
        return self.convolution or self.window or self.picture

    @property
    def beta_code(self) -> int:
        """β as the chip holds it."""
        return round(self.beta * (1 << BETA_FRACTION_BITS))

    @property
    def margin_code(self) -> int:
        """The margin as the chip holds it."""
        return round(self.margin * (1 << MARGIN_FRACTION_BITS))

    @property
    def margin_rule(self) -> bool:
        return self.rule == "margin"

    @property
    def hard_lead(self) -> int:
        """The margin rule learns a sample whose class leads by no more than this."""
        return self.margin_code * self.perceptrons >> LEAD_SHIFT

    @property
    def filters(self) -> int:
        """0 for dense perceptrons."""
        if self.window:
            return self.perceptrons // FILTER_VOTES
        shape = self.convolution or self.picture
        return self.perceptrons // shape.cells if shape else 0

    @property
    def paper_rule(self) -> bool:
        """Whether two classes share one set of weights. Otherwise each class stands against the rest."""
        return self.classes == 2 and not self.balanced and not self.margin_rule

    @property
    def is_papers_method(self) -> bool:
        """Whether these are the gibbs rule and dense perceptrons, with none of our extensions."""
        return not (self.margin_rule or self.shape)


def _checked_number(name: str, value: object, high: float) -> float:
    # A huge int would overflow a float.
    if not isinstance(value, Real) or not 0 <= (value if isinstance(value, int) else float(value)) <= high:
        raise InputError(f"{name} must be a number from 0 to {int(high)}, not {value}")
    return float(value)


def tolerance_code(tolerance: float) -> int:
    """What multiplies the limits of known samples, as the chip holds it."""
    return round(_checked_number("the tolerance", tolerance, TOLERANCE_MAX) * (1 << TOLERANCE_FRACTION_BITS))


def check_rule_name(name: str) -> None:
    if name not in RULES:
        raise InputError(f"the rule must be {' or '.join(RULES)}, not {name!r}")


def paper_beta(features: int) -> float:
    """The paper's best β for Gaussian data."""
    if features < PAPER_FEWEST_FEATURES:
        raise InputError(f"the paper's beta, π·√(d−2), needs at least 3 features, and the data has {features}")
    return math.pi * math.sqrt(features - 2)
