"""The margin rule and convolutional cores in the fast harness, against the reference."""

from dataclasses import replace

import numpy as np
import pytest

from benches.stimulus import random_samples, random_settings
from gibbs_hw import PRESETS, CoreSpec, Driver
from gibbs_hw.register_map import reset_settings
from gibbs_ref import (
    Convolution,
    InputError,
    Learner,
    ReferenceEngine,
    Samples,
    Settings,
    Tallies,
    load_data,
    new_model,
)
from gibbs_ref.spec import COUNTER_MAX, MAX_SNAPSHOTS, RULES
from gibbs_sim.harness import HarnessLink
from lockstep import assert_same_answers, exercise, loaded_reference
from small_cores import CONV_CORES, verilog_of


def open_core(name):
    return Driver(HarnessLink(verilog_of(name)))


@pytest.mark.parametrize(("name", "trials"), [("odd", 40), ("even", 10), ("wide", 20), ("deep", 2)])
def test_the_margin_rule_with_random_settings(name, trials):
    rng = np.random.default_rng(0)
    with open_core(name) as chip:
        for trial in range(trials):
            # The gibbs rule in between must leave nothing behind.
            exercise(chip, random_settings(chip.core, rng, "gibbs" if trial % 5 == 4 else "margin"), rng)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("name", "trials"), [("pictures", 4), ("stamps", 25)])
def test_images_with_random_settings(name, trials, rule):
    rng = np.random.default_rng(RULES.index(rule))
    with open_core(name) as chip:
        exercise(chip, replace(reset_settings(chip.core), rule=rule), rng)
        for _ in range(trials):
            exercise(chip, random_settings(chip.core, rng, rule), rng)


def test_a_convolutional_model_gives_the_same_bits_on_every_core():
    rng = np.random.default_rng(0)
    train = Samples(rng.integers(9, size=(60, 5, 4)), rng.integers(3, size=60))
    model = new_model(train, rule="margin", convolutional=True, patch=2, grid=2, perceptrons=64, epochs=2, shift=1)
    reference = Learner(model)
    reference.learn(train)
    assert np.count_nonzero(reference.model().tallies.counters) > 50
    for name in CONV_CORES:
        with open_core(name) as chip:
            Learner(model, chip).learn(train)
            assert_same_answers(chip, reference.engine, model.encode(train.x))


def test_a_model_goes_on_learning_on_a_chip_as_on_the_reference():
    train = load_data("digits").train
    first = Learner(new_model(train, rule="margin", perceptrons=64, margin=4, epochs=2))
    first.learn(train.take(slice(100)))
    with open_core("even") as chip:
        for learner in (first, Learner(first.model(), chip)):
            learner.learn(train.take(slice(100, 200)))
        assert chip.read_counts().sum() == 200
        assert_same_answers(chip, first.engine, first.model().encode(train.x[:20]))


def test_every_number_of_snapshots_gives_the_same_means():
    rng = np.random.default_rng(0)
    with open_core("odd") as chip:
        chip.configure(settings := replace(reset_settings(chip.core), rule="margin"))
        for snapshots in range(1, MAX_SNAPSHOTS + 1):
            most = COUNTER_MAX * snapshots
            sums = rng.integers(-most, most, (3, 15), endpoint=True)
            sums[0, :4] = most, -most, snapshots // 2, -(snapshots // 2)
            tallies = Tallies.of_counters(np.ones_like(sums), sums, np.ones(3), snapshots)
            reference = loaded_reference(settings, tallies)
            chip.write_tallies(tallies)
            for engine in (chip, reference):
                engine.average()
            assert np.array_equal(chip.read_tallies().fires, reference.read_tallies().fires), snapshots


def test_a_cursor_left_by_a_larger_model_is_no_obstacle():
    with open_core("odd") as chip:
        for classes in (3, 2):
            chip.configure(replace(reset_settings(chip.core), rule="margin", classes=classes))
            chip.snapshot()
            assert chip.read_tallies().snapshots == 1


def test_the_largest_scores_keep_their_sign():
    with open_core("stamps") as chip:
        chip.configure(settings := replace(reset_settings(chip.core), rule="margin", beta=1))
        counters = np.array([[COUNTER_MAX], [-COUNTER_MAX], [0]]).repeat(settings.perceptrons, axis=1)
        chip.write_tallies(Tallies.of_counters(counters, 0 * counters, np.ones(3), 0))
        chip.write_thresholds(np.zeros(settings.filters, dtype=int))
        images = random_samples(settings, np.random.default_rng(0), 30)
        assert chip.predict(images[chip.votes(images).all(axis=1)]).scores[0].tolist() == [64 * 255, -64 * 255, 0]


@pytest.mark.parametrize(
    ("rule", "call", "arguments", "message"),
    [
        ("gibbs", "snapshot", [], "a snapshot needs the margin rule"),
        ("gibbs", "average", [], "averaging needs the margin rule"),
        ("gibbs", "relearn", [[[0]], [0]], "relearning needs the margin rule"),
        ("margin", "halve", [], "halving needs the gibbs rule"),
        ("margin", "write_weights", [[[0], [0]]], "writing weights needs the gibbs rule"),
        ("margin", "calibrate", [[[0]]], "dense perceptrons are in use, and have no thresholds"),
        ("margin", "read_thresholds", [], "dense perceptrons are in use, and have no thresholds"),
        ("margin", "write_thresholds", [[0]], "dense perceptrons are in use, and have no thresholds"),
    ],
)
def test_chip_and_reference_refuse_alike(rule, call, arguments, message):
    with open_core("odd") as chip:
        for engine in (chip, ReferenceEngine()):
            engine.configure(Settings(features=1, planes=1, perceptrons=1, rule=rule))
            with pytest.raises(InputError, match=message):
                getattr(engine, call)(*arguments)


IMAGES = Settings(features=1200, planes=1, perceptrons=144, convolution=Convolution(height=30, width=40, patch=6))


@pytest.mark.parametrize(
    ("core", "settings", "message"),
    [
        (PRESETS["tiny"], Settings(features=4, perceptrons=4, rule="margin"), "add --margin-rule"),
        (PRESETS["dense"], IMAGES, "use --preset conv"),
        (PRESETS["conv"], Settings(features=4), "has dense perceptrons"),
        (PRESETS["conv"], IMAGES, "images of 30 × 40, and the core holds 32 pixels each way .raise --max-side"),
        (PRESETS["conv"].resized(max_side=40, word_bits=25), IMAGES, "36 pixels.*raise --word-bits"),
    ],
)
def test_a_core_names_what_it_lacks(core, settings, message):
    with pytest.raises(InputError, match=message):
        core.check_holds(settings)


def test_a_convolutional_core_sized_for_a_model():
    assert PRESETS["conv"].sized_for(IMAGES) == CoreSpec(
        max_side=40, max_perceptrons=144, max_classes=2, lanes=8, word_bits=36, votes_per_cycle=16, margin_rule=False
    )


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"word_bits": 64}, "word is one patch"),
        ({"votes_per_cycle": 32}, "a power of two from 2 to 16"),
        ({"votes_per_cycle": 1}, "a power of two from 2 to 16"),
        ({"max_perceptrons": 15}, "from 16 to"),
        ({"max_planes": 2}, "max_planes is fixed"),
    ],
)
def test_sizes_that_no_convolutional_core_has(sizes, message):
    with pytest.raises(InputError, match=message):
        PRESETS["conv"].resized(**sizes)
