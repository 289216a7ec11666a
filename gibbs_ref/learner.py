"""A model at work on an engine: a user's values go in, and labels come out."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .batches import Progress, batches, silent
from .data import Samples
from .engine import Engine, Prediction
from .errors import InputError, TallyOverflowError
from .floating import FloatEngine, losses
from .model import Model
from .schedule import shifted

_log = logging.getLogger(__name__)


class Learner:
    """Loads `model` into `engine`, which by default is the reference (or, for a float model, the float engine)."""

    def __init__(self, model: Model, engine: Engine | None = None, *, progress: Progress = silent) -> None:
        self._model = model
        self._progress = progress
        self.engine = engine or model.software_engine()
        if model.is_float != isinstance(self.engine, FloatEngine):
            needed = "only the float engine" if model.is_float else "the reference or a chip, not the float engine"
            raise InputError(f"this model was made for {needed}")
        self.engine.configure(model.settings)
        if model.train_samples:
            self.engine.write_tallies(model.tallies)
        if model.thresholds is not None:
            self.engine.write_thresholds(model.thresholds)

    def model(self) -> Model:
        """The model, with all that the engine has learned so far."""
        return replace(self._model, settings=self.engine.settings, tallies=self.engine.read_tallies())

    def learn(self, samples: Samples) -> None:
        """The gibbs rule counts each sample once. The margin rule goes through them as the model's schedule says."""
        samples = Samples.checked(samples.x, samples.y)
        classes = self._model.training_classes(samples)
        if self._model.settings.convolution and self._model.thresholds is None:
            self._calibrate(samples.x, self._model.settings.convolution.patch)
        if self._model.settings.margin_rule:
            self._learn_in_passes(samples.x, classes)
            return
        for rows, encoded in self.encoded_batches(samples, "learning"):
            try:
                self.engine.learn(encoded, classes[rows])
            except TallyOverflowError as error:
                raise TallyOverflowError(rows.start + error.learned) from None

    def _calibrate(self, x: NDArray[Any], patch: int) -> None:
        self._progress("setting thresholds", 0, 1)
        self._model.set_thresholds(self.engine, x)
        thresholds = self.engine.read_thresholds()
        self._model = replace(self._model, thresholds=thresholds)
        self._progress("setting thresholds", 1, 1)
        if (thresholds >= patch**2).all():
            _log.warning(
                "No filter of %d × %d can fire on these images: use a larger patch, or dense perceptrons", patch, patch
            )

    def _learn_in_passes(self, x: NDArray[Any], classes: NDArray[np.int64]) -> None:
        engine, schedule, shape = self.engine, self._model.schedule, self._model.settings.convolution
        done, total = 0, schedule.length(engine.settings, classes)
        for part in schedule.parts(engine.settings, classes, int(engine.read_counts().sum())):
            for batch in batches(len(part.rows), width=self._batch_width):
                self._progress("learning", done, total)
                rows = part.rows[batch]
                codes = self._model.encode(x[rows])
                if shape and schedule.shift:
                    codes = shifted(shape, codes, part.moves[batch])
                (engine.learn if part.first_pass else engine.relearn)(codes, classes[rows])
                done += len(rows)
            if part.then_snapshot:
                engine.snapshot()
        engine.average()
        self._progress("learning", total, total)

    @property
    def _batch_width(self) -> int:
        return max(self._model.settings.features, self._model.settings.perceptrons) * self.engine.slowness

    def decide(self, samples: Samples, *, scores: bool = True) -> Prediction:
        """The class number and scores of each sample. Without `scores`, they have no columns and take no memory."""
        if not self.engine.read_counts().any():
            raise InputError("the model has learned no samples")
        encoded = self.encoded_batches(Samples.checked(samples.x), "predicting")
        parts = (self.engine.predict(batch) for _, batch in encoded)
        return Prediction.concatenate([p if scores else replace(p, scores=p.scores[:, :0].copy()) for p in parts])

    def predict(self, samples: Samples) -> NDArray[Any]:
        """The label of each sample."""
        return self._model.labels.of(self.decide(samples, scores=False).classes)

    def encoded_batches(self, samples: Samples, step: str) -> Iterator[tuple[slice, NDArray[Any]]]:
        """The samples as the engine takes them, piece by piece, with progress shown as `step`."""
        for rows in batches(len(samples), width=self._batch_width, step=step, progress=self._progress):
            yield rows, self._model.encode(samples.x[rows])


def accuracy(model: Model, prediction: Prediction, samples: Samples) -> float | None:
    """The share of right predictions, or None without labels. A label that the model lacks is never right."""
    labels = Samples.checked(samples.x, samples.y).y
    return None if labels is None else float(np.mean(prediction.classes == model.labels.classes(labels)))


def best_single_accuracy(model: Model, samples: Samples) -> float | None:
    """The accuracy of the one perceptron with the lowest training loss. None without labels, or past two classes.

    The margin rule keeps no losses, so its best perceptron is the one whose counters most favour class 1.
    """
    samples = Samples.checked(samples.x, samples.y)
    settings = model.settings
    if samples.y is None or settings.classes > 2:
        return None
    if settings.margin_rule:
        best = int(np.diff(model.tallies.counters.astype(np.int64), axis=0).argmax())
    else:
        best = int(losses(settings, model.tallies)[1].argmin())
    engine = model.software_engine()
    # A dense perceptron does not depend on how many follow it.
    engine.configure(settings if settings.convolution else replace(settings, perceptrons=best + 1))
    model.set_thresholds(engine, samples.x)
    fired = [
        engine.votes(model.encode(samples.x[rows]))[:, best].copy()
        for rows in batches(len(samples), width=max(engine.settings.perceptrons, settings.features))
    ]
    return float(np.mean(np.concatenate(fired) == model.labels.classes(samples.y)))
