"""Tallies, sums and tables of weights at their limits.

Expected values are literals or formulas, since the reference and the core could agree on a wrong one.
"""

import numpy as np
import pytest

from benches.stimulus import random_samples
from by_hand import each_kind, each_rule, for_images, mixed_sample, read, start, take_errors, write, write_counters
from gibbs_hw.frames import Opcode, sample_frames
from gibbs_hw.registers import Error, Register
from gibbs_ref import Settings, Tallies, TallyOverflowError
from gibbs_ref.strings import patterns
from lockstep import assert_same_answers

FULL = 2**24 - 1


@each_kind
def test_tallies_reach_their_limit_and_the_next_sample_is_dropped(chip, rng):
    start(chip)
    sample, fired = mixed_sample(chip, rng)
    chip.write_tallies(Tallies(np.full((3, len(fired)), FULL - 1), np.full(3, FULL - 1)))
    with pytest.raises(TallyOverflowError, match="after 1 samples"):
        chip.learn(sample.repeat(2, axis=0), [2, 2])
    assert chip.read_counts().tolist() == [FULL - 1, FULL - 1, FULL]
    assert chip.read_tallies().fires[2].tolist() == (FULL - 1 + fired).tolist()
    chip.halve()
    assert chip.read_tallies().fires[2].tolist() == (2**23 - 1 + fired).tolist()


@each_kind
def test_counters_sums_and_counts_stop_at_their_limits(chip, rng):
    start(chip, rule="margin", beta=0, margin=255)
    sample, fired = mixed_sample(chip, rng)
    # One perceptron that fires is a step from its limits. The others keep the sample hard.
    first = np.arange(len(fired)) == fired.argmax()
    counters = np.where(first, [[126], [-126], [-127]], [[-50], [50], [-127]])
    chip.write_tallies(Tallies.of_counters(counters, 0 * counters, np.full(3, FULL - 1), 0))
    for _ in range(3):
        chip.learn(sample, [0])
        tallies = chip.read_tallies()
        assert (tallies.counters[:, first].ravel().tolist(), tallies.counts[0]) == ([127, -127, -127], FULL)
    assert read(chip, Register.CORRECTED) == 3 and not tallies.sums.any()

    write_counters(chip, [127, -127, 0], snapshots=254)
    chip.snapshot()
    write(chip, Register.COMMAND, 5)
    assert take_errors(chip) == Error.UNSUITED
    assert chip.read_tallies().sums[:, -1].tolist() == [32385, -32385, 0]
    chip.average()
    assert chip.read_tallies().counters[:, -1].tolist() == [127, -127, 0]


@pytest.mark.parametrize("name", ["stamps"])
@pytest.mark.parametrize(("weight", "score"), [(128, 2**30), (255, 2**30 - 16384)])
def test_a_unanimous_vote_scores_one(chip, weight, score):
    """The reciprocal of 64 × 255 is rounded down to 16 bits, and that of 64 × 128 is exact."""
    start(chip, for_images(3, 5, 2, grid=2, classes=3))
    chip.write_tallies(Tallies(np.zeros((3, 64), int), np.array([1, 0, 1])))
    chip.write_weights(np.full((3, 64), weight))
    # On a chequerboard each cell sees a patch and its opposite, so every filter matches two pixels or more.
    image = [np.arange(15) % 2]
    for threshold, sign in [(1, 1), (4, -1)]:
        chip.write_thresholds([threshold] * 16)
        assert chip.predict(image).scores.tolist() == [[sign * score, -(2**31), sign * score]]


@pytest.mark.parametrize("name", ["even", "wide"])
def test_the_heaviest_dense_weights_add_up_exactly(chip, rng):
    start(chip, rule="margin", beta=1, classes=2)
    write_counters(chip, [127, -127])
    samples = random_samples(chip.settings, rng, 200)
    assert chip.predict(samples).scores.tolist() == np.outer(chip.votes(samples).sum(axis=1), [255, -255]).tolist()


@pytest.mark.parametrize(("name", "patch"), [("stamps", 1), ("stamps", 2), ("pictures", 4), ("pictures", 7)])
def test_a_filter_counts_all_of_its_patch_or_none(chip, patch):
    pixels = patch**2
    chip.configure(for_images(patch, patch, patch))
    own = patterns(0, 8, patch).reshape(8, pixels).astype(int)
    for threshold, fires in [(0, True), (pixels - 1, True), (pixels, False)]:
        chip.write_thresholds([threshold] * 16)
        for images, wanted in [(own, [fires, False]), (1 - own, [False, fires])]:
            assert chip.votes(images).reshape(8, 8, 2)[range(8), range(8)].tolist() == [wanted] * 8


@each_rule
@pytest.mark.parametrize(("name", "dtype"), [("odd", np.uint8), ("stamps", np.int8)])
def test_the_driver_widens_small_integers(chip, dtype, rule, rng):
    reference = start(chip, rule=rule)
    samples, classes = random_samples(chip.settings, rng, 300), np.repeat([2, 1], [290, 10])
    chip.learn(samples.astype(dtype), classes.astype(dtype))
    reference.learn(samples.astype(np.int64), classes)
    assert chip.read_counts().tolist() == [0, 10, 290]
    assert_same_answers(chip, reference, samples[:2].astype(dtype))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16, np.uint64])
def test_a_frame_keeps_a_class_of_any_integer_type(dtype):
    settings, codes = Settings(features=1, planes=1, classes=6), np.ones((1, 1), np.uint8)
    for classes in (np.array([5], dtype), dtype(5)):
        assert sample_frames(settings, Opcode.LEARN, codes, classes).tolist() == [[0x00050001, 1]]


@pytest.mark.parametrize("name", ["even", "stamps"])
@pytest.mark.parametrize("beta", [1, 6, 17, 70, 300, 65535])
def test_weights_fall_with_the_loss_and_never_wrap(chip, beta):
    """From β = 17 on, the highest losses pass the exp unit's range."""
    start(chip, classes=2, beta=beta)
    wrong = np.arange(64) ** 2
    chip.write_tallies(Tallies(np.array([wrong, 4096 - wrong]), np.array([4096, 4096])))
    weights = chip.read_weights()[1]
    assert np.abs(weights - 255 * np.exp(-beta * wrong / 4096)).max() < 1
    assert np.diff(weights).max() <= 0


@pytest.mark.parametrize("name", ["even"])
@pytest.mark.parametrize("beta", [1 / 1024, 1 / 64, 1 / 16])
def test_every_counter_weighs_its_sinh(chip, beta):
    start(chip, rule="margin", classes=4, beta=beta)
    counters = np.arange(-128, 128).clip(-127).reshape(4, 64)
    chip.write_tallies(Tallies.of_counters(counters, 0 * counters, np.ones(4), 0))
    weights = chip.read_weights()
    assert np.abs(weights - (np.sinh(beta * counters) / beta).clip(-255, 255)).max() < 2
    assert np.diff(weights.ravel()).min() >= 0
