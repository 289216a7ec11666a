"""A stratified share for testing."""

import numpy as np
import pytest

from gibbs_ref import InputError, Samples
from gibbs_ref.learning.holdout import hold_out


def numbered(*counts):
    y = np.repeat(np.array(list("abcdefghij"))[: len(counts)], counts)
    return Samples(np.arange(len(y))[:, None], y)


@pytest.mark.parametrize(
    ("counts", "share", "held"),
    [
        ((80, 16, 4), 0.25, [20, 4, 1]),
        ((100, 100), 0.29, [29, 29]),
        ((10, 1), 0.5, [5, 0]),
        ((10, 2, 1), 0.99, [9, 1, 0]),
        ((3,) * 10, 0.1, [1, 1, 1, 0, 0, 0, 0, 0, 0, 0]),
    ],
)
def test_each_label_gives_its_share_and_keeps_a_sample(counts, share, held):
    samples = numbered(*counts)
    data = hold_out(samples, share)
    assert [(data.test.y == label).sum() for label in np.unique(samples.y)] == held
    train, test = data.train.x.ravel().tolist(), data.test.x.ravel().tolist()
    assert sorted(train + test) == list(range(len(samples))) and (train, test) == (sorted(train), sorted(test))
    assert np.array_equal(samples.y[test], data.test.y)


def test_the_rows_are_drawn_at_random_and_always_the_same():
    assert hold_out(numbered(10, 10), 0.2).test.x.ravel().tolist() == [1, 8, 18, 19]


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (numbered(1, 1, 1), "no label has two samples"),
        (numbered(2, 2), "that is less than one"),
        (Samples(np.zeros((9, 1))), "has no labels"),
    ],
)
def test_refusals(samples, cause):
    with pytest.raises(InputError, match=cause):
        hold_out(samples, 0.1)
