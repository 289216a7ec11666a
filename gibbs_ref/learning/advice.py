"""Find out on the training data whether another rule would clearly do better."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data import Samples
from ..encoders.encoder import spread_rows
from ..engine import Tallies
from ..model import Model
from ..rules.validation import sample_shares
from ..spec import Settings
from .tuning import candidate_models
from .validation import Validated, cross_validate, validation_part

_MOST_SAMPLES, _ENOUGH_HELD_OUT = 5000, 1000
_LEAST_GAIN, _STANDARD_ERRORS = 0.02, 2.5


class Advice(NamedTuple):
    """The accuracies are from cross-validation. If the model is balanced, they count every class alike."""

    settings: Settings
    """Those that were tried, with the better rule."""
    accuracy: float
    better_accuracy: float


def better_rule(model: Model, train: Samples, **options: Any) -> Advice | None:
    """`options` made the model in `new_model`. The rival takes them too, but for β, and is only roughly tuned."""
    if model.rule.rival is None or model.is_float:
        return None
    part = validation_part(train.take(spread_rows(len(train), _MOST_SAMPLES)), model)
    ours = cross_validate(model.blank(), part, enough=_ENOUGH_HELD_OUT)
    if not ours.wrong.any():
        return None
    shares = sample_shares(model.settings, ours.classes)
    if shares @ ours.wrong < _LEAST_GAIN:
        return None
    options |= {"rule": model.rule.rival, "beta": "auto", "balanced": model.settings.balanced}

    def best_of(rivals: list[Model], *known: tuple[Model, Validated]) -> tuple[Model, Validated]:
        tried = [(rival, cross_validate(rival, part, enough=_ENOUGH_HELD_OUT)) for rival in rivals]
        return min([*known, *tried], key=lambda pair: shares @ pair[1].wrong)

    rival, theirs = best_of(_rivals(model, part, options))
    guesses = [replace(rival, settings=settings) for settings in rival.rule.second_guesses(rival.settings)]
    rival, theirs = best_of(guesses, (rival, theirs))
    if not _is_clearly_better(theirs, ours, shares):
        return None
    return Advice(rival.settings, float(shares @ ~ours.wrong), float(shares @ ~theirs.wrong))


def _rivals(model: Model, part: Samples, options: dict[str, Any]) -> list[Model]:
    """The other rule with its own first choice of encoder, and with the model's if that is of another kind."""
    first = candidate_models(part, model.labels, options).usual[0]
    if first.encoder.kind == model.encoder.kind:
        return [first]
    settings = replace(first.settings, features=model.settings.features, planes=model.settings.planes)
    return [first, replace(model, settings=settings, tallies=Tallies.zeros(settings))]


def _is_clearly_better(theirs: Validated, ours: Validated, shares: NDArray[np.float64]) -> bool:
    """A balanced model must not gain at the price of plain accuracy, which is what a user then sees."""
    gains = (ours.wrong.astype(np.float64) - theirs.wrong) * shares
    needed = max(_LEAST_GAIN, _STANDARD_ERRORS * float(np.linalg.norm(gains)))
    return bool(gains.sum() >= needed and theirs.wrong.sum() <= ours.wrong.sum())
