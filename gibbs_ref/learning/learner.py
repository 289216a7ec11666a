"""A model at work on an engine: a user's values go in, and labels come out."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..batches import Progress, batches, silent
from ..data import Samples
from ..engine import Engine, Prediction
from ..engines.floating import FloatEngine, losses
from ..errors import GibbsError, InputError, TallyOverflowError
from ..model import Model
from ..model.ledger import Ledger, sample_digests
from ..schedule import Part, shifted

_log = logging.getLogger(__name__)


class Learner:
    """Loads `model` into `engine`, which by default is the reference (or, for a float model, the float engine).

    A `twin` is a second engine that is loaded and taught alike, and never asked.
    """

    def __init__(
        self, model: Model, engine: Engine | None = None, *, progress: Progress = silent, twin: Engine | None = None
    ) -> None:
        self._model = model
        self._progress = progress
        self._ledger: Ledger | None = None
        self._counted = model.train_samples
        self.engine = engine or model.software_engine()
        self._twins = [twin] if twin else []
        for each in self._engines:
            if model.is_float != isinstance(each, FloatEngine):
                needed = "only the float engine" if model.is_float else "the reference or a chip, not the float engine"
                raise InputError(f"this model was made for {needed}")
            each.configure(model.settings)
            if model.train_samples:
                each.write_tallies(model.tallies)
            if model.thresholds is not None:
                each.write_thresholds(model.thresholds)

    @property
    def _engines(self) -> list[Engine]:
        return [self.engine, *self._twins]

    def model(self) -> Model:
        """The model, with all that the engine has learned so far."""
        settings, tallies = self.engine.settings, self.engine.read_tallies()
        ledger = None if settings.margin_rule else self._ledger_at(int(tallies.counts.sum()))
        return replace(self._model, settings=settings, tallies=tallies, ledger=ledger)

    def _ledger_at(self, samples: int) -> Ledger:
        """For an engine that now holds this many. Its owner may have halved or emptied it."""
        ledger = self._ledger or self._model.current_ledger()
        if samples >= self._counted:
            return ledger
        return ledger.after_halving() if samples else Ledger()

    def learn(self, samples: Samples) -> None:
        """The gibbs rule counts each sample once. The margin rule goes through them as the model's schedule says."""
        samples = Samples.checked(samples.x, samples.y)
        classes = self._model.training_classes(samples)
        self._model.check_batch(samples.x)
        self._model = self._model.noting_fractions(samples.x)
        self.calibrate(samples.x)
        if self._model.settings.margin_rule:
            self._learn_in_passes(samples.x, classes)
        else:
            self._learn_once(samples, classes)

    def _learn_once(self, samples: Samples, classes: NDArray[np.int64]) -> None:
        before = int(self.engine.read_counts().sum())
        ledger, digests, done = self._ledger_at(before), np.empty(len(samples), np.uint32), 0
        try:
            for rows, codes in self.encoded_batches(samples, "learning"):
                digests[rows] = sample_digests(samples.x[rows], codes, classes[rows])
                for engine in self._engines:
                    engine.learn(codes, classes[rows])
                done = rows.stop
        except TallyOverflowError as error:
            done += error.learned
            raise TallyOverflowError(done) from None
        finally:
            self._ledger, self._counted = ledger.after_learning(digests[:done]), before + done

    def calibrate(self, x: NDArray[Any]) -> None:
        """Set the thresholds from these images, if the model has filters that lack them. `learn` starts with this."""
        shape = self._model.settings.convolution
        if not shape or self._model.thresholds is not None:
            return
        self._progress("setting thresholds", 0, 1)
        for engine in self._engines:
            self._model.set_thresholds(engine, x)
        thresholds = self.engine.read_thresholds()
        self._model = replace(self._model, thresholds=thresholds)
        self._progress("setting thresholds", 1, 1)
        if (thresholds >= shape.patch**2).all():
            advice = "use a larger patch, or dense perceptrons"
            _log.warning("No filter of %d × %d can fire on these images: %s", shape.patch, shape.patch, advice)

    def _learn_in_passes(self, x: NDArray[Any], classes: NDArray[np.int64]) -> None:
        for part, pieces in self.encoded_passes(x, classes):
            for rows, codes in pieces:
                for engine in self._engines:
                    (engine.learn if part.first_pass else engine.relearn)(codes, classes[rows])
            if part.then_snapshot:
                for engine in self._engines:
                    engine.snapshot()
        for engine in self._engines:
            engine.average()

    def encoded_passes(
        self, x: NDArray[Any], classes: NDArray[np.int64]
    ) -> Iterator[tuple[Part, Iterator[tuple[NDArray[np.int64], NDArray[Any]]]]]:
        """Each part of the margin rule's schedule, with its rows and their codes piece by piece."""
        settings, schedule = self.engine.settings, self._model.schedule
        done, total = 0, schedule.length(settings, classes)

        def pieces(part: Part, before: int) -> Iterator[tuple[NDArray[np.int64], NDArray[Any]]]:
            for batch in batches(len(part.rows), width=self._batch_width):
                self._progress("learning", before + batch.start, total)
                codes = self._model.encode(x[part.rows[batch]])
                if settings.convolution and schedule.shift:
                    codes = shifted(settings.convolution, codes, part.moves[batch])
                yield part.rows[batch], codes

        for part in schedule.parts(settings, classes, int(self.engine.read_counts().sum())):
            yield part, pieces(part, done)
            done += len(part.rows)
        self._progress("learning", total, total)

    @property
    def _batch_width(self) -> int:
        return max(self._model.settings.features, self._model.settings.perceptrons) * self.engine.slowness

    def decide(self, samples: Samples, *, scores: bool = True) -> Prediction:
        """The class number and scores of each sample. Without `scores`, they have no columns and take no memory."""
        if not self.engine.read_counts().any():
            raise InputError("the model has learned no samples")
        samples = Samples.checked(samples.x)
        self._model.check_batch(samples.x)
        encoded = self.encoded_batches(samples, "predicting")
        parts = (self.engine.predict(batch) for _, batch in encoded)
        prediction = Prediction.concatenate([p if scores else replace(p, scores=p.scores[:, :0].copy()) for p in parts])
        if (highest := prediction.classes.max()) >= (classes := self._model.settings.classes):
            raise GibbsError(f"the engine predicts class {highest}, and the model has only {classes} classes")
        return prediction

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
