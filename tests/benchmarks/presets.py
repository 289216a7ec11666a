"""Each preset, routed and simulated."""

from gibbs_hw import PRESETS
from gibbs_hw.synth import synthesise
from gibbs_ref import Settings
from gibbs_sim import simulate

from .common import LOGS, in_parallel, simulated_cycles, table

WORK = {
    "dense": ("ecp5-85f", "MNIST", Settings(features=784, perceptrons=1024, classes=10)),
    "small": ("ecp5-25f", "digits", Settings(features=64, perceptrons=1024, classes=10)),
    "tiny": ("ice40-up5k", "64 features", Settings(features=64, perceptrons=256, classes=4)),
}


def _row(preset):
    device, data, settings = WORK[preset]
    result = synthesise(PRESETS[preset], device, folder=LOGS / preset)
    assert result.fits, result.problem
    with simulate(PRESETS[preset]) as chip:
        cycles = max(simulated_cycles(chip, settings))
    used = [f"{amount:,}" for amount in vars(result.used).values()]
    speed = f"{result.fmax_mhz:.1f}", f"{data}, n = {settings.perceptrons}", f"{cycles:.1f}"
    return f"`{preset}`", device, *used, *speed, f"{result.fmax_mhz * 1e6 / cycles:,.0f}"


def measure():
    header = ["preset", "device", "LUT4", "flip-flops", "RAM blocks", "multipliers", "routed MHz"]
    return table([*header, "work (4 planes)", "cycles a sample", "samples a second"], in_parallel(_row, WORK))
