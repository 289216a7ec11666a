"""A model at work on an engine: a user's values go in, and labels come out."""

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

    def model(self) -> Model:
        """The model, with all that the engine has learned so far."""
        return replace(self._model, settings=self.engine.settings, tallies=self.engine.read_tallies())

    def learn(self, samples: Samples) -> None:
        samples = Samples.checked(samples.x, samples.y)
        classes = self._model.training_classes(samples)
        for rows, encoded in self.encoded_batches(samples, "learning"):
            try:
                self.engine.learn(encoded, classes[rows])
            except TallyOverflowError as error:
                raise TallyOverflowError(rows.start + error.learned) from None

    def decide(self, samples: Samples) -> Prediction:
        """The class number and scores of each sample."""
        if not self.engine.read_counts().any():
            raise InputError("the model has learned no samples")
        encoded = self.encoded_batches(Samples.checked(samples.x), "predicting")
        return Prediction.concatenate([self.engine.predict(batch) for _, batch in encoded])

    def predict(self, samples: Samples) -> NDArray[Any]:
        """The label of each sample."""
        return self._model.labels.of(self.decide(samples).classes)

    def encoded_batches(self, samples: Samples, step: str) -> Iterator[tuple[slice, NDArray[Any]]]:
        """The samples as the engine takes them, piece by piece, with progress shown as `step`."""
        width = max(self._model.settings.features, self._model.settings.perceptrons)
        for rows in batches(len(samples), width=width * self.engine.slowness, step=step, progress=self._progress):
            yield rows, self._model.encoder.encode(samples.x[rows])


def accuracy(model: Model, prediction: Prediction, samples: Samples) -> float | None:
    """The share of right predictions, or None without labels. A label that the model lacks is never right."""
    labels = Samples.checked(samples.x, samples.y).y
    return None if labels is None else float(np.mean(prediction.classes == model.labels.classes(labels)))


def best_single_accuracy(model: Model, samples: Samples) -> float | None:
    """The accuracy of the one perceptron with the lowest training loss. None without labels, or past two classes."""
    samples = Samples.checked(samples.x, samples.y)
    if samples.y is None or model.settings.classes > 2:
        return None
    best = int(losses(model.settings, model.tallies)[1].argmin())
    # Perceptron i does not depend on how many follow it.
    engine = model.software_engine()
    engine.configure(replace(model.settings, perceptrons=best + 1))
    fired = [
        engine.votes(model.encoder.encode(samples.x[rows]))[:, best]
        for rows in batches(len(samples), width=max(best + 1, model.settings.features))
    ]
    return float(np.mean(np.concatenate(fired) == model.labels.classes(samples.y)))
