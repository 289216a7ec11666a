"""One small core serves every test here, so that only one simulator is built."""

import os
import tty

import pytest

from gibbs_hw import CoreSpec
from gibbs_sim import SimulatedBoard


@pytest.fixture(scope="session")
def core():
    """Its longest frame overflows the bridge's buffer, and its slowest sample outlasts the bridge's patience."""
    return CoreSpec(
        max_features=1536, max_planes=3, max_perceptrons=1024, max_classes=3, lanes=2, word_bits=32, votes_per_cycle=1
    )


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
