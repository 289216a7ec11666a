"""The driver notices a reset of the core, whenever it comes."""

from contextlib import closing
from functools import cache
from itertools import count

import numpy as np
import pytest

from gibbs_hw import CoreError, Driver
from gibbs_hw.register_map import reset_settings
from small_cores import EVERY_CORE, verilog_of
from soak.host import RoughHost, build_host

CLASSES = [0, 1]
CALLS = {
    "learn": lambda chip, codes: chip.learn(codes, CLASSES),
    "predict": Driver.predict,
    "votes": Driver.votes,
    "halve": lambda chip, _: chip.halve(),
    "set_beta": lambda chip, _: chip.set_beta(2.0),
    "read_counts": lambda chip, _: chip.read_counts(),
    "read_tallies": lambda chip, _: chip.read_tallies(),
    "read_weights": lambda chip, _: chip.read_weights(),
    "write_weights": lambda chip, _: chip.write_weights([[1], [2]]),
}


class ResettingHost(RoughHost):
    """Resets the core before it starts the register access that `accesses_left` counts down to."""

    accesses_left = -1

    def access(self, writes=(), reads=()):
        if self.accesses_left == 0:
            self.reset(1)
        self.accesses_left -= 1
        return super().access(writes, reads)


@cache
def _library():
    return build_host(verilog_of("single"))


@pytest.fixture
def chip():
    with closing(Driver(ResettingHost(_library(), seed=1))) as driver:
        yield driver


def _taught(chip):
    """With the settings that a reset brings back, so that nothing but the flag gives it away."""
    chip.configure(reset_settings(EVERY_CORE["single"]))
    codes = np.array([[0, 1, 1, 0], [1, 0, 0, 1]], dtype=np.uint8)
    chip.learn(codes, CLASSES)
    return codes


@pytest.mark.parametrize("call", CALLS)
def test_a_reset_before_any_access_of_a_call_fails_it(chip, call):
    for accesses in count():
        codes = _taught(chip)
        chip.link.accesses_left = accesses
        try:
            CALLS[call](chip, codes)
        except CoreError as error:
            assert "the core was reset" in str(error)
        else:
            assert chip.link.accesses_left >= 0, f"a reset before access {accesses} went unnoticed"
            break
    assert accesses > 0


def test_calls_fail_until_the_core_is_configured_again(chip):
    codes = _taught(chip)
    chip.link.reset(1)
    for call in CALLS.values():
        with pytest.raises(CoreError, match="the core was reset"):
            call(chip, codes)
    _taught(chip)
    assert chip.read_counts().tolist() == [1, 1]
