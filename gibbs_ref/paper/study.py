"""The settings that all experiments share, and the Gaussian problems that follow from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..batches import Progress, silent
from ..data import Dataset
from ..data.builtin import gaussian
from ..engine import Engine
from ..ensemble.members import Perceptrons
from ..errors import InputError, check_range
from ..learning.profile import Split
from ..spec import MAX_FEATURES, MAX_PERCEPTRONS, MAX_PLANES, SEED_BITS, TALLY_MAX, Settings

# Figure 4 runs n and N from a sixteenth of their values to four times them.
SWEEP = (1 / 16, 1 / 4, 1, 4)
# With only 100 perceptrons, curves differ widely between seeds.
MNIST_SEED_FACTOR = 4
LEAST_SIZE = 16
_MAX_SEEDS = 1000
_DIGITS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    """The sizes of the experiments. The paper's main text gives none of them, so the defaults are assumptions.

    Parameters
    ----------
    features : d. Figures that vary it use multiples, from a twentieth to four times.
    perceptrons : n, for Gaussian data.
    samples : N, for Gaussian data. The test part is as large.
    planes : the bits of each feature in the bit-exact model.
    seed : the first seed. Each seed has its own data, teacher and perceptrons.
    seeds : how many to average over.
    mnist : MNIST from `load_data`, which figures 7 and 8 need.
    chip : makes, from `Settings`, the engine that confirms the bit-exact curves.
    progress : called with a step's name, the work done and the total.
    """

    features: int = 500
    perceptrons: int = 4000
    samples: int = 10_000
    planes: int = 4
    seed: int = 0
    seeds: int = 5
    mnist: Dataset | None = None
    chip: Callable[[Settings], Engine] | None = None
    progress: Progress = silent
    _measured: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        for name, low, high in [
            ("features", 60, MAX_FEATURES // 4),  # the formula needs a twentieth of it to be 3 or more
            ("perceptrons", LEAST_SIZE, MAX_PERCEPTRONS // 4),
            ("samples", LEAST_SIZE, TALLY_MAX),
            ("planes", 1, MAX_PLANES),
            ("seed", 0, (1 << SEED_BITS) - MNIST_SEED_FACTOR * _MAX_SEEDS),
            ("seeds", 1, _MAX_SEEDS),
        ]:
            object.__setattr__(self, name, check_range(name, getattr(self, name), low, high))
        if self.mnist is not None:
            _check_digits(self.mnist)

    @property
    def dimensions(self) -> tuple[int, int, int]:
        """The values of d in figures 3 and 4."""
        return self.features // 5, self.features, 2 * self.features

    def each_seed(self, step: str, *, times: int = 1) -> Iterator[int]:
        """The seeds, or `times` as many, with progress shown as `step`."""
        total = self.seeds * times
        for done in range(total):
            self.progress(step, done, total)
            yield self.seed + done
        self.progress(step, total, total)

    def once(self, key: object, measure: Callable[[], Any]) -> Any:
        """What `measure` returns. Figures that share a result give the same `key`, and it is measured only once."""
        if key not in self._measured:
            self._measured[key] = measure()
        return self._measured[key]


def _check_digits(data: Dataset) -> None:
    if data.test is None:
        raise InputError("MNIST needs its test part too, the files t10k-images and t10k-labels")
    for name, part in [("training", data.train), ("test", data.test)]:
        if part.y is None or part.y.dtype.kind not in "iu" or not np.isin(part.y, range(_DIGITS)).all():
            raise InputError(f"MNIST's {name} part needs labels that are the digits 0 to 9")
        if part.x.ndim != 3 or part.x.dtype != np.uint8 or part.x.shape[1:] != data.train.x.shape[1:]:
            raise InputError(f"MNIST's {name} part needs images of one size, a byte a pixel")


def parts_of(data: Dataset) -> list[Split]:
    """The training and test parts of data that is known to have both, with labels."""
    return [(part.x, np.asarray(part.y, dtype=np.int64)) for part in (data.train, data.held_out)]


def teacher_parts(features: int, samples: int, seed: int) -> list[Split]:
    return parts_of(gaussian(features, samples, seed=seed))


def random_perceptrons(features: int, count: int, seed: int) -> Perceptrons:
    """In single precision, which halves the time of a whole run."""
    return Perceptrons(Perceptrons.random(features, count, seed=seed).weights.astype(np.float32))


def random_teachers(features: int, count: int, seed: int) -> NDArray[np.float64]:
    """A column for each teacher, from a stream that no data or perceptron is drawn from."""
    return np.random.default_rng(seed).standard_normal((features, count))
