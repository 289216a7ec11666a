"""MNIST, downloaded once into the user's cache."""

import gzip
import hashlib
import io
import logging
import os
import time
import zlib
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from ..errors import InputError
from ..files import atomic_write, check_writable
from .unpack import GZIP_MAGIC


class Content(NamedTuple):
    """Of a file once unpacked, since copies of MNIST differ in how they were gzipped."""

    size: int
    sha256: str


FILES = {
    "train-images-idx3-ubyte.gz": Content(47040016, "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"),
    "train-labels-idx1-ubyte.gz": Content(60008, "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"),
    "t10k-images-idx3-ubyte.gz": Content(7840016, "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"),
    "t10k-labels-idx1-ubyte.gz": Content(10008, "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
}
MIRRORS = ("https://storage.googleapis.com/cvdf-datasets/mnist/", "https://ossci-datasets.s3.amazonaws.com/mnist/")
SILENCE_SECONDS = 30.0
FILE_SECONDS = 900.0
_GZIP_OVERHEAD = 1 << 14
_PIECE_BYTES = 1 << 16

_log = logging.getLogger(__name__)


class _UnusableError(Exception):
    """What is wrong with one copy of a file."""


def mnist_folder() -> Path:
    """The folder that holds MNIST, once any file that is missing or damaged there has been downloaded."""
    folder = Path(os.environ.get("GIBBS_CACHE") or user_cache_path("gibbs-ensemble")).absolute() / "mnist"
    chosen = os.environ.get("GIBBS_MNIST_MIRROR", "").strip()
    mirrors = [chosen] if chosen else list(MIRRORS)
    for name, content in FILES.items():
        if not _is_intact(folder / name, content):
            _fetch(folder / name, content, mirrors)
    return folder


def _is_intact(path: Path, content: Content) -> bool:
    try:
        with path.open("rb") as stream:
            _verify(stream.read(content.size + _GZIP_OVERHEAD), content)
    except OSError:
        return False
    except _UnusableError as error:
        _log.warning("%s will be downloaded again: %s", path, error)
        return False
    return True


def _fetch(path: Path, content: Content, mirrors: list[str]) -> None:
    try:
        check_writable(path)
    except InputError as error:
        raise InputError(f"cannot keep MNIST in the cache: {error}; set GIBBS_CACHE to another folder") from error
    failures = []
    for mirror in list(mirrors):
        url = f"{mirror.rstrip('/')}/{path.name}"
        _log.info("downloading %s into %s", url, path.parent)
        try:
            packed = _download(url, content.size + _GZIP_OVERHEAD)
            _verify(packed, content)
        except _UnusableError as error:
            failures.append(f"{url}: {error}")
            # Do not wait for it first with each of the other files.
            mirrors.append(mirrors.pop(0))
        else:
            # Two runs at once need no lock: each renames the same whole file into place.
            with atomic_write(path) as stream:
                stream.write(packed)
            return
    raise InputError(
        f"cannot download MNIST ({'; '.join(failures)}); set GIBBS_MNIST_MIRROR to the address of a copy, "
        "or give a folder with its four files as DATA"
    )


def _download(url: str, limit: int) -> bytes:
    import http.client  # these two are slow to import, and seldom needed
    import urllib.request

    if not url.lower().startswith(("http://", "https://")):
        raise _UnusableError("the address must start with http:// or https://")
    deadline, received = time.monotonic() + FILE_SECONDS, bytearray()
    try:
        with urllib.request.urlopen(url, timeout=SILENCE_SECONDS) as response:
            promised = response.length or 0
            while max(promised, len(received)) <= limit and (piece := response.read1(_PIECE_BYTES)):
                received += piece
                if time.monotonic() > deadline:
                    raise _UnusableError(f"it took more than {FILE_SECONDS:g} seconds")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _UnusableError(str(error)) from error
    if max(promised, len(received)) > limit:
        raise _UnusableError(f"it is larger than the {limit:,} bytes that this file can be")
    if len(received) < promised:
        raise _UnusableError(f"the connection closed after {len(received):,} of {promised:,} bytes")
    return bytes(received)


def _verify(packed: bytes, content: Content) -> None:
    try:
        # A proxy may have unpacked it on the way.
        found = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(content.size + 1) if packed[:2] == GZIP_MAGIC else packed
    except (OSError, EOFError, zlib.error) as error:
        raise _UnusableError(f"it is a damaged gzip file: {error}") from error
    if hashlib.sha256(found).hexdigest() != content.sha256:
        raise _UnusableError("its SHA-256 checksum is not MNIST's")
