"""The paper's method in floating point, for two classes, with any family of members and any loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..data import Dataset, Samples
from ..errors import InputError, check_range
from ..learning.profile import Profile, checked_betas
from ..rules.gibbs.floating import gibbs_weights
from ..rules.gibbs.tuning import BETA_GRID
from ..rules.gibbs.votes import Votes
from .members import Perceptrons

Members = Callable[[NDArray[Any]], NDArray[Any]]
"""Maps samples to an output for each sample (row) and member (column). A positive output votes for class 1."""

Loss = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]
"""Maps the members' outputs and a column of targets, −1 or +1, to a loss for each output."""


def zero_one_loss(outputs: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
    """The paper's loss: 1 for a wrong vote."""
    return (outputs > 0) != (targets > 0)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The paper's method in floating point, for any members that never change. `fit` makes one.

    Parameters
    ----------
    members : maps samples to an output for each sample (row) and member (column). A positive one votes for class 1.
    losses : the mean training loss of each member.

    Examples
    --------
    >>> from gibbs_ref import Ensemble, Perceptrons, load_data
    >>> data = load_data("gaussian:20,500")
    >>> ensemble = Ensemble.fit(Perceptrons.random(20, 1000), data.train.x, data.train.y)
    >>> ensemble.predict(data.test.x, beta=13).shape
    (500,)
    """

    members: Members
    losses: NDArray[np.float64]

    @classmethod
    def fit(cls, members: Members, x: ArrayLike, y: ArrayLike, *, loss: Loss = zero_one_loss) -> Self:
        """Take each member's loss on training samples.

        Parameters
        ----------
        members : maps samples to an output for each sample (row) and member (column). A positive one votes for class 1.
        x, y : the samples, and their labels, which are 0 and 1.
        loss : maps the outputs and a column of targets, −1 or +1, to a loss for each output. The default counts wrong
            votes.
        """
        return cls(members, _losses_and_votes(members, *_two_classes(Samples.checked(x, y)), loss)[0])

    def weights(self, beta: float) -> NDArray[np.float64]:
        """exp(−β·loss) for each member, scaled so that the best is 1. `beta` may be infinite."""
        if not isinstance(beta, Real) or not beta >= 0:
            raise InputError(f"beta must be a number of 0 or more, not {beta}")
        return gibbs_weights(self.losses, beta)

    def predict(self, x: ArrayLike, beta: float) -> NDArray[np.int64]:
        """The class, 0 or 1, of each sample of `x`, with the members weighted at `beta`."""
        weights = self.weights(beta)
        return member_votes(self.members, Samples.checked(x).x).majority(weights[None])[0].astype(np.int64)

    def merged(self, beta: float) -> NDArray[np.float64]:
        """The weights of one perceptron that stands in for all: the Gibbs mean at `beta` of the members' weights."""
        if not isinstance(self.members, Perceptrons):
            raise InputError("only an ensemble of Perceptrons can be merged into one perceptron")
        return np.average(self.members.weights, axis=0, weights=self.weights(beta))

    def population(self, beta: float, size: int, *, seed: int = 0) -> NDArray[np.int64]:
        """How often each member comes up in random draws, made in proportion to exp(−β·loss).

        Parameters
        ----------
        beta : how sharply the draws favour the better members.
        size : the number of draws.
        seed : picks the draws.
        """
        weights = self.weights(beta)
        random = np.random.default_rng(check_range("seed", seed, 0, 1 << 64))
        return random.multinomial(check_range("size", size, 1, 1 << 53), weights / weights.sum())


def ensemble_profile(
    members: Members, data: Dataset, *, loss: Loss = zero_one_loss, betas: Sequence[float] = BETA_GRID
) -> Profile:
    """The share of samples that an `Ensemble` gets wrong at each β.

    Parameters
    ----------
    members : maps samples to an output for each sample (row) and member (column). A positive one votes for class 1.
    data : a training part, and perhaps a test part, with the labels 0 and 1.
    loss : what weighs the members, as in `Ensemble.fit`.
    betas : the values of β. By default, 31 from 1 to 1020.
    """
    betas = checked_betas(betas)
    x, y = _two_classes(Samples.checked(data.train.x, data.train.y))
    losses, votes = _losses_and_votes(members, x, y, loss)
    parts = [(votes, y)]
    if data.test is not None:
        x, y = _two_classes(Samples.checked(data.test.x, data.test.y))
        parts.append((member_votes(members, x), y))
    return gibbs_profile(losses, parts, betas)


def gibbs_profile(
    losses: NDArray[np.float64], parts: Sequence[tuple[Votes, NDArray[Any]]], betas: Sequence[float]
) -> Profile:
    """The profile of members whose losses are known. `parts` holds training votes and classes, then any for testing."""
    weights = np.stack([gibbs_weights(losses, beta) for beta in betas])
    curves = [votes.majority_loss(weights, classes) for votes, classes in parts]
    singles = [votes.member_loss(int(losses.argmin()), classes) for votes, classes in parts]
    return Profile.of_parts(betas, curves, singles)


def member_votes(members: Members, x: NDArray[Any]) -> Votes:
    return Votes(lambda rows: _outputs(members, x[rows]) > 0, len(x))


def _two_classes(samples: Samples) -> tuple[NDArray[Any], NDArray[np.int64]]:
    if samples.y is None:
        raise InputError("the data has no labels")
    if others := set(np.unique(samples.y).tolist()) - {0, 1}:
        raise InputError(f"this ensemble takes the labels 0 and 1, and the data has {min(others)!r}")
    return samples.x, samples.y.astype(np.int64)


def _outputs(members: Members, x: NDArray[Any]) -> NDArray[Any]:
    outputs = np.asarray(members(x))
    if outputs.ndim != 2 or len(outputs) != len(x) or not outputs.size:
        raise InputError(
            f"the members must give a row for each of {len(x)} samples and a column for each member, "
            f"not the shape {outputs.shape}"
        )
    if outputs.dtype.kind not in "biuf" or np.isnan(outputs.max()):
        raise InputError("the members gave an output that is not a number")
    return outputs


def _losses_and_votes(
    members: Members, x: NDArray[Any], classes: NDArray[np.int64], loss: Loss
) -> tuple[NDArray[np.float64], Votes]:
    targets = (2 * classes - 1)[:, None]
    total: Any = 0

    def fire(rows: slice) -> NDArray[np.bool_]:
        nonlocal total
        outputs = _outputs(members, x[rows])
        fired = outputs > 0
        each = np.asarray(loss(outputs, targets[rows]))
        if each.shape != outputs.shape:
            raise InputError(f"the loss must give a value for each output, {outputs.shape}, not the shape {each.shape}")
        total = total + each.sum(axis=0, dtype=np.float64)
        return fired

    votes = Votes(fire, len(x))
    if not np.isfinite(total).all():
        raise InputError(f"the loss of member {int(np.argmin(np.isfinite(total)))} is not finite")
    return total / len(x), votes
