"""The trials that `make test` runs."""

from typing import NamedTuple

from gibbs_hw import PRESETS
from small_cores import EVERY_CORE

from .draws import Design


class Trial(NamedTuple):
    design: Design
    seed: int
    samples: int


NAMED = {
    "tiny": Trial(Design(PRESETS["tiny"]), 1, 5000),
    "odd": Trial(Design(EVERY_CORE["odd"]), 2, 15_000),
    "stamps": Trial(Design(EVERY_CORE["stamps"]), 3, 6000),
}
"""`make mutate` plants its faults in these."""
RANDOM_SEEDS = (2, 3, 8)
"""Between them: no mailbox, many classes, 7 × 7 filters, and a model built in."""
RANDOM_SAMPLES = 2000
