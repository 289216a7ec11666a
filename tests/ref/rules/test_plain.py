"""The plain form, against explicit matrices and exact losses."""

import math
from fractions import Fraction

import numpy as np
import pytest
from bitarray import bitarray
from hypothesis import given
from hypothesis import strategies as st

from gibbs_ref import Settings
from gibbs_ref.front_ends.dense import plain as plain_dense
from gibbs_ref.rules.gibbs import plain
from gibbs_ref.strings import sign_matrix, strings

FULL = 2**24 - 1
UNSEEN = -(2**31)


def planes_of(codes, planes):
    return [bitarray([int(code) >> b & 1 for code in codes]) for b in range(planes)]


@pytest.mark.parametrize("features", [1, 2, 7, 8, 9, 63, 64, 65])
@pytest.mark.parametrize("planes", [1, 3, 8])
def test_a_vote_is_the_sign_of_a_dot_product(features, planes):
    settings = Settings(features=features, planes=planes, perceptrons=19, seed=3)
    signs, ties = sign_matrix(3, 19, features).astype(int), strings(3, 19).tie
    for codes in np.random.RandomState(0).randint(0, 2**planes, (8, features)):
        dots = signs @ (2 * codes - (2**planes - 1))
        assert plain_dense.votes(settings, planes_of(codes, planes)) == np.where(dots == 0, ties, dots > 0).tolist()


def test_a_zero_sum_takes_the_tie_bit():
    settings = Settings(features=2, planes=1, perceptrons=32)
    tied = sign_matrix(0, 32, 2).sum(axis=1) == 0
    ties = strings(0, 32).tie[tied].tolist()
    assert set(ties) == {0, 1}
    for sample in ("00", "11"):
        assert np.array(plain_dense.votes(settings, [bitarray(sample)]))[tied].tolist() == ties


def test_a_class_learns_up_to_its_limit_and_not_past_it():
    fires, counts = [[FULL - 1, 5], [0, 0]], [FULL - 1, 0]
    assert plain.learn(fires, counts, [1, 0], 0)
    assert not plain.learn(fires, counts, [1, 1], 0)
    assert (fires, counts) == ([[FULL, 5], [0, 0]], [FULL, 0])


def test_halving_rounds_up():
    assert [plain.halve(tally) for tally in (0, 1, 2, 3, FULL)] == [0, 1, 1, 2, 2**23]


def exact_losses(settings, fires, counts, c):
    if settings.classes == 2 and not settings.balanced:
        return [Fraction(wrong + counts[1] - right, sum(counts)) for wrong, right in zip(*fires, strict=True)]
    rivals = [k for k, count in enumerate(counts) if count and k != c]
    losses = []
    for i in range(settings.perceptrons):
        false_alarms = sum(Fraction(fires[k][i], counts[k]) for k in rivals) / Fraction(max(len(rivals), 1))
        losses.append((1 - Fraction(fires[c][i], counts[c]) + false_alarms) / 2)
    return losses


@pytest.mark.parametrize(("classes", "balanced"), [(2, False), (2, True), (3, False), (10, False)])
@pytest.mark.parametrize("most", [1, 300, FULL])
@pytest.mark.parametrize("beta", [0.01, 7.3, 100, 1024])
def test_weights_are_gibbs_weights_of_the_exact_losses(classes, balanced, most, beta):
    settings = Settings(features=1, perceptrons=20, classes=classes, balanced=balanced, beta=beta)
    random = np.random.RandomState(classes)
    counts = random.randint(1, most + 1, classes)
    # Losses within a few 1/β of each other, or nearly every weight would be zero.
    spread = min(0.5, 4 / beta)
    fires = np.rint(counts[:, None] * random.uniform(0.5 - spread, 0.5 + spread, (classes, 20))).astype(int).tolist()
    for c, row in enumerate(plain.weights(settings, fires, counts.tolist())):
        losses = exact_losses(settings, fires, counts.tolist(), c)
        assert row == pytest.approx([255 * math.exp(-beta * (loss - min(losses))) for loss in losses], abs=1.1)
        assert max(row) == 255


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize(("beta", "expected"), [(0, [255, 255, 255, 255]), (65535, [255, 0, 0, 255])])
def test_extreme_beta(balanced, beta, expected):
    settings = Settings(features=1, perceptrons=4, beta=beta, balanced=balanced)
    assert plain.weights(settings, [[0, 1, 1000, 0], [1000, 1000, 0, 1000]], [1000, 1000])[1] == expected


def test_unseen_classes_change_no_other_weight():
    fires, counts = [[1, 5, 9], [4, 4, 0], [7, 2, 3]], [9, 4, 8]
    a, b, c = plain.weights(Settings(features=1, perceptrons=3, classes=3, beta=2), fires, counts)
    none = [0, 0, 0]
    wider = Settings(features=1, perceptrons=3, classes=5, beta=2)
    assert plain.weights(wider, [none, fires[0], fires[1], none, fires[2]], [0, 9, 4, 0, 8]) == [none, a, b, none, c]


@given(st.lists(st.tuples(st.integers(1, 255), st.booleans()), min_size=1, max_size=30))
def test_two_classes_follow_the_papers_sign(perceptrons):
    alphas, fired = map(list, zip(*perceptrons, strict=True))
    winner, _ = plain.decision(Settings(features=1, perceptrons=len(alphas)), [alphas, alphas], [1, 1], fired)
    assert winner == (sum(alpha * (2 * vote - 1) for alpha, vote in perceptrons) > 0)


def test_a_score_is_the_weighted_mean_vote():
    random = np.random.RandomState(0)
    alphas, fired = random.randint(0, 256, (5, 40)), random.randint(0, 2, 40)
    means = alphas @ (2 * fired - 1) / alphas.sum(axis=1)
    settings = Settings(features=1, perceptrons=40, classes=5)
    winner, scores = plain.decision(settings, alphas.tolist(), [1] * 5, fired.tolist())
    assert scores == pytest.approx(means * 2**30, rel=2**-15, abs=1)
    assert winner == means.argmax()


def test_the_lower_class_wins_a_tie():
    assert plain.decision(Settings(features=1, perceptrons=2), [[9, 9], [9, 9]], [1, 1], [1, 0]) == (0, [0, 0])
    three = Settings(features=1, perceptrons=2, classes=3)
    assert plain.decision(three, [[0, 4], [4, 0], [8, 0]], [1, 1, 1], [1, 0]) == (1, [-(2**30), 2**30, 2**30])


def test_an_unseen_class_loses_to_the_lowest_score():
    settings = Settings(features=1, perceptrons=1, classes=3)
    assert plain.decision(settings, [[0], [128], [0]], [0, 1, 0], [0]) == (1, [UNSEEN, -(2**30), UNSEEN])


PINNED_SAMPLES = ["13003", "13130", "01031", "02120", "21203", "02012", "20331"]
PINNED = {
    2: ([[255, 94, 94, 94, 94, 94]] * 2, (1, [-516866208, 516866208])),
    3: (
        [[255, 255, 92, 255, 221, 92], [123, 123, 106, 33, 255, 106], [69, 69, 221, 255, 38, 221]],
        (2, [200064704, -14393280, 810517280]),
    ),
}


@pytest.mark.parametrize("classes", PINNED)
def test_a_small_model_is_pinned(classes):
    """A change here changes what saved models and built chips compute."""
    settings = Settings(features=5, planes=2, perceptrons=6, classes=classes, seed=7, beta=3.5)
    votes = [plain_dense.votes(settings, planes_of(sample, 2)) for sample in PINNED_SAMPLES]
    fires, counts = [[0] * 6 for _ in range(classes)], [0] * classes
    for row, fired in enumerate(votes):
        plain.learn(fires, counts, fired, row % classes)
    alphas = plain.weights(settings, fires, counts)
    assert (alphas, plain.decision(settings, alphas, counts, votes[0])) == PINNED[classes]
