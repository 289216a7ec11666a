"""The fast reference's votes beside float32 BLAS and NumKong, and how learning grows with the samples."""

import time
import tracemalloc
from functools import partial

import numkong
import numpy as np

from gibbs_ref import Learner, ReferenceEngine, Samples, Settings, new_model
from gibbs_ref.batches import batches
from gibbs_ref.kernels.support import in_parallel
from gibbs_ref.strings import sign_matrix, strings

from .common import table

FEATURES, PERCEPTRONS, CLASSES = 784, 4096, 10
SAMPLES = 10_000
ROUNDS = 7
# After a product, OpenBLAS's threads spin for a while and would slow the next method.
REST_SECONDS = 0.3
# NumKong is fastest on whole 512-bit registers, and with distances that stay in the cache.
NUMKONG_ROW_BYTES = 64
NUMKONG_ROWS = 64


def _reference(settings):
    engine = ReferenceEngine()
    engine.configure(settings)
    return engine.votes


def _blas(settings):
    signs = sign_matrix(settings.seed, PERCEPTRONS, FEATURES).astype(np.float32)
    thresholds = np.where(strings(settings.seed, PERCEPTRONS).tie, -0.5, 0.5).astype(np.float32)

    def votes(codes):
        fired = np.empty((len(codes), PERCEPTRONS), dtype=bool)
        for rows in batches(len(codes), width=PERCEPTRONS):
            levels = codes[rows].astype(np.float32) * 2 - ((1 << settings.planes) - 1)
            np.greater(levels @ signs.T, thresholds, out=fired[rows])
        return fired

    return votes


def _packed(bits):
    packed = np.packbits(bits, axis=1)
    return np.pad(packed, [(0, 0), (0, -packed.shape[1] % NUMKONG_ROW_BYTES)])


def _numkong(settings):
    weights = numkong.hammings_pack(_packed(sign_matrix(settings.seed, PERCEPTRONS, FEATURES) > 0))
    ties = strings(settings.seed, PERCEPTRONS).tie.astype(np.uint32)
    limits = (FEATURES * ((1 << settings.planes) - 1) + ties + 1) // 2

    def work(codes, fired):
        highest, *lower = (_packed(codes & 1 << plane) for plane in reversed(range(settings.planes)))
        for start in range(0, len(codes), NUMKONG_ROWS):
            rows = slice(start, start + NUMKONG_ROWS)
            distances = np.asarray(numkong.hammings_packed(highest[rows], weights))
            for plane in lower:
                distances += distances
                distances += np.asarray(numkong.hammings_packed(plane[rows], weights))
            np.less(distances, limits, out=fired[rows])

    def votes(codes):
        fired = np.empty((len(codes), PERCEPTRONS), dtype=bool)
        in_parallel(lambda part: work(codes[part], fired[part]), len(codes), least=NUMKONG_ROWS)
        return fired

    return votes


def _best_seconds(jobs):
    """The shortest time of each job. They take turns, so that other load falls on all alike."""
    seconds = np.empty((ROUNDS, len(jobs)))
    for attempt, index in np.ndindex(seconds.shape):
        time.sleep(REST_SECONDS)
        started = time.perf_counter()
        jobs[index]()
        seconds[attempt, index] = time.perf_counter() - started
    return seconds.min(axis=0)


def _votes_row(planes):
    settings = Settings(features=FEATURES, planes=planes, perceptrons=PERCEPTRONS)
    codes = np.random.default_rng(0).integers(1 << planes, size=(SAMPLES, FEATURES), dtype=np.uint8)
    jobs = [partial(method(settings), codes) for method in (_reference, _blas, _numkong)]
    expected = jobs[0]()
    assert all(np.array_equal(job(), expected) for job in jobs[1:]), "the methods give different votes"
    ours, *others = seconds = _best_seconds(jobs)
    return [planes, *(f"{SAMPLES / s:,.0f}" for s in seconds), *(f"{s / ours:.1f}" for s in others)]


def _peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _learning_rows():
    random = np.random.default_rng(0)
    images = random.integers(256, size=(10 * SAMPLES, FEATURES), dtype=np.uint8)
    everything = Samples(images, random.integers(CLASSES, size=len(images)))
    parts = [everything.take(slice(SAMPLES)), everything]
    learner = Learner(new_model(parts[0], encoder="threshold", perceptrons=PERCEPTRONS, beta=16))
    jobs = [partial(learner.learn, part) for part in parts]
    # Ten short runs in a row meet as much of the machine's other load as one long run does.
    seconds = _best_seconds([lambda: [jobs[0]() for _ in range(10)], jobs[1]]) / [10, 1]
    return [
        [f"{len(part):,}", f"{s:.3f}", f"{s / seconds[0]:.1f}", f"{part.x.nbytes / 1e6:.1f}", f"{peak / 1e6:.1f}"]
        for part, s, peak in zip(parts, seconds, map(_peak_bytes, jobs), strict=True)
    ]


def measure():
    votes = table(
        ["planes", "reference, samples a second", "float32 BLAS", "NumKong", "reference ÷ BLAS", "reference ÷ NumKong"],
        [_votes_row(planes) for planes in (1, 4, 8)],
    )
    learning = table(
        ["samples learned", "seconds", "times the first", "input, MB", "peak beyond it, MB"], _learning_rows()
    )
    return f"{votes}\n{learning}"
