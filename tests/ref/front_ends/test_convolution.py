"""Convolutional perceptrons: the plain definition against SciPy, and the fast reference against the plain one."""

from itertools import product

import numpy as np
import pytest
from bitarray import bitarray
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy.signal import correlate2d

from benches.stimulus import extreme_samples, random_samples, random_settings
from gibbs_hw import CoreSpec
from gibbs_ref import (
    Convolution,
    InputError,
    Learner,
    ReferenceEngine,
    Samples,
    Settings,
    load_data,
    load_model,
    new_model,
    save_model,
)
from gibbs_ref.front_ends.image import plain as plain_convolution
from gibbs_ref.learning.learner import accuracy
from gibbs_ref.strings import patterns


def for_images(height, width, patch, grid, filters=16):
    shape = Convolution(height=height, width=width, patch=patch, grid=grid)
    return Settings(features=height * width, planes=1, perceptrons=filters * shape.cells, convolution=shape)


def test_a_cell_fires_where_a_correlation_passes_the_threshold():
    settings, rng = for_images(9, 12, 5, 2), np.random.default_rng(0)
    image, thresholds = rng.integers(2, size=(9, 12)), rng.integers(13, 18, 16).tolist()
    wanted = np.zeros((2, 2, 16), dtype=int)
    for f, weights in enumerate(plain_convolution.filters(settings)):
        matches = (25 + correlate2d(2 * image - 1, 2 * np.reshape(weights.tolist(), (5, 5)) - 1, "valid")) // 2
        for (i, lines), (j, columns) in product(enumerate([np.s_[:3], np.s_[3:]]), enumerate([np.s_[:4], np.s_[4:]])):
            wanted[i, j, f] = matches[lines, columns].max() > thresholds[f]
    assert 0.2 < wanted.mean() < 0.8
    assert plain_convolution.votes(settings, thresholds, bitarray(image.ravel().tolist())) == wanted.ravel().tolist()


@pytest.mark.parametrize(("patch", "low", "high"), [(4, 0.45, 0.55), (5, 0.7, 0.8), (7, 0.7, 0.8)])
def test_neighbouring_weights_agree_in_large_patches_only(patch, low, high):
    squares = patterns(0, 400, patch)
    assert 0.45 < squares.mean() < 0.55
    assert low < (squares[:, 1:] == squares[:, :-1]).mean() < high
    assert low < (squares[..., 1:] == squares[..., :-1]).mean() < high


def test_a_pattern_does_not_depend_on_how_many_follow():
    assert np.array_equal(patterns(5, 3, 6), patterns(5, 40, 6)[:3])


@hypothesis_settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_the_fast_reference_equals_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    settings = random_settings(CoreSpec(max_side=10, max_perceptrons=150, word_bits=49), rng)
    images = np.concatenate([extreme_samples(settings)[::2], random_samples(settings, rng, 3)])
    bits = [bitarray(image) for image in images.tolist()]
    engine = ReferenceEngine()
    engine.configure(settings)
    engine.calibrate(images)
    thresholds = plain_convolution.calibrate(settings, bits)
    assert engine.read_thresholds().tolist() == thresholds
    assert engine.votes(images).tolist() == [plain_convolution.votes(settings, thresholds, image) for image in bits]


def test_a_threshold_is_the_lowest_that_lets_at_most_a_fifth_fire():
    engine, settings = ReferenceEngine(), for_images(12, 12, 6, 3, filters=32)
    engine.configure(settings)
    images = random_samples(settings, np.random.default_rng(0), 100)

    def shares():
        return engine.votes(images).reshape(-1, 32).mean(axis=0)

    engine.calibrate(images)
    assert (shares() <= 0.2).all()
    engine.write_thresholds(engine.read_thresholds() - 1)
    assert (shares() > 0.2).all()


@pytest.mark.parametrize(
    ("image", "perceptrons", "patch", "grid"),
    [((28, 28), 4096, 7, 3), ((32, 20), 4096, 5, 3), ((8, 8), 4096, 4, 3), ((28, 28), 100, 7, 2), ((1, 9), 4096, 1, 1)],
)
def test_the_default_patch_and_grid(image, perceptrons, patch, grid):
    shape = Convolution.suiting(*image, perceptrons)
    assert (shape.patch, shape.grid) == (patch, grid)


@pytest.fixture(scope="module")
def mnist(mnist_folder):
    data = load_data(mnist_folder)
    return data.train.take(slice(1500)), data.test.take(slice(1000))


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [lambda x: x, lambda x: 255 - x, lambda x: x / 255e3 - 7, lambda x: x[:, :, 3:25, None]],
    ids=["plain", "inverted", "scaled", "narrow, with a channel"],
)
def test_no_setting_is_special_to_mnist(mnist, change):
    train, test = (Samples(change(part.x), part.y) for part in mnist)
    learner = Learner(new_model(train, rule="margin", convolutional=True, perceptrons=2304, margin=2, epochs=6))
    learner.learn(train)
    assert accuracy(learner.model(), learner.decide(test), test) > 0.93


def test_a_strip_three_pixels_high_is_learned():
    rng = np.random.default_rng(0)
    y, x = np.arange(150) % 3, np.zeros((150, 3, 30))
    x[np.arange(150), y, rng.integers(2, 28, 150)] = 1
    learner = Learner(new_model(Samples(x, y), rule="margin", convolutional=True))
    learner.learn(Samples(x, y))
    assert np.mean(learner.predict(Samples(x)) == y) > 0.9


@pytest.mark.parametrize("patch", [1, 4])
def test_filters_that_can_never_fire_get_a_warning(patch, caplog):
    train = load_data("digits").train.take(slice(50))
    Learner(new_model(train, convolutional=True, patch=patch, encoder="threshold", beta=1)).learn(train)
    assert ("No filter of" in caplog.text) == (patch == 1)


def test_the_cut_moves_to_where_the_classes_differ():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    x = 200.0 * rng.integers(2, size=(200, 8, 8))
    # A faint bar, across or down, which a cut at the mean would lose.
    x[y == 0, 2:6, :] = np.maximum(x[y == 0, 2:6, :], 30)
    x[y == 1, :, 2:6] = np.maximum(x[y == 1, :, 2:6], 30)
    model = new_model(Samples(x, y), rule="margin", convolutional=True, margin=2)
    assert 0 < model.encoder.cuts.min() == model.encoder.cuts.max() < 30


@pytest.mark.parametrize("rule", ["gibbs", "margin"])
def test_a_saved_model_keeps_its_thresholds_and_learns_on_with_them(rule, tmp_path):
    train = load_data("digits").train
    learner = Learner(
        new_model(train.take(slice(200)), rule=rule, convolutional=True, encoder="threshold", perceptrons=300)
    )
    learner.learn(train.take(slice(200)))
    save_model(model := learner.model(), tmp_path / "model.npz")
    loaded = Learner(load_model(tmp_path / "model.npz"))
    for each in (learner, loaded):
        each.learn(train.take(slice(200, 300)))
    assert model.settings.perceptrons == 288 and np.array_equal(loaded.model().thresholds, model.thresholds)
    assert np.array_equal(loaded.decide(train).scores, learner.decide(train).scores)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((64,), {}, "need images of one channel"),
        ((8, 8, 3), {}, "need images of one channel"),
        ((8, 8), {"patch": 7, "grid": 3}, "need images of at least 9 × 9 pixels, not 8 × 8"),
        ((8, 8), {"patch": 8}, "patch must be a whole number from 1 to 7"),
        ((8, 8), {"perceptrons": 100, "grid": 3}, "a grid of 3 needs at least 144 perceptrons"),
        ((8, 8), {"encoder": "planes"}, "take one bit a pixel"),
        ((8, 8), {"shift": 1}, "shift is a setting of the margin rule"),
        ((8, 8), {"convolutional": False, "patch": 3}, "patch is a setting of convolutional perceptrons only"),
    ],
)
def test_bad_settings(shape, options, message):
    with pytest.raises(InputError, match=message):
        new_model(Samples(np.zeros((4, *shape)), np.arange(4) % 2), **{"convolutional": True} | options)


def test_images_of_another_shape_are_refused_though_they_have_as_many_pixels():
    model = new_model(Samples(np.zeros((4, 6, 8)), np.arange(4) % 2), convolutional=True, beta=1, encoder="threshold")
    with pytest.raises(InputError, match="takes images of 6 × 8, and the data has 8 × 6"):
        model.encode(np.zeros((1, 8, 6)))
