"""Random settings, samples and tallies that lean towards the limits, where faults hide."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gibbs_hw import CoreSpec
from gibbs_ref import Settings, Tallies, spec
from gibbs_ref.strings import sign_matrix

BETAS = (0.0, 2.0**-spec.BETA_FRACTION_BITS, 0.7, 5.0, 16.0, 123.456, float(spec.BETA_MAX))


def between(rng: Generator, low: int, high: int) -> int:
    """From `low` to `high`, and half the time at or next to an end."""
    if rng.random() < 0.5:
        return int(np.clip(rng.choice([low, low + 1, high - 1, high]), low, high))
    return int(rng.integers(low, high, endpoint=True))


def random_bits(rng: Generator, width: int) -> int:
    return int.from_bytes(rng.bytes(width // 8 + 1), "little") & ((1 << width) - 1)


def random_settings(core: CoreSpec, rng: Generator) -> Settings:
    return Settings(
        features=between(rng, 1, core.max_features),
        planes=between(rng, 1, core.max_planes),
        perceptrons=between(rng, 1, core.max_perceptrons),
        classes=between(rng, spec.MIN_CLASSES, core.max_classes),
        seed=between(rng, 0, (1 << spec.SEED_BITS) - 1),
        beta=rng.choice(BETAS),
        balanced=rng.random() < 0.5,
    )


def random_samples(settings: Settings, rng: Generator, count: int) -> NDArray[np.uint8]:
    return rng.integers(1 << settings.planes, size=(count, settings.features)).astype(np.uint8)


def extreme_samples(settings: Settings) -> NDArray[np.uint8]:
    """For the first and the last perceptron: every bit equal to its weight, and every bit opposite."""
    equal = sign_matrix(settings.seed, settings.perceptrons, settings.features)[[0, -1]] > 0
    return (np.concatenate([equal, ~equal]) * ((1 << settings.planes) - 1)).astype(np.uint8)


def random_tallies(settings: Settings, rng: Generator) -> Tallies:
    """Classes that are empty, nearly empty, full, or anywhere between."""
    highest = [0, 1, 7, 1000, spec.TALLY_MAX, spec.TALLY_MAX]
    counts = [between(rng, 0, rng.choice(highest)) for _ in range(settings.classes)]
    fires = [[between(rng, 0, count) for _ in range(settings.perceptrons)] for count in counts]
    return Tallies(np.array(fires), np.array(counts))
