"""The expected calibration error of `predict_proba`, on a quarter of the samples that the fit never saw."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from gibbs_ref import GibbsClassifier, load_data

from .common import table

PAGE = Path(__file__).parents[2] / "docs/classifier.md"
_BINS = 10


def _digits():
    data = load_data("digits")
    return data.train.x, data.test.x, data.train.y, data.test.y


def _breast_cancer():
    x, y = load_breast_cancer(return_X_y=True)
    return train_test_split(x, y, stratify=y, random_state=0)


SPLITS = {"digits": _digits, "breast cancer": _breast_cancer}


def calibration_error(probabilities, classes):
    """The mean gap between confidence and accuracy, in bins of confidence of equal width."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == classes
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(classes)


def measure():
    rows = []
    for name, split in SPLITS.items():
        x, x_test, y, y_test = split()
        found = [GibbsClassifier(rule=rule).fit(x, y).predict_proba(x_test) for rule in ("gibbs", "margin")]
        rows.append([name, *(f"{calibration_error(each, y_test):.3f}" for each in found)])
    return table(["data", "`gibbs`", "`margin`"], rows)
