"""Folders of IDX files, plain and gzipped."""

import struct

import numpy as np

from fuzz.containers import gzipped
from fuzz.harness import Target
from fuzz.mutations import mutated, some, word
from fuzz.uses import load_kernels, naming, use_data
from gibbs_ref import load_data

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def _idx(random, shape):
    code = random.choice(list(_TYPES))
    values = (np.arange(np.prod(shape)) % 3).astype(_TYPES[code])
    return struct.pack(f">HBB{len(shape)}I", 0, code, len(shape), *shape) + values.tobytes()


def _make(random):
    files = {}
    for part in random.choice([["train"], ["t10k"], ["train", "t10k"]]):
        count = random.randint(1, 8)
        files[f"{part}-images-idx3-ubyte"] = _idx(random, (count, *random.choice([(3,), (2, 3), (6, 6), (1, 2, 2)])))
        files[f"{part}-labels-idx1-ubyte"] = _idx(random, (count,))
    for _ in some(random):
        name = random.choice(list(files))
        files |= _changed(random, name, files[name])
    return {name: gzipped(random, content) if random.random() < 0.15 else content for name, content in files.items()}


def _changed(random, name, content):
    def with_bytes(at, new):
        return {name: content[:at] + new + content[at + len(new) :]}

    match random.randrange(7):
        case 0:
            return with_bytes(random.choice([2, 3]), bytes([random.choice([*_TYPES, 0, 1, 2, 3, 4, 255])]))
        case 1:
            return with_bytes(random.choice([4, 8, 12]), b"".join(word(random).to_bytes(4) for _ in some(random)))
        case 2:
            return {random.choice([f"{name}.gz", f"old-{name}", name.upper()]): content}
        case 3:
            return {name: mutated(random, content)}
        case _:  # NaNs quiet and signalling, infinities and the largest numbers
            value = random.choice(["7fc00000", "7f800001", "7ff00000", "7ff00001", "7f7fffff", "7fefffff", "ffefffff"])
            return with_bytes(max(len(content) - 4 * random.randint(1, 4), 0), bytes.fromhex(value))


def _read(folder):
    with naming(folder):
        data = load_data(folder)
    use_data(data, folder)


TARGET = Target("idx", _make, _read, 200, 6000, load_kernels)
