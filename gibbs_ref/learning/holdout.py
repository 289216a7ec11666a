"""Keep a share of the samples for testing."""

import numpy as np
from numpy.typing import NDArray

from ..data import Dataset, Samples
from ..errors import InputError
from ..model.model import labels_of


def hold_out(samples: Samples, share: float) -> Dataset:
    """Every label gives its share, and keeps a sample to learn. The same labels always give the same parts."""
    _, classes, counts = np.unique(labels_of(samples), return_inverse=True, return_counts=True)
    quotas = _quotas(counts, share)
    if not quotas.any():
        cause = "no label has two samples" if counts.max() < 2 else "that is less than one"
        raise InputError(f"cannot hold out {share:g} of {len(samples):,} samples: {cause}")
    # NumPy has frozen RandomState's stream. The seed is not the model's, so that seeds are compared on one test part.
    shuffled = np.random.RandomState(0).permutation(len(samples))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    place_in_class = np.arange(len(samples)) - np.repeat(counts.cumsum() - counts, counts)
    held = place_in_class < np.repeat(quotas, counts)
    return Dataset(samples.take(np.sort(by_class[~held])), samples.take(np.sort(by_class[held])))


def _quotas(counts: NDArray[np.int64], share: float) -> NDArray[np.int64]:
    """Rounded so that they add up to the share of the whole: the largest remainders go up."""
    exact = np.minimum(counts * share, counts - 1)
    quotas = exact.astype(np.int64)
    quotas[np.argsort(quotas - exact, kind="stable")[: round(exact.sum()) - quotas.sum()]] += 1
    return quotas
