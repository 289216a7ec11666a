"""Under the gibbs rule tallies add up, so models can be merged and samples forgotten, exactly."""

import logging
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import combinations
from typing import Any

import numpy as np

from ..batches import Progress, silent
from ..data import Samples
from ..engine import Tallies
from ..errors import InputError
from ..model import Model
from ..model.ledger import WITHHELD, Ledger
from ..model.outline import Outline, spelled_shape
from ..spec import TALLY_MAX
from .learner import Learner

_log = logging.getLogger(__name__)


def merge(*models: Model, names: Sequence[object] | None = None) -> Model:
    """The model that has learned what all of these have.

    Parameters
    ----------
    models : models of the gibbs rule that differ only in what they have learned, as copies from `Model.blank` do.
    names : what errors call each model. By default they are numbered.
    """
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
    ledgers = [model.current_ledger() for model in models]
    for a, b in combinations(range(len(models)), 2):
        # Two files of an older format cannot show that they are more than alike.
        if models[a].ledger or models[b].ledger:
            complete = all(len(ledgers[each].digests) == models[each].train_samples for each in (a, b))
            _check_apart(f"{names[a]} and {names[b]}", ledgers[a], ledgers[b], complete=complete)
    merged = replace(first, tallies=added_tallies(models), outline=_outline(models), ledger=Ledger.joined(ledgers))
    # Models with one encoder and β have scores on one scale, so the calibration of any of them serves.
    return replace(merged, calibration=next((model.calibration for model in models if model.calibration), None))


def added_tallies(models: Sequence[Model]) -> Tallies:
    counts = np.sum([model.tallies.counts for model in models], axis=0)
    if counts.max() > TALLY_MAX:
        raise InputError(
            f"the models cannot be merged: the class {models[0].labels.names[counts.argmax()]!r} would have "
            f"{counts.max():,} samples, and the tallies hold {TALLY_MAX:,}"
        )
    fires = np.zeros_like(models[0].tallies.fires, dtype=np.int64)
    for model in models:
        fires += model.tallies.fires
    return Tallies(fires, counts)


def forget(model: Model, samples: Samples, *, progress: Progress = silent) -> Model:
    """The model as if it had never learned the samples. Its encoder, β, calibration and thresholds stay.

    Parameters
    ----------
    model : a model of the gibbs rule that has not been halved.
    samples : samples that it has learned, with the same labels.
    progress : called with a step's name, the work done and the total.
    """
    _check_adds_up(model, "the model cannot forget")
    ledger = model.current_ledger()
    if ledger.halved:
        raise InputError("the model cannot forget: its tallies were halved, so a sample no longer counts as one")
    learner = Learner(model.blank(), progress=progress)
    learner.learn(samples)
    gone = learner.model()
    digests = gone.current_ledger().digests
    tallies = _subtracted(model, gone.tallies)
    if (missing := ledger.lacks(digests)).sum() > model.train_samples - len(ledger.digests):
        raise InputError(
            f"the model cannot forget these samples: {missing.sum():,} of the {len(missing):,} were never learned, "
            f"or are forgotten already; the first is sample {missing.argmax()}, counting from 0"
        )
    rest = Ledger.of(tallies, ledger.after_forgetting(digests, int(tallies.counts.sum())))
    return replace(model, tallies=tallies, ledger=model.ledger and rest)


def halve(model: Model) -> Model:
    """The model with room for more samples: those that it holds count half, and can no longer be forgotten.

    Parameters
    ----------
    model : a model of the gibbs rule.
    """
    learner = Learner(model)
    learner.engine.halve()
    return learner.model()


def _subtracted(model: Model, gone: Tallies) -> Tallies:
    held = model.tallies
    fires, counts = held.fires - gone.fires, held.counts - gone.counts
    for label, has, loses, left in zip(model.labels.names, held.counts, gone.counts, fires, strict=True):
        if loses > has:
            raise InputError(f"the model cannot forget {loses:,} samples of the class {label!r}: it holds {has:,}")
        if left.min() < 0 or left.max() > has - loses:
            raise InputError(
                f"the model cannot forget these samples: some of the class {label!r} were never learned, "
                "or are forgotten already"
            )
    return Tallies(fires, counts)


def _check_apart(both: str, ours: Ledger, theirs: Ledger, *, complete: bool) -> None:
    """With `complete` ledgers, every sample has a digest."""
    overlap = ours.overlap(theirs)
    related = bool(ours.origins & theirs.origins - {WITHHELD}) and (overlap.samples > 0 or not complete)
    perhaps_related = WITHHELD in ours.origins | theirs.origins and (overlap.whole or overlap.unlikely)
    if related or perhaps_related or (overlap.whole and overlap.unlikely):
        raise InputError(
            f"{both} cannot be merged: some samples would count twice, as one holds the other's, or both go on from "
            "the same. Start each shard empty, with `gibbs fit --like` or `blank()`, and give it samples of its own"
        )
    if overlap.unlikely:
        _log.warning("%s have %d samples in common, which count once for each", both, overlap.samples)


def _outline(models: Sequence[Model]) -> Outline | None:
    outlines = [model.outline for model in models if model.outline]
    if len(outlines) < len(models):
        return None
    return replace(outlines[0], whole_numbers=all(outline.whole_numbers for outline in outlines))


def _check_adds_up(model: Model, refusal: str) -> None:
    if not model.rule.adds_up:
        raise InputError(
            f"{refusal}: it learned by {model.rule.title}, whose counters depend on the order of the samples; "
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
    elif a.labels.names != b.labels.names:
        found.append(f"the labels ({list(a.labels.names)} and {list(b.labels.names)})")
    if a.outline and b.outline and not a.outline.takes_shape(b.outline.shape):
        found.append(f"the samples' shape ({spelled_shape(a.outline.shape)} and {spelled_shape(b.outline.shape)})")
    if a.columns != b.columns:
        found.append("the table's columns")
    if not np.array_equal(np.asarray(a.thresholds), np.asarray(b.thresholds)):
        found.append("the filters' thresholds")
    return found


def _unequal_fields(a: Any, b: Any) -> list[tuple[str, Any, Any]]:
    pairs = [(field.name, getattr(a, field.name), getattr(b, field.name)) for field in fields(a)]
    return [(name, ours, theirs) for name, ours, theirs in pairs if not np.array_equal(ours, theirs)]
