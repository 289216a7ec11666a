"""The fast form equals the plain one, and keeps the engine's promises."""

import numpy as np
import pytest
from bitarray import bitarray
from hypothesis import given
from hypothesis import strategies as st

from gibbs_ref import GibbsError, InputError, ReferenceEngine, Settings, Tallies, TallyOverflowError, batches
from gibbs_ref.front_ends.dense import plain as plain_dense
from gibbs_ref.rules.gibbs import fixed_point, plain
from gibbs_ref.strings import sign_matrix, strings

FULL = 2**24 - 1


def configured(**settings):
    engine = ReferenceEngine()
    engine.configure(Settings(**settings))
    return engine


def plain_votes(settings, samples):
    planes = range(settings.planes)
    return [
        plain_dense.votes(settings, [bitarray((row >> b & 1).tolist()) for b in planes]) for row in np.array(samples)
    ]


def state(engine):
    tallies = engine.read_tallies()
    return tallies.fires.tolist(), tallies.counts.tolist()


def assert_predicts_as_plain(engine, samples):
    fires, counts = state(engine)
    alphas = plain.weights(engine.settings, fires, counts)
    assert engine.read_weights().tolist() == alphas
    prediction = engine.predict(samples)
    expected = [plain.decision(engine.settings, alphas, counts, v) for v in plain_votes(engine.settings, samples)]
    assert list(zip(prediction.classes.tolist(), prediction.scores.tolist(), strict=True)) == expected


@pytest.mark.parametrize(("classes", "balanced"), [(2, False), (2, True), (3, False), (17, False)])
@pytest.mark.parametrize(
    ("features", "planes", "perceptrons"),
    [(1, 1, 1), (1, 8, 5), (2, 1, 33), (31, 3, 64), (32, 1, 31), (33, 8, 7), (64, 2, 65), (257, 4, 3)],
)
def test_fast_equals_plain(features, planes, perceptrons, classes, balanced, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CELLS", 200)  # so that batches end in odd places
    engine = configured(
        features=features, planes=planes, perceptrons=perceptrons, classes=classes, balanced=balanced, seed=features
    )
    random = np.random.RandomState(0)
    samples, labels = random.randint(0, 2**planes, (23, features)), random.randint(0, classes, 23)
    votes = plain_votes(engine.settings, samples)
    fires, counts = state(engine)
    for fired, label in zip(votes, labels, strict=True):
        plain.learn(fires, counts, fired, label)
    engine.learn(samples, labels)
    assert engine.votes(samples).tolist() == votes
    assert state(engine) == (fires, counts)
    assert_predicts_as_plain(engine, samples)


def up_to(most):
    return st.sampled_from([0, min(1, most), most]) | st.integers(0, most)


@given(
    data=st.data(),
    counts=st.lists(up_to(FULL), min_size=2, max_size=5),
    beta=st.sampled_from([0, 2**-16, 65535]) | st.floats(0, 50),
    balanced=st.booleans(),
)
def test_fast_equals_plain_at_any_tallies(data, counts, beta, balanced):
    engine = configured(features=3, planes=1, perceptrons=4, classes=len(counts), beta=beta, balanced=balanced)
    fires = [[data.draw(up_to(count)) for _ in range(4)] for count in counts]
    engine.write_tallies(Tallies(np.array(fires), np.array(counts)))
    assert_predicts_as_plain(engine, [[0, 0, 0], [0, 1, 1], [1, 0, 1]])


@pytest.mark.parametrize("beta", [2**-16, 3, 65535])
def test_the_widest_energies_do_not_wrap(beta):
    engine = configured(features=1, planes=1, perceptrons=256, classes=256, beta=beta)
    fires = np.eye(256, dtype=np.int64) * FULL
    fires[:, 1] = FULL - fires[:, 0]
    engine.write_tallies(Tallies(fires, np.full(256, FULL)))
    assert_predicts_as_plain(engine, [[1]])


def test_the_largest_sums_are_exact():
    engine = configured(features=65536, planes=8, perceptrons=1)
    same = np.where(sign_matrix(0, 1, 65536)[0] > 0, 255, 0)
    # The sum climbs as high as it can, then comes back to 0, 2 or −2.
    zero = np.concatenate([same[:32768], 255 - same[32768:]])
    above, below = zero.copy(), zero.copy()
    above[-1] ^= 1
    below[0] ^= 1
    votes = engine.votes([same, 255 - same, above, below, zero])[:, 0].tolist()
    assert votes == [True, False, True, False, strings(0, 1).tie[0]]


def test_the_largest_balances_are_exact():
    engine = configured(features=1, planes=1, perceptrons=65536)
    weights, votes = np.full((2, 65536), 255), np.ones((4, 65536), dtype=bool)
    weights[:, -1] = 254
    votes[1], votes[2, 32768:], votes[3, 0] = False, False, False
    expected = [plain.decision(engine.settings, weights.tolist(), [1, 1], row)[1] for row in votes.tolist()]
    assert fixed_point.decision(engine.settings, weights, np.array([1, 1]), votes).scores.tolist() == expected


@pytest.mark.parametrize(("dtype", "planes"), [(np.uint8, 8), (np.int8, 7), (np.bool_, 1)])
@pytest.mark.parametrize("samples", [128, 256, 65536, 70001])
def test_small_integers_do_not_wrap(dtype, planes, samples):
    engine = configured(features=3, planes=planes, perceptrons=8)
    sample = [2**planes - 1, 0, 2**planes - 1]
    engine.learn(np.tile(np.array(sample, dtype), (samples, 1)), np.ones(samples, dtype))
    (fired,) = plain_votes(engine.settings, [sample])
    assert set(fired) == {0, 1}
    assert state(engine) == ([[0] * 8, [samples * vote for vote in fired]], [0, samples])


def test_small_tallies_are_widened_when_written():
    engine = configured(features=1, planes=1, perceptrons=1)
    engine.write_tallies(Tallies(np.full((2, 1), 255, np.uint8), np.full(2, 255, np.uint8)))
    engine.halve()
    assert state(engine) == ([[128], [128]], [128, 128])


def test_learning_stops_at_a_full_class_until_the_tallies_are_halved():
    engine = configured(features=1, planes=1, perceptrons=1)
    firing = [int(sign_matrix(0, 1, 1)[0, 0] > 0)]
    engine.write_tallies(Tallies(np.array([[FULL - 2], [0]]), np.array([FULL - 2, 0])))
    engine.learn([firing], [0])
    with pytest.raises(TallyOverflowError, match="stopped after 3 samples of this batch; halve the tallies") as caught:
        engine.learn([firing] * 5, [1, 0, 1, 0, 1])
    assert caught.value.learned == 3
    with pytest.raises(TallyOverflowError, match="after 0 samples"):
        engine.learn([firing], [1])
    assert state(engine) == ([[FULL], [2]], [FULL, 2])
    engine.halve()
    engine.learn([firing] * 2, [0, 1])
    assert state(engine) == ([[2**23 + 1], [2]], [2**23 + 1, 2])


def test_filling_a_class_exactly_is_no_error():
    engine = configured(features=1, perceptrons=1)
    engine.write_tallies(Tallies(np.zeros((2, 1), int), np.array([FULL - 2, 0])))
    engine.learn([[0]] * 3, [0, 0, 1])
    assert engine.read_counts().tolist() == [FULL, 1]


def test_halving_keeps_a_class_of_one_sample():
    engine = configured(features=1, perceptrons=3, classes=3)
    engine.write_tallies(Tallies(np.array([[0, 1, 1], [2, 3, 5], [0, 0, 0]]), np.array([1, 6, 0])))
    engine.halve()
    assert state(engine) == ([[0, 1, 1], [1, 2, 3], [0, 0, 0]], [1, 3, 0])


@pytest.fixture
def taught():
    engine = configured(features=3, planes=2, perceptrons=8, beta=2)
    engine.learn([[0, 1, 3], [3, 3, 0], [2, 0, 1]], [0, 1, 1])
    return engine


@pytest.mark.parametrize(
    "change",
    [
        lambda engine: engine.learn([[1, 1, 1]], [0]),
        lambda engine: engine.halve(),
        lambda engine: engine.set_beta(5, balanced=True),
        lambda engine: engine.write_tallies(engine.read_tallies()),
    ],
    ids=["learn", "halve", "set_beta", "write_tallies"],
)
def test_written_weights_last_until_a_change(taught, change):
    taught.write_weights(np.zeros((2, 8), int))
    assert taught.predict([[0, 1, 3]]).scores.tolist() == [[0, 0]]
    change(taught)
    assert_predicts_as_plain(taught, [[0, 1, 3]])


def test_beta_changes_without_the_tallies(taught):
    before = state(taught)
    taught.set_beta(0)
    assert state(taught) == before
    assert (taught.read_weights() == 255).all()


def test_configure_forgets(taught):
    taught.configure(taught.settings)
    assert state(taught) == ([[0] * 8] * 2, [0, 0])


def test_what_is_read_is_a_copy(taught):
    before = state(taught), taught.read_weights().tolist()
    taught.read_tallies().fires[:] = 0
    taught.read_weights()[:] = 0
    assert (state(taught), taught.read_weights().tolist()) == before


def test_no_samples(taught):
    before, nothing = state(taught), np.empty((0, 3), int)
    taught.learn(nothing, [])
    assert state(taught) == before
    assert taught.predict(nothing).scores.shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.votes([[0, 0]]), r"encoded samples must have the shape \(1, 3\), not \(1, 2\)"),
        (lambda e: e.predict([[0.0, 0, 0]]), "encoded samples must be integers, not float64"),
        (lambda e: e.learn([[0, 0, 256]], [0]), "encoded samples must be from 0 to 3, and run from 0 to 256"),
        (lambda e: e.learn([[0, 0, -1]], [0]), "encoded samples must be from 0 to 3, and run from -1 to 0"),
        (lambda e: e.learn([[0, 0, 0]] * 2, [0, 2]), "classes must be from 0 to 1, and run from 0 to 2"),
        (lambda e: e.learn([[0, 0, 0]], [0, 1]), r"classes must have the shape \(1,\), not \(2,\)"),
        (lambda e: e.write_weights(np.full((2, 8), 256)), "weights must be from 0 to 255"),
        (lambda e: e.write_tallies(Tallies(np.ones((2, 8), int), np.array([1, 0]))), "a tally is higher than"),
        (lambda e: e.write_tallies(Tallies(np.ones((2, 8), int), np.array([1, 2**24]))), "from 0 to 16777215"),
    ],
)
def test_bad_input_is_refused_whole(taught, call, message):
    before = state(taught)
    with pytest.raises(InputError, match=message):
        call(taught)
    assert state(taught) == before


@pytest.mark.parametrize("method", ["halve", "read_tallies", "read_counts", "read_weights"])
def test_an_engine_must_be_configured_first(method):
    with pytest.raises(GibbsError, match=r"call configure\(\) first"):
        getattr(ReferenceEngine(), method)()
