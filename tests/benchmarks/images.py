"""The accuracy of the `conv` preset on the reference, over three seeds."""

import os
from statistics import mean

from .common import mnist_folder, run_gibbs, table

SEEDS = (0, 1, 2)
OPTIONS = ([], ["--shift", "1", "--epochs", "12"])


def _row(name, folder, options):
    runs = [run_gibbs("fit", folder, "--preset", "conv", "--seed", str(seed), *options) for seed in SEEDS]
    scores = [facts["accuracy"] for facts, _ in runs]
    shown = f"`{' '.join(options)}`" if options else "none"
    each = ", ".join(f"{score:.4f}" for score in scores)
    return name, shown, each, f"{mean(scores):.4f}", f"{max(seconds for _, seconds in runs):.0f}"


def measure():
    if not (folder := mnist_folder()):
        return None
    rows = [_row("MNIST", folder, options) for options in OPTIONS]
    if fashion := os.environ.get("GIBBS_FASHION_MNIST"):
        rows.append(_row("Fashion-MNIST", fashion, []))
    return table(["data", "options", "accuracy, seeds 0 to 2", "mean", "seconds, at most"], rows)
