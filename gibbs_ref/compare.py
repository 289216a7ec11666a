"""Hold an engine to the reference, and find where the two first part."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .batches import Progress, silent
from .data import Samples
from .engine import Engine, Prediction, Tallies
from .learner import Learner
from .model import Model

# Tallies and scores already depend on every vote, so votes are read back from only this many samples.
_VOTE_SAMPLES = 16


@dataclass(frozen=True)
class Mismatch:
    """`stage` is threshold, vote, count, tally, weight, score or class. A place that does not apply to it is None."""

    stage: str
    chip: int
    reference: int
    part: str | None = None
    sample: int | None = None
    class_number: int | None = None
    perceptron: int | None = None

    def __str__(self) -> str:
        places = {f"{self.part} sample": self.sample, "class": self.class_number, "perceptron": self.perceptron}
        where = "".join(f", {name} {place}" for name, place in places.items() if place is not None)
        return f"stage {self.stage}{where}: the chip has {self.chip}, the reference {self.reference}"


@dataclass(frozen=True, eq=False)
class Comparison:
    """`model` and `prediction` are the chip's, and `expected` the reference's. `mismatches` counts differing values."""

    model: Model
    prediction: Prediction
    expected: Prediction
    compared: int
    mismatches: int
    first: Mismatch | None


def compare(model: Model, chip: Engine, train: Samples, test: Samples, *, progress: Progress = silent) -> Comparison:
    """Learn `train` and predict `test` on both, and compare every threshold, count, tally, weight, score and class."""
    on_chip, on_host = Learner(model, chip, progress=progress), Learner(model)
    reference = on_host.engine
    on_chip.learn(train)
    on_host.learn(train)
    learned, expected = on_chip.model(), reference.read_tallies()
    got, wanted = on_chip.decide(test), on_host.decide(test)
    some = model.encode(test.x[:_VOTE_SAMPLES])
    pairs = {"threshold": (chip.read_thresholds(), reference.read_thresholds())} if model.settings.convolution else {}
    pairs |= {
        "count": (learned.tallies.counts, expected.counts),
        "tally": (learned.tallies.fires, expected.fires),
        "weight": (chip.read_weights(), reference.read_weights()),
        "vote": (chip.votes(some), reference.votes(some)),
        "score": (got.scores, wanted.scores),
        "class": (got.classes, wanted.classes),
    }
    differing = {stage: int(np.count_nonzero(a != b)) for stage, (a, b) in pairs.items()}
    first = None
    if stage := next((stage for stage, count in differing.items() if count), None):
        first = _first_in(stage, *pairs[stage])
        if stage in ("count", "tally"):
            first = _first_in_learning(model, chip, reference, train) or first
        elif first.sample is not None:
            first = _first_vote(model, chip, reference, test, first.sample, "test") or first
    compared = sum(values.size for values, _ in pairs.values())
    return Comparison(learned, got, wanted, compared, sum(differing.values()), first)


_AXES = {
    "threshold": ("perceptron",),
    "count": ("class_number",),
    "tally": ("class_number", "perceptron"),
    "weight": ("class_number", "perceptron"),
    "vote": ("sample", "perceptron"),
    "score": ("sample", "class_number"),
    "class": ("sample",),
}


def _first_in(stage: str, chip: NDArray[Any], reference: NDArray[Any], **known: Any) -> Mismatch:
    index = tuple(np.argwhere(chip != reference)[0].tolist())
    place = dict(zip(_AXES[stage], index, strict=True)) | known
    if "sample" in place:
        place.setdefault("part", "test")
    return Mismatch(stage, int(chip[index]), int(reference[index]), **place)


def _first_vote(
    model: Model, chip: Engine, reference: Engine, samples: Samples, sample: int, part: str
) -> Mismatch | None:
    encoded = model.encode(samples.x[sample : sample + 1])
    got, wanted = chip.votes(encoded), reference.votes(encoded)
    return None if np.array_equal(got, wanted) else _first_in("vote", got, wanted, part=part, sample=sample)


def _first_in_learning(model: Model, chip: Engine, reference: Engine, train: Samples) -> Mismatch | None:
    """Learn again, in runs that grow while the two agree, to find the first sample that leaves a difference."""
    classes = model.training_classes(train)

    def learned_by_both(start: Tallies, rows: slice) -> tuple[Tallies, Tallies]:
        for engine in (chip, reference):
            engine.write_tallies(start)
            engine.learn(model.encode(train.x[rows]), classes[rows])
        return chip.read_tallies(), reference.read_tallies()

    agreed, done, run = model.tallies, 0, 1
    while done < len(train):
        got, wanted = learned_by_both(agreed, slice(done, done + run))
        if np.array_equal(got.fires, wanted.fires) and np.array_equal(got.counts, wanted.counts):
            agreed, done, run = wanted, done + run, run * 2
        elif run > 1:
            run = max(run // 4, 1)
        elif vote := _first_vote(model, chip, reference, train, done, "training"):
            return vote
        elif np.array_equal(got.counts, wanted.counts):
            return _first_in("tally", got.fires, wanted.fires, part="training", sample=done)
        else:
            return _first_in("count", got.counts, wanted.counts, part="training", sample=done)
    return None
