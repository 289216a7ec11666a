"""The numbers of `predict --details`."""

import logging

from gibbs_ref import Model, Prediction
from gibbs_ref.model.calibration import UNCALIBRATED

from ..label_table import Details

_log = logging.getLogger(__name__)


def details_of(model: Model, prediction: Prediction) -> Details:
    """A class with no samples has no score, and a model with no calibration no confidence."""
    if model.calibration:
        confidence = model.probabilities(prediction).max(axis=1).tolist()
    else:
        _log.warning("The confidence is left empty, as %s", UNCALIBRATED)
        confidence = [None] * len(prediction.classes)
    scores = model.scores(prediction).astype(object)
    scores[:, model.tallies.counts == 0] = None
    return Details(model.labels.of(prediction.classes).tolist(), confidence, scores.tolist())
