"""The paper's main results on Gaussian data, and the bit-exact model's distance from them."""

import math

import pytest

from gibbs_ref.paper import Study, reproduce

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def by_dimension():
    """Figure 3 at its full n and N, with two seeds in place of five."""
    numbers = reproduce(3, Study(seeds=2)).numbers
    return dict(zip(numbers.d, numbers.profiles, strict=True))


@pytest.mark.parametrize("d", [100, 500, 1000])
def test_the_best_beta_is_near_the_formula(by_dimension, d):
    floating = by_dimension[d].floating
    assert [floating.best_beta, floating.best_test_beta] == pytest.approx([math.pi * math.sqrt(d - 2)] * 2, rel=0.25)


def test_poor_perceptrons_make_a_good_ensemble(by_dimension):
    floating = by_dimension[500].floating
    assert 0.44 <= floating.best_single_train_loss.mean <= 0.47
    assert 0.44 <= floating.best_single_test_loss.mean <= 0.47
    assert floating.loss.mean <= 0.23


@pytest.mark.parametrize("d", [100, 500, 1000])
def test_four_planes_keep_the_float_loss(by_dimension, d):
    both = by_dimension[d]
    assert both.planes == 4
    assert both.bit_exact.loss.mean == pytest.approx(both.floating.loss.mean, abs=0.015)
