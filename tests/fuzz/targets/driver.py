"""The driver, facing a core whose registers and result frames hold nonsense."""

import json

import numpy as np

from fuzz.harness import Target
from fuzz.mutations import some, word
from fuzz.stand_in import RESULT_BEAT, chip_models, register_values, session
from fuzz.uses import load_kernels
from gibbs_hw import Link
from gibbs_hw.link import RefusedError
from gibbs_hw.register_map import SIZE_REGISTERS
from gibbs_hw.registers import Register

_SOURCES = ["result"] * 5 + ["STATUS", "ERRORS", "LEARNED", "CYCLES", "COUNT", "TALLY", "WEIGHT", "SNAPSHOTS"] * 2
_SOURCES += ["THRESHOLD", "ID", "VERSION", *(register.name for register in SIZE_REGISTERS)]
_NAMES = {register.address: register.name for register in Register}


class LyingLink(Link):
    """A lie is a source, the place of a word in each of its answers, and the word; or None to refuse."""

    def __init__(self, values, lies):
        self._values, self._lies = values, lies

    def _told(self, source, words):
        for _, place, value in (lie for lie in self._lies if lie[0] == source):
            if value is None:
                raise RefusedError(0)
            if words.size:
                words.flat[place % words.size] = value
        return words

    def read(self, address, count=1):
        return self._told(_NAMES[address], np.full(count, self._values.get(address, 0), np.uint32))

    def exchange(self, frames, reply_beats, cycle_limit):
        return self._told("result", np.full((len(frames), reply_beats), RESULT_BEAT, np.uint32))

    def write(self, address, values):
        pass

    def wait_until_clear(self, address, mask, cycle_limit):
        pass

    def close(self):
        pass


def _make(random):
    lies = [
        (random.choice(_SOURCES), random.randint(-1, 8), None if random.random() < 0.05 else word(random))
        for _ in some(random)
    ]
    return {"core.json": json.dumps({"model": random.randrange(len(chip_models())), "lies": lies}).encode()}


def _read(folder):
    script = json.loads((folder / "core.json").read_text())
    model = chip_models()[script["model"]]
    session(LyingLink(register_values(model), script["lies"]), model, folder)


TARGET = Target("driver", _make, _read, 200, 4000, load_kernels)
