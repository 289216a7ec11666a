import pickle

import numpy as np
import pytest
from bitarray import bitarray

from gibbs_ref import plain
from gibbs_ref.kernels.dense import DensePerceptrons
from gibbs_ref.spec import Settings


def random_codes(settings, rows):
    return np.random.default_rng(0).integers(1 << settings.planes, size=(rows, settings.features), dtype=np.uint8)


def plain_votes(settings, codes):
    samples = [[bitarray((row >> plane & 1).tolist()) for plane in range(settings.planes)] for row in codes]
    return np.array([plain.votes(settings, sample) for sample in samples], dtype=bool)


@pytest.mark.parametrize("planes", range(1, 9))
@pytest.mark.parametrize("features", [1, 2, 3, 31, 32, 33, 63, 64, 65, 128, 130, 784])
def test_votes_equal_the_definition(features, planes):
    settings = Settings(features=features, planes=planes, perceptrons=150, seed=features + planes)
    codes = random_codes(settings, 12)
    codes[0], codes[1] = 0, (1 << planes) - 1
    assert np.array_equal(DensePerceptrons(settings).votes(codes), plain_votes(settings, codes))
