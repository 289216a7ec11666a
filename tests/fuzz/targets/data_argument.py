"""DATA as it is typed: `gaussian:D,N`, or the name of something that is not there."""

import contextlib

from fuzz.harness import REFUSED, Target
from fuzz.mutations import mutated
from fuzz.uses import check_samples
from gibbs_ref import InputError, load_data

_SIZES = ["1", "2", "3", "7", "20", " 5 ", "007", "٣"] * 4
_SIZES += ["0", "-1", "", "1e3", "2.5", "²", "1_0", "65536", "65537", "2000000", str(1 << 31), "9" * 18, "9" * 5000]
_NAMES = ["", ".", "gaussian", "gaussian:", "gaussian:1,2.csv", "a.csv", "a.npz", "a" * 5000, "a/" * 3000 + "a.csv"]
_TOKENS = [b"\0", b",", b":", b" ", b"\n", b"\xff", b".csv", b".gz"]


def _make(random):
    name = (
        f"gaussian:{random.choice(_SIZES)},{random.choice(_SIZES)}" if random.random() < 0.8 else random.choice(_NAMES)
    )
    return {"argument": mutated(random, name.encode(), _TOKENS) if random.random() < 0.3 else name.encode()}


def _read(folder):
    # As Python decodes a command line. With no leading slash or two dots, a path stays inside the folder.
    name = (folder / "argument").read_bytes().decode(errors="surrogateescape").lstrip("/").replace("..", ".")
    if name == "mnist":  # it would be downloaded
        return REFUSED
    try:
        with contextlib.chdir(folder):
            check_samples(load_data(name).train)
    except InputError as error:
        # Here alone, the input asks for the memory in so many words.
        if name.startswith("gaussian:") and "does not fit in memory" in str(error):
            return REFUSED
        raise
    return None


TARGET = Target("data-argument", _make, _read, 100, 2000)
