"""Model files of the first and the latest format: the archive, its arrays, and the JSON of its header."""

import json
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from fuzz.arrays import mutated_npy, npy_file, npy_header
from fuzz.containers import BOMB_MIB, MIB, deflate_bomb, member, zip_of, zipped
from fuzz.harness import Target
from fuzz.mutations import mutated, mutated_json, some
from fuzz.uses import example_models, naming, never_refused, predict, saved_and_loaded
from gibbs_ref import InputError, Learner, Samples, load_model, save_model

_FORMAT_1 = Path(__file__).parents[2] / "fixtures/model-format-1.npz"


@cache
def _examples():
    examples = [dict(np.load(_FORMAT_1))]
    with tempfile.TemporaryDirectory() as folder:
        for model in example_models():
            save_model(model, Path(folder, "model"))
            examples.append(dict(np.load(Path(folder, "model"))))
    return examples


def _make(random):
    arrays = random.choice(_examples())
    files = {f"{name}.npy": npy_file(array) for name, array in arrays.items()}
    if random.random() < 0.01:
        return {"model.npz": _with_bomb(files, random.choice([*files, "notes.npy"]))}
    for _ in some(random, 2) if random.random() < 0.9 else ():  # then only the archive may be damaged
        name, chance, text = random.choice(list(arrays)), random.random(), str(arrays["header"])
        if chance < 0.55:
            files["header.npy"] = npy_file(mutated_json(random, json.loads(text)))
        elif chance < 0.6:
            files["header.npy"] = npy_file(mutated(random, text.encode(), [b"9" * 5000, b"\\", b"-"]).decode("latin-1"))
        elif chance < 0.63:
            files.pop(f"{name}.npy", None)
        elif chance < 0.68:
            name, array = random.choice(list(random.choice(_examples()).items()))
            files[f"{name}.npy"] = npy_file(array)
        else:
            files[f"{name}.npy"] = mutated_npy(random, arrays[name])
    return {"model.npz": zipped(random, files)}


def _with_bomb(files, bombed):
    others = [member(name, content, zipfile.ZIP_STORED) for name, content in files.items() if name != bombed]
    return zip_of([*others, deflate_bomb(bombed, npy_header("'u1'", (BOMB_MIB * MIB,)))])


def _read(folder):
    with naming("model.npz"):
        model = load_model(folder / "model.npz")
    samples = Samples(np.random.RandomState(0).standard_normal((4, model.encoder.columns)))
    with never_refused():
        again = saved_and_loaded(model, folder)
    # A model that loads may still refuse to work, as one does that has learned nothing.
    with suppress(InputError):
        labels = predict(model, samples)
        assert predict(again, samples).tolist() == labels.tolist()
        if (model.schedule.epochs or 0) <= 3:
            Learner(model).learn(Samples(samples.x, labels))


TARGET = Target("model-file", _make, _read, 350, 6000, lambda scratch: _examples())
