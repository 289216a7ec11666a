"""Do the same to a chip and to the reference, and require the same of both."""

from operator import methodcaller

import numpy as np
from numpy.testing import assert_array_equal

from gibbs_ref import ReferenceEngine, Tallies
from gibbs_sim.benches.stimulus import BETAS, extreme_samples, random_samples, random_tallies


def loaded_reference(settings, tallies=None):
    reference = ReferenceEngine()
    reference.configure(settings)
    reference.write_tallies(tallies or Tallies.zeros(settings))
    return reference


def _answers(engine, samples):
    tallies, prediction = engine.read_tallies(), engine.predict(samples)
    return {"votes": engine.votes(samples), **vars(tallies), "weights": engine.read_weights(), **vars(prediction)}


def assert_same_answers(chip, reference, samples):
    got = _answers(chip, samples)
    for stage, wanted in _answers(reference, samples).items():
        assert_array_equal(got[stage], wanted, f"{stage} with {reference.settings}", strict=True)


def exercise(chip, settings, rng):
    """Everything that an engine can be told, with all its answers checked after each step."""
    reference = loaded_reference(settings)
    chip.configure(settings)
    samples = np.concatenate([extreme_samples(settings), random_samples(settings, rng, 8)])
    weights = rng.choice([0, 1, 100, 255], (settings.classes, settings.perceptrons))
    classes, tallies = rng.integers(settings.classes, size=len(samples)), random_tallies(settings, rng)
    for step in [
        methodcaller("learn", samples[:0], classes[:0]),
        methodcaller("learn", samples, classes),
        methodcaller("write_tallies", tallies),
        methodcaller("write_weights", weights),
        methodcaller("set_beta", rng.choice(BETAS), balanced=not settings.balanced),
        methodcaller("halve"),
    ]:
        step(chip)
        step(reference)
        assert_same_answers(chip, reference, samples[2:6])
