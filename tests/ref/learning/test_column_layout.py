"""What a model learns depends neither on the order of a table's columns nor on how its categories are held."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gibbs_ref import Columns, Learner, Samples, load_data, new_model
from gibbs_ref.encoders.encoder import fit_encoder
from gibbs_ref.encoders.indicators import Indicators


def learned(samples, **options):
    learner = Learner(new_model(samples, encoder="auto", perceptrons=64, **options))
    learner.learn(samples)
    return learner.model()


@pytest.mark.parametrize(("rule", "seed"), [("gibbs", 0), ("gibbs", 1), ("gibbs", 2), ("margin", 0)])
def test_reordered_columns_give_the_same_model(rule, seed):
    random = np.random.RandomState(seed)
    x = np.column_stack([random.normal(size=(120, 4)), np.eye(3)[np.arange(120) % 3]])
    y = x[:, 0] + x[:, 1] * x[:, 2] + x[:, 4] > 0.3
    columns, orders = Columns(None, (None,) * 7), (np.arange(7), random.permutation(7))
    first, second = (learned(Samples(x[:, order], y, columns), rule=rule) for order in orders)
    assert (first.encoder.kind, first.settings) == (second.encoder.kind, second.settings)
    assert np.array_equal(first.tallies.fires, second.tallies.fires)


def test_indicators_act_as_their_array():
    x = Indicators((2, 0, 3), np.array([[1, 0.5, 2], [-1, 7, 0]]))
    array = np.array([[0, 1, 0.5, 0, 0, 1], [0, 0, 7, 1, 0, 0]])
    for use in [
        np.asarray,
        lambda x: x[1],
        lambda x: x[[1, 0]],
        lambda x: x[:, 2],
        lambda x: 2 * x,
        lambda x: x.sum(axis=0),
        lambda x: (x.size, *x.shape),
        lambda x: pickle.loads(pickle.dumps(x)),
    ]:
        assert np.array_equal(use(x), use(array))
    for start in range(6):
        assert np.array_equal(x.of_values(slice(start, min(start + 2, 6))), array[:, start : start + 2])


def categories_file(path, rows, categories):
    cells = np.random.RandomState(0).randint(categories, size=(rows, 3))
    path.write_text("a,b,c,label\n" + "".join(f"k{a},k{b},k{c},{a % 2}\n" for a, b, c in cells))
    return path


def test_many_categories_give_the_model_of_their_array(tmp_path):
    samples = load_data(categories_file(tmp_path / "t.csv", 2000, 180)).train
    assert isinstance(samples.take(slice(9)).x, Indicators)
    held, spelled = learned(samples), learned(replace(samples, x=np.asarray(samples.x)))
    assert held.settings == spelled.settings and np.array_equal(held.tallies.fires, spelled.tallies.fires)


@pytest.mark.slow
def test_many_categories_take_memory_in_proportion_to_the_file(tmp_path):
    path = categories_file(tmp_path / "t.csv", 20_000, 900)
    learned(load_data("gaussian:40,50").train)  # loads the kernels
    tracemalloc.start()
    try:
        samples = load_data(path).train
        to_read = tracemalloc.get_traced_memory()[1]
        learned(samples)
        to_learn = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # The array would take 432 MB.
    assert to_read < 40 * path.stat().st_size and to_learn < 150e6


@pytest.mark.parametrize("kind", ["planes", "thermometer"])
def test_blocks_of_columns_change_no_cut(monkeypatch, kind):
    x = np.random.RandomState(0).normal(size=(300, 7))
    whole = fit_encoder(kind, x)
    monkeypatch.setattr("gibbs_ref.encoders.encoder._BLOCK_CELLS", 1)
    assert np.array_equal(fit_encoder(kind, x).cuts, whole.cuts)
