"""Data in .npz files."""

import numpy as np

from fuzz.arrays import mutated_npy, npy_file
from fuzz.containers import zipped
from fuzz.harness import Target
from fuzz.mutations import some
from fuzz.uses import load_kernels, naming, use_data
from gibbs_ref import load_data

_NAMES = [["X", "y"], ["X", "y"], ["x", "Y"], ["X"], ["x_train", "y_train", "x_test", "y_test"]]


def _make(random):
    count = random.randint(2, 9)
    x = np.random.RandomState(count).standard_normal((count, *random.choice([(1,), (3,), (6, 6)])))
    y = np.array(random.choice([[0, 1], [0.5, 2.0], ["oak", "élm"], [b"a", b"b"], [False, True]]))[np.arange(count) % 2]
    arrays = {f"{name}.npy": x if name[0] in "xX" else y for name in random.choice(_NAMES)}
    files = {name: npy_file(array) for name, array in arrays.items()}
    for _ in some(random, 2):
        name = random.choice(list(arrays))
        files[name] = mutated_npy(random, arrays[name])
    return {"data.npz": zipped(random, files)}


def _read(folder):
    with naming("data.npz"):
        data = load_data(folder / "data.npz")
    use_data(data, folder)


TARGET = Target("npz", _make, _read, 250, 5000, load_kernels)
