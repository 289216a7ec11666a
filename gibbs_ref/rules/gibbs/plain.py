"""The definition of the gibbs rule, in Python integers. Every faster form is tested equal to it.

`fires[c][i]` counts the samples of class c that made perceptron i fire, and `counts[c]` all samples of class c.
"""

from gibbs_ref import spec
from gibbs_ref.fixed import exp, ratio, scale
from gibbs_ref.spec import Settings


def learn(fires: list[list[int]], counts: list[int], fired: list[int], label: int) -> bool:
    """Count one sample, or return False if its class is full."""
    if counts[label] == spec.TALLY_MAX:
        return False
    counts[label] += 1
    fires[label] = [tally + vote for tally, vote in zip(fires[label], fired, strict=True)]
    return True


def halve(tally: int) -> int:
    """Round up, so that a class with one sample stays seen."""
    return (tally + 1) // 2


def weights(settings: Settings, fires: list[list[int]], counts: list[int]) -> list[list[int]]:
    """α for each class and perceptron. An energy is the loss × `divisor`, less a constant."""
    seen = sum(count > 0 for count in counts)
    totals = [sum(counts)] * 2 if settings.paper_rule else counts
    rates = [
        [scale(tally, ratio(1, total), spec.RATE_FRACTION_BITS) for tally in row]
        for row, total in zip(fires, totals, strict=True)
    ]
    by_perceptron = list(zip(*rates, strict=True))
    divisor = 1 if settings.paper_rule else 2 * max(seen - 1, 1)
    gain = ratio(settings.beta_code, divisor)
    rows = []
    for c, count in enumerate(counts):
        energies = [p[0] - p[1] if settings.paper_rule else sum(p) - seen * p[c] for p in by_perceptron]
        lowest = min(energies)
        exponents = [scale(energy - lowest, gain, spec.EXPONENT_EXTRA_BITS) for energy in energies]
        rows.append([exp(min(x, spec.EXPONENT_MAX)) if count else 0 for x in exponents])
    return rows


def decision(settings: Settings, alphas: list[list[int]], counts: list[int], fired: list[int]) -> tuple[int, list[int]]:
    """The winning class, and every class's score."""
    scores = []
    for c, row in enumerate(alphas):
        balance = sum(alpha if vote else -alpha for alpha, vote in zip(row, fired, strict=True))
        if settings.paper_rule and c == 0:
            balance = -balance
        score = scale(balance, ratio(1, sum(row)), spec.SCORE_FRACTION_BITS)
        scores.append(score if counts[c] else spec.UNSEEN_SCORE)
    return scores.index(max(scores)), scores
