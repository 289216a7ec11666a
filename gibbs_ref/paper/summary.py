"""Results over seeds, as plain numbers and lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..learning.profile import Profile
from ..rules.gibbs.tuning import best_index

# Nine values an octave, from 1 to 1024. It is the same for every d, so it cannot favour the formula.
FINE_BETAS = tuple(float(f"{2 ** (step / 9):.3g}") for step in range(91))


@dataclass(frozen=True)
class Spread:
    """The mean and standard deviation over seeds: two numbers, or two lists. One seed has a deviation of 0."""

    mean: Any
    std: Any

    @classmethod
    def of(cls, by_seed: ArrayLike | Sequence[Any]) -> Self:
        values = np.asarray(by_seed, dtype=np.float64)
        return cls(values.mean(axis=0).tolist(), values.std(axis=0, ddof=min(len(values) - 1, 1)).tolist())

    def __getitem__(self, index: int | slice) -> Self:
        return type(self)(self.mean[index], self.std[index])

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.std:.3f}"


@dataclass(frozen=True)
class MeanProfile:
    beta: list[float]
    train_loss: Spread
    test_loss: Spread
    best_beta: float
    """Where the mean training loss is lowest."""
    best_test_beta: float
    """Where the mean test loss is lowest. No loss is reported there, because the test data chose it."""
    best_beta_by_seed: list[float]
    loss: Spread
    """The test loss at `best_beta`."""
    best_single_train_loss: Spread
    best_single_test_loss: Spread

    @classmethod
    def of(cls, profiles: Sequence[Profile], columns: slice = slice(None)) -> Self:
        """The mean of one profile a seed, over the values of β that `columns` picks."""
        beta = profiles[0].beta[columns].tolist()
        train = Spread.of([profile.train_loss for profile in profiles])[columns]
        test = Spread.of([profile.test_loss for profile in profiles])[columns]
        best = best_index(np.array(train.mean))
        return cls(
            beta=beta,
            train_loss=train,
            test_loss=test,
            best_beta=beta[best],
            best_test_beta=beta[best_index(np.array(test.mean))],
            best_beta_by_seed=[beta[best_index(profile.train_loss[columns])] for profile in profiles],
            loss=test[best],
            best_single_train_loss=Spread.of([profile.best_single_train_loss for profile in profiles]),
            best_single_test_loss=Spread.of([profile.best_single_test_loss for profile in profiles]),
        )
