"""Settings are checked when they are made."""

import math

import numpy as np
import pytest

from gibbs_ref import InputError, Settings
from gibbs_ref.spec import paper_beta

RANGES = [
    ("features", 1, 65536),
    ("planes", 1, 8),
    ("perceptrons", 1, 65536),
    ("classes", 1, 256),
    ("seed", 0, 2**32 - 1),
]


@pytest.mark.parametrize(("name", "low", "high"), RANGES)
def test_a_setting_takes_its_limits_and_nothing_past_them(name, low, high):
    for value in (low, high):
        assert getattr(Settings(**{"features": 1, name: value}), name) == value
    for value in (low - 1, high + 1, 2.5, True, None):
        with pytest.raises(InputError, match=f"^{name} must be a whole number from {low} to {high}, not {value}$"):
            Settings(**{"features": 1, name: value})


def test_small_numpy_numbers_do_not_wrap_later():
    settings = Settings(features=np.uint8(200), perceptrons=np.uint8(200), beta=np.uint8(200))
    assert settings.features + settings.perceptrons == 400
    assert settings.beta_code == 200 * 65536


@pytest.mark.parametrize("beta", [-0.001, 65535.99999, 65536, math.nan, math.inf, "hot"])
def test_bad_beta(beta):
    with pytest.raises(InputError, match=f"^beta must be a number from 0 to 65535, not {beta}$"):
        Settings(features=1, beta=beta)


@pytest.mark.parametrize(("beta", "code"), [(0, 0), (1e-6, 0), (1e-5, 1), (1.5, 0x18000), (65535, 0xFFFF0000)])
def test_beta_code_is_the_nearest(beta, code):
    assert Settings(features=1, beta=beta).beta_code == code


def test_paper_beta():
    assert paper_beta(3) == math.pi
    assert paper_beta(102) == pytest.approx(10 * math.pi)
    with pytest.raises(InputError, match="needs at least 3 features, and the data has 2"):
        paper_beta(2)
