"""The harness catches each way in which a parser can fail."""

import ctypes
import itertools
import logging
import os
import time

import numpy as np
import pytest

from fuzz.harness import Caps, Target, fuzz
from fuzz.uses import naming
from gibbs_ref import InputError
from gibbs_ref.data.reading import failures_named

CAPS = Caps(memory_bytes=32 << 20, cpu_seconds=0.3)
SEED = 0  # of its first four inputs, number 1 alone meets the fault


def refuse(message):
    raise InputError(message)


def hog_and_refuse():
    with failures_named("the planted file"):
        bytearray(1 << 30)


def refuse_without_a_name():
    with naming("planted.csv"):
        refuse("something is wrong with some file")


FAULTS = {
    "exception": (lambda: [][0], "IndexError"),
    "crash": (lambda: ctypes.string_at(0), "crash: SIGSEGV"),
    "exit": (lambda: os._exit(0), "crash: exit status 0"),
    "loop in Python": (lambda: any(False for _ in itertools.count()), "hang: no end after 0.3 CPU-seconds"),
    "loop in C": (lambda: sum(itertools.repeat(0)), "hang: no end after 0.3 CPU-seconds"),
    "memory hog": (lambda: np.zeros(1 << 30, np.uint8), "MemoryError"),
    "memory hog that refuses": (hog_and_refuse, "refused only after a MemoryError"),
    "library warning": (lambda: np.ones(1) / 0, "RuntimeWarning: divide by zero"),
    "broken note": (lambda: logging.getLogger("gibbs_ref.data").info("%d", "text"), "TypeError"),
    "no cause": (lambda: refuse("planted.csv is damaged: "), "the message names no cause"),
    "no name": (refuse_without_a_name, "the message does not name planted.csv"),
}


def planted(fault):
    """It accepts the byte 0, refuses 1, and meets the fault at 2."""

    def read(folder):
        kind = (folder / "byte").read_bytes()[0]
        [lambda: None, lambda: refuse("the planted file has the byte 1"), fault][kind]()

    return Target("planted", lambda random: {"byte": bytes([random.randrange(3)])}, read, 0, 0)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_and_kept_and_the_run_goes_on(name, tmp_path):
    fault, cause = FAULTS[name]
    report = fuzz(planted(fault), seed=SEED, inputs=4, keep=tmp_path, caps=CAPS)
    (failure,) = report.failures
    assert report.inputs == 4 and report.accepted and report.refused
    assert cause in failure.cause and f"--seed {SEED} --first 1 --inputs 1 planted" in str(failure)
    assert (failure.kept / "byte").read_bytes() == b"\2"


def test_an_endless_wait_is_caught_when_its_input_is_run_alone(tmp_path):
    target = planted(lambda: time.sleep(600))
    (failure,) = fuzz(target, seed=SEED, first=1, inputs=1, keep=tmp_path, caps=Caps(idle_seconds=0.2)).failures
    assert (failure.number, failure.cause) == (1, "hang: no end after 0.2 seconds")
