"""The classifier's accuracy on tables, beside a scaled logistic regression and a random forest."""

import os
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gibbs_ref import GibbsClassifier, load_data
from jobs import in_parallel

from .common import table

PAGE = Path(__file__).parents[2] / "docs/classifier.md"
NAMED_SETS = {
    "digits": lambda: datasets.load_digits(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "two moons": lambda: datasets.make_moons(1000, noise=0.2, random_state=0),
}


def rivals():
    return [make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000)), RandomForestClassifier(random_state=0)]


def percent_right(classifier, x, y):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return 100 * cross_val_score(classifier, x, y, cv=folds, error_score="raise").mean()


def _row(job):
    name, x, y = job
    gibbs, margin, *others = (
        percent_right(classifier, x, y) for classifier in (GibbsClassifier(), GibbsClassifier(rule="margin"), *rivals())
    )
    size = f"{len(x):,} × {x.shape[1]}"
    scores = [f"{score:.1f}" for score in (gibbs, margin, *others)]
    return [name, size, len(np.unique(y)), *scores, f"{margin - max(others):+.1f}".replace("-", "−")]


def measure():
    jobs = [(name, *load()) for name, load in NAMED_SETS.items()]
    jobs.append(("iris", *datasets.load_iris(return_X_y=True)))
    if not (folder := os.environ.get("GIBBS_TABLES")):
        print("Not published: set GIBBS_TABLES to a folder of more CSV files, as docs/classifier.md says")
    for path in sorted(Path(folder).glob("*.csv")) if folder else []:
        samples = load_data(path).train
        jobs.append((path.stem, samples.x, samples.y))
    header = ["table", "rows × values", "classes", "`gibbs`", "`margin`", "logistic", "forest", "`margin` − the better"]
    result = table(header, in_parallel(_row, jobs))
    if folder:
        return result
    print(result)
    return None
