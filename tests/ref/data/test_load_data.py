"""The built-in data sets, and DATA that names nothing usable."""

import numpy as np
import pytest

from gibbs_ref import InputError, load_data


def test_digits_keep_a_quarter_of_each_class():
    data = load_data("digits")
    assert (data.train.x.shape, data.test.x.shape) == ((1347, 8, 8), (450, 8, 8))
    assert np.bincount(data.test.y) == pytest.approx(np.bincount(data.train.y) / 3, abs=1)
    assert np.array_equal(load_data("digits").test.x, data.test.x)


def test_gaussian_parts_are_different_samples_of_one_teacher():
    data = load_data("gaussian:5,4000")
    assert data.train.x.shape == data.test.x.shape == (4000, 5)
    assert not np.isin(data.test.x, data.train.x).any()
    assert np.cov(data.train.x.T) == pytest.approx(np.eye(5), abs=0.1)
    teacher = (2 * data.train.y - 1) @ data.train.x
    assert np.mean((data.test.x @ teacher > 0) == data.test.y) > 0.97
    assert np.array_equal(load_data("gaussian: 5, 4000").test.x, data.test.x)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gaussian:100", "give the features and the samples, as in gaussian:100,10000"),
        ("gaussian:0,10", "the features of gaussian:D,N must be a whole number from 1 to 65536, not 0"),
        ("gaussian:10,0", "the samples of gaussian:D,N must be a whole number from 1 to"),
        ("gaussian:65536,1048576", "claims 1,024 GiB, and the limit is 16 GiB"),
        ("", "there is no file or folder ''; DATA is digits"),
        ("digit", "there is no file or folder 'digit'"),
        ("X.npy", "X.npy is not in a format that can be read; DATA is digits"),
        pytest.param("a" * 300, "cannot read a+: File name too long", id="long name"),
    ],
)
def test_bad_sources(source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("X.npy", np.eye(2))
    with pytest.raises(InputError, match=message):
        load_data(source)
