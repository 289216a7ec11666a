"""No sample is counted twice by a merge, or taken out of a model that does not hold it."""

from dataclasses import replace

import joblib
import numpy as np
import pytest

from gibbs_ref import (
    GibbsClassifier,
    InputError,
    Learner,
    Samples,
    Tallies,
    TallyOverflowError,
    forget,
    load_model,
    merge,
    new_model,
    save_model,
)

X = np.random.RandomState(0).standard_normal((900, 6)).round(3)
ALL = Samples(X, (X[:, 0] > 0).astype(int))
FIRST, SECOND, NEVER = (ALL.take(slice(start, start + 300)) for start in (0, 300, 600))
BLANK = new_model(FIRST, perceptrons=64, beta=8)
NOT_HELD, TWICE = "never learned, or are forgotten already", "some samples would count twice"
FULL = 2**24 - 1


@pytest.fixture
def stored(tmp_path):
    """Through a file, so that all that a test relies on is in it."""

    def through_a_file(model):
        save_model(model, tmp_path / "model.npz")
        return load_model(tmp_path / "model.npz")

    return through_a_file


def learned(model, *parts):
    learner = Learner(model)
    for part in parts:
        learner.learn(part)
    return learner.model()


def as_released(model):
    return replace(model, ledger=None, outline=None)


def same_tallies(a, b):
    return np.array_equal(a.tallies.fires, b.tallies.fires) and np.array_equal(a.tallies.counts, b.tallies.counts)


def test_no_row_that_was_never_learned_or_is_gone_can_be_forgotten(stored):
    model = stored(forget(stored(learned(BLANK, FIRST, SECOND)), SECOND))
    for rows in (NEVER, SECOND):
        for row in range(50):
            with pytest.raises(InputError, match=NOT_HELD):
                forget(model, rows.take([row]))
    assert same_tallies(model, learned(BLANK, FIRST))


def test_a_row_is_forgotten_as_often_as_it_was_learned_and_the_first_extra_is_named():
    model = learned(BLANK, FIRST, FIRST.take([7]))
    assert forget(model, FIRST.take([7, 3, 7])).train_samples == 298
    with pytest.raises(InputError, match=rf"1 of the 4 were {NOT_HELD}; the first is sample 3,"):
        forget(model, FIRST.take([7, 3, 7, 7]))


def test_a_row_with_another_label_or_merely_the_same_codes_is_not_the_learned_one():
    model, row = learned(BLANK, FIRST), FIRST.take([0])
    assert np.array_equal(model.encode(row.x + 1e-4), model.encode(row.x))
    for other in (Samples(row.x, 1 - row.y), Samples(row.x + 1e-4, row.y)):
        with pytest.raises(InputError, match=NOT_HELD):
            forget(model, other)


@pytest.mark.parametrize(
    "resave", [lambda x: x.astype(np.float32), lambda x: x.astype(">f8"), np.asfortranarray, lambda x: x + 0.0]
)
def test_a_row_is_the_same_however_it_is_saved(resave):
    x = np.where(np.abs(FIRST.x) < 0.2, -0.0, FIRST.x)
    assert forget(learned(BLANK, Samples(x, FIRST.y)), Samples(resave(x), FIRST.y)).train_samples == 0


def test_a_halved_model_cannot_forget_even_once_it_has_grown_again(stored):
    learner = Learner(learned(BLANK, FIRST))
    learner.engine.halve()
    halved = learner.model()
    learner.learn(SECOND)
    copied = replace(learned(BLANK, FIRST), tallies=halved.tallies)
    for model in (halved, copied, learner.model(), merge(halved, learned(BLANK, SECOND))):
        with pytest.raises(InputError, match="its tallies were halved"):
            forget(stored(model), FIRST.take([0]))


@pytest.mark.parametrize("start", [FIRST, FIRST.take([0])], ids=["a batch", "one row"])
def test_models_with_a_common_past_are_not_merged(start, stored):
    parent = stored(learned(BLANK, start))
    child, sibling = stored(learned(parent, SECOND)), stored(learned(parent, NEVER))
    both = stored(merge(parent, learned(BLANK, SECOND)))
    for pair in [(parent, child), (child, parent), (child, sibling), (parent, stored(parent)), (both, parent)]:
        with pytest.raises(InputError, match=f"model 2 and model 3 cannot be merged: {TWICE}"):
            merge(BLANK, *pair)


def test_the_same_shard_learned_twice_is_not_merged():
    with pytest.raises(InputError, match=TWICE):
        merge(learned(BLANK, FIRST), learned(BLANK, FIRST.take(slice(None, None, -1))))


def test_a_shard_whose_samples_the_other_holds_is_not_merged_whatever_their_origins():
    for whole, shard in [(learned(BLANK, ALL), SECOND), (learned(BLANK, FIRST, SECOND), SECOND.take(slice(10)))]:
        with pytest.raises(InputError, match=TWICE):
            merge(whole, learned(BLANK, shard))


@pytest.mark.parametrize("levels", [2, 3, 5])
def test_readings_that_repeat_by_themselves_merge_without_a_word(levels, caplog):
    coarse = Samples(np.random.RandomState(1).randint(levels, size=X.shape) * [1, 1, 1, 1, 0, 0], ALL.y)
    shards = [learned(BLANK, coarse.take(rows)) for rows in (slice(700), slice(700, 880), slice(880, None))]
    assert merge(*shards).train_samples == 900 and "in common" not in caplog.text
    with pytest.raises(InputError, match=TWICE):
        merge(forget(shards[0], coarse.take([0])), learned(shards[0], coarse.take([899])))


def test_the_ledger_keeps_no_trace_of_a_forgotten_sample(stored):
    one, other = (FIRST.take([*range(298), last]) for last in (298, 299))
    a, b = (stored(forget(learned(BLANK, part), part.take([298]))).ledger for part in (one, other))
    assert (a.origins, a.digests.tolist()) == (b.origins, b.digests.tolist())


def test_siblings_are_known_even_after_one_has_forgotten():
    parent = learned(BLANK, FIRST)
    with pytest.raises(InputError, match=TWICE):
        merge(forget(learned(parent, SECOND), FIRST.take([0])), learned(parent, NEVER))


def test_honest_shards_that_share_rows_merge(caplog):
    overlap, row = ALL.take(slice(250, 500)), FIRST.take([0])
    assert same_tallies(merge(learned(BLANK, FIRST), learned(BLANK, overlap)), learned(BLANK, FIRST, overlap))
    merged = merge(learned(BLANK, row, SECOND), learned(BLANK, row, NEVER))
    assert same_tallies(forget(merged, FIRST.take([0, 0])), learned(BLANK, SECOND, NEVER))
    assert caplog.messages == ["model 1 and model 2 have 50 samples in common, which count once for each"]


def test_a_child_that_has_forgotten_its_parents_samples_merges_with_it():
    parent = learned(BLANK, FIRST)
    child = learned(parent, SECOND)
    assert same_tallies(merge(parent, forget(child, FIRST)), child)
    with pytest.raises(InputError, match=TWICE):
        merge(parent, forget(child, FIRST.take(slice(10, None))))


def test_a_model_without_a_ledger_keeps_the_checks_of_its_tallies(stored):
    old = stored(as_released(learned(BLANK, FIRST)))
    assert merge(old, old).train_samples == 600 and forget(old, FIRST).train_samples == 0
    with pytest.raises(InputError, match="it holds"):
        forget(old, ALL)
    resumed = stored(learned(old, SECOND))
    assert same_tallies(forget(resumed, FIRST), learned(BLANK, SECOND))
    with pytest.raises(InputError, match=TWICE):
        merge(old, resumed)
    assert same_tallies(merge(old, forget(resumed, FIRST)), resumed)


def test_only_the_samples_before_an_overflow_are_noted():
    fires = np.full_like(BLANK.tallies.fires, 1000)
    learner = Learner(replace(BLANK, tallies=Tallies(fires, np.array([FULL - 5, 2000]))))
    with pytest.raises(TallyOverflowError) as caught:
        learner.learn(FIRST)
    assert len(learner.model().ledger.digests) == caught.value.learned > 5


def test_the_file_depends_neither_on_the_order_of_the_rows_nor_on_the_jobs(tmp_path):
    blank = GibbsClassifier(64).fit(FIRST.x, FIRST.y).blank()
    with joblib.parallel_config("threading"):
        for name, jobs, step in [("one", 1, 1), ("three", 3, -1)]:
            blank.blank().set_params(n_jobs=jobs).partial_fit(X[::step], ALL.y[::step]).save(tmp_path / name)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_full_classifier_goes_on_as_its_error_says(jobs):
    classifier = GibbsClassifier(64, n_jobs=jobs)
    with joblib.parallel_config("threading"):
        full = classifier.fit(FIRST.x, FIRST.y).model_
        classifier.model_ = replace(full, tallies=Tallies(full.tallies.fires, np.array([FULL, 1001])))
        with pytest.raises(TallyOverflowError, match=r"none of them is kept.* halve\(\)"):
            classifier.partial_fit(SECOND.x, SECOND.y)
        classifier.halve().partial_fit(SECOND.x, SECOND.y)
    assert (classifier.model_.tallies.counts - np.bincount(SECOND.y)).tolist() == [2**23, 501]
