"""What `--model` adds to the C driver: the settings, the encoder, and the names of classes and readings."""

import json
import zlib

from gibbs_ref import Model
from gibbs_ref.encoders.encoder import Quantiser

from ..gateware.front_ends.registry import front_end_of
from ..gateware.rules.registry import RULES
from ..register_map import values_with
from .c_text import INT32_MAX, INT32_MIN, c_integers, c_strings
from .float_encoder import float_cuts
from .integer_encoder import IntegerEncoder
from .template import describe_model, filled


def model_tag(model: Model | None, blob_format: int = 2) -> int:
    """Stands for what codes and class numbers mean, so that a saved model is never used with another encoder.

    Blobs hold it, so what it covers can only change with their format. Format 1 has only the cuts' floors.
    """
    if model is None:
        return 0
    encoder, labels = IntegerEncoder.of(_quantiser(model)), model.labels
    tables = [table.tolist() for table in (encoder.sources, encoder.least, encoder.cuts)]
    meaning: list[object] = [tables, labels.names, labels.positive]
    if blob_format > 1:
        meaning += [float_cuts(_quantiser(model)).tolist(), _readings(model)]
    return zlib.crc32(json.dumps(meaning, default=str).encode()) or 1


def model_declarations(name: str, model: Model) -> str:
    return filled(
        "model.h",
        name,
        model=describe_model(model),
        readings=model.encoder.columns,
        features=model.settings.features,
        classes=model.settings.classes,
        integer_encoder=filled("integer_encoder.h", name) if _takes_integers(model) else "",
    )


def model_definitions(name: str, model: Model) -> str:
    quantiser, settings = _quantiser(model), model.settings
    values = values_with([*RULES, front_end_of(settings)], settings)
    columns, categories = zip(*_readings(model), strict=True)
    return filled(
        "model.c",
        name,
        settings="\n".join(f"    .{register.name.lower()} = {value}u," for register, value in values.items()),
        labels=c_strings(map(str, model.labels.names)),
        positive_labels=c_strings([*map(str, model.labels.positive or ()), None]),
        columns=c_strings(columns),
        categories=c_strings(categories),
        levels=quantiser.cuts.shape[1],
        sources=c_integers(quantiser.sources.tolist()),
        float_cuts="\n".join(map(c_integers, float_cuts(quantiser).tolist())),
        integer_encoder=_integer_encoder(name, quantiser) if _takes_integers(model) else "",
    )


def _integer_encoder(name: str, quantiser: Quantiser) -> str:
    encoder = IntegerEncoder.of(quantiser)
    cuts = "\n".join(map(c_integers, encoder.cuts.tolist()))
    return filled("integer_encoder.c", name, least=c_integers(encoder.least.tolist()), cuts=cuts)


def _takes_integers(model: Model) -> bool:
    """Whether an int32_t can hold the readings. It may, if the model does not record what it learned from."""
    if (outline := model.outline) is None:
        return True
    return outline.whole_numbers and bool(outline.ranges.min() >= INT32_MIN and outline.ranges.max() <= INT32_MAX)


def _quantiser(model: Model) -> Quantiser:
    assert isinstance(model.encoder, Quantiser)  # no core holds a float model
    return model.encoder


def _readings(model: Model) -> list[tuple[str | None, str | None]]:
    """The column of each reading, and its category if the column holds text."""
    if (columns := model.columns) is None:
        return [(None, None)] * model.encoder.columns
    names = columns.names or (None,) * len(columns)
    return [(name, text) for name, texts in zip(names, columns.categories, strict=True) for text in texts or (None,)]
