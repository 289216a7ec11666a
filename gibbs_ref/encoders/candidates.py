"""The encoders that a new model may take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..spec import MAX_FEATURES
from .encoder import QUANTISERS, WEIGHTED, Encoder, Quantiser, fit_encoder, image_thresholds, with_bias
from .weighted import weighted_thermometer

_THERMOMETER_FEATURES = 1024
# Two columns and their bias give only 16 different perceptrons, too few for a boundary that bends.
_FEW_COLUMNS = 2


def named_encoder(kind: str, x: NDArray[Any], classes: NDArray[np.int64], planes: int, most: int | None) -> Encoder:
    room = most or _THERMOMETER_FEATURES
    if kind == WEIGHTED:
        # Where no column stands out, all get the same weight.
        return weighted_thermometer(x, classes, room) or fit_encoder("thermometer", x, max_features=room)
    if kind not in (*QUANTISERS, "float"):
        raise InputError(f"the encoder must be auto or one of {', '.join(QUANTISERS)}, {WEIGHTED}, not {kind}")
    return fit_encoder(kind, x, planes=planes, max_features=room)


def auto_encoders(
    x: NDArray[Any], classes: NDArray[np.int64], planes: int, fewest: int, most: int | None, *, margin_rule: bool
) -> tuple[Sequence[Encoder], Sequence[Encoder]]:
    """The usual candidates, and the special ones for tables, which must be clearly better to be taken.

    They have from `fewest` to `most` features, unless none has. The margin rule's first choice is planes with a bias,
    or a thermometer if the columns are few.
    """
    usual = [named_encoder(kind, x, classes, planes, most) for kind in QUANTISERS]
    special: list[Encoder] = []
    if x.ndim == 2:
        assert isinstance(usual[0], Quantiser)
        biased = with_bias(usual[0], min(most or MAX_FEATURES, MAX_FEATURES))
        if biased.features > usual[0].features:
            (usual if margin_rule else special).insert(0, biased)
        if margin_rule and x.shape[1] <= _FEW_COLUMNS:
            usual.sort(key=lambda encoder: encoder.kind != "thermometer")
        if x.shape[1] > 1 and (weighted := weighted_thermometer(x, classes, most or _THERMOMETER_FEATURES)):
            special.append(weighted)

    def fitting(encoders: list[Encoder]) -> list[Encoder]:
        return [encoder for encoder in encoders if fewest <= encoder.features <= (most or MAX_FEATURES)]

    return (fitting(usual), fitting(special)) if fitting(usual) else (fitting(special) or usual, [])


def image_encoders(kind: str, x: NDArray[Any]) -> Sequence[Encoder]:
    """For convolutional perceptrons."""
    if kind not in ("auto", "threshold"):
        raise InputError(
            f"convolutional perceptrons take one bit a pixel: the encoder is auto or threshold, not {kind}"
        )
    return image_thresholds(x) if kind == "auto" else [fit_encoder(kind, x)]
