"""Which samples are in a model's tallies, so that none is counted twice or taken out in error."""

import math
import secrets
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..engine import Tallies

DIGEST = np.dtype("<u4")
ORIGIN_BYTES = 8
# Two shards may start with the same few readings by chance, but not with the same batch of this many different ones.
_TELLING_SAMPLES = 8
_CHANCE_DEVIATIONS = 4
WITHHELD = "withheld"
"""Stands for origins that were dropped, since their names would betray a forgotten sample."""

Digests = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Ledger:
    digests: Digests = field(default_factory=lambda: np.zeros(0, DIGEST))
    """One for each sample, in any order. Samples of an older file, or given straight to an engine, have none."""
    origins: frozenset[str] = frozenset()
    """A name for each first batch that the model descends from. Resuming keeps them, and merging joins them."""
    halved: bool = False

    @classmethod
    def of(cls, tallies: Tallies, kept: Self | None) -> Self:
        """The ledger that holds for these tallies, which may have changed since `kept`, or never had one."""
        samples = int(tallies.counts.sum())
        if not samples:
            return cls()
        if kept is None:
            return cls(origins=frozenset({_name(np.append(tallies.fires, tallies.counts).astype(DIGEST))}))
        return kept.after_halving() if samples < len(kept.digests) else kept

    @classmethod
    def joined(cls, ledgers: list[Self]) -> Self:
        origins = frozenset[str]().union(*(ledger.origins for ledger in ledgers))
        if any(ledger.halved for ledger in ledgers):
            return cls(origins=origins, halved=True)
        return cls(np.concatenate([ledger.digests for ledger in ledgers]), origins)

    def after_learning(self, digests: Digests) -> Self:
        if self.halved or not len(digests):
            return self
        return type(self)(np.concatenate([self.digests, digests]), self.origins or frozenset({_origin(digests)}))

    def after_halving(self) -> Self:
        """No sample can be taken out any more, so the digests go."""
        return type(self)(origins=self.origins, halved=True)

    def lacks(self, digests: Digests) -> NDArray[np.bool_]:
        """Whether each is missing. A sample that is asked for more often than it was learned is, from then on."""
        return ~_are_among(digests, self.digests)

    def after_forgetting(self, digests: Digests, samples_left: int) -> Self:
        """The origins stay only where the digests could not show a common past without them."""
        left = self.digests[~_are_among(self.digests, digests)]
        telling = len(left) == samples_left and (WITHHELD in self.origins or _share_seen_once(left) >= 0.5)
        return replace(self, digests=left, origins=frozenset({WITHHELD}) if telling else self.origins)

    def overlap(self, other: Self) -> "Overlap":
        smaller, larger = sorted((self.digests, other.digests), key=len)
        shared = int(_are_among(smaller, larger).sum())
        if not shared:
            return Overlap(0, False, False)
        # Good and Turing: a fresh sample is new to a set about as often as the set's own samples are single.
        by_chance = len(smaller) * (1 - _share_seen_once(larger))
        unlikely = shared >= by_chance + _CHANCE_DEVIATIONS * math.sqrt(by_chance) + _TELLING_SAMPLES
        return Overlap(shared, shared == len(smaller), unlikely)


class Overlap(NamedTuple):
    samples: int
    whole: bool
    """Whether one ledger has all the other's samples."""
    unlikely: bool
    """Whether it is more than readings that repeat by themselves would give."""


def sample_digests(x: NDArray[Any], codes: NDArray[Any], classes: NDArray[np.int64]) -> Digests:
    """Values count as float32, so that a sample is the same however it was saved. The codes are what was tallied."""
    with np.errstate(over="ignore"):
        values = x.reshape(len(x), -1).astype("<f4") + np.float32(0)  # −0 becomes 0
    parts = (classes[:, None].astype("<u2"), values, codes)
    rows = np.ascontiguousarray(np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts]))
    return np.frombuffer(b"".join([blake2b(row, digest_size=DIGEST.itemsize).digest() for row in rows]), DIGEST)


def _origin(digests: Digests) -> str:
    """Named after the samples where they tell it apart, so that the same fit gives the same file."""
    telling = len(np.unique(digests)) >= _TELLING_SAMPLES
    return _name(np.sort(digests)) if telling else secrets.token_hex(ORIGIN_BYTES)


def _name(words: Digests) -> str:
    return blake2b(words.tobytes(), digest_size=ORIGIN_BYTES).hexdigest()


def _share_seen_once(digests: Digests) -> float:
    return np.count_nonzero(np.unique(digests, return_counts=True)[1] == 1) / max(len(digests), 1)


def _are_among(asked: Digests, held: Digests) -> NDArray[np.bool_]:
    """Each of `held` answers for one of `asked`, the earliest first."""
    found, held = np.isin(asked, held), np.sort(held)
    order = np.flatnonzero(found)[np.argsort(asked[found], kind="stable")]
    ordered = asked[order]
    repeats_before = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
    found[order] = repeats_before < np.searchsorted(held, ordered, side="right") - np.searchsorted(held, ordered)
    return found
