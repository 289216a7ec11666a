"""The model file: an .npz archive of a JSON header and plain arrays. docs/model-file.md describes it."""

import io
import json
import math
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from .data import Columns
from .data.npz import read_arrays
from .encoders import QUANTISERS, WEIGHTED, Encoder, Quantiser, Standardiser
from .engine import Tallies, checked_tallies, checked_thresholds
from .errors import InputError, check_range
from .files import atomic_write
from .labels import Label, Labels
from .model import Model
from .schedule import Schedule
from .spec import Convolution, Settings

FORMAT_VERSION = 2
# What format 1 took for granted.
_FORMAT_1_SETTINGS = {"margin": Settings.margin, "convolution": None}
_FORMAT_1_HEADER = {"schedule": asdict(Schedule()), "snapshots": 0, "columns": None}


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model to exactly this path. A failure leaves any file that was there unharmed."""
    encoder = model.encoder
    header = {
        "settings": asdict(model.settings),
        "schedule": asdict(model.schedule),
        "snapshots": model.tallies.snapshots,
        "encoder": {"kind": encoder.kind, "columns": encoder.columns},
        "labels": model.labels.names,
        "positive": model.labels.positive,
        "columns": None if model.columns is None else model.columns.to_json(),
    }
    arrays: dict[str, Any] = {
        "format_version": np.array(FORMAT_VERSION),
        "header": np.array(json.dumps(header)),
        "fires": model.tallies.fires.astype(np.uint32),
        "counts": model.tallies.counts.astype(np.uint32),
    }
    if model.thresholds is not None:
        arrays["thresholds"] = model.thresholds.astype(np.uint8)
    if isinstance(encoder, Quantiser):
        arrays |= {"sources": encoder.sources, "cuts": encoder.cuts}
    else:
        arrays |= {"centres": encoder.centres, "scales": encoder.scales}
    # Packed in memory, since zipfile trusts a stream's position, and that of /dev/null never moves.
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    with atomic_write(Path(path)) as stream:
        stream.write(archive.getvalue())


def load_model(path: str | os.PathLike[str]) -> Model:
    # The version comes first: nothing else in a data file, or in a newer model, need be readable.
    version = read_arrays(Path(path), wanted={"format_version"}).get("format_version")
    if version is None or version.shape != () or version.dtype.kind not in "iu" or version < 1:
        raise InputError(f"{path} is not a model file: it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}; "
            "upgrade gibbs-ensemble"
        )
    arrays = read_arrays(Path(path))
    try:
        return _model(arrays)
    except KeyError as error:
        raise InputError(f"{path} is damaged: {error} is missing") from error
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _model(arrays: dict[str, Any]) -> Model:
    header = json.loads(str(arrays["header"]))
    if arrays["format_version"] == 1:
        header = _from_format_1(header)
    shape = header["settings"]["convolution"]
    settings = _whole(
        Settings, header["settings"] | {"convolution": None if shape is None else _whole(Convolution, shape)}
    )
    encoder = _encoder(header["encoder"], arrays, settings)
    positive = header["positive"]
    labels = Labels(_labels(header["labels"]), None if positive is None else _labels(positive))
    _require(len(labels.names) == settings.classes, "there is not one label for each class")
    _require(positive is None or settings.classes == 2, "positive labels need two classes")
    tallies = checked_tallies(settings, Tallies(arrays["fires"], arrays["counts"], header["snapshots"]))
    calibrated = "thresholds" in arrays or (settings.convolution and tallies.counts.any())
    thresholds = checked_thresholds(settings, arrays["thresholds"]) if calibrated else None
    columns = None if header["columns"] is None else Columns.from_json(header["columns"])
    _require(columns is None or columns.width == encoder.columns, "the table's columns do not fit the encoder")
    return Model(settings, encoder, labels, tallies, thresholds, _whole(Schedule, header["schedule"]), columns)


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    _require(header["rule"] == "gibbs", f"the rule {header['rule']!r} is unknown")
    return header | _FORMAT_1_HEADER | {"settings": header["settings"] | _FORMAT_1_SETTINGS | {"rule": "gibbs"}}


def _whole(kind: Any, saved: dict[str, Any]) -> Any:
    """A missing field must not take its default: another seed means other perceptrons."""
    return kind(**{field.name: saved[field.name] for field in fields(kind)})


def _labels(names: Any) -> tuple[Label, ...]:
    valid = isinstance(names, list) and all(isinstance(name, str | int) or math.isfinite(name) for name in names)
    _require(valid and len(set(names)) == len(names), "the labels are not distinct numbers or texts")
    return tuple(names)


def _encoder(header: dict[str, Any], arrays: dict[str, Any], settings: Settings) -> Encoder:
    kind, shape = header["kind"], (settings.features,)
    if kind == Standardiser.kind:
        centres, scales = arrays["centres"], arrays["scales"]
        _require(centres.shape == scales.shape == shape, "the encoder does not fit the settings")
        _require(np.isfinite(centres).all() and (scales > 0).all(), "the encoder's centres or scales are invalid")
        return Standardiser(centres, scales)
    _require(kind in (*QUANTISERS, WEIGHTED), f"the encoder {kind!r} is unknown")
    columns = check_range("the encoder's columns", header["columns"], 1, 1 << 31)
    sources, cuts = arrays["sources"], arrays["cuts"]
    fits = sources.shape == shape and cuts.shape == (*shape, (1 << settings.planes) - 1)
    _require(
        fits and sources.dtype.kind in "iu" and cuts.dtype.kind == "f",
        "the encoder does not fit the settings",
    )
    _require(((sources >= 0) & (sources < columns)).all(), "the encoder reads a column that is not there")
    _require(not np.isnan(cuts).any() and (cuts[:, 1:] >= cuts[:, :-1]).all(), "the encoder's cuts do not rise")
    return Quantiser(kind, columns, sources, cuts)


def _require(condition: object, damage: str) -> None:
    if not condition:
        raise ValueError(damage)
