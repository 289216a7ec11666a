"""A signal model's scales and names in the C driver. No core is needed."""

import ctypes
from dataclasses import replace

import numpy as np
import pytest

from gibbs_hw import PRESETS
from gibbs_hw.export.c_model import model_tag
from gibbs_ref import Model, Tallies
from gibbs_ref.data import Columns
from gibbs_ref.encoders.readings import LEAST_EXPONENT, MOST_EXPONENT, OFFSET_BITS, ChannelScales
from gibbs_ref.labels import Labels
from gibbs_ref.model.outline import Outline
from signals import signal_settings
from soc.firmware import compiled_driver, encoded, pointer
from soc.models import VIBRATION, by_moment, vibration_model
from soc.test_c_source import FLOAT_MAX, HIGH, LOW, write_driver

LENGTH, FAR = 8, (1 << OFFSET_BITS) - 1
# Each channel's exponent and offset.
SCALES = [(0, 0), (1, 0), (-1, 3), (-12, 40_182), (7, -9), (16, 0), (31, 0), (32, 0), (33, 1), (0, HIGH), (0, LOW)]
SCALES += [(-149, 0), (-148, 0), (-150, 7), (-140, 0), (-126, 0), (113, 0), (127, 0), (128, 0), (129, 0)]
SCALES += [(-20, FAR), (-20, -FAR), (-19, 1 << 40), (LEAST_EXPONENT, 5), (MOST_EXPONENT, -5)]


@pytest.fixture(scope="module")
def model():
    settings = signal_settings(len(SCALES), LENGTH, 64)
    return Model(settings, ChannelScales(*np.array(SCALES).T, LENGTH), Labels((0, 1)), Tallies.zeros(settings))


@pytest.fixture(scope="module")
def driver(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    write_driver(folder, PRESETS["signal"], model)
    return compiled_driver(folder)


def edges():
    """For every channel: the readings and the ties around 0, around its offset, and at both ends of the 16 bits."""
    halves = np.arange(-4, 5) / 2
    with np.errstate(over="ignore"):
        return np.concatenate(
            [
                np.ldexp(centre + halves, exponent)
                for exponent, offset in SCALES
                for centre in (0, offset, offset - 32768, offset + 32767)
            ]
        )


def check(driver, model, values):
    """Each value on every channel."""
    x = np.repeat(np.resize(values, (len(values) // LENGTH + 1, 1, LENGTH)), len(SCALES), axis=1)
    found = encoded(driver, by_moment(x, len(SCALES)), model.settings.features, np.int16)
    np.testing.assert_array_equal(found, by_moment(model.encode(x), len(SCALES)))
    assert {-32768, 32767} < set(found.ravel().tolist())


def test_floats_get_pythons_readings(driver, model, rng):
    points = np.append(edges(), [-0.0, -np.inf, np.inf]).clip(-FLOAT_MAX, FLOAT_MAX).astype(np.float32)
    near = [np.nextafter(points, np.float32(limit)) for limit in (-FLOAT_MAX, FLOAT_MAX)]
    bits = rng.integers(1 << 32, size=20_000, dtype=np.uint32)
    anywhere, subnormal = bits.view(np.float32), (bits & 0x807F_FFFF).view(np.float32)[:2000]
    check(driver, model, np.concatenate([points, *near, anywhere[np.isfinite(anywhere)], subnormal]))


def test_integers_get_pythons_readings(driver, model, rng):
    near = np.floor(edges().clip(LOW, HIGH))[:, None] + [-1, 0, 1]
    anywhere = rng.integers(LOW, HIGH, 5000) >> rng.integers(32, size=5000)
    check(driver, model, np.append(near, anywhere).clip(LOW, HIGH).astype(np.int32))


@pytest.mark.parametrize(("function", "dtype"), [("encode_moment", np.int32), ("encode_moment_float", np.float32)])
def test_one_moment_is_encoded_as_in_a_window(function, dtype, driver, model, rng):
    x, moment = rng.integers(-999, 999, (1, len(SCALES), LENGTH)), np.full(len(SCALES) + 1, 77, np.int16)
    values = x[0, :, 0].astype(dtype)
    getattr(driver, f"gibbs_core_{function}")(pointer(values), pointer(moment))
    assert moment.tolist() == [*model.encode(x)[0, ::LENGTH], 77]


@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("function", "moments"), [("encode_float", LENGTH), ("encode_moment_float", 1)])
def test_a_value_that_is_not_finite_gives_no_readings(value, function, moments, driver):
    values, readings = np.zeros(moments * len(SCALES), np.float32), np.full(moments * len(SCALES), 77, np.int16)
    values[-1], bad_argument = value, 1
    assert getattr(driver, f"gibbs_core_{function}")(pointer(values), pointer(readings)) == bad_argument
    assert set(readings) == {77}


def test_a_model_of_fractions_has_its_channels_names_and_no_integer_encoder(tmp_path):
    columns = Columns(names=("x", "é"), categories=(None, None))
    write_driver(tmp_path, VIBRATION, replace(vibration_model(), columns=columns, outline=Outline.of(np.eye(2) / 2)))
    driver = compiled_driver(tmp_path)
    assert [name.decode() for name in (ctypes.c_char_p * 2).in_dll(driver, "gibbs_core_columns")] == ["x", "é"]
    assert list((ctypes.c_char_p * 3).in_dll(driver, "gibbs_core_labels")) == [b"buzz", b"hum", b"whine"]
    assert not hasattr(driver, "gibbs_core_encode") and not hasattr(driver, "gibbs_core_encode_moment")


def test_the_tag_covers_the_scales_and_the_channels_names():
    model = vibration_model()
    scales = model.encoder
    others = [
        replace(model, encoder=replace(scales, exponents=scales.exponents + np.array([0, 1]))),
        replace(model, encoder=replace(scales, offsets=scales.offsets + np.array([1, 0]))),
        *(replace(model, columns=Columns(names=names, categories=(None, None))) for names in [("x", "y"), ("y", "x")]),
    ]
    assert len(set(map(model_tag, [None, model, *others]))) == 6
    assert model_tag(model.blank()) == model_tag(model)
