"""What `--model` adds to the C driver: the settings, the encoder, and the names of classes and readings."""

import json
import zlib

from gibbs_ref import Model
from gibbs_ref.encoders import Quantiser

from .c_text import c_integers, c_strings
from .integer_encoder import IntegerEncoder
from .template import describe_model, filled


def model_tag(model: Model | None) -> int:
    """Stands for what codes and class numbers mean, so that a saved model is never used with another encoder."""
    if model is None:
        return 0
    encoder, labels = _encoder(model), model.labels
    tables = [table.tolist() for table in (encoder.sources, encoder.least, encoder.cuts)]
    return zlib.crc32(json.dumps([tables, labels.names, labels.positive], default=str).encode()) or 1


def model_declarations(name: str, model: Model) -> str:
    return filled(
        "model.h",
        name,
        model=describe_model(model),
        readings=_encoder(model).readings,
        features=model.settings.features,
        classes=model.settings.classes,
    )


def model_definitions(name: str, model: Model) -> str:
    encoder, settings = _encoder(model), model.settings
    values = {key: int(getattr(settings, key)) for key in ("seed", "features", "planes", "perceptrons", "classes")}
    values |= {"beta": settings.beta_code, "balanced": int(settings.balanced)}
    values |= {"rule": int(settings.margin_rule), "margin": settings.margin_code}
    if settings.convolution:
        values |= vars(settings.convolution) | {"filters": settings.filters}
    columns, categories = zip(*_readings(model), strict=True)
    return filled(
        "model.c",
        name,
        settings="\n".join(f"    .{key} = {value}u," for key, value in values.items()),
        labels=c_strings(map(str, model.labels.names)),
        positive_labels=c_strings([*map(str, model.labels.positive or ()), None]),
        columns=c_strings(columns),
        categories=c_strings(categories),
        levels=encoder.cuts.shape[1],
        sources=c_integers(encoder.sources.tolist()),
        least=c_integers(encoder.least.tolist()),
        cuts="\n".join(map(c_integers, encoder.cuts.tolist())),
    )


def _encoder(model: Model) -> IntegerEncoder:
    assert isinstance(model.encoder, Quantiser)  # no core holds a float model
    return IntegerEncoder.of(model.encoder)


def _readings(model: Model) -> list[tuple[str | None, str | None]]:
    """The column of each reading, and its category if the column holds text."""
    if (columns := model.columns) is None:
        return [(None, None)] * model.encoder.columns
    names = columns.names or (None,) * len(columns)
    return [(name, text) for name, texts in zip(names, columns.categories, strict=True) for text in texts or (None,)]
