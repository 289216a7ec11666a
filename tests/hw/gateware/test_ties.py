"""Which way a whole core decides a tie.

Expected values are literals or formulas, since the reference and the core could agree on a wrong one.
"""

import numpy as np
import pytest

from by_hand import (
    each_kind,
    mixed_sample,
    start,
    write_counters,
)
from gibbs_ref import Settings


@pytest.mark.parametrize("name", ["odd", "narrow", "even", "wide"])
def test_a_zero_sum_takes_the_tie_bit(chip):
    chip.configure(Settings(features=2, planes=1, perceptrons=15))
    # From the pinned strings of seed 0: the two weights of these perceptrons differ, and these are their tie bits.
    tied, ties = [0, 3, 4, 7, 8, 9, 10, 11, 12], [0, 0, 0, 0, 1, 1, 0, 0, 0]
    assert chip.votes([[0, 0], [1, 1]])[:, tied].tolist() == [ties, ties]


@each_kind
def test_a_gibbs_vote_of_zero_goes_to_class_0(chip, rng):
    start(chip, classes=2)
    sample, fired = mixed_sample(chip, rng)
    chip.learn(sample.repeat(2, axis=0), [0, 1])
    weights = np.zeros((2, len(fired)), int)
    weights[:, [fired.argmin(), fired.argmax()]] = 200
    chip.write_weights(weights)
    prediction = chip.predict(sample)
    assert (prediction.scores.tolist(), prediction.classes.tolist()) == ([[0, 0]], [0])


@each_kind
@pytest.mark.parametrize(("counters", "winner"), [([0, 0, 0], 0), ([-3, -2, -2], 1), ([4, 1, 4], 0)])
def test_the_lower_class_wins_a_tie_under_the_margin_rule(chip, counters, winner, rng):
    start(chip, rule="margin", beta=0)
    sample, fired = mixed_sample(chip, rng)
    write_counters(chip, counters)
    prediction = chip.predict(sample)
    assert (prediction.scores[0].tolist(), prediction.classes[0]) == ([k * fired.sum() for k in counters], winner)


@each_kind
def test_a_lead_of_zero_is_hard_and_the_lower_rival_is_corrected(chip, rng):
    start(chip, rule="margin", beta=0, margin=0)
    sample, fired = mixed_sample(chip, rng)
    chip.learn(sample.repeat(2, axis=0), [1, 1])
    assert chip.read_tallies().counters.tolist() == np.outer([-1, 1, 0], fired).tolist()
