"""The trials that `make test` runs."""

from typing import NamedTuple

from small_cores import EVERY_CORE

from .draws import Design


class Trial(NamedTuple):
    design: Design
    seed: int
    samples: int


EVERY_TRIAL = {
    "odd": Trial(Design(EVERY_CORE["odd"]), 2, 20_000),
    "stamps": Trial(Design(EVERY_CORE["stamps"]), 3, 8000),
    "tremor": Trial(Design(EVERY_CORE["tremor"]), 1, 900),
    "archive": Trial(Design(EVERY_CORE["archive"]), 1, 2000),
    "thumb": Trial(Design(EVERY_CORE["thumb"]), 1, 2000),
}
RANDOM_SEEDS = (2, 3, 8)
"""Between them: no mailbox, many classes, 7 × 7 filters, and a model built in."""
RANDOM_SAMPLES = 2000
