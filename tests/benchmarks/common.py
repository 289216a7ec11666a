import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gibbs_hw.frames import Opcode
from gibbs_ref import load_data

LOGS = Path(__file__).parents[2] / "build/bench"
IMAGE_VARIABLES = {"MNIST": "GIBBS_MNIST", "Fashion-MNIST": "GIBBS_FASHION_MNIST", "CIFAR-10": "GIBBS_CIFAR10"}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def a_second(mhz, cycles):
    """To three digits, since another placement changes the second."""
    return f"{float(f'{mhz * 1e6 / cycles:.3g}'):,.0f}"


def mnist_folder():
    if not (folder := os.environ.get("GIBBS_MNIST")):
        print("Skipped: set GIBBS_MNIST to the folder of MNIST's IDX files")
    return folder


def signal_sets():
    """Each .npz file in the folder that GIBBS_SIGNALS names, by its stem."""
    if not (folder := os.environ.get("GIBBS_SIGNALS")):
        print("Skipped: set GIBBS_SIGNALS to a folder of sets of windows, as docs/performance.md says")
        return {}
    return {path.stem: load_data(path) for path in sorted(Path(folder).glob("*.npz"))}


def image_folders(*names):
    """The folder of each of these sets, or nothing if one is missing."""
    variables = {name: IMAGE_VARIABLES[name] for name in names}
    if missing := [variable for variable in variables.values() if not os.environ.get(variable)]:
        print(f"Skipped: set {' and '.join(missing)}, as docs/performance.md says")
        return {}
    return {name: os.environ[variable] for name, variable in variables.items()}


class Run(NamedTuple):
    facts: dict
    seconds: float
    peak_bytes: int


def run_gibbs(*arguments):
    started = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "gibbs_cli", *arguments, "--json"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"gibbs {arguments[0]} failed"
    return Run(json.loads(output), time.monotonic() - started, usage.ru_maxrss * 1024)


def simulated_cycles(chip, settings, samples=400):
    """Cycles a sample to learn and to predict, counted by the simulated core. They do not depend on the data."""
    random = np.random.default_rng(0)
    codes = random.integers(1 << settings.planes, size=(samples, settings.features))
    chip.configure(settings)
    chip.learn(codes, random.integers(settings.classes, size=samples))
    chip.predict(codes)
    return chip.cycles_per_sample(Opcode.LEARN), chip.cycles_per_sample(Opcode.PREDICT)
