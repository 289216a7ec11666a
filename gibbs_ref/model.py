"""A model: settings, encoder, labels and tallies. The weights follow from these."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .data import Samples
from .encoders import QUANTISERS, Encoder, Standardiser, fit_encoder, spread_rows
from .engine import Tallies
from .errors import InputError, check_range
from .floating import FloatEngine
from .labels import UNKNOWN_CLASS, Label, Labels
from .profile import BETA_GRID, best_index, validation_loss
from .reference import ReferenceEngine
from .software import SoftwareEngine
from .spec import MAX_FEATURES, MAX_PLANES, Settings, paper_beta

_VALIDATION_SAMPLES = 10_000
_VALIDATION_CELLS = 1 << 27


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    encoder: Encoder
    labels: Labels
    tallies: Tallies

    @property
    def train_samples(self) -> int:
        return int(self.tallies.counts.sum())

    @property
    def is_float(self) -> bool:
        """Whether it was learned in the paper's arithmetic, which no chip can hold."""
        return isinstance(self.encoder, Standardiser)

    def software_engine(self) -> SoftwareEngine:
        """A new engine of the arithmetic that this model needs."""
        return FloatEngine() if self.is_float else ReferenceEngine()

    def training_classes(self, samples: Samples) -> NDArray[np.int64]:
        """The class of each sample, which must be one of the model's."""
        labels = _labels_of(samples)
        classes = self.labels.classes(labels)
        if (classes == UNKNOWN_CLASS).any():
            row = int(np.argmax(classes == UNKNOWN_CLASS))
            raise InputError(f"sample {row} has the label {labels[row].item()!r}, which is not a class of the model")
        return classes


def _labels_of(samples: Samples) -> NDArray[Any]:
    if samples.y is None:
        raise InputError("the training data has no labels (an array y, or an IDX file of labels)")
    return samples.y


def new_model(
    train: Samples,
    *,
    encoder: str = "planes",
    planes: int = 4,
    perceptrons: int = 1024,
    seed: int = 0,
    beta: float | Literal["auto", "paper"] = "auto",
    balanced: bool = False,
    positive: Iterable[Label] | None = None,
    max_features: int = 1024,
) -> Model:
    """A model that has learned nothing yet, with its encoder, classes and β chosen on `train`.

    `encoder` is planes, thermometer, threshold, auto (the best of those three), or float for the paper's
    arithmetic. A thermometer makes up to `max_features` features.
    """
    train = Samples.checked(train.x, _labels_of(train))
    labels = Labels.fit(_labels_of(train), positive)
    planes = check_range("planes", planes, 1, MAX_PLANES)
    check_range("the values in a sample", train.x[0].size, 1, MAX_FEATURES)
    candidates = []
    for kind in QUANTISERS if encoder == "auto" else [encoder]:
        fitted = fit_encoder(kind, train.x, planes=planes, max_features=max_features)
        settings = Settings(
            features=fitted.features,
            planes=fitted.planes,
            perceptrons=perceptrons,
            classes=len(labels.names),
            seed=seed,
            balanced=balanced,
        )
        if beta != "auto":
            settings = replace(settings, beta=paper_beta(fitted.features) if beta == "paper" else beta)
        candidates.append(Model(settings, fitted, labels, Tallies.zeros(settings)))
    if beta != "auto" and encoder != "auto":
        return candidates[0]
    validated = [_validated(model, train, choose_beta=beta == "auto") for model in candidates]
    return min(validated, key=lambda result: result[0])[1]


def _validated(model: Model, train: Samples, *, choose_beta: bool) -> tuple[float, Model]:
    """The model's loss on a capped part of the training data, and the model with its best β."""
    widest = max(model.settings.perceptrons, model.settings.features)
    part = train.take(spread_rows(len(train), min(_VALIDATION_SAMPLES, _VALIDATION_CELLS // widest)))
    betas = BETA_GRID if choose_beta else (model.settings.beta,)
    engine = model.software_engine()
    engine.configure(model.settings)
    losses = validation_loss(engine, model.encoder.encode(part.x), model.training_classes(part), betas)
    best = best_index(losses)
    return float(losses[best]), replace(model, settings=replace(model.settings, beta=betas[best]))
