"""All of MNIST through the simulated `dense` core, beside the reference."""

import json
import os
import subprocess
import sys
import time

from .common import table

TASKS = {"ten digits": [], "even or odd": ["--positive", "0,2,4,6,8"]}


def _row(folder, task):
    command = [sys.executable, "-m", "gibbs_cli", "compare", folder, "--preset", "dense", "--perceptrons", "1024"]
    started = time.monotonic()
    facts = json.loads(subprocess.run([*command, *TASKS[task], "--json"], stdout=subprocess.PIPE, check=True).stdout)
    return [
        task,
        f"{facts['train_samples']:,} / {facts['test_samples']:,}",
        f"{facts['accuracy']:.4f}",
        facts["mismatches"],
        f"{facts['learn_cycles_per_sample']:.1f} / {facts['predict_cycles_per_sample']:.1f}",
        f"{facts['array_utilisation']:.3f}",
        f"{facts['array_utilisation_without_padding']:.3f}",
        f"{time.monotonic() - started:.0f}",
    ]


def measure():
    if not (folder := os.environ.get("GIBBS_MNIST")):
        print("Skipped: set GIBBS_MNIST to the folder of MNIST's IDX files")
        return None
    header = ["task", "learned / predicted", "accuracy", "mismatches", "cycles a sample, learn / predict"]
    return table([*header, "array utilisation", "without padding", "seconds"], [_row(folder, task) for task in TASKS])
