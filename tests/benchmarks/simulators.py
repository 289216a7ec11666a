"""The fast harness beside cocotb, learning the same samples."""

import time

import numpy as np

from gibbs_hw import PRESETS
from gibbs_hw.frames import Opcode
from gibbs_ref import Settings
from gibbs_sim import simulate

from .common import table

SECONDS = 3


def _cycles_a_second(core, simulator):
    settings = Settings(features=core.max_features, perceptrons=256)
    codes = np.random.default_rng(0).integers(1 << settings.planes, size=(100, settings.features))
    with simulate(core, simulator) as chip:
        chip.configure(settings)
        started = time.perf_counter()
        while (elapsed := time.perf_counter() - started) < SECONDS:
            chip.learn(codes, codes[:, 0] % 2)
    return chip.cycles[Opcode.LEARN] / elapsed


def measure():
    rows = [
        [f"`{preset}`", *(f"{round(_cycles_a_second(PRESETS[preset], s), -2):,.0f}" for s in ("verilator", "cocotb"))]
        for preset in ("small", "dense")
    ]
    return table(["preset", "fast harness", "cocotb, with random stalls"], rows)
