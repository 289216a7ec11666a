"""The definition of convolutional perceptrons, in Python integers. An image is its pixels, row by row."""

from functools import lru_cache
from itertools import product

from bitarray import bitarray

from gibbs_ref import spec
from gibbs_ref.spec import Settings
from gibbs_ref.strings import BOX, FIELD_SIDE, SMALLEST_SMOOTH_PATCH, strings


@lru_cache(maxsize=1)
def filters(settings: Settings) -> list[bitarray]:
    """Each filter's weights, row by row."""
    assert settings.convolution
    patch = settings.convolution.patch
    box = range(BOX) if patch >= SMALLEST_SMOOTH_PATCH else [BOX // 2]
    r = strings(settings.seed, settings.filters // 2 * FIELD_SIDE**2).r.tolist()
    found = []
    for field in range(0, len(r), FIELD_SIDE**2):
        pattern = bitarray(
            2 * sum(r[field + (y + down) * FIELD_SIDE + x + across] for down, across in product(box, box))
            > len(box) ** 2
            for y, x in product(range(patch), repeat=2)
        )
        found += [pattern, ~pattern]
    return found


def votes(settings: Settings, thresholds: list[int], image: bitarray) -> list[int]:
    """1 for each perceptron that fires. Perceptron cell × filters + f is filter f in that cell."""
    shape, weights = settings.convolution, filters(settings)
    assert shape
    fired = [0] * settings.perceptrons
    down, across = (enumerate(shape.cells_along(positions)) for positions in shape.positions)
    for (y, cell_row), (x, cell_column) in product(down, across):
        patch = bitarray(image[(y + j) * shape.width + x + i] for j, i in product(range(shape.patch), repeat=2))
        for f, (pattern, threshold) in enumerate(zip(weights, thresholds, strict=True)):
            if (~(pattern ^ patch)).count() > threshold:
                fired[(cell_row * shape.grid + cell_column) * settings.filters + f] = 1
    return fired


def calibrate(settings: Settings, images: list[bitarray]) -> list[int]:
    """For each filter, the lowest threshold at which at most a fifth of its cells fire, found bit by bit."""
    count = settings.filters
    thresholds = [0] * count
    for bit in (1 << place for place in reversed(range(spec.THRESHOLD_BITS))):
        fired = [v for image in images for v in votes(settings, [known + bit - 1 for known in thresholds], image)]
        too_many = [spec.CELLS_FOR_EACH_FIRE * sum(fired[f::count]) > len(fired) // count for f in range(count)]
        thresholds = [known + bit * raised for known, raised in zip(thresholds, too_many, strict=True)]
    return thresholds
