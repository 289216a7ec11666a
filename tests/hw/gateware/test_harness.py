"""Whole cores in the fast harness, against the reference."""

from dataclasses import replace

import numpy as np
import pytest

from benches.stimulus import extreme_samples, random_samples, random_settings
from gibbs_hw import Driver
from gibbs_hw.frames import Opcode, reply_beats, sample_frames
from gibbs_hw.gateware.front_ends.dense.layouts import max_words
from gibbs_hw.register_map import reset_settings
from gibbs_hw.registers import Register, Status
from gibbs_hw.timing import longest_wait
from gibbs_ref import Settings, Tallies, TallyOverflowError
from gibbs_ref.spec import BETA_MAX, TALLY_MAX, WEIGHT_MAX
from gibbs_sim.harness import HarnessLink
from lockstep import assert_same_answers, exercise, loaded_reference
from small_cores import CORES, verilog_of


def open_core(name):
    return Driver(HarnessLink(verilog_of(name)))


@pytest.fixture(params=CORES)
def chip(request):
    with open_core(request.param) as driver:
        yield driver


def test_a_model_gives_the_same_bits_on_every_core(rng):
    settings = Settings(features=16, planes=3, perceptrons=15, classes=3, seed=7, beta=9.0)
    samples, classes = random_samples(settings, rng, 300), rng.integers(3, size=300)
    reference = loaded_reference(settings)
    reference.learn(samples, classes)
    assert len(set(reference.predict(samples).classes)) == 3
    for name in ("odd", "narrow", "even"):
        with open_core(name) as chip:
            chip.configure(settings)
            chip.learn(samples, classes)
            assert_same_answers(chip, reference, samples)


def test_random_settings(chip, rng):
    # One core serves them all, so nothing may be left over from the settings before.
    for _ in range({CORES["deep"]: 3, CORES["even"]: 20}.get(chip.core, 50)):
        exercise(chip, random_settings(chip.core, rng), rng)


def test_full_capacity(chip, rng):
    exercise(chip, reset_settings(chip.core), rng)


@pytest.mark.parametrize("name", ["odd", "narrow"])
def test_every_number_of_features(name, rng):
    with open_core(name) as chip:
        for features in range(1, chip.core.max_features + 1):
            settings = replace(reset_settings(chip.core), features=features, seed=features)
            chip.configure(settings)
            samples = random_samples(settings, rng, 10)
            assert np.array_equal(chip.votes(samples), loaded_reference(settings).votes(samples)), features


@pytest.mark.parametrize("name", ["single", "narrow", "even"])
def test_the_largest_sums_keep_their_sign(name):
    with open_core(name) as chip:
        assert chip.core.max_features.bit_count() == 1
        chip.configure(reset_settings(chip.core))
        votes = chip.votes(extreme_samples(chip.settings))
        assert votes[[0, 1, 2, 3], [0, -1, 0, -1]].tolist() == [True, True, False, False]


@pytest.mark.parametrize("beta", [0, 2.0**-16, 16, BETA_MAX, BETA_MAX - 2.0**-16, BETA_MAX + 1 - 2.0**-16])
@pytest.mark.parametrize("classes", [2, 10])
def test_full_classes_and_extreme_beta(classes, beta, rng):
    with open_core("even") as chip:
        settings = replace(reset_settings(chip.core), classes=classes, beta=beta)
        fires = rng.choice([0, 1, TALLY_MAX // 2, TALLY_MAX - 1, TALLY_MAX], (classes, settings.perceptrons))
        # For each class, the best and the worst perceptron that there can be.
        fires[:, :classes], fires[:, -classes:] = np.eye(classes) * TALLY_MAX, (1 - np.eye(classes)) * TALLY_MAX
        tallies = Tallies(fires, np.full(classes, TALLY_MAX))
        chip.configure(settings)
        chip.write_tallies(tallies)
        assert_same_answers(chip, loaded_reference(settings, tallies), random_samples(settings, rng, 10))
        assert chip.read_weights().min() == (WEIGHT_MAX if beta < 1 else 0)


def test_one_row_of_one_class_back_to_back(chip, rng):
    settings = Settings(features=1, planes=1, perceptrons=1)
    samples = random_samples(settings, rng, 66_000 if chip.core == CORES["single"] else 300)
    reference = loaded_reference(settings)
    chip.configure(settings)
    for engine in (chip, reference):
        engine.learn(samples, np.ones(len(samples), dtype=int))
    assert chip.read_counts().tolist() == [0, len(samples)]
    assert_same_answers(chip, reference, samples[:100])


def test_overflow_names_the_samples_learned_and_halving_restarts(rng):
    with open_core("odd") as chip:
        settings = reset_settings(chip.core)
        tallies, samples = Tallies.zeros(settings), random_samples(settings, rng, 6)
        tallies.counts[2] = tallies.fires[2] = TALLY_MAX - 2
        reference = loaded_reference(settings, tallies)
        chip.configure(settings)
        chip.write_tallies(tallies)
        for classes, learned in [([2, 0, 2, 1, 2, 0], 4), ([0] * 6, 0)]:
            for engine in (chip, reference):
                with pytest.raises(TallyOverflowError) as overflow:
                    engine.learn(samples, classes)
                assert overflow.value.learned == learned
            assert_same_answers(chip, reference, samples)
        for engine in (chip, reference):
            engine.halve()
            engine.learn(samples, [2] * 6)
        assert_same_answers(chip, reference, samples)


@pytest.mark.parametrize("opcode", [Opcode.LEARN, Opcode.PREDICT, Opcode.VOTES], ids=lambda opcode: opcode.name)
def test_the_cycle_counter_agrees_with_the_harness(opcode, rng):
    with open_core("even") as chip:
        link, settings = chip.link, reset_settings(chip.core)
        chip.configure(settings)
        chip.refresh_weights()
        frames = sample_frames(settings, opcode, random_samples(settings, rng, 200))
        counted, simulated = int(link.read(Register.CYCLES.address)[0]), link.cycles
        link.exchange(frames, reply_beats(settings, opcode), longest_wait(chip.core))
        link.wait_until_clear(Register.STATUS.address, Status.BUSY.value, longest_wait(chip.core))
        simulated = link.cycles - simulated
        counted = int(link.read(Register.CYCLES.address)[0]) - counted
        # The harness also counts the last poll or two.
        assert 0 <= simulated - counted <= 20
        assert counted >= len(frames) * chip.core.max_groups * chip.core.max_planes * max_words(chip.core)


def test_the_array_is_kept_busy(rng):
    with open_core("even") as chip:
        chip.configure(reset_settings(chip.core))
        samples = random_samples(chip.settings, rng, 200)
        chip.learn(samples, rng.integers(10, size=200))
        chip.predict(samples)
        for opcode in (Opcode.LEARN, Opcode.PREDICT):
            assert 0.95 < chip.core.utilisation(chip.settings, chip.cycles_per_sample(opcode)) <= 1
