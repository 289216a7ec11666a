import pickle

import numpy as np
import pytest
from bitarray import bitarray

from gibbs_ref.encoders.kernel import quantise
from gibbs_ref.front_ends.dense import kernel as dense
from gibbs_ref.front_ends.dense import plain as plain_dense
from gibbs_ref.front_ends.dense.kernel import DensePerceptrons
from gibbs_ref.spec import MAX_FEATURES, MAX_PERCEPTRONS, MAX_PLANES, Settings
from gibbs_ref.strings import sign_matrix, strings


def random_codes(settings, rows):
    return np.random.default_rng(0).integers(1 << settings.planes, size=(rows, settings.features), dtype=np.uint8)


def plain_votes(settings, codes):
    samples = [[bitarray((row >> plane & 1).tolist()) for plane in range(settings.planes)] for row in codes]
    return np.array([plain_dense.votes(settings, sample) for sample in samples], dtype=bool)


@pytest.mark.parametrize("planes", range(1, 9))
@pytest.mark.parametrize("features", [1, 2, 3, 31, 32, 33, 63, 64, 65, 128, 130, 784])
def test_votes_equal_the_definition(features, planes):
    settings = Settings(features=features, planes=planes, perceptrons=150, seed=features + planes)
    codes = random_codes(settings, 12)
    codes[0], codes[1] = 0, (1 << planes) - 1
    assert np.array_equal(DensePerceptrons(settings).votes(codes), plain_votes(settings, codes))


@pytest.mark.parametrize("perceptrons", [1, 63, 64, 65, 128])
def test_a_last_vector_of_any_length(perceptrons):
    settings = Settings(features=10, planes=1, perceptrons=perceptrons)
    codes = random_codes(settings, 20)
    assert np.array_equal(DensePerceptrons(settings).votes(codes), plain_votes(settings, codes))


def test_a_zero_sum_takes_the_tie_bit():
    settings = Settings(features=2, planes=1, perceptrons=200)
    signs = sign_matrix(settings.seed, settings.perceptrons, settings.features)
    tied = signs[:, 0] != signs[:, 1]
    fired = DensePerceptrons(settings).votes(np.ones((1, 2), dtype=np.uint8))[0]
    assert 0 < fired[tied].sum() < tied.sum()
    assert np.array_equal(fired[tied], strings(settings.seed, settings.perceptrons).tie[tied])


def test_the_largest_sums_do_not_overflow():
    settings = Settings(features=MAX_FEATURES, planes=MAX_PLANES, perceptrons=70)
    agreeing = np.where(sign_matrix(settings.seed, 3, MAX_FEATURES) > 0, 255, 0).astype(np.uint8)
    codes = np.concatenate([agreeing, ~agreeing, random_codes(settings, 2)])
    assert np.array_equal(DensePerceptrons(settings).votes(codes), plain_votes(settings, codes))


def test_the_largest_ensemble_needs_no_weight_matrix():
    settings = Settings(features=MAX_FEATURES, planes=1, perceptrons=MAX_PERCEPTRONS)
    codes = random_codes(settings, 1)
    perceptrons = DensePerceptrons(settings)
    assert len(pickle.dumps(perceptrons)) < 2 << 20
    assert np.array_equal(perceptrons.votes(codes), plain_votes(settings, codes))


def test_threads_and_batches_give_the_matrix_product():
    settings = Settings(features=3000, planes=2, perceptrons=100)
    codes = random_codes(settings, 3001)
    sums = (codes * np.float32(2) - 3) @ sign_matrix(settings.seed, 100, 3000).T
    expected = np.where(sums == 0, strings(settings.seed, 100).tie, sums > 0)
    assert np.array_equal(DensePerceptrons(settings).votes(codes), expected)


def test_every_layout_uses_one_compiled_form():
    settings = Settings(features=70, perceptrons=70)
    codes = random_codes(settings, 9)
    frozen = np.frombuffer(codes.tobytes(), dtype=np.uint8).reshape(codes.shape)
    perceptrons = pickle.loads(pickle.dumps(DensePerceptrons(settings)))
    for form in (codes, frozen, np.asfortranarray(codes), codes[::-2, ::-1], np.broadcast_to(codes[0], (3, 70))):
        assert np.array_equal(perceptrons.votes(form), plain_votes(settings, form))
    assert perceptrons.votes(codes[:0]).shape == (0, 70)
    assert len(dense._vote.signatures) == 1


def searched(rows, sources, cuts):
    return np.stack([np.searchsorted(c, rows[:, source]) for source, c in zip(sources, cuts, strict=True)], axis=1)


@pytest.mark.parametrize("levels", [1, 15, 255])
@pytest.mark.parametrize("dtype", [*"?bBhHiIqQefdg", ">i4", ">f8"])
def test_quantise_equals_a_search_of_each_column(dtype, levels):
    random = np.random.default_rng(levels)
    rows = random.integers(-300, 300, size=(200, 20)).astype(dtype)
    if rows.dtype.kind == "f":
        rows[0, :4] = np.nan, np.inf, -np.inf, -0.0
        rows[1] = np.nextafter(rows[2], np.array(np.inf, dtype=dtype))
    extremes = [-np.inf, -1e300, -129, -128, 0, 127, 255, 2.0**64, np.inf, np.nan]
    choices = np.concatenate([np.arange(-300, 300, 0.5), np.repeat(extremes, 30)])
    cuts = np.sort(random.choice(choices, size=(60, levels)), axis=1)
    sources = random.permutation(60) % 20
    for form in (rows, np.asfortranarray(rows), rows[::-2], rows[:0]):
        assert np.array_equal(quantise(form, sources, cuts), searched(form, sources, cuts))


@pytest.mark.parametrize("features", [3, 784])
def test_quantise_in_threads_and_batches(features):
    random = np.random.default_rng(0)
    rows, cuts = random.normal(size=(1001, features)), np.sort(random.normal(size=(features, 7)), axis=1)
    codes = quantise(rows, np.arange(features), cuts)
    assert codes.dtype == np.uint8
    assert np.array_equal(codes, searched(rows, range(features), cuts))


def test_quantise_refuses_a_column_that_is_not_there():
    with pytest.raises(IndexError):
        quantise(np.zeros((2, 40)), np.arange(1, 41), np.zeros((40, 1)))
