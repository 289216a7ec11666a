"""Convolutional perceptrons on packed patches. `plain` defines what they must give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref import spec
from gibbs_ref.batches import batches
from gibbs_ref.kernels.compiler import kernel
from gibbs_ref.kernels.support import in_parallel, popcount
from gibbs_ref.spec import Settings
from gibbs_ref.strings import patterns

_LEAST_IMAGES_A_THREAD = 32


@kernel
def _best_matches(images: Any, weights: Any, patch: int, cell_rows: Any, cell_columns: Any, best: Any) -> None:
    """Fill `best[image, cell, filter]` with the most pixels that the filter matches anywhere in the cell."""
    grid, pairs, pixels = cell_rows[-1] + 1, len(weights), patch * patch
    fewest, most = np.empty((grid * grid, pairs), np.uint64), np.empty((grid * grid, pairs), np.uint64)
    columns = np.empty(len(cell_columns), np.uint64)
    for n, image in enumerate(images):
        fewest[:], most[:], columns[:] = pixels, 0, 0
        for y in range(len(image)):
            for x in range(len(columns)):
                # The patch's top row drops out, and this one comes in below.
                bits = columns[x] >> np.uint64(patch)
                for i in range(patch):
                    bits |= np.uint64(image[y, x + i]) << np.uint64(pixels - patch + i)
                columns[x] = bits
                if y >= patch - 1:
                    cell = cell_rows[y - patch + 1] * grid + cell_columns[x]
                    low, high = fewest[cell], most[cell]
                    for p in range(pairs):
                        differing = popcount(bits ^ weights[p])
                        low[p], high[p] = min(low[p], differing), max(high[p], differing)
        for cell in range(grid * grid):
            for p in range(pairs):
                best[n, cell, 2 * p] = np.uint64(pixels) - fewest[cell, p]
                best[n, cell, 2 * p + 1] = most[cell, p]


class ConvolutionalPerceptrons:
    def __init__(self, settings: Settings) -> None:
        assert settings.convolution
        self._shape = shape = settings.convolution
        bits = patterns(settings.seed, settings.filters // 2, shape.patch).reshape(-1, shape.patch**2)
        self._weights = (bits.astype(np.uint64) << np.arange(shape.patch**2, dtype=np.uint64)).sum(axis=1)
        self._cells = [np.array(shape.cells_along(positions)) for positions in shape.positions]
        self.thresholds = np.full(settings.filters, spec.UNCALIBRATED_THRESHOLD, dtype=np.int64)

    def _best(self, codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
        shape = self._shape
        # A copy has one layout whatever the caller's, so the kernel is compiled once.
        images = np.array(codes, order="C").reshape(len(codes), shape.height, shape.width)
        best = np.empty((len(codes), shape.cells, len(self.thresholds)), dtype=np.uint8)
        in_parallel(
            lambda rows: _best_matches(images[rows], self._weights, shape.patch, *self._cells, best[rows]),
            len(codes),
            least=_LEAST_IMAGES_A_THREAD,
        )
        return best

    def votes(self, codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
        fired = self._best(codes) > self.thresholds.astype(np.uint8)
        return fired.reshape(len(codes), self._shape.cells * len(self.thresholds))

    def calibrate(self, codes: NDArray[np.uint8]) -> None:
        """A histogram of each filter's best matches gives in one pass what the chip finds in six."""
        filters, levels = len(self.thresholds), spec.THRESHOLD_MAX + 1
        histogram = np.zeros(filters * levels, dtype=np.int64)
        for rows in batches(len(codes), width=filters * self._shape.cells):
            histogram += np.bincount(
                (self._best(codes[rows]) + levels * np.arange(filters)).ravel(), None, len(histogram)
            )
        cells = len(codes) * self._shape.cells
        firing = cells - histogram.reshape(filters, levels).cumsum(axis=1)
        self.thresholds = (spec.CELLS_FOR_EACH_FIRE * firing <= cells).argmax(axis=1)
