"""Folders of IDX files."""

import gzip
import struct

import numpy as np
import pytest

from gibbs_ref import InputError, load_data
from gibbs_ref.data.idx import read_idx

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"


def idx(shape, values, code=0x08, letter="B"):
    return struct.pack(f">HBB{len(shape)}I{len(values)}{letter}", 0, code, len(shape), *shape, *values)


GOOD = idx((2, 2, 3), range(12))
PACKED = gzip.compress(GOOD, mtime=0)


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("code", "letter", "values"),
    [
        (0x08, "B", [1, 255]),
        (0x09, "b", [1, -128]),
        (0x0B, "h", [258, -2]),
        (0x0C, "i", [65538, -2]),
        (0x0D, "f", [1.5, -0.25]),
        (0x0E, "d", [0.1, -1e300]),
    ],
)
def test_every_type(tmp_path, pack, code, letter, values):
    array = read_idx(folder_of(tmp_path, {"file": pack(idx((1, 2), values, code, letter))}) / "file")
    assert array.tolist() == [values]
    assert array.dtype == np.dtype(letter)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("{part}-{role}-idx{n}-ubyte", bytes),
        ("{part}-{role}-idx{n}-ubyte.gz", gzip.compress),
        ("{part}-{role}-idx{n}-ubyte.gz", bytes),  # unpacked by the browser
        ("{part}-{role}.idx{n}-ubyte", bytes),
        ("{part}_{role}_IDX{n}_UBYTE.GZ", gzip.compress),
        ("emnist-digits-{part}-{role}-idx{n}-ubyte", bytes),
    ],
)
@pytest.mark.parametrize("test_part", ["t10k", "test"])
def test_ordinary_names(tmp_path, name, pack, test_part):
    files = {
        name.format(part="train", role="images", n=3): pack(GOOD),
        name.format(part="train", role="labels", n=1): pack(idx((2,), [4, 9])),
        name.format(part=test_part, role="images", n=3): pack(idx((1, 2, 3), [7] * 6)),
        name.format(part=test_part, role="labels", n=1): pack(idx((1,), [9])),
    }
    data = load_data(folder_of(tmp_path, files))
    assert np.array_equal(data.train.x, np.arange(12).reshape(2, 2, 3))
    assert (data.train.y.tolist(), data.test.y.tolist(), data.held_out.x.sum()) == ([4, 9], [9], 42)


def test_clutter_and_copies_are_harmless(tmp_path):
    (tmp_path / IMAGES).mkdir()
    files = {"train-images.idx3-ubyte": GOOD, f"{IMAGES}.gz": PACKED, f"._{IMAGES}": b"macOS", "README": b"text"}
    assert load_data(folder_of(tmp_path, files)).train.x.shape == (2, 2, 3)


def test_one_part_without_labels(tmp_path):
    data = load_data(folder_of(tmp_path, {"t10k-images-idx3-ubyte": GOOD}))
    assert (len(data.held_out), data.train.y, data.test) == (2, None, None)


BAD_FILES = {
    "nothing": (b"", "is not an IDX file: it starts with b''"),
    "web page": (b"<html>404</html>", "is not an IDX file: it starts with b'<htm'"),
    "unknown type": (b"\0\0\x0a" + GOOD[3:], "is not an IDX file"),
    "short header": (GOOD[:10], "ends inside its header"),
    "short data": (GOOD[:-1], "promises 12 bytes of data, and the file has only 11"),
    "long data": (GOOD + b"\n", "promises 12 bytes of data, and the file has more"),
    "no samples": (idx((0, 2, 3), []), r"is empty: its header gives the shape \(0, 2, 3\)"),
    "terabyte": (idx((2**20, 2**10, 2**10), [0]), "claims 1,024 GiB, and the limit is 16 GiB"),
    "gigabytes": (idx((2**13, 2**10, 2**10), [0]), "promises 8,589,934,592 bytes of data, and the file has only 1$"),
    "gzip bomb": (gzip.compress(idx((2**10,) * 3, [0])), "unpacks to more than 500 times its size"),
    "short gzip": (PACKED[:-9], "is a damaged gzip file"),
    "gzip checksum": (PACKED[:-8] + bytes(4) + PACKED[-4:], "is a damaged gzip file: CRC check failed"),
    "nan": (idx((1, 2), [0, np.nan], 0x0D, "f"), r"X\[0, 1\] is nan"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file(tmp_path, fault):
    content, message = BAD_FILES[fault]
    with pytest.raises(InputError, match=f"{IMAGES}.*{message}"):
        load_data(folder_of(tmp_path, {IMAGES: content}))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no IDX files named like train-images-idx3-ubyte"),
        ({LABELS: idx((1,), [0])}, f"{LABELS} has no file of images beside it"),
        ({IMAGES: GOOD, LABELS: idx((1,), [0])}, f"{IMAGES} with {LABELS}: 2 samples need one label each"),
        ({IMAGES: GOOD, f"old-{IMAGES}": idx((1, 1, 1), [0])}, "differ, and both look like the train images"),
    ],
)
def test_a_bad_folder(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load_data(folder_of(tmp_path, files))


def test_one_file_points_to_its_folder(tmp_path):
    with pytest.raises(InputError, match="is one IDX file of a set; give its folder"):
        load_data(folder_of(tmp_path, {IMAGES: GOOD}) / IMAGES)


def test_gzipped_surplus_is_not_unpacked(tmp_path):
    damaged_at_the_end = gzip.compress(GOOD + bytes(10_000_000))[:-9]
    with pytest.raises(InputError, match="promises 12 bytes of data, and the file has more"):
        load_data(folder_of(tmp_path, {IMAGES: damaged_at_the_end}))
