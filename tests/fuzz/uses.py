"""What a user does next with samples or a model that were accepted."""

from contextlib import contextmanager
from functools import cache

import numpy as np

from gibbs_cli.label_table import label_table
from gibbs_ref import Columns, GibbsError, InputError, Learner, Samples, load_model, new_model, save_model

_MOST_VALUES_TO_LEARN = 20_000


@contextmanager
def naming(source):
    """A refusal inside must say which file it is about."""
    try:
        yield
    except GibbsError as error:
        assert str(source) in str(error), f"the message does not name {source}: {error}"
        raise


@contextmanager
def never_refused():
    try:
        yield
    except GibbsError as error:
        raise AssertionError(f"refused too late: {error}") from error


def check_samples(samples):
    assert samples.x.ndim >= 2 and samples.x.size and np.isfinite(samples.x).all()
    assert samples.y is None or samples.y.shape == (len(samples),)


def use_data(data, folder):
    """Learning may refuse, as it does one class. If it does not, its model must load and predict."""
    check_samples(data.train)
    check_samples(data.held_out)
    if data.train.x.size > _MOST_VALUES_TO_LEARN:
        return
    encoder = ("planes", "float", "thermometer", "threshold")[len(data.train) % 4]
    try:
        learner = Learner(new_model(data.train, encoder=encoder, planes=2, perceptrons=8, beta=4))
        learner.learn(data.train)
    except InputError:
        return
    with never_refused():
        predict(saved_and_loaded(learner.model(), folder), data.train)


def saved_and_loaded(model, folder):
    save_model(model, folder.parent / "saved.npz")
    return load_model(folder.parent / "saved.npz")


def predict(model, samples):
    """As `gibbs predict` does. Each label that comes back must be the model's own."""
    prediction = Learner(model).decide(samples)
    classes = prediction.classes
    assert not model.calibration or np.array_equal(model.probabilities(prediction).argmax(axis=1), classes)
    labels = model.labels.of(np.arange(model.settings.classes))
    assert model.labels.positive or model.labels.classes(labels).tolist() == list(range(len(labels))), labels
    label_table(labels.tolist()).encode()
    return labels[classes]


@cache
def example_models():
    """Of each rule, encoder, kind of perceptron and kind of label. Making them also loads every kernel."""
    x, y = np.random.RandomState(0).standard_normal((24, 6, 6)), np.arange(24) % 3
    table = Columns(("a", "soil"), (None, ("clay", "sand")), "tree", True, label_position=3, skipped=(0,))
    recipes = [
        (Samples(x[:, 0, :3], np.array(["oak", "élm", "007"])[y], table), {"planes": 2}),
        (Samples(x[:, 0], y / 2), {"encoder": "float"}),
        (Samples(x[:, 0], y), {"encoder": "thermometer", "positive": [0, 2], "max_features": 12}),
        (Samples(x, y > 0), {"rule": "margin", "margin": 2, "epochs": 2}),
        (Samples((40 * x).astype(np.int8), y), {"encoder": "threshold", "convolutional": True, "patch": 3, "grid": 1}),
    ]
    models = []
    for samples, options in recipes:
        learner = Learner(new_model(samples, perceptrons=16, beta=2, **options))
        learner.learn(samples)
        models.append(learner.model())
        predict(models[-1], samples)
    return models


def load_kernels(scratch):
    example_models()
