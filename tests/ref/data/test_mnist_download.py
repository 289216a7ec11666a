"""The name `mnist`, against a server on this machine with tiny made-up files."""

import gzip
import hashlib
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gibbs_ref import InputError, load_data
from gibbs_ref.data import builtin

IMAGES = "train-images-idx3-ubyte.gz"
CONTENTS = {
    IMAGES: struct.pack(">4I", 0x803, 2, 1, 2) + bytes([1, 2, 3, 4]),
    "train-labels-idx1-ubyte.gz": struct.pack(">2I", 0x801, 2) + bytes([7, 9]),
    "t10k-images-idx3-ubyte.gz": struct.pack(">4I", 0x803, 1, 1, 2) + bytes([5, 6]),
    "t10k-labels-idx1-ubyte.gz": struct.pack(">2I", 0x801, 1) + bytes([9]),
}


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path says how it behaves."""

    def do_GET(self):
        self.server.requests.append(self.path)
        _, manner, name = self.path.split("/")
        packed = gzip.compress(CONTENTS[name])
        if manner == "silent":
            self.server.finished.wait(10)
        elif manner == "gone":
            self.send_error(404)
        else:
            bodies = {
                "unpacked": CONTENTS[name],
                "wrong": gzip.compress(CONTENTS[name][:-1] + b"!"),
                "garbled": packed[:12],
                "bomb": gzip.compress(CONTENTS[name] + bytes(5_000_000)),
                "endless": bytes(20_000),
            }
            body = bodies.get(manner, packed)
            self.send_response(200)
            if manner != "endless":
                self.send_header("Content-Length", {"cut": 999, "huge": 2**40}.get(manner, len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.finished = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        files = {name: (len(raw), hashlib.sha256(raw).hexdigest()) for name, raw in CONTENTS.items()}
        monkeypatch.setattr(builtin, "MNIST_FILES", files)
        monkeypatch.setattr(builtin, "MOST_DOWNLOAD_BYTES", 16_000)
        monkeypatch.setattr(builtin, "MIRRORS", (f"{server.url}/good/",))
        monkeypatch.delenv("GIBBS_MNIST_MIRROR", raising=False)
        monkeypatch.setenv("GIBBS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def assert_loads():
    data = load_data("mnist")
    assert (data.train.x.tolist(), data.train.y.tolist()) == ([[[1, 2]], [[3, 4]]], [7, 9])
    assert (data.test.x.tolist(), data.test.y.tolist()) == ([[[5, 6]]], [9])


@pytest.mark.parametrize("manner", ["other", "unpacked"])
def test_downloads_once(server, tmp_path, monkeypatch, manner):
    monkeypatch.setenv("GIBBS_MNIST_MIRROR", f"{server.url}/{manner}")
    assert_loads()
    assert_loads()
    assert server.requests == [f"/{manner}/{name}" for name in CONTENTS]
    assert {path.name for path in (tmp_path / "cache/mnist").iterdir()} == set(CONTENTS)


def test_a_damaged_copy_is_replaced(server, tmp_path):
    assert_loads()
    (tmp_path / "cache/mnist" / IMAGES).write_bytes(b"oops")
    assert_loads()
    assert server.requests[4:] == [f"/good/{IMAGES}"]


def test_a_failing_mirror_is_asked_once(server, monkeypatch):
    monkeypatch.setattr(builtin, "MIRRORS", (f"{server.url}/gone", f"{server.url}/good"))
    assert_loads()
    assert server.requests == [f"/gone/{IMAGES}", *(f"/good/{name}" for name in CONTENTS)]


@pytest.mark.parametrize(
    ("manner", "limits", "message"),
    [
        ("gone", {}, "404 Client Error"),
        ("wrong", {}, "its SHA-256 checksum is not MNIST's"),
        ("bomb", {}, "its SHA-256 checksum is not MNIST's"),
        ("garbled", {}, "Compressed file ended before"),
        ("cut", {}, ".*Connection broken"),
        ("huge", {}, ".*Connection broken"),
        ("endless", {}, "it is larger than 16,000 bytes"),
        ("silent", {"SILENCE_SECONDS": 0.1}, ".*timed out"),
        ("good", {"FILE_SECONDS": -1}, ".* took over"),
    ],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, monkeypatch, manner, limits, message):
    monkeypatch.setenv("GIBBS_MNIST_MIRROR", f"{server.url}/{manner}/")
    for name, value in limits.items():
        monkeypatch.setattr(builtin, name, value)
    with pytest.raises(InputError, match=f"cannot download MNIST .*/{manner}/{IMAGES}: {message}.*GIBBS_MNIST_MIRROR"):
        load_data("mnist")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_mirror_must_be_a_web_address(tmp_path, monkeypatch):
    monkeypatch.setenv("GIBBS_MNIST_MIRROR", str(tmp_path))
    with pytest.raises(InputError, match="No scheme supplied"):
        load_data("mnist")


def test_a_cache_that_cannot_be_written(server, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match=r"cannot make the folder .*GIBBS_CACHE another folder"):
        load_data("mnist")
    assert server.requests == []


def test_a_folder_of_that_name_wins(server, tmp_path):
    (tmp_path / "mnist").mkdir()
    (tmp_path / "mnist" / IMAGES).write_bytes(CONTENTS[IMAGES])
    assert (load_data("mnist").test, server.requests) == (None, [])
