"""Encoders give the same codes however the numbers are scaled or stored."""

from statistics import NormalDist

import numpy as np
import pytest

from gibbs_ref import InputError
from gibbs_ref.encoders import encoder as encoders
from gibbs_ref.encoders.encoder import QUANTISERS, Quantiser, fit_encoder

pytestmark = pytest.mark.filterwarnings("error")

NORMAL = np.random.RandomState(0).standard_normal((400, 6))


def codes(kind, x, **options):
    return fit_encoder(kind, x, **options).encode(x)


def test_a_code_counts_the_cuts_below_the_value():
    quantiser = Quantiser("planes", 2, np.array([1, 0]), np.array([[0.0, 1, 2], [10, 20, 30]]))
    assert quantiser.encode(np.array([[-1e300, 1e300], [20, 1], [20.1, 0.1]])).tolist() == [[3, 0], [1, 1], [1, 2]]


@pytest.mark.parametrize("planes", range(1, 9))
def test_planes_step_evenly_around_the_mean(planes):
    x = np.array([[7.0], [13.0]] * 100)  # mean 10, σ 3
    encoder = fit_encoder("planes", x, planes=planes)
    step = (1.596, 0.996, 0.586, 0.335, 0.188, 0.104, 0.057, 0.031)[planes - 1]
    half = 2 ** (planes - 1)
    assert encoder.cuts[0] == pytest.approx([10 + 3 * step * k for k in range(1 - half, half)])
    assert encoder.planes == planes
    assert encoder.encode(np.array([[-99], [99]])).tolist() == [[0], [2**planes - 1]]


def test_the_steps_quantise_a_gaussian_best():
    values = np.array([NormalDist().inv_cdf((k + 0.5) / 100_000) for k in range(100_000)])

    def error(step, half):
        return np.mean((values - step * (np.floor(values / step).clip(-half, half - 1) + 0.5)) ** 2)

    for bits, step in enumerate(encoders._GAUSSIAN_STEPS):
        assert error(step, 2**bits) < min(error(0.93 * step, 2**bits), error(1.07 * step, 2**bits))


@pytest.mark.parametrize("kind", QUANTISERS)
@pytest.mark.parametrize("shape", [(400, 6), (400, 2, 3)])
@pytest.mark.parametrize(("factor", "offset"), [(1e300, 0), (1e-300, 0), (1, 1.7e9)])
def test_scale_and_offset_change_no_code(kind, shape, factor, offset):
    x = NORMAL.reshape(shape)
    assert np.array_equal(codes(kind, x * factor + offset), codes(kind, x))


@pytest.mark.parametrize("kind", [*QUANTISERS, "float"])
@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u8", "f2", "f4", ">f8", np.longdouble])
def test_type_and_memory_order_change_no_code(kind, dtype):
    x = np.random.RandomState(0).randint(0, 128, (300, 3, 4))
    expected = codes(kind, x.astype(float))
    stored = x.astype(dtype)
    for layout in (stored, np.asfortranarray(stored), np.repeat(stored, 2, axis=2)[:, :, ::2]):
        np.testing.assert_allclose(codes(kind, layout), expected, rtol=1e-15)


@pytest.mark.parametrize("kind", QUANTISERS)
def test_booleans_are_zero_and_one(kind):
    assert np.array_equal(codes(kind, NORMAL > 0), codes(kind, (NORMAL > 0).astype(float)))


@pytest.mark.parametrize("value", [0, 0.1, -5, 1e-300, 1.7e18, -1e300])
@pytest.mark.parametrize("planes", [4, 8])
def test_a_constant_column_sits_next_to_zero(value, planes):
    x = np.column_stack([NORMAL[:, 0], np.full(400, value)])
    assert set(codes("planes", x, planes=planes)[:, 1]) == {2 ** (planes - 1) - 1}
    assert set(codes("float", x)[:, 1]) == {0}


@pytest.mark.parametrize("rows", [20, 400])
@pytest.mark.parametrize("wild", [1e6, -1e300])
def test_a_wild_cell_leaves_its_column_alone(rows, wild):
    clean = NORMAL[:rows]
    dirty = clean.copy()
    dirty[0] = wild
    moved = codes("planes", dirty)[1:].astype(int) - codes("planes", clean)[1:]
    assert np.abs(moved).max() <= 2
    assert np.abs(moved).mean() < 1


@pytest.mark.parametrize("kind", QUANTISERS)
def test_a_rare_flag_is_not_clipped_away(kind):
    x = np.zeros((1000, 1))
    x[500] = 1
    encoded = codes(kind, x)
    assert encoded[500, 0] > encoded[0, 0]


def test_pixels_share_a_scale_and_columns_do_not():
    x = NORMAL[:, :2] * [1, 0.001]
    assert len(set(codes("planes", x)[:, 1])) > 12
    assert set(codes("planes", x.reshape(400, 1, 2))[:, 1]) == {7, 8}


def test_pixels_share_a_threshold_and_columns_do_not():
    x = np.array([[0, 100], [10, 110]] * 50)
    assert fit_encoder("threshold", x).cuts.tolist() == [[5], [105]]
    assert fit_encoder("threshold", x.reshape(100, 1, 2)).cuts.tolist() == [[55], [55]]


def test_a_thermometer_cuts_at_quantiles():
    encoder = fit_encoder("thermometer", np.arange(100)[:, None], max_features=3)
    assert encoder.cuts.tolist() == [[24.5], [49.5], [74.5]]
    assert encoder.encode(np.array([[0], [30], [99]])).tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize(("most", "features"), [(1024, 96), (20, 18), (6, 6), (2, 6)])
def test_a_thermometer_fills_its_room(most, features):
    encoder = fit_encoder("thermometer", NORMAL, max_features=most)
    assert (encoder.features, encoder.planes) == (features, 1)


def test_a_thermometer_makes_no_constant_or_repeated_bit():
    x = np.column_stack([np.full(90, 4), np.arange(90) % 2, np.arange(90) % 3])
    encoder = fit_encoder("thermometer", x)
    assert (encoder.sources.tolist(), encoder.cuts.tolist()) == ([1, 2, 2], [[0.5], [0.5], [1.5]])


def test_a_thermometer_of_constant_data_keeps_one_feature():
    assert codes("thermometer", np.ones((3, 5))).tolist() == [[0]] * 3


def test_a_large_sorted_file_is_sampled_throughout(monkeypatch):
    monkeypatch.setattr(encoders, "_FIT_CELLS", 1000)
    x = np.arange(100_000)[:, None]
    first, second = (fit_encoder("threshold", x).cuts.item() for _ in range(2))
    assert first == second == pytest.approx(50_000, rel=0.05)


@pytest.mark.parametrize("kind", ["planes", "float"])
def test_the_wrong_number_of_columns(kind):
    with pytest.raises(InputError, match="the model takes 6 values a sample, and the data has 5"):
        fit_encoder(kind, NORMAL).encode(NORMAL[:, :5])


def test_an_unknown_encoder():
    with pytest.raises(InputError, match="must be auto or one of planes, thermometer, threshold, not plains"):
        fit_encoder("plains", NORMAL)
