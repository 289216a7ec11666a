"""What real tables have does not spoil the result, under either rule, with the defaults."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_moons
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

from gibbs_ref import GibbsClassifier, InputError, Samples, new_model
from gibbs_ref.encoders.encoder import fit_encoder, with_bias
from gibbs_ref.encoders.weighted import weighted_thermometer
from gibbs_ref.labels import Labels

each_rule = pytest.mark.parametrize("rule", ["gibbs", "margin"])
TABLES = {"wine": load_wine(return_X_y=True), "moons": make_moons(400, noise=0.2, random_state=0)}


def halves(x, y):
    return train_test_split(x, y, test_size=0.5, random_state=0, stratify=y)


def score(rule, x, x_test, y, y_test):
    return balanced_accuracy_score(y_test, GibbsClassifier(rule=rule).fit(x, y).predict(x_test))


@cache
def clean_score(rule, table):
    return score(rule, *halves(*TABLES[table]))


def constant_columns(x, y):
    return halves(np.column_stack([x, np.tile(np.arange(100.0), (len(x), 1))]), y)


def different_scales(x, y):
    return halves(x * np.logspace(-12, 12, x.shape[1]), y)


def wild_cells(x, y):
    x, *rest = halves(x, y)
    np.fill_diagonal(x, 1e9)
    return x, *rest


def sorted_rows(x, y):
    x, x_test, y, y_test = halves(x, y)
    return x[np.argsort(y)], x_test, np.sort(y), y_test


def one_hot_noise(x, y):
    return halves(np.column_stack([x, np.eye(30)[np.random.RandomState(0).randint(30, size=len(x))]]), y)


@each_rule
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("spoil", [constant_columns, different_scales, wild_cells, sorted_rows, one_hot_noise])
def test_a_flaw_costs_little(rule, table, spoil):
    assert score(rule, *spoil(*TABLES[table])) >= clean_score(rule, table) - 0.04


@each_rule
def test_a_rare_class_is_found(rule):
    random = np.random.RandomState(1)
    y = np.arange(2000) % 20 == 0
    x, x_test, y, y_test = halves(random.normal(size=(2000, 10)) + y[:, None], y)
    fitted = GibbsClassifier(rule=rule).fit(x, y)
    assert fitted.model_.settings.balanced
    assert balanced_accuracy_score(y_test, fitted.predict(x_test)) > 0.85 and fitted.score(x_test, y_test) > 0.9


@pytest.mark.parametrize(("rule", "least"), [("gibbs", 0.9), ("margin", 0.97)])
def test_a_category_is_not_drowned_by_numbers(rule, least):
    random = np.random.RandomState(1)
    category = random.randint(12, size=600)
    x = np.column_stack([random.normal(size=(600, 20)), np.eye(12)[category]])
    assert score(rule, *halves(x, category % 2)) > least


@pytest.mark.parametrize(("rule", "least"), [("gibbs", 0.85), ("margin", 0.96)])
def test_two_columns_of_forty_matter(rule, least):
    x = np.random.RandomState(1).normal(size=(1000, 40))
    assert score(rule, *halves(x, (x[:, 0] > 0) & (x[:, 1] > -0.5))) > least


@pytest.mark.parametrize(("columns", "most", "features"), [(3, 99, 5), (40, 99, 45), (40, 41, 41), (40, 8, 40)])
def test_a_bias_is_constant_features_at_the_top_level(columns, most, features):
    x = np.random.RandomState(0).normal(size=(9, columns))
    plain = fit_encoder("planes", x)
    codes = with_bias(plain, most).encode(-1e300 * x)
    assert codes.shape == (9, features) and (codes[:, columns:] == 15).all()
    assert np.array_equal(codes[:, :columns], plain.encode(-1e300 * x))


def test_a_weighted_thermometer_spends_its_bits_where_they_tell():
    y = np.arange(200) // 100
    x = np.column_stack([np.ones(200), y, np.arange(200) % 2, np.arange(200)])
    encoder = weighted_thermometer(x, y, 6)
    assert encoder.sources.tolist() == [1, 1, 1, 3, 3, 3]
    assert encoder.cuts.ravel().tolist() == [0.5, 0.5, 0.5, 49.5, 99.5, 149.5]
    assert weighted_thermometer(x[:, [0, 2]], y, 6) is None
    assert new_model(Samples(x[:, [0, 2]], y), encoder="weighted").encoder.kind == "thermometer"


@each_rule
@pytest.mark.parametrize("most", [5, 13, 14, 40])
def test_auto_keeps_within_the_features_allowed(rule, most):
    model = new_model(Samples(*TABLES["wine"]), encoder="auto", rule=rule, perceptrons=64, max_features=most)
    assert model.settings.features <= most


@pytest.mark.parametrize("columns", [1, 2])
def test_the_papers_beta_takes_an_encoder_with_enough_features(columns):
    x, y = TABLES["moons"]
    settings = new_model(Samples(x[:, :columns], y), encoder="auto", beta="paper").settings
    assert settings.beta == pytest.approx(np.pi * np.sqrt(settings.features - 2))


def test_classes_may_be_named_before_they_are_seen():
    train = Samples([[1], [2]], ["b", "b"])
    assert new_model(train, classes=["c", "b", "a"]).labels.names == ("c", "b", "a")
    with pytest.raises(InputError, match="the classes must be different labels"):
        new_model(train, classes=["b", "b"])


def test_many_labels_take_little_memory_beyond_their_classes():
    y = np.arange(1_000_000) % 3 * 5
    tracemalloc.start()
    classes = Labels((0, 5, 10)).classes(y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(classes, y // 5) and peak < 1.5 * classes.nbytes


def test_the_margin_rule_bends_round_few_noisy_moons():
    x, y = make_moons(200, noise=0.3, random_state=2)
    folds = StratifiedKFold(5, shuffle=True, random_state=2)
    # A random forest gets 0.905, and a straight boundary 0.855.
    assert cross_val_score(GibbsClassifier(rule="margin"), x, y, cv=folds).mean() >= 0.88
