"""What the driver needs of a way to reach a core."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from gibbs_ref import GibbsError

from .frames import Beats

ACCESS_CYCLE_LIMIT = 2000
"""Far longer than any register access takes: a weight of the last of 256 classes needs about 280 cycles."""


class CoreError(GibbsError):
    """The core did not behave as its interface promises."""


class CoreResetError(CoreError):
    """The core was reset after the driver configured it."""

    def __str__(self) -> str:
        return "the core was reset, and no longer holds the model that it was given; load the model again"


class RefusedError(CoreError):
    """The core answered a register access with SLVERR."""

    def __init__(self, address: int) -> None:
        super().__init__(address)
        self.address = address

    def __str__(self) -> str:
        return f"the core refused an access to the register at 0x{self.address:02X}"


class Link(ABC):
    """Carries batches of register accesses and frames. No call waits without a limit."""

    slowness = 1
    """As `Engine.slowness`."""

    @abstractmethod
    def read(self, address: int, count: int = 1) -> NDArray[np.uint32]:
        """Read the register at `address`, `count` times."""

    @abstractmethod
    def write(self, address: int, values: NDArray[np.uint32]) -> None:
        """Write each of the `values` to the register at `address`."""

    @abstractmethod
    def wait_until_clear(self, address: int, mask: int, cycle_limit: int) -> None:
        """Read `address` until the bits of `mask` are all zero. Raise `CoreError` after `cycle_limit` clock cycles."""

    @abstractmethod
    def exchange(self, frames: Beats, reply_beats: int, cycle_limit: int) -> Beats:
        """Send the `frames`, and return `reply_beats` beats for each.

        Raise `CoreError` if nothing moves for `cycle_limit` clock cycles.
        """

    @abstractmethod
    def close(self) -> None: ...
