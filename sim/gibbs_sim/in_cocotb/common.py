"""What every bench needs: its parameters, a clock and a reset."""

import json
import os
import random
from collections.abc import Iterable
from typing import Any

import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from gibbs_hw import CoreSpec

from ..cocotb_run import PARAMETERS_VARIABLE

PERIOD_NS = 10


def parameters() -> dict[str, Any]:
    return json.loads(os.environ[PARAMETERS_VARIABLE])


def core_spec() -> CoreSpec:
    return CoreSpec(**parameters()["core"])


def generator() -> np.random.Generator:
    """Seeded by cocotb, which gives each test a seed of its own."""
    return np.random.default_rng(random.getrandbits(64))


def integer(bits: Iterable[Any]) -> int:
    """The number with these bits, the lowest first."""
    return sum(int(bit) << place for place, bit in enumerate(bits))


async def reset(dut: Any, cycles: int = 1) -> None:
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, cycles)
    dut.aresetn.value = 1


async def start(dut: Any) -> None:
    dut.aresetn.value = 0
    Clock(dut.aclk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    await reset(dut, 2)
