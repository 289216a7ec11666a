"""A link to the Verilated core on which streams and register accesses run side by side, each with random stalls."""

import ctypes
import os
from ctypes import c_char_p, c_double, c_int, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path

import numpy as np

from gibbs_hw import CoreError, Link
from gibbs_hw.export import DEFAULT_NAME
from gibbs_hw.gateware.host.buses import OKAY, SLVERR
from gibbs_hw.link import ACCESS_CYCLE_LIMIT, RefusedError
from gibbs_hw.registers import DATA_BITS, WORD_MAX
from gibbs_sim.harness import LIBRARY_FLAGS
from gibbs_sim.verilator import build

Channel = IntEnum("Channel", "SAMPLES WRITE_ADDRESS WRITE_DATA READ_ADDRESS RESULTS WRITE_RESPONSE READ_DATA", start=0)
BUS = [channel for channel in Channel if channel not in (Channel.SAMPLES, Channel.RESULTS)]
LAST = 1 << DATA_BITS
"""TLAST, above a beat's data."""
ALL_STROBES = 0xF
_POLL_CYCLES = 40
_FUNCTIONS = {
    "close": (None, [c_char_p]),
    "cycles": (c_uint64, []),
    "irq": (c_int, []),
    "broken_rule": (c_char_p, []),
    "size": (c_uint64, [c_int]),
    "stall": (None, [c_int, c_double]),
    "put": (None, [c_int, c_void_p, c_uint64]),
    "take": (None, [c_int, c_void_p, c_uint64]),
    "run_until": (c_int, [c_int, c_uint64, c_uint64]),
    "wait": (None, [c_uint64]),
    "reset": (None, [c_uint64]),
}


def build_host(verilog, *flags):
    sources = {"core.v": verilog, "host.cpp": Path(__file__).with_name("host.cpp").read_text(encoding="utf-8")}
    return build(sources, ("--top-module", DEFAULT_NAME, *LIBRARY_FLAGS, *flags), "host.so")


def framed(frames):
    """The beats of these frames, one after another, with `LAST` set where each ends."""
    beats = np.array(frames, dtype=np.uint64, ndmin=2)
    beats[:, -1:] |= np.uint64(LAST)
    return beats.ravel()


class RoughHost(Link):
    """Every call that lets time pass moves all the channels. With `coverage`, closing writes that file."""

    def __init__(self, library, seed, *, coverage=None):
        self._library, self._coverage = ctypes.CDLL(str(library)), coverage and os.fsencode(coverage)
        for name, (result, arguments) in _FUNCTIONS.items():
            function = getattr(self._library, f"host_{name}")
            function.restype, function.argtypes = result, [c_void_p, *arguments]
        self._library.host_open.restype = c_void_p
        self._host = self._library.host_open(c_uint64(seed))
        self.reset(1)

    def _call(self, name, *arguments):
        return getattr(self._library, f"host_{name}")(self._host, *arguments)

    @property
    def cycles(self):
        return self._call("cycles")

    @property
    def irq(self):
        return bool(self._call("irq"))

    def size(self, channel):
        """The words that are still to be sent on it, or have come and not been taken."""
        return self._call("size", channel)

    def stall(self, channels, share):
        for channel in channels:
            self._call("stall", channel, share)

    def reset(self, cycles):
        self._call("reset", cycles)

    def wait(self, cycles):
        self._call("wait", cycles)
        self._check_rules()

    def _check_rules(self):
        if broken := self._call("broken_rule"):
            raise CoreError(broken.decode())

    def put(self, channel, words):
        words = np.ascontiguousarray(words, dtype=np.uint64)
        self._call("put", channel, words.ctypes.data, len(words))

    def _run_until(self, channel, size, cycle_limit):
        if not self._call("run_until", channel, size, cycle_limit):
            self._check_rules()
            raise CoreError(f"nothing moved on {channel.name} for {cycle_limit} cycles")

    def finish_sending(self, cycle_limit):
        self._run_until(Channel.SAMPLES, 0, cycle_limit)

    def take(self, channel, count, cycle_limit=ACCESS_CYCLE_LIMIT):
        self._run_until(channel, count, cycle_limit)
        words = np.empty(count, dtype=np.uint64)
        self._call("take", channel, words.ctypes.data, count)
        return words

    def begin_accesses(self, writes, reads):
        """Queue writes, as (address, value, strobes), and reads."""
        if writes:
            self.put(Channel.WRITE_ADDRESS, [address for address, _, _ in writes])
            self.put(Channel.WRITE_DATA, [strobes << DATA_BITS | int(value) for _, value, strobes in writes])
        self.put(Channel.READ_ADDRESS, reads)

    def access(self, writes=(), reads=()):
        """Whether each write was accepted, and the value of each read or None. The two race with each other."""
        self.begin_accesses(writes, reads)
        answers = self.take(Channel.WRITE_RESPONSE, len(writes)).tolist() if writes else []
        answers += self.take(Channel.READ_DATA, len(reads)).tolist()
        if unknown := {answer >> DATA_BITS for answer in answers} - {OKAY, SLVERR}:
            raise CoreError(f"the core gave the response {unknown.pop()}")
        values = [answer & WORD_MAX if answer >> DATA_BITS == OKAY else None for answer in answers]
        return [value is not None for value in values[: len(writes)]], values[len(writes) :]

    def read(self, address, count=1):
        _, values = self.access(reads=[address] * count)
        if None in values:
            raise RefusedError(address)
        return np.array(values, dtype=np.uint32)

    def write(self, address, values):
        accepted, _ = self.access(writes=[(address, value, ALL_STROBES) for value in values])
        if not all(accepted):
            raise RefusedError(address)

    def wait_until_clear(self, address, mask, cycle_limit):
        deadline, pause = self.cycles + cycle_limit, 0
        while self.read(address)[0] & mask:
            if self.cycles > deadline:
                raise CoreError("the core did not finish its work in time")
            self.wait(pause)
            pause += _POLL_CYCLES

    def exchange(self, frames, reply_beats, cycle_limit):
        self.put(Channel.SAMPLES, framed(frames))
        self.finish_sending(cycle_limit)
        beats = self.take(Channel.RESULTS, len(frames) * reply_beats, cycle_limit)
        return beats.astype(np.uint32).reshape(len(frames), reply_beats)

    def close(self):
        if self._host:
            self._call("close", self._coverage)
            self._host = None
