"""Made-up sensor windows."""

import numpy as np

from gibbs_ref import Samples, Settings, Window
from gibbs_ref.front_ends.signal.settings import READING_MAX, READING_MIN


def signal_settings(channels, length, perceptrons, survey=3, hop=0, **others):
    window = Window(channels=channels, length=length, survey=survey, hop=hop)
    return Settings(features=window.readings, planes=8, perceptrons=perceptrons, window=window, **others)


def awkward_windows(settings, count, rng):
    """Encoded windows. A channel is silent, constant, at both ends of the 16 bits, or noise of any size and level."""
    shape, channels = (count, settings.window.length), []
    for kind in rng.choice(["silent", "constant", "ends", *["noise"] * 5], settings.window.channels):
        level = 0 if kind == "silent" else rng.integers(READING_MIN, READING_MAX + 1) >> rng.integers(16)
        noise = rng.normal(size=shape) * 2 ** rng.uniform(0, 15) * rng.uniform(0.2, 1, (count, 1)) * (kind == "noise")
        channels.append(rng.choice([READING_MIN, READING_MAX], shape) if kind == "ends" else level + noise)
    return np.stack(channels, axis=1).clip(READING_MIN, READING_MAX).astype(np.int16).reshape(count, -1)


def tones(count, *, seed, channels=2, length=48):
    """Three classes of noisy tones, of any phase."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 3
    angles = np.array([0.3, 0.8, 1.9])[y, None, None] * np.arange(length) + rng.uniform(0, 7, (count, channels, 1))
    return Samples(np.sin(angles) + rng.normal(0, 0.3, angles.shape), np.array(["hum", "buzz", "whine"])[y])
