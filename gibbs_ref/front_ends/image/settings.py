"""The sizes of convolutional perceptrons, which `Settings.convolution` holds."""

import math
from dataclasses import dataclass
from typing import Self

from gibbs_ref.errors import InputError, check_range

MAX_SIDE = 1 << 8
MAX_PATCH = 7
MAX_GRID = 8
# A cell's filters fill whole rows of votes on every core.
FILTER_STEP = 16


@dataclass(frozen=True, kw_only=True)
class Convolution:
    """The sizes of convolutional perceptrons: filters slide over an image, and their fires are ORed in cells.

    Parameters
    ----------
    height, width : an image's size in pixels.
    patch : the side of a filter.
    grid : the cells each way.
    """

    height: int
    width: int
    patch: int = MAX_PATCH
    grid: int = 3

    def __post_init__(self) -> None:
        for name, high in [("height", MAX_SIDE), ("width", MAX_SIDE), ("patch", MAX_PATCH), ("grid", MAX_GRID)]:
            object.__setattr__(self, name, check_range(name, getattr(self, name), 1, high))
        if min(self.positions) < self.grid:
            side = self.patch + self.grid - 1
            raise InputError(
                f"a patch of {self.patch} and a grid of {self.grid} need images of at least {side} × {side} pixels, "
                f"not {self.height} × {self.width}"
            )

    @classmethod
    def suiting(
        cls,
        height: int,
        width: int,
        perceptrons: int,
        *,
        patch: int | None = None,
        grid: int | None = None,
        max_patch: int = MAX_PATCH,
    ) -> Self:
        """The sizes that suit some images.

        Parameters
        ----------
        height, width : an image's size in pixels.
        perceptrons : the most that there may be.
        patch, grid : sizes to keep. Those that are None are chosen.
        max_patch : the largest patch to choose.
        """
        side = min(height, width)
        if patch is None:
            patch = max(1, min(max(side // 4, min((side + 1) // 2, 4)), side + 1 - (grid or 1), max_patch))
        if grid is None:
            grid = max(1, min(cls.grid, side + 1 - patch, math.isqrt(perceptrons // FILTER_STEP)))
        return cls(height=height, width=width, patch=patch, grid=grid)

    @property
    def positions(self) -> tuple[int, int]:
        """The places of a patch, down and across."""
        return self.height - self.patch + 1, self.width - self.patch + 1

    @property
    def cells(self) -> int:
        return self.grid**2

    def cells_along(self, positions: int) -> list[int]:
        """The cell of each position, along an axis that has so many `positions`."""
        return [self.grid * position // positions for position in range(positions)]

    def usable(self, perceptrons: int) -> int:
        """The most perceptrons that whole filters can make, up to `perceptrons`."""
        step = FILTER_STEP * self.cells
        if perceptrons < step:
            raise InputError(f"a grid of {self.grid} needs at least {step} perceptrons, not {perceptrons}")
        return perceptrons - perceptrons % step

    def check_sizes(self, features: int, planes: int, perceptrons: int) -> None:
        """Raise `InputError` unless the settings' `features`, `planes` and `perceptrons` suit these sizes."""
        if (features, planes) != (self.height * self.width, 1):
            raise InputError(f"images of {self.height} × {self.width} need one feature a pixel, and one plane")
        if (usable := self.usable(perceptrons)) != perceptrons:
            raise InputError(f"a grid of {self.grid} can have {usable} perceptrons, but not {perceptrons}")
