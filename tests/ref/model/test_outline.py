"""Data of another shape is refused, and data on another scale is remarked on."""

import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from gibbs_ref import GibbsClassifier, InputError
from gibbs_ref.model.outline import Outline

RANDOM = np.random.RandomState(0)
BYTES, Y = RANDOM.randint(256, size=(120, 3, 10)).astype(np.uint8), np.arange(120) % 2
TABLE = pd.DataFrame(
    {"site": ["a", "b"] * 60, "pascals": RANDOM.normal(101_000, 500, 120), "height": RANDOM.uniform(100, 200, 120)}
)
WARNING = "on another scale than the first training data"


def fitted(x, y=Y, **settings):
    return GibbsClassifier(32, encoder="planes", beta=4, **settings).fit(x, y)


def reloaded(classifier, folder):
    classifier.save(folder / "model.npz")
    return GibbsClassifier.load(folder / "model.npz")


@pytest.mark.parametrize("settings", [{}, {"rule": "margin", "margin": 2, "epochs": 1}, {"n_jobs": 2}])
def test_swapped_axes_are_refused_with_both_shapes(settings, tmp_path):
    swapped = BYTES.transpose(0, 2, 1)
    with joblib.parallel_config("threading"):
        classifier = fitted(BYTES, **settings)
        for call in (
            classifier.predict,
            reloaded(classifier, tmp_path).predict,
            lambda x: classifier.partial_fit(x, Y),
        ):
            with pytest.raises(InputError, match="learned samples of 3 × 10, and the data has samples of 10 × 3"):
                call(swapped)
    assert classifier.model_.train_samples == 120


@pytest.mark.parametrize("shape", [(30,), (3, 10, 1), (1, 3, 10), (30, 1)])
def test_the_same_values_in_a_row_or_with_a_channel_are_the_same_samples(shape):
    classifier = fitted(BYTES)
    assert np.array_equal(classifier.decision_function(BYTES.reshape(-1, *shape)), classifier.decision_function(BYTES))


def test_models_of_different_shapes_are_not_merged():
    with pytest.raises(InputError, match=r"the samples' shape \(3 × 10 and 10 × 3\)"):
        fitted(BYTES).merge(fitted(BYTES.reshape(-1, 10, 3)))


@pytest.mark.parametrize("rows", [1, 120])
@pytest.mark.parametrize(("train", "later"), [(BYTES, BYTES / 255), (BYTES / 255, BYTES)], ids=["smaller", "larger"])
def test_bytes_and_fractions_of_one_are_told_apart(train, later, rows, tmp_path, caplog):
    classifier = reloaded(fitted(train), tmp_path).set_params(n_jobs=2)
    with joblib.parallel_config("threading"):
        classifier.predict(train[:rows])
        assert not caplog.text
        classifier.predict(later[:rows])
        assert caplog.text.count(WARNING) == 1
        classifier.partial_fit(later[:rows], Y[:rows])
    assert caplog.text.count(WARNING) == 2


@pytest.mark.parametrize("factor", [0.01, 10, -3])
def test_one_column_in_other_units_is_named(factor, caplog):
    fitted(TABLE).predict(TABLE.assign(height=TABLE.height * factor))
    assert f"{WARNING}: the column 'height' is about" in caplog.text


@pytest.mark.parametrize("name", ["digits", "wine", "iris", "breast_cancer"])
def test_new_samples_of_real_data_pass_alone_or_class_by_class(name, caplog):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    model = fitted(x[::3], y[::3]).model_
    for batch in [*(x[y == label] for label in set(y)), *x[:, None], np.zeros_like(x[:1])]:
        model.check_batch(batch)
    assert not caplog.text


def test_a_model_knows_whether_it_has_learned_a_fraction(tmp_path):
    whole = fitted(BYTES.astype(float))
    assert reloaded(whole, tmp_path).model_.whole_numbers is True
    assert reloaded(fitted(BYTES + 0.5), tmp_path).model_.whole_numbers is False
    shard = whole.blank().partial_fit(BYTES + 0.5, Y)
    assert shard.model_.whole_numbers is whole.merge(shard).model_.whole_numbers is False


def test_a_single_short_row_is_remarked_on_only_if_it_is_far_too_large(caplog):
    x, y = datasets.load_iris(return_X_y=True)
    classifier = fitted(x, y)
    classifier.predict(x[:1] * 10)
    assert not caplog.text
    classifier.predict(x[:1] * 100)
    assert WARNING in caplog.text


def test_wide_samples_are_judged_in_little_memory():
    x = np.resize(BYTES, (1000, 20_000))
    outline = Outline.of(x[:10])
    tracemalloc.start()
    outline.scale_difference(x, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes
