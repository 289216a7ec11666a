"""A core that computes nothing but gives possible answers, and a whole session with it."""

import numpy as np

from fuzz.uses import example_models, never_refused
from gibbs_hw import CoreSpec, Driver
from gibbs_hw.register_map import constant_values
from gibbs_hw.registers import Register
from gibbs_ref import Learner, Samples, load_model, save_model
from gibbs_ref.engines.checks import checked_thresholds

_DENSE = CoreSpec(max_features=40, max_perceptrons=16, max_classes=4, lanes=8, word_bits=20)
_CONVOLUTIONAL = CoreSpec(max_side=6, max_perceptrons=16, max_classes=4, lanes=4, word_bits=9, votes_per_cycle=4)
_STATE = {Register.COUNT: 5, Register.TALLY: 2, Register.WEIGHT: 9, Register.THRESHOLD: 4}
RESULT_BEAT = 1
"""It will do for a score, a class and votes."""


def chip_models():
    return [model for model in example_models() if not model.is_float]


def register_values(model):
    """By address. The others read as 0."""
    core = _CONVOLUTIONAL if model.settings.convolution else _DENSE
    return {register.address: int(value) for register, value in (constant_values(core) | _STATE).items()}


def session(link, model, folder):
    """Learn, predict and read everything back. Whatever the driver lets through must be fit for use."""
    settings = model.settings
    x = np.random.RandomState(0).standard_normal((2, model.encoder.columns))
    with Driver(link) as chip:
        learner = Learner(model, chip)
        if settings.margin_rule:  # whole passes would take hundreds of requests
            chip.learn(model.encode(x), [0, 1])
            chip.snapshot()
        else:
            learner.learn(Samples(x, model.labels.of(np.arange(2))))
        assert learner.predict(Samples(x)).shape == (2,)
        assert chip.votes(model.encode(x)).shape == (2, settings.perceptrons)
        assert np.abs(chip.read_weights()).max() < 256
        if settings.convolution:
            thresholds = chip.read_thresholds()
            with never_refused():
                checked_thresholds(settings, thresholds)
        save_model(learner.model(), folder.parent / "saved.npz")
    with never_refused():
        load_model(folder.parent / "saved.npz")
