"""Families of random members for the float `Ensemble`. Each maps samples to an output for every member."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..batches import batches
from ..engines.floating import gaussian_weights
from ..errors import InputError, check_range
from ..spec import MAX_FEATURES, MAX_PERCEPTRONS, SEED_BITS

_MAX_SEED = (1 << SEED_BITS) - 1


def _flattened(x: NDArray[Any], features: int) -> NDArray[Any]:
    rows = x.reshape(len(x), -1)
    if rows.shape[1] != features:
        raise InputError(f"these members take {features} values a sample, and the data has {rows.shape[1]}")
    return rows


def _layer(random: np.random.RandomState, members: int, inputs: int, outputs: int) -> NDArray[np.float32]:
    """Gaussian weights, scaled so that a unit's output is about as large as its inputs."""
    return (random.standard_normal((members, inputs, outputs)) / math.sqrt(inputs)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Perceptrons:
    """Perceptrons through the origin.

    Parameters
    ----------
    weights : a row for each perceptron. Its type sets the precision.
    """

    weights: NDArray[np.floating]

    @classmethod
    def random(cls, features: int, count: int, *, seed: int = 0) -> Self:
        """The paper's members: those of `FloatEngine` with the same seed.

        Parameters
        ----------
        features : the values in a sample.
        count : the number of perceptrons.
        seed : picks their weights.
        """
        features = check_range("features", features, 1, MAX_FEATURES)
        count = check_range("count", count, 1, MAX_PERCEPTRONS)
        return cls(gaussian_weights(check_range("seed", seed, 0, _MAX_SEED), count, features))

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        rows = _flattened(x, self.weights.shape[1])
        return rows.astype(np.result_type(self.weights, np.float32), copy=False) @ self.weights.T


class MultilayerPerceptrons:
    """Random networks with ReLU layers, one output and no biases.

    Parameters
    ----------
    features : the values in a sample.
    count : the number of networks.
    hidden : the width of each hidden layer.
    seed : picks their weights.
    """

    def __init__(self, features: int, count: int, *, hidden: Sequence[int] = (8,), seed: int = 0) -> None:
        if not len(hidden):
            raise InputError("hidden must give the width of at least one layer")
        count = check_range("count", count, 1, MAX_PERCEPTRONS)
        widths = [check_range("features", features, 1, MAX_FEATURES)]
        widths += [check_range("a hidden layer's width", width, 1, MAX_FEATURES) for width in hidden]
        random = np.random.RandomState(check_range("seed", seed, 0, _MAX_SEED))
        self._layers = [_layer(random, count, inputs, outputs) for inputs, outputs in pairwise([*widths, 1])]
        self._units = count * max(hidden)

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        first, *later = self._layers
        count, features, width = first.shape
        values = _flattened(x, features).astype(np.float32)
        # All first layers see the same input, so they make one large product.
        side_by_side = first.transpose(1, 0, 2).reshape(features, -1)
        outputs = np.empty((len(x), count), dtype=np.float32)
        for rows in batches(len(x), width=self._units):
            units = (values[rows] @ side_by_side).reshape(-1, count, width).transpose(1, 0, 2)
            for layer in later:
                units = np.maximum(units, 0) @ layer
            outputs[rows] = units[:, :, 0].T
        return outputs


class ConvolutionalNetworks:
    """Random networks for images: a convolution, ReLU, one dense output and no biases.

    Parameters
    ----------
    shape : an image's height and width.
    count : the number of networks.
    kernel : the side of a filter.
    stride : the pixels between a filter's positions.
    channels : the filters in each network.
    seed : picks their weights.
    """

    def __init__(
        self, shape: Sequence[int], count: int, *, kernel: int = 3, stride: int = 1, channels: int = 2, seed: int = 0
    ) -> None:
        if len(shape) != 2:
            raise InputError(f"shape must be an image's height and width, not {tuple(shape)}")
        self._shape = tuple(check_range("an image's side", side, 1, MAX_FEATURES) for side in shape)
        self._kernel = check_range("kernel", kernel, 1, min(self._shape))
        self._stride = check_range("stride", stride, 1, max(self._shape))
        channels = check_range("channels", channels, 1, MAX_FEATURES)
        count = check_range("count", count, 1, MAX_PERCEPTRONS)
        positions = math.prod((side - self._kernel) // self._stride + 1 for side in self._shape)
        random = np.random.RandomState(check_range("seed", seed, 0, _MAX_SEED))
        self._filters = _layer(random, count, self._kernel**2, channels).transpose(0, 2, 1).reshape(-1, self._kernel**2)
        self._readout = _layer(random, count, channels * positions, 1).reshape(count, 1, -1)

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        if x.shape[1:] != self._shape:
            raise InputError(f"these members take images of the shape {self._shape}, not {x.shape[1:]}")
        count, _, units = self._readout.shape
        windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.float32), (self._kernel,) * 2, axis=(1, 2))
        patches = windows[:, :: self._stride, :: self._stride].transpose(3, 4, 1, 2, 0)
        outputs = np.empty((len(x), count), dtype=np.float32)
        for rows in batches(len(x), width=count * units):
            maps = self._filters @ patches[..., rows].reshape(self._kernel**2, -1)
            outputs[rows] = (self._readout @ np.maximum(maps, 0, out=maps).reshape(count, units, -1))[:, 0].T
        return outputs
