"""What the rules' cross-validations share."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..spec import Settings

FOLDS = 5
# In a balanced loss, the luck of a class of two or three samples must not drown all the others.
_FEWEST_FOR_A_FULL_SAY = 30


def folds(classes: NDArray[np.int64], count: int) -> Iterator[NDArray[np.bool_]]:
    """The samples that each fold holds out, with every class spread evenly."""
    fold_of = np.empty(len(classes), dtype=np.int64)
    fold_of[np.argsort(classes, kind="stable")] = np.arange(len(classes)) % count
    return (fold_of == fold for fold in np.unique(fold_of))


def sample_shares(settings: Settings, classes: NDArray[np.int64]) -> NDArray[np.float64]:
    """What a mistake on each sample adds to the loss that candidates are compared by."""
    counts = np.maximum(np.bincount(classes), _FEWEST_FOR_A_FULL_SAY)
    shares = 1 / counts[classes] if settings.balanced else np.ones(len(classes))
    return shares / shares.sum()


def clear_winner(wrong: Sequence[NDArray[np.bool_]], shares: NDArray[np.float64]) -> int:
    """The candidate with the lowest loss, if it beats the first by more than a standard error. Else the first."""
    best = int(np.argmin(np.array(wrong) @ shares))
    gains = (wrong[0].astype(np.float64) - wrong[best]) * shares
    return best if gains.sum() > np.linalg.norm(gains) * (1 + 1e-9) else 0
