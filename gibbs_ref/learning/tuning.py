"""Make a new model, and choose on training data whatever the user leaves open."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data import Samples
from ..encoders.candidates import auto_encoders, image_encoders, named_encoder
from ..encoders.encoder import Encoder, spread_rows
from ..engine import Tallies
from ..engines.software import SoftwareEngine
from ..errors import InputError, check_range
from ..labels import Label, Labels
from ..model.model import Model, image_size, labels_of
from ..model.outline import Outline
from ..schedule import Schedule
from ..spec import MARGIN_BETA, MAX_FEATURES, MAX_PATCH, MAX_PERCEPTRONS, MAX_PLANES, Convolution, Settings, paper_beta
from .profile import BETA_GRID, best_index
from .validation import MarginFolds, clear_winner, gibbs_mistakes, sample_shares

_VALIDATION_SAMPLES = 10_000
_VALIDATION_CELLS = 1 << 27
# The first stands unless another is clearly better.
_MARGINS = (Settings.margin, 1.0, 4.0, 8.0, 16.0)
# A narrow margin is met once the few samples of a rare class are right, and repeating them then changes nothing.
_BALANCED_MARGINS = (*_MARGINS, 32.0, 64.0)
# A class is rare if another has this many times its samples.
_RARE_RATIO = 5
_PAPER_FEATURES = 3


def new_model(
    train: Samples,
    *,
    encoder: str | None = None,
    planes: int = 4,
    perceptrons: int = 1024,
    seed: int = 0,
    beta: float | Literal["auto", "paper"] = "auto",
    balanced: bool | Literal["auto"] = False,
    positive: Iterable[Label] | None = None,
    max_features: int | None = None,
    rule: str = "gibbs",
    margin: float | Literal["auto"] = "auto",
    epochs: int | None = None,
    convolutional: bool = False,
    patch: int | None = None,
    grid: int | None = None,
    shift: int = 0,
    max_patch: int = MAX_PATCH,
    classes: Iterable[Label] | None = None,
    exact_labels: bool = False,
) -> Model:
    """A model that has learned nothing yet, with its encoder, classes, β and margin chosen on `train`.

    `encoder` is planes (the default), thermometer, threshold, weighted, auto (the best of them), or float for the
    paper's arithmetic. Thermometers make up to `max_features` features, or 1024, and auto keeps within it if it can.
    `balanced` may be auto: true if a class is rare. `classes` lists the labels, in case `train` lacks some.
    With `exact_labels`, labels that differ only in case, spaces or punctuation are different classes.

    `convolutional` perceptrons take one bit a pixel: threshold cuts at the mean, and auto (their default) at the best
    of several levels. They number as many as whole filters give, up to `perceptrons`. `patch`, up to `max_patch`,
    and `grid` suit the images unless they are given.
    """
    train = Samples.checked(train.x, labels_of(train), columns=train.columns)
    if classes is None:
        labels = Labels.fit(labels_of(train), positive, exact=exact_labels)
    else:
        labels = Labels.among([np.asarray(label).item() for label in classes], positive, exact=exact_labels)
    planes = check_range("planes", planes, 1, MAX_PLANES)
    perceptrons = check_range("perceptrons", perceptrons, 1, MAX_PERCEPTRONS)
    check_range("the values in a sample", train.x[0].size, 1, MAX_FEATURES)
    if max_features is not None:
        max_features = check_range("max_features", max_features, 1, sys.maxsize)
    schedule, shape = Schedule(epochs=epochs, shift=shift), None
    _check_applies("the margin rule", rule == "margin", margin=margin != "auto", epochs=epochs not in (None, 1))
    _check_applies("the margin rule with convolutional perceptrons", rule == "margin" and convolutional, shift=shift)
    _check_applies("convolutional perceptrons", convolutional, patch=patch is not None, grid=grid is not None)
    if rule == "margin" and beta == "paper":
        raise InputError("the paper's beta is for the gibbs rule only")

    classes_of = labels.known_classes(labels_of(train))
    if balanced == "auto":
        counts = np.bincount(classes_of)
        balanced = bool(counts.max() >= _RARE_RATIO * counts[counts > 0].min())
    elif isinstance(balanced, str):
        raise InputError(f"balanced must be True, False or auto, not {balanced!r}")
    usual: Sequence[Encoder]
    special: Sequence[Encoder] = []
    if convolutional:
        shape = Convolution.suiting(*image_size(train.x), perceptrons, patch=patch, grid=grid, max_patch=max_patch)
        perceptrons, usual = shape.usable(perceptrons), image_encoders(encoder or "auto", train.x)
    elif encoder == "auto":
        fewest = _PAPER_FEATURES if beta == "paper" else 1
        usual, special = auto_encoders(train.x, classes_of, planes, fewest, max_features, margin_rule=rule == "margin")
    else:
        usual = [named_encoder(encoder or "planes", train.x, classes_of, planes, max_features)]

    outline = Outline.of(train.x)

    def model_with(fitted: Encoder) -> Model:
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
        return Model(settings, fitted, labels, Tallies.zeros(settings), None, schedule, train.columns, outline)

    candidates = [model_with(fitted) for fitted in (*usual, *special)]
    choose = margin == "auto" if rule == "margin" else beta == "auto"
    if not choose and len(candidates) == 1:
        return candidates[0]
    part = _validation_part(candidates, train)
    if rule == "margin":
        return _best_for_margin(candidates, part, choose)
    return _best_for_gibbs(candidates[: len(usual)], candidates[len(usual) :], part, choose)


def _check_applies(scope: str, applies: bool, **given: object) -> None:
    if not applies and (name := next((name for name, is_given in given.items() if is_given), None)):
        raise InputError(f"{name} is a setting of {scope} only")


def _first_beta(beta: float | Literal["auto", "paper"], rule: str, features: int) -> float:
    if beta == "auto":
        return MARGIN_BETA if rule == "margin" else Settings.beta
    return paper_beta(features) if beta == "paper" else beta


def _validation_part(candidates: Sequence[Model], train: Samples) -> Samples:
    widest = max(max(model.settings.perceptrons, model.settings.features) for model in candidates)
    return train.take(spread_rows(len(train), min(_VALIDATION_SAMPLES, _VALIDATION_CELLS // widest)))


def _voted(model: Model, part: Samples) -> tuple[SoftwareEngine, NDArray[np.bool_]]:
    engine = model.software_engine()
    engine.configure(model.settings)
    model.set_thresholds(engine, part.x)
    return engine, engine.votes(model.encode(part.x))


class _Validated(NamedTuple):
    model: Model
    loss: float
    wrong: NDArray[np.bool_]


def _best_for_gibbs(usual: Sequence[Model], special: Sequence[Model], part: Samples, choose_beta: bool) -> Model:
    """The best of the usual candidates, unless a special one is clearly better."""
    classes = usual[0].training_classes(part)

    def validated(model: Model) -> _Validated:
        betas = BETA_GRID if choose_beta else (model.settings.beta,)
        wrong = gibbs_mistakes(*_voted(model, part), classes, betas)
        shares = 1 / np.bincount(classes)[classes] if model.settings.balanced else None
        losses = np.average(wrong, axis=1, weights=shares)
        best = best_index(losses)
        return _Validated(replace(model, settings=replace(model.settings, beta=betas[best])), losses[best], wrong[best])

    results = [min(map(validated, usual), key=lambda result: result.loss)]
    results += map(validated, special if results[0].wrong.any() else [])
    return results[clear_winner([r.wrong for r in results], sample_shares(usual[0].settings, classes))].model


def _best_for_margin(candidates: Sequence[Model], part: Samples, choose_margin: bool) -> Model:
    """The encoder first, and then the margin. The passes are the default, so their number changes neither choice."""
    first, classes = candidates[0], candidates[0].training_classes(part)
    if len(classes) < 2:
        return first
    folds, shares = MarginFolds(first.settings, Schedule(), classes), sample_shares(first.settings, classes)
    wrong = [folds.mistakes(first.settings, _voted(first, part)[1])]
    if not wrong[0].any():
        return first
    wrong += [folds.mistakes(model.settings, _voted(model, part)[1]) for model in candidates[1:]]
    winner = clear_winner(wrong, shares)
    best = candidates[winner]
    if not choose_margin:
        return best
    tried = _BALANCED_MARGINS if best.settings.balanced else _MARGINS
    votes, margins = _voted(best, part)[1], [replace(best.settings, margin=margin) for margin in tried]
    wrong = [wrong[winner], *(folds.mistakes(settings, votes) for settings in margins[1:])]
    return replace(best, settings=margins[clear_winner(wrong, shares)])
