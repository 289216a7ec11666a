"""What the tests of whole cores share."""

import pytest

from gibbs_hw import Driver
from gibbs_sim.harness import HarnessLink
from small_cores import verilog_of


@pytest.fixture
def chip(name):
    """The small core that a test's parameter `name` asks for."""
    with Driver(HarnessLink(verilog_of(name))) as driver:
        yield driver
