"""The cores and models that these tests share."""

from dataclasses import replace

import numpy as np

from gibbs_hw import CoreSpec
from gibbs_ref import Convolution, Learner, Model, Samples, Schedule, Settings, Tallies
from gibbs_ref.encoders.encoder import fit_encoder
from gibbs_ref.labels import Labels

MACHINE = CoreSpec(max_features=40, max_perceptrons=256, max_classes=6, lanes=8, word_bits=20, votes_per_cycle=4)
# A line needs two beats.
CAMERA = CoreSpec(max_side=34, max_perceptrons=144, max_classes=4, lanes=4, word_bits=16, votes_per_cycle=4)
# Larger than its model in every way, so that the model's place in the memories matters.
SENSOR = CoreSpec(
    max_features=6,
    max_planes=3,
    max_perceptrons=18,
    max_classes=4,
    lanes=2,
    word_bits=6,
    votes_per_cycle=2,
    margin_rule=False,
)


def readings(shape, classes, count):
    """Integer readings around a centre for each class, and their classes."""
    random = np.random.RandomState(1)
    centres, y = random.randint(-900, 900, (classes, *shape)), np.arange(count) % classes
    return (centres[y] + random.randint(-700, 700, (count, *shape))).astype(np.int32), y


def _learned(settings, kind, shape):
    x, y = readings(shape, settings.classes, 30)
    encoder = fit_encoder(kind, x, planes=settings.planes)
    learner = Learner(Model(settings, encoder, Labels.fit(y), Tallies.zeros(settings), schedule=Schedule(epochs=2)))
    learner.learn(Samples(x, y))
    return learner.model()


def sensor_model():
    return _learned(Settings(features=5, planes=2, perceptrons=13, classes=3, seed=11, beta=7.5), "planes", (5,))


def camera_model():
    shape = Convolution(height=5, width=33, patch=3, grid=2)
    settings = Settings(features=165, planes=1, perceptrons=128, classes=3, seed=5, convolution=shape)
    return _learned(replace(settings, rule="margin", beta=1 / 16, margin=1.5), "threshold", (5, 33))
