"""The data sets that need no file."""

import numpy as np

from ..errors import check_range
from ..spec import MAX_FEATURES
from .dataset import Dataset, Samples, check_size

# Keeps the teacher out of the stream that the float ensemble draws its perceptrons from.
_GAUSSIAN_STREAM = 1


def digits() -> Dataset:
    """scikit-learn's 8 × 8 digits, with the same stratified random quarter always kept for testing."""
    from sklearn.datasets import load_digits  # takes a second to import
    from sklearn.model_selection import train_test_split

    bunch = load_digits()
    everything = Samples(bunch.images.astype(np.uint8), bunch.target)
    train, test = train_test_split(np.arange(len(everything)), test_size=0.25, stratify=bunch.target, random_state=0)
    return Dataset(everything.take(train), everything.take(test))


def gaussian(features: int, samples: int, *, seed: int = 0) -> Dataset:
    """The paper's data: standard normal samples, labelled 0 or 1 by a random teacher perceptron.

    The test part is as large as the training part.
    """
    features = check_range("the features of gaussian:D,N", features, 1, MAX_FEATURES)
    samples = check_range("the samples of gaussian:D,N", samples, 1, 1 << 31)
    check_size(f"gaussian:{features},{samples}", 2 * samples * features * 8)
    random = np.random.RandomState([seed, _GAUSSIAN_STREAM])
    teacher = random.standard_normal(features)
    parts = [random.standard_normal((samples, features)) for _ in range(2)]
    return Dataset(*(Samples(x, (x @ teacher > 0).astype(np.int64)) for x in parts))
