"""The `camera` preset, routed, and simulated beside the reference."""

import tempfile
from pathlib import Path

import numpy as np

from gibbs_ref import load_data

from .common import a_second, image_folders, run_gibbs, table
from .cores import routed

TRAIN, TEST = 5000, 1000


def compared(folder):
    data = load_data(folder)
    train, test = data.train.take(slice(TRAIN)), data.test.take(slice(TEST))
    with tempfile.TemporaryDirectory() as temporary:
        paths = [Path(temporary, name) for name in ("train.npz", "test.npz")]
        for path, part in zip(paths, (train, test), strict=True):
            np.savez(path, X=part.x, y=part.y)
        return run_gibbs("compare", paths[0], "--test", paths[1], "--preset", "camera", "--epochs", "1").facts


def row(name, facts, mhz):
    cycles = facts["learn_cycles_per_sample"], facts["predict_cycles_per_sample"]
    speed = " / ".join(f"{each:,.0f}" for each in cycles), " / ".join(a_second(mhz, each) for each in cycles)
    return [name, facts["mismatches"], *speed]


def measure():
    if not (folders := image_folders("Fashion-MNIST", "CIFAR-10")):
        return None
    rows = [row(name, compared(folder), routed("camera")["mhz"]) for name, folder in folders.items()]
    return table(["data", "mismatches", "cycles a picture, learn / predict", "pictures a second"], rows)
