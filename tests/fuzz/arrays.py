"""Arrays of the wrong type, shape or content, and .npy files whose headers lie."""

import io
import struct
import warnings

import numpy as np
from numpy.lib import format as npy

from fuzz.mutations import mutated, word

_TYPES = [
    "?",
    "i1",
    "u1",
    ">i2",
    "u4",
    "i8",
    ">u8",
    "f2",
    "f4",
    ">f8",
    "g",
    "c16",
    "U8",
    ">U3",
    "S8",
    "M8[s]",
    "m8[s]",
    "O",
]
_FLOATS = [np.nan, np.inf, -np.inf, 0.0, -0.0, -1.0, 0.5, 5e-324, 1e-300, 2.0**63, 1e308, -1.79e308]
_HEADER_VALUES = {
    "descr": [
        *(repr(name) for name in [*_TYPES, "", "U0", "S0", "V0", "V8", "a8", "T", "(2,)f4", "i4,i4", "U2000000000"]),
        *(
            "[]",
            "[('a', 'f8')]",
            "[('a', 'O')]",
            "[('a',)]",
            "('f8', 0)",
            "('f4', (2,))",
            "('f8',)",
            "()",
            "None",
            "{}",
        ),
        *("'\\d'", "b'f8'"),
    ],
    "fortran_order": ["True", "0", "None"],
    "shape": [
        *(
            "()",
            "(0,)",
            "(-1,)",
            "(-1, -1)",
            "(-2, -3)",
            "(True, True)",
            "(2.0,)",
            "[2]",
            "None",
            "(2L, 3L)",
            "(1,) * 9",
        ),
        *(f"(0, {1 << 62}, {1 << 62})", f"({1 << 63}, 2)", f"({10**400}, 1)", f"(-{1 << 32}, {(1 << 32) - 1})"),
        *(str((1,) * 70), "(" * 300 + ")" * 300, "-" * 9000 + "1", "1+" * 4000 + "1", "{[]}", "(1if 1else 1,)"),
    ],
}


def npy_file(array):
    stream = io.BytesIO()
    npy.write_array(stream, np.asanyarray(array))
    return stream.getvalue()


def npy_header(descr, shape, fortran_order="False", version=1):
    """The values go in as they are spelled."""
    text = f"{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY" + struct.pack("<BBH" if version == 1 else "<BBI", version, 0, len(text)) + text


def mutated_npy(random, array):
    """The file of another array, or a file that is not what its header says."""
    chance = random.random()
    if chance < 0.6:
        with warnings.catch_warnings(action="ignore"):
            return npy_file(_mutated_array(random, array))
    fields = {"descr": repr(array.dtype.str), "shape": str(array.shape), "fortran_order": "False"}
    if chance < 0.75:
        return npy_header(**fields) + _overwritten(random, array.tobytes())
    if chance < 0.85:
        return mutated(random, npy_file(array), [b"L", b"\\", b"'", b"(", b"-", b"\n ", b"9" * 12])
    key = random.choice(list(fields))
    old_spelling = "(" + "".join(f"{side}L, " for side in array.shape) + ")"  # Python 2's
    shapes = [str((word(random), word(random))), old_spelling] * 3 if key == "shape" else []
    fields[key] = random.choice(_HEADER_VALUES[key] + shapes)
    return npy_header(**fields, version=random.choice([1, 1, 1, 2, 3, 4])) + array.tobytes()


def _overwritten(random, content):
    at = random.randrange(max(len(content) // 4, 1)) * 4
    cell = random.choice([0, 0xD800, 0x110000, 0x7FF00001, 0x7F800001, word(random)])
    return (content[:at] + struct.pack("<I", cell) + content[at + 4 :])[: len(content)]


def _mutated_array(random, array):
    match random.randrange(6):
        case 0 | 1:
            try:
                return array.astype(random.choice(_TYPES))
            except (ValueError, TypeError, OverflowError):
                return array[None]
        case 2:
            rows = np.atleast_1d(array)
            return random.choice(
                [rows.T, rows[:0], rows[:1], rows[1:], rows[::-1], rows.ravel(), rows[..., None], rows[0]]
            )
        case 3 if array.dtype.kind in "iu":
            changed = array.astype(np.int64)
            changed.flat[random.randrange(array.size)] = word(random) * random.choice([1, 1, -1, 1 << 31])
            return changed
        case _ if array.dtype.kind in "biuf":
            changed = array.astype(random.choice(["f8", "f8", "f4", "f2", "g"]))
            limits = np.finfo(changed.dtype)
            for _ in range(random.choice([1, 2, array.size])):
                value = random.choice([*_FLOATS, limits.max, limits.min, limits.tiny])
                changed.flat[random.choice([0, -1, random.randrange(array.size)])] = value
            return changed
    return np.strings.add(array.astype(str), random.choice(["\0a", "\ud800", "é", " ", "9" * 3000]))
