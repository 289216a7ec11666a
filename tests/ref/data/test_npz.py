"""Data in .npz archives."""

import gzip
import io
import struct
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

from gibbs_ref import InputError, load_data

X, Y = np.arange(12).reshape(4, 3), np.array([0, 1, 1, 0])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my dätä.npz"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y},
        {"x": X, "Y": Y},
        {"X": np.asfortranarray(X), "y": Y[:, None]},
        {"X": X.astype(">f4"), "y": Y[None].astype(">f8")},
        {"X": X.astype(np.uint8), "y": Y.astype(bool)},
        {"X": X, "y": Y, "notes": np.array({"pickled": "but never read"})},
    ],
)
def test_ordinary_archives(path, save, arrays):
    save(path, **arrays)
    data = load_data(path)
    assert (data.train.x.tolist(), data.train.y.tolist(), data.test) == (X.tolist(), Y.tolist(), None)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("name", ["DATA.NPZ", "data.zip", "data"])
def test_any_name_and_npy_version(tmp_path, version, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive, archive.open("X.npy", "w") as stream:
        npy.write_array(stream, X, version)
    train = load_data(str(tmp_path / name)).train
    assert (train.x.tolist(), train.y) == (X.tolist(), None)


def test_labels_in_bytes_are_text(path):
    np.savez(path, X=X[:2], y=["é".encode(), b"b"])
    assert load_data(path).train.y.tolist() == ["é", "b"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": X, "target": Y}, r"has no array named X \(it holds data, target\)"),
        ({}, r"has no array named X \(it holds nothing\)"),
        ({"X": X, "y": Y.astype(object)}, r"y holds Python objects, which only pickle can read; save it with \.astype"),
        ({"X": X.astype(str)}, "X must hold real numbers, not <U"),
        ({"X": X * 1j}, "X must hold real numbers, not complex128"),
        ({"X": Y}, r"X needs a row of values for each sample, and has the shape \(4,\)"),
        ({"X": X[:0]}, r"X needs a row of values for each sample, and has the shape \(0, 3\)"),
        ({"X": np.where(X == 7, np.inf, X)}, r"X\[2, 1\] is inf; every value must be finite"),
        ({"X": X, "y": np.eye(2)[Y]}, r"4 samples need one label each, and y has the shape \(4, 2\)"),
        ({"X": X, "y": [0, 1, np.nan, 0]}, r"y\[2\] is nan; every sample needs a label"),
        ({"X": X, "y": [b"\xe9"] * 4}, "the labels are bytes that are not UTF-8 text"),
        ({"X": X, "y": Y.astype("datetime64[D]")}, "labels must be numbers or text, not datetime64"),
    ],
)
def test_bad_arrays(path, arrays, message):
    np.savez(path, **arrays)
    with pytest.raises(InputError, match=f"{path.name}.*{message}"):
        load_data(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda raw: b"", "is damaged, or is not an .npz file"),
        (lambda raw: raw[:-30], "is damaged, or is not an .npz file"),
        (lambda raw: raw[:9000] + b"!" + raw[9001:], "is damaged, or is not an .npz file: Bad CRC"),
        (lambda raw: raw.replace(b"(3000, 3)", b"(3000, 2)"), "X is damaged: it has more data than its header"),
        (lambda raw: raw.replace(b"<f8", b"<f4"), "X is damaged: it has more data than its header"),
        (lambda raw: raw.replace(b"(3000, 3)", b"(3000, 4)"), "X promises 96,000 bytes of data, and has only"),
    ],
)
def test_damage(path, damage, message):
    np.savez(path, X=np.zeros((3000, 3)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        load_data(path)


def test_a_header_that_claims_a_terabyte(path):
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (2**20, 2**20)})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    with pytest.raises(InputError, match="X claims 1,024 GiB, and the limit is 16 GiB"):
        load_data(path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_directory_that_claims_gigabytes(path, compression):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("X.npy", b"anything")
    raw = bytearray(path.read_bytes())
    struct.pack_into("<I", raw, raw.index(b"PK\x01\x02") + 24, 3 << 30)
    path.write_bytes(raw)
    with pytest.raises(InputError, match="is too small for the 3,221,225,472 bytes of X"):
        load_data(path)


def test_the_limit_holds_for_all_arrays_together(path, monkeypatch):
    np.savez_compressed(path, X=np.zeros((100, 1)), y=np.zeros(100))
    monkeypatch.setattr("gibbs_ref.data.reading.MAX_BYTES", 1000)
    with pytest.raises(InputError, match="and the limit is"):
        load_data(path)


def test_a_header_that_claims_to_be_long(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", npy.magic(2, 0) + struct.pack("<I", 2**32 - 1) + bytes(200_000))
    with pytest.raises(InputError, match="expected 4294967295 bytes got 65524"):
        load_data(path)


def test_gzipped(path):
    np.savez(path, X=X, y=Y)
    packed = path.with_suffix(".npz.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert (load_data(packed).train.x.tolist(), load_data(packed).train.y.tolist()) == (X.tolist(), Y.tolist())


def test_two_parts_as_keras_saves_them(path):
    np.savez(path, x_train=X, y_train=Y, x_test=X[:1], y_test=Y[:1])
    data = load_data(path)
    assert (data.train.y.tolist(), data.test.x.tolist(), data.test.y.tolist()) == (Y.tolist(), [[0, 1, 2]], [0])


@pytest.mark.parametrize(
    ("member", "message"), [("[Content_Types].xml", "save a workbook as CSV"), ("t.csv", "unzip a table first")]
)
def test_other_zip_files(tmp_path, member, message):
    with zipfile.ZipFile(tmp_path / "renamed.csv", "w") as archive:
        archive.writestr(member, "")
    with pytest.raises(InputError, match=message):
        load_data(tmp_path / "renamed.csv")


def save_with_header(path, descr, shape, content=b"", compression=zipfile.ZIP_STORED):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("X.npy", npy.magic(1, 0) + struct.pack("<H", len(header)) + header + content)


@pytest.mark.filterwarnings("error")
def test_an_array_from_python_2_is_read_in_silence(path):
    save_with_header(path, "'u1'", "(2L, 1L)", b"\3\4")
    assert load_data(path).train.x.tolist() == [[3], [4]]


@pytest.mark.parametrize(
    ("descr", "shape", "content", "message"),
    [
        ("'f8'", f"({-(2**32)}, {2**32 - 1})", b"", "has a damaged header: no array has the shape"),
        ("()", "(1,)", b"", "has a damaged header"),
        ("'f8'", "-" * 9000 + "1", b"", "has a damaged header"),
        ("'>U1'", "(1,)", struct.pack(">I", 0x110000), "is damaged: its text is not Unicode"),
    ],
    ids=["negative side", "no type", "deep", "past Unicode"],
)
def test_an_impossible_array(path, descr, shape, content, message):
    save_with_header(path, descr, shape, content)
    with pytest.raises(InputError, match=f"X {message}"):
        load_data(path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_packings_are_read_but_only_as_far_as_they_state(path, compression):
    save_with_header(path, "'u1'", "(3000, 1000)", bytes(3_000_000), compression)
    assert load_data(path).train.x.shape == (3000, 1000)
    raw = bytearray(path.read_bytes())
    for size, message in [(99, "is damaged.* Bad CRC"), (1 << 30, "X unpacks to more than 500 times")]:
        struct.pack_into("<I", raw, raw.index(b"PK\x01\x02") + 24, size)
        path.write_bytes(raw)
        with pytest.raises(InputError, match=message):
            load_data(path)


def test_an_lzma_dictionary_of_gigabytes(path):
    save_with_header(path, "'u1'", "(1, 1)", b"1", zipfile.ZIP_LZMA)
    path.write_bytes(path.read_bytes().replace(b"\x5d\0\0\x80\0", b"\x5d\0\0\0\x80"))
    with pytest.raises(InputError, match="LZMA dictionary is too large"):
        load_data(path)


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="a long double is a float64 here")
def test_a_long_double_past_float64(path):
    np.savez(path, X=np.full((2, 1), np.longdouble("1e400")))
    with pytest.raises(InputError, match=r"X\[0, 0\] is 1e\+400; every value must be finite"):
        load_data(path)


def test_data_that_does_not_fit_in_memory(path, monkeypatch):
    def fail(*arguments, **options):
        raise MemoryError

    np.savez(path, X=X)
    monkeypatch.setattr(npy, "read_array", fail)
    with pytest.raises(InputError, match=f"{path.name} does not fit in memory"):
        load_data(path)
