"""The ensemble's loss against β. All values of β share the perceptrons' votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..batches import Progress, silent
from ..data import Dataset, Samples
from ..engines.software import SoftwareEngine
from ..errors import InputError
from ..model import Model
from ..rules.gibbs.tuning import best_index
from ..rules.teaching import Classes, Moves, Rows, Source
from ..schedule import Schedule
from .learner import Learner

Split = tuple[NDArray[Any], NDArray[np.int64]]
"""Samples, and the class of each."""


@dataclass(frozen=True, eq=False)
class Profile:
    """The share of samples that an ensemble gets wrong, at each β. Without test data, the test losses are None.

    Parameters
    ----------
    beta : the values of β.
    train_loss, test_loss : the loss at each.
    best_single_train_loss, best_single_test_loss : those of the member with the lowest training loss, voting alone.
        None past two classes.
    """

    beta: NDArray[np.float64]
    train_loss: NDArray[np.float64]
    test_loss: NDArray[np.float64] | None
    best_single_train_loss: float | None
    best_single_test_loss: float | None

    @classmethod
    def of_parts(cls, betas: Sequence[float], curves: Sequence[NDArray[np.float64]], singles: Sequence[float]) -> Self:
        """The profile at `betas`. `curves` and `singles` hold the training part's losses, then any test part's."""
        single_train, single_test, *_ = *singles, None, None
        test_loss = curves[1] if len(curves) > 1 else None
        return cls(np.array(betas, dtype=np.float64), curves[0], test_loss, single_train, single_test)

    @property
    def best_beta(self) -> float:
        """Where the training loss is lowest."""
        return float(self.beta[best_index(self.train_loss)])


def checked_betas(betas: Sequence[float]) -> list[float]:
    values = np.asarray(betas)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "iuf" or not (values >= 0).all():
        raise InputError(f"betas must be a list of numbers of 0 or more, not {betas}")
    return values.astype(np.float64).tolist()


def loss_profile(
    model: Model, data: Dataset, *, betas: Sequence[float] | None = None, progress: Progress = silent
) -> Profile:
    """The `Profile` of a model's perceptrons when they learn some data.

    Parameters
    ----------
    model : gives the encoder, perceptrons and rule. Its own β and tallies play no part.
    data : a training part, and perhaps a test part.
    betas : by default they span what is of use to the model's rule. The margin rule learns afresh for each.
    progress : called with a step's name, the work done and the total.
    """
    betas, parts = checked_betas(model.rule.betas if betas is None else betas), _parts(model, data)
    engine = model.software_engine()
    Learner(model.blank(), engine, progress=progress).calibrate(parts[0][0])
    sources = [_voting(engine, partial(model.encode_rows, x), classes) for x, classes in parts]
    return Profile.of_parts(betas, *engine.rule.losses(engine.settings, model.schedule, sources, betas, progress))


def engine_profile(engine: SoftwareEngine, parts: Sequence[Split], betas: Sequence[float]) -> Profile:
    """The profile of encoded samples, in an engine's own arithmetic. It learns the first part."""
    sources = [_voting(engine, partial(_rows_of, codes), classes) for codes, classes in parts]
    return Profile.of_parts(betas, *engine.rule.losses(engine.settings, Schedule(), sources, betas, silent))


def _rows_of(codes: NDArray[Any], rows: Rows, moves: Moves) -> NDArray[Any]:
    return codes[rows]


def _voting(engine: SoftwareEngine, codes: Callable[[Rows, Moves], NDArray[Any]], classes: Classes) -> Source:
    width = max(engine.settings.features, engine.settings.perceptrons)
    return Source(lambda rows, moves: engine.votes(codes(rows, moves)), classes, width)


def _parts(model: Model, data: Dataset) -> list[Split]:
    """The training part, then the test part if it has labels."""
    train = Samples.checked(data.train.x, data.train.y)
    parts = [(train.x, model.training_classes(train))]
    test = None if data.test is None else Samples.checked(data.test.x, data.test.y)
    if test is not None and test.y is not None:
        model.check_batch(test.x)
        parts.append((test.x, model.labels.classes(test.y)))
    return parts
