"""The data sets that go by a name: digits, gaussian, and MNIST, which is downloaded once into the user's cache."""

import gzip
import hashlib
import io
import os
import time
import zlib
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ..errors import InputError, check_range
from ..files import atomic_write, check_writable
from ..spec import MAX_FEATURES
from .dataset import Dataset, Samples
from .reading import GZIP_MAGIC, check_size, log

# The size and SHA-256 of each once unpacked, since copies of MNIST differ in how they were gzipped.
MNIST_FILES = {
    "train-images-idx3-ubyte.gz": (47040016, "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"),
    "train-labels-idx1-ubyte.gz": (60008, "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"),
    "t10k-images-idx3-ubyte.gz": (7840016, "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"),
    "t10k-labels-idx1-ubyte.gz": (10008, "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
}
MIRRORS = ("https://storage.googleapis.com/cvdf-datasets/mnist/", "https://ossci-datasets.s3.amazonaws.com/mnist/")
SILENCE_SECONDS, FILE_SECONDS, MOST_DOWNLOAD_BYTES = 30.0, 900.0, 48_000_000
_DAMAGE = (OSError, ValueError, EOFError, zlib.error)


def digits() -> Dataset:
    """scikit-learn's 8 × 8 digits, with the same stratified random quarter always kept for testing."""
    from sklearn import datasets, model_selection  # takes a second to import

    x, y = datasets.load_digits(return_X_y=True)
    everything = Samples(x.reshape(-1, 8, 8).astype(np.uint8), y)
    train, test = model_selection.train_test_split(np.arange(len(y)), test_size=0.25, stratify=y, random_state=0)
    return Dataset(everything.take(train), everything.take(test))


def gaussian(features: int, samples: int, *, seed: int = 0) -> Dataset:
    """The paper's data, in two parts of equal size: standard normal samples, labelled by a random perceptron."""
    features = check_range("the features of gaussian:D,N", features, 1, MAX_FEATURES)
    samples = check_range("the samples of gaussian:D,N", samples, 1, 1 << 31)
    check_size(f"gaussian:{features},{samples}", 2 * samples * features * 8)
    random = np.random.RandomState([seed, 1])  # not the stream that the float ensemble draws its perceptrons from
    teacher = random.standard_normal(features)
    train, test = (Samples(x, (x @ teacher > 0).astype(np.int64)) for x in random.randn(2, samples, features))
    return Dataset(train, test)


def mnist_folder() -> Path:
    """The folder that holds MNIST, once any file that is missing or damaged there has been downloaded."""
    folder = Path(os.environ.get("GIBBS_CACHE") or user_cache_path("gibbs-ensemble")).absolute() / "mnist"
    mirrors = os.environ.get("GIBBS_MNIST_MIRROR", "").split() or list(MIRRORS)
    for name, content in MNIST_FILES.items():
        try:
            _verified((folder / name).read_bytes(), *content)
        except _DAMAGE:
            _fetch(folder / name, mirrors)
    return folder


def _fetch(path: Path, mirrors: list[str]) -> None:
    import pooch  # slow to import, and seldom needed

    failures = []
    for url in [f"{mirror.rstrip('/')}/{path.name}" for mirror in mirrors]:
        log.info("downloading %s into %s", url, path.parent)
        try:
            check_writable(path)
            pooch.HTTPDownloader(timeout=SILENCE_SECONDS)(url, received := _Received(), None)
            with atomic_write(path) as stream:
                stream.write(_verified(received.getvalue(), *MNIST_FILES[path.name]))
            return
        except _DAMAGE as error:
            failures.append(f"{url}: {error}")
            mirrors.append(mirrors.pop(0))  # so that the other files do not wait for it first
    advice = "GIBBS_MNIST_MIRROR names the address of another copy, and GIBBS_CACHE another folder to keep it in"
    raise InputError(f"cannot download MNIST ({'; '.join(failures)}); {advice}")


class _Received(io.BytesIO):
    def __init__(self) -> None:
        self._deadline = time.monotonic() + FILE_SECONDS

    def flush(self) -> None:
        """pooch flushes after each piece, and has no limits of its own."""
        if self.tell() > MOST_DOWNLOAD_BYTES or time.monotonic() > self._deadline:
            raise ValueError(f"it is larger than {MOST_DOWNLOAD_BYTES:,} bytes, or took over {FILE_SECONDS:g} seconds")


def _verified(packed: bytes, size: int, sha256: str) -> bytes:
    # A proxy may have unpacked it on the way.
    found = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(size + 1) if packed[:2] == GZIP_MAGIC else packed
    if hashlib.sha256(found).hexdigest() != sha256:
        raise ValueError("its SHA-256 checksum is not MNIST's")
    return packed
