"""Make a new model, and choose on training data whatever the user leaves open."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .data import Samples
from .encoders import QUANTISERS, Encoder, fit_encoder, image_thresholds, spread_rows
from .engine import Tallies
from .errors import InputError, check_range
from .labels import Label, Labels
from .model import Model, image_size, labels_of
from .profile import BETA_GRID, best_index
from .schedule import Schedule
from .software import SoftwareEngine
from .spec import MARGIN_BETA, MAX_FEATURES, MAX_PATCH, MAX_PERCEPTRONS, MAX_PLANES, Convolution, Settings, paper_beta
from .validation import clear_winner, gibbs_mistakes, margin_mistakes, sample_shares

_VALIDATION_SAMPLES = 10_000
_VALIDATION_CELLS = 1 << 27
# The first stands unless another is clearly better.
_MARGINS = (Settings.margin, 1.0, 4.0, 8.0, 16.0)


def new_model(
    train: Samples,
    *,
    encoder: str | None = None,
    planes: int = 4,
    perceptrons: int = 1024,
    seed: int = 0,
    beta: float | Literal["auto", "paper"] = "auto",
    balanced: bool = False,
    positive: Iterable[Label] | None = None,
    max_features: int = 1024,
    rule: str = "gibbs",
    margin: float | Literal["auto"] = "auto",
    epochs: int | None = None,
    convolutional: bool = False,
    patch: int | None = None,
    grid: int | None = None,
    shift: int = 0,
    max_patch: int = MAX_PATCH,
) -> Model:
    """A model that has learned nothing yet, with its encoder, classes, β and margin chosen on `train`.

    `encoder` is planes (the default), thermometer, threshold, auto (the best of those three), or float for the
    paper's arithmetic. A thermometer makes up to `max_features` features.

    `convolutional` perceptrons take one bit a pixel: threshold cuts at the mean, and auto (their default) at the best
    of several levels. They number as many as whole filters give, up to `perceptrons`. `patch`, up to `max_patch`,
    and `grid` suit the images unless they are given.
    """
    train = Samples.checked(train.x, labels_of(train), columns=train.columns)
    labels = Labels.fit(labels_of(train), positive)
    planes = check_range("planes", planes, 1, MAX_PLANES)
    perceptrons = check_range("perceptrons", perceptrons, 1, MAX_PERCEPTRONS)
    check_range("the values in a sample", train.x[0].size, 1, MAX_FEATURES)
    schedule, shape = Schedule(epochs=epochs, shift=shift), None
    _check_applies("the margin rule", rule == "margin", margin=margin != "auto", epochs=epochs not in (None, 1))
    _check_applies("the margin rule with convolutional perceptrons", rule == "margin" and convolutional, shift=shift)
    _check_applies("convolutional perceptrons", convolutional, patch=patch is not None, grid=grid is not None)
    if rule == "margin" and beta == "paper":
        raise InputError("the paper's beta is for the gibbs rule only")

    encoders: Sequence[Encoder]
    if convolutional:
        shape = Convolution.suiting(*image_size(train.x), perceptrons, patch=patch, grid=grid, max_patch=max_patch)
        perceptrons, encoders = shape.usable(perceptrons), _image_encoders(encoder or "auto", train.x)
    else:
        kinds = QUANTISERS if encoder == "auto" else [encoder or "planes"]
        encoders = [fit_encoder(kind, train.x, planes=planes, max_features=max_features) for kind in kinds]

    candidates = []
    for fitted in encoders:
        settings = Settings(
            features=fitted.features,
            planes=fitted.planes,
            perceptrons=perceptrons,
            classes=len(labels.names),
            seed=seed,
            beta=_first_beta(beta, rule, fitted.features),
            balanced=balanced,
            rule=rule,
            margin=Settings.margin if margin == "auto" else margin,
            convolution=shape,
        )
        candidates.append(
            Model(settings, fitted, labels, Tallies.zeros(settings), schedule=schedule, columns=train.columns)
        )
    choose = margin == "auto" if rule == "margin" else beta == "auto"
    if not choose and len(candidates) == 1:
        return candidates[0]
    return (_best_for_margin if rule == "margin" else _best_for_gibbs)(candidates, train, choose)


def _check_applies(scope: str, applies: bool, **given: object) -> None:
    if not applies and (name := next((name for name, is_given in given.items() if is_given), None)):
        raise InputError(f"{name} is a setting of {scope} only")


def _image_encoders(kind: str, x: NDArray[Any]) -> Sequence[Encoder]:
    if kind not in ("auto", "threshold"):
        raise InputError(
            f"convolutional perceptrons take one bit a pixel: the encoder is auto or threshold, not {kind}"
        )
    return image_thresholds(x) if kind == "auto" else [fit_encoder(kind, x)]


def _first_beta(beta: float | Literal["auto", "paper"], rule: str, features: int) -> float:
    if beta == "auto":
        return MARGIN_BETA if rule == "margin" else Settings.beta
    return paper_beta(features) if beta == "paper" else beta


def _voted(model: Model, train: Samples) -> tuple[SoftwareEngine, NDArray[np.bool_], NDArray[np.int64]]:
    """The model's engine, and the votes and classes of a capped part of the training data."""
    widest = max(model.settings.perceptrons, model.settings.features)
    part = train.take(spread_rows(len(train), min(_VALIDATION_SAMPLES, _VALIDATION_CELLS // widest)))
    engine = model.software_engine()
    engine.configure(model.settings)
    model.set_thresholds(engine, part.x)
    return engine, engine.votes(model.encode(part.x)), model.training_classes(part)


def _best_for_gibbs(candidates: Sequence[Model], train: Samples, choose_beta: bool) -> Model:
    def validated(model: Model) -> tuple[float, Model]:
        betas = BETA_GRID if choose_beta else (model.settings.beta,)
        engine, votes, classes = _voted(model, train)
        shares = 1 / np.bincount(classes)[classes] if model.settings.balanced else None
        losses = np.average(gibbs_mistakes(engine, votes, classes, betas), axis=1, weights=shares)
        best = best_index(losses)
        return float(losses[best]), replace(model, settings=replace(model.settings, beta=betas[best]))

    return min(map(validated, candidates), key=lambda result: result[0])[1]


def _best_for_margin(candidates: Sequence[Model], train: Samples, choose_margin: bool) -> Model:
    """The encoder first, and then the margin. The passes are the default, so their number changes neither choice."""

    def best_of(model_groups: Sequence[Sequence[Model]]) -> Model:
        """The models of a group share their votes."""
        wrong = []
        for group in model_groups:
            _, votes, classes = _voted(group[0], train)
            wrong += [margin_mistakes(model.settings, Schedule(), votes, classes) for model in group]
            shares = sample_shares(group[0].settings, classes)
        return [model for group in model_groups for model in group][clear_winner(wrong, shares)]

    best = best_of([[model] for model in candidates]) if len(candidates) > 1 else candidates[0]
    margins = [replace(best, settings=replace(best.settings, margin=margin)) for margin in _MARGINS]
    return best_of([margins]) if choose_margin else best
