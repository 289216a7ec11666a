"""X as an array or a frame, and the rows of numbers that a model takes in its place."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

from ..data import Columns, is_frame
from ..data.cells import clean
from ..errors import InputError
from ..model import Model


def checked_features(estimator: Any, X: Any) -> Any:
    return X if is_frame(X) else check_array(X, allow_nd=True, estimator=estimator, input_name="X")


def sample_columns(model: Model) -> Columns | None:
    """The columns of a table with a row for each sample, if the model learned from one."""
    return None if model.learned_a_log else model.columns


def frame_columns(frame: Any, label: object, *, text_labels: bool) -> Columns:
    """With the labels' name, the command finds them in a table. A feature of that name stays a feature."""
    is_free = isinstance(label, str) and clean(label) not in {clean(str(name)) for name in frame.columns}
    return replace(Columns.from_frame(frame, label=str(label) if is_free else None), text_labels=text_labels)


def note_columns(fitted: Any, X: Any) -> None:
    """Set `n_features_in_` and `feature_names_in_`."""
    # scikit-learn refuses names that repeat or are not all text, which the model's columns can match.
    odd = is_frame(X) and not (X.columns.is_unique and all(type(name) is str for name in X.columns))
    validate_data(fitted, np.empty((0, X.shape[1])) if odd else X, skip_check_array=True)
    if not is_frame(X):
        fitted.n_features_in_ = fitted.model_.encoder.columns


def matched_features(fitted: Any, X: Any) -> Any:
    """X with the columns that the classifier learned from."""
    columns, x = sample_columns(fitted.model_), checked_features(fitted, X)
    if columns and is_frame(x):
        return columns.transform(x)
    if columns and (any(columns.categories) or len(columns) != fitted.n_features_in_):
        raise InputError("the model learned from a table with text or unused columns, so X must be a DataFrame")
    x = check_array(x, estimator=fitted, input_name="X") if is_frame(x) else x
    if x.ndim == 2:
        validate_data(fitted, X, reset=False, skip_check_array=True)
    return x
