"""The frames on the two AXI4-Stream ports. Their layout is the same on every core."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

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


def sample_frames(
    settings: Settings, opcode: Opcode, codes: NDArray[np.uint8], classes: NDArray[np.int64] | int = 0
) -> Beats:
    """A header, then each plane from the lowest, with feature j in bit j % 32 of the plane's beat j // 32."""
    plane_beats = ceil_div(settings.features, BEAT_BITS)
    planes = np.zeros((len(codes), settings.planes, plane_beats * BEAT_BITS // 8), dtype=np.uint8)
    for plane in range(settings.planes):
        packed = np.packbits(codes & (1 << plane), axis=1, bitorder="little")
        planes[:, plane, : packed.shape[1]] = packed
    frames = np.empty((len(codes), 1 + settings.planes * plane_beats), dtype=np.uint32)
    frames[:, 0] = classes << LABEL_SHIFT | opcode
    frames[:, 1:] = planes.view("<u4").reshape(len(codes), frames.shape[1] - 1)
    return frames


def reply_beats(settings: Settings, opcode: Opcode) -> int:
    """The length of the frame that answers a sample."""
    vote_beats = ceil_div(settings.perceptrons, BEAT_BITS)
    return {Opcode.LEARN: 0, Opcode.PREDICT: settings.classes + 1, Opcode.VOTES: vote_beats}[opcode]


def parse_predictions(frames: Beats) -> Prediction:
    """A signed score for each class, then the winning class."""
    return Prediction(frames[:, -1].astype(np.int64), frames[:, :-1].astype(np.int32).astype(np.int64))


def parse_votes(settings: Settings, frames: Beats) -> NDArray[np.bool_]:
    """Perceptron i is bit i % 32 of beat i // 32."""
    as_bytes = np.ascontiguousarray(frames, dtype="<u4").view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=settings.perceptrons, bitorder="little").astype(np.bool_)
