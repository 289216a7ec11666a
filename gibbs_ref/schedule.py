"""The host's part of the margin rule: the order of the samples, and when the counters are averaged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import check_range
from .spec import MAX_SNAPSHOTS, Convolution, Settings

MAX_EPOCHS = 10_000
MAX_SHIFT = 8
_PARTS_A_PASS = 8
# A counter moves by one at each step, so a small table needs more passes to get anywhere.
_STEPS_WANTED = 20_000
_FEWEST_PASSES, _MOST_PASSES = 6, 20
# A balanced pass repeats the rare classes, up to this many times the data.
_LONGEST_BALANCED_PASS = 4


class Part(NamedTuple):
    """An eighth of a pass. `moves` has a row for each sample: the pixels to shift it down and across."""

    rows: NDArray[np.int64]
    moves: NDArray[np.int64]
    first_pass: bool
    then_snapshot: bool


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int | None = None
    """The passes over the data. None suits them to its size."""
    shift: int = 0
    """Half the training images are moved by up to this many pixels each way, afresh in each pass."""

    def __post_init__(self) -> None:
        if self.epochs is not None:
            object.__setattr__(self, "epochs", check_range("epochs", self.epochs, 1, MAX_EPOCHS))
        object.__setattr__(self, "shift", check_range("shift", self.shift, 0, MAX_SHIFT))

    def passes(self, samples: int) -> int:
        return self.epochs or min(max(round(_STEPS_WANTED / samples), _FEWEST_PASSES), _MOST_PASSES)

    def length(self, settings: Settings, classes: NDArray[np.int64]) -> int:
        """The samples in all passes."""
        return len(classes) + (self.passes(len(classes)) - 1) * len(_later_pass(settings, classes))

    def parts(self, settings: Settings, classes: NDArray[np.int64], learned: int = 0) -> Iterator[Part]:
        """Every pass, shuffled from the seed and the samples `learned` before. The later half is averaged."""
        # NumPy has frozen RandomState's stream, so the same data always gives the same model.
        random = np.random.RandomState([settings.seed, learned])
        passes, later_pass = self.passes(len(classes)), _later_pass(settings, classes)
        left = passes * _PARTS_A_PASS
        snapshots = min(left // 2, MAX_SNAPSHOTS)
        for number in range(passes):
            rows = random.permutation(later_pass if number else len(classes))
            for part in np.array_split(rows, _PARTS_A_PASS):
                left -= 1
                yield Part(part, self._moves(len(part), random), number == 0, left < snapshots)

    def _moves(self, samples: int, random: np.random.RandomState) -> NDArray[np.int64]:
        if not self.shift:
            return np.zeros((samples, 2), dtype=np.int64)
        return random.randint(-self.shift, self.shift + 1, (samples, 2)) * random.randint(0, 2, (samples, 1))


def _later_pass(settings: Settings, classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rows of each pass after the first, not yet shuffled."""
    if not settings.balanced:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    each = min(counts.max(), _LONGEST_BALANCED_PASS * len(classes) / np.count_nonzero(counts))
    repeats = np.maximum(np.round(each / counts[classes]), 1).astype(np.int64)
    return np.repeat(np.arange(len(classes)), repeats)


def shifted(shape: Convolution, codes: NDArray[np.uint8], moves: NDArray[np.int64]) -> NDArray[np.uint8]:
    """Each image moved down and across. The edge that it leaves is repeated."""
    images = codes.reshape(len(codes), shape.height, shape.width).copy()
    for down, across in np.unique(moves[moves.any(axis=1)], axis=0):
        chosen = (moves == (down, across)).all(axis=1)
        moved = images[chosen].take(np.arange(shape.height) - down, axis=1, mode="clip")
        images[chosen] = moved.take(np.arange(shape.width) - across, axis=2, mode="clip")
    return images.reshape(codes.shape)
