"""The chip's arithmetic for the gibbs rule, on whole arrays. `plain` defines what it must give.

The weighted vote runs in float32, which is exact here: the limits in `spec` keep every partial sum a whole number
below 2^24.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbs_ref import spec
from gibbs_ref.engine import Prediction, Tallies
from gibbs_ref.fixed import exp, ratio, scale
from gibbs_ref.spec import Settings

from .state import Arithmetic


@cache
def _every_exp() -> NDArray[np.int64]:
    return np.array([exp(code) for code in range(spec.EXPONENT_MAX + 1)])


def weights(settings: Settings, tallies: Tallies) -> NDArray[Any]:
    counts = tallies.counts.tolist()
    totals = [sum(counts)] * 2 if settings.paper_rule else counts
    rates = np.stack(
        [scale(row, ratio(1, total), spec.RATE_FRACTION_BITS) for row, total in zip(tallies.fires, totals, strict=True)]
    )
    if settings.paper_rule:
        energies, divisor = np.tile(rates[0] - rates[1], (2, 1)), 1
    else:
        seen = int(np.count_nonzero(tallies.counts))
        energies, divisor = rates.sum(axis=0) - seen * rates, 2 * max(seen - 1, 1)
    excess = energies - energies.min(axis=1, keepdims=True)
    exponents = scale(excess, ratio(settings.beta_code, divisor), spec.EXPONENT_EXTRA_BITS)
    return _every_exp()[np.minimum(exponents, spec.EXPONENT_MAX)] * (tallies.counts > 0)[:, None]


def decision(settings: Settings, weights: NDArray[Any], counts: NDArray[np.int64], votes: NDArray[Any]) -> Prediction:
    totals = weights.sum(axis=1)
    in_favour = votes.astype(np.float32, copy=False) @ weights.T.astype(np.float32)
    scores = 2 * in_favour.astype(np.int64) - totals
    if settings.paper_rule:
        scores[:, 0] *= -1
    for c, total in enumerate(totals.tolist()):
        scores[:, c] = scale(scores[:, c], ratio(1, total), spec.SCORE_FRACTION_BITS)
    scores[:, counts == 0] = spec.UNSEEN_SCORE
    return Prediction(scores.argmax(axis=1), scores)


FIXED_POINT = Arithmetic(weights, decision, np.float32, 1 / (1 << spec.SCORE_FRACTION_BITS))
