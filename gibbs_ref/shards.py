"""Under the gibbs rule tallies add up, so models can be merged and samples forgotten, exactly."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from .batches import Progress, silent
from .data import Samples
from .engine import Tallies
from .errors import InputError
from .learner import Learner
from .model import Model
from .spec import TALLY_MAX


def merge(*models: Model, names: Sequence[object] | None = None) -> Model:
    """The model that has learned what all of these have. `names` are for errors, and by default number the models."""
    if not models:
        raise InputError("merging needs at least one model")
    names = names or [f"model {number}" for number in range(1, len(models) + 1)]
    first = models[0]
    for name, model in zip(names, models, strict=True):
        _check_adds_up(model, f"{name} cannot be merged")
        if differences := _differences(first, model):
            raise InputError(
                f"{names[0]} and {name} cannot be merged: they differ in {'; '.join(differences)}. "
                "Learn every shard like one model, with `gibbs fit --like` or `blank()`"
            )
    counts = np.sum([model.tallies.counts for model in models], axis=0)
    if counts.max() > TALLY_MAX:
        raise InputError(
            f"the models cannot be merged: the class {first.labels.names[counts.argmax()]!r} would have "
            f"{counts.max():,} samples, and the tallies hold {TALLY_MAX:,}"
        )
    fires = np.zeros_like(first.tallies.fires, dtype=np.int64)
    for model in models:
        fires += model.tallies.fires
    return replace(first, tallies=Tallies(fires, counts))


def forget(model: Model, samples: Samples, *, progress: Progress = silent) -> Model:
    """The model as if it had never learned the samples. Its encoder, β and thresholds stay as they were chosen."""
    _check_adds_up(model, "the model cannot forget")
    learner = Learner(model.blank(), progress=progress)
    learner.learn(samples)
    held, gone = model.tallies, learner.model().tallies
    fires, counts = held.fires - gone.fires, held.counts - gone.counts
    for label, has, loses, left in zip(model.labels.names, held.counts, gone.counts, fires, strict=True):
        if loses > has:
            raise InputError(f"the model cannot forget {loses:,} samples of the class {label!r}: it holds {has:,}")
        if left.min() < 0 or left.max() > has - loses:
            raise InputError(
                f"the model cannot forget these samples: some of the class {label!r} were never learned, "
                "or are forgotten already"
            )
    return replace(model, tallies=Tallies(fires, counts))


def _check_adds_up(model: Model, refusal: str) -> None:
    if model.settings.margin_rule:
        raise InputError(
            f"{refusal}: it learned by the margin rule, whose counters depend on the order of the samples; "
            "only the tallies of the gibbs rule add up"
        )


def _differences(a: Model, b: Model) -> list[str]:
    found = [f"{name} ({ours} and {theirs})" for name, ours, theirs in _unequal_fields(a.settings, b.settings)]
    if a.encoder.kind != b.encoder.kind:
        found.append(f"the encoder ({a.encoder.kind} and {b.encoder.kind})")
    elif _unequal_fields(a.encoder, b.encoder):
        found.append("the encoder, which was fitted on other data")
    if a.labels.positive != b.labels.positive:
        found.append(f"the positive labels ({a.labels.positive} and {b.labels.positive})")
    elif a.labels != b.labels:
        found.append(f"the labels ({list(a.labels.names)} and {list(b.labels.names)})")
    if a.columns != b.columns:
        found.append("the table's columns")
    if not np.array_equal(np.asarray(a.thresholds), np.asarray(b.thresholds)):
        found.append("the filters' thresholds")
    return found


def _unequal_fields(a: Any, b: Any) -> list[tuple[str, Any, Any]]:
    pairs = [(field.name, getattr(a, field.name), getattr(b, field.name)) for field in fields(a)]
    return [(name, ours, theirs) for name, ours, theirs in pairs if not np.array_equal(ours, theirs)]
