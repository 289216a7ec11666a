"""One small core serves nearly every test here, since each one costs a Verilator build."""

import os
import tty

import pytest

from gibbs_sim import SimulatedBoard
from small_cores import BOARD_CORE


@pytest.fixture(scope="session")
def core():
    return BOARD_CORE


@pytest.fixture
def board(core):
    with SimulatedBoard(core) as simulated:
        yield simulated


@pytest.fixture
def terminal():
    """A port with nothing behind it: its name, and the file descriptor of its other end."""
    near_end, far_end = os.openpty()
    tty.setraw(far_end)
    yield os.ttyname(far_end), near_end
    os.close(near_end)
    os.close(far_end)
