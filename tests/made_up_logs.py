"""Made-up logs, with a row for each moment."""

import numpy as np

_SPEEDS = {"hum": 0.3, "buzz": 0.9, "whine": 2.0}


def write_log(path, **columns):
    rows = zip(*columns.values(), strict=True)
    path.write_text(",".join(columns) + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def tone_columns(stretches, *, seed=0):
    """A clock, two channels and a label, for some pairs of a label and a number of rows."""
    labels = np.repeat(*zip(*stretches, strict=True))
    angles = np.cumsum([_SPEEDS.get(label, 1.3) for label in labels])
    noise = np.random.default_rng(seed).normal(0, 0.2, (2, len(labels)))
    ax, ay = (np.array([np.sin(angles), np.cos(angles)]) + noise).round(4)
    return {"time": (np.arange(len(labels)) / 100).round(2), "ax": ax, "ay": ay, "label": labels}
