"""The frames on the two AXI4-Stream ports. Their layout is the same on every core."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbs_ref import Prediction, Settings

from .spec import ceil_div

BEAT_BITS = 32
LABEL_SHIFT = 16

Beats = NDArray[np.uint32]
"""Frames of one length: a row for each frame."""


class Opcode(IntEnum):
    """The low half of a sample frame's first beat."""

    LEARN = 1
    PREDICT = 2
    VOTES = 3
    RELEARN = 4
    SURVEY = 5


def sample_frames(settings: Settings, opcode: Opcode, codes: NDArray[np.uint8], classes: ArrayLike = 0) -> Beats:
    """A header, then each plane from the lowest, with feature j in bit j % 32 of the plane's beat j // 32.

    An image for convolutional perceptrons goes line by line from the top, each line as a plane of its own.
    """
    if shape := settings.convolution:
        lines = _packed(codes.reshape(-1, shape.width), 1)
        body = lines.reshape(len(codes), shape.height * lines.shape[1])
    else:
        body = _packed(codes, settings.planes)
    frames = np.empty((len(codes), 1 + body.shape[1]), dtype=np.uint32)
    frames[:, 0] = np.asarray(classes, dtype=np.int64) << LABEL_SHIFT | opcode
    frames[:, 1:] = body
    return frames


def _packed(codes: NDArray[np.uint8], planes: int) -> Beats:
    plane_beats = ceil_div(codes.shape[1], BEAT_BITS)
    as_bytes = np.zeros((len(codes), planes, plane_beats * BEAT_BITS // 8), dtype=np.uint8)
    for plane in range(planes):
        packed = np.packbits(codes & (1 << plane), axis=1, bitorder="little")
        as_bytes[:, plane, : packed.shape[1]] = packed
    return as_bytes.view("<u4").reshape(len(codes), planes * plane_beats)


def reply_beats(settings: Settings, opcode: Opcode) -> int:
    """The length of the frame that answers a sample."""
    vote_beats = ceil_div(settings.perceptrons, BEAT_BITS)
    return {Opcode.PREDICT: settings.classes + 1, Opcode.VOTES: vote_beats}.get(opcode, 0)


def parse_predictions(frames: Beats) -> Prediction:
    """A signed score for each class, then the winning class."""
    return Prediction(frames[:, -1].astype(np.int64), frames[:, :-1].astype(np.int32).astype(np.int64))


def parse_votes(settings: Settings, frames: Beats) -> NDArray[np.bool_]:
    """Perceptron i is bit i % 32 of beat i // 32."""
    as_bytes = np.ascontiguousarray(frames, dtype="<u4").view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=settings.perceptrons, bitorder="little").astype(np.bool_)
