"""The ranges of `quantise`, which belong to the model."""

import struct
import zlib
from ctypes import byref, c_size_t

import numpy as np
import pytest

from gibbs_ref import Settings
from soc.firmware import CSettings
from soc.models import MACHINE, readings

SETTINGS = CSettings.of(MACHINE, Settings(features=11, planes=3, perceptrons=40, classes=3))
X, Y = readings((11,), 3, 12)
LOW, HIGH = np.arange(11) - 1500, np.arange(11) + 1600
OTHER = [0] * 11, [4095] * 11
CODES, BUFFER = np.zeros(11, np.uint8), (np.zeros(999, np.uint8), c_size_t(999))


@pytest.fixture
def firmware(machine_firmware):
    machine_firmware.power_on().do("configure", byref(SETTINGS))
    return machine_firmware


@pytest.fixture
def taught(firmware):
    firmware.use_ranges(LOW, HIGH)
    firmware.learn(firmware.quantised(X), Y)
    return firmware


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def test_quantising_takes_any_range(firmware):
    low, high = np.iinfo(np.int32).min, np.iinfo(np.int32).max
    cases = [(low, high, low, 0), (low, high, -1, 3), (low, high, 0, 4), (low, high, high, 7), (0, 7, 5, 5)]
    cases += [(0, 79, 9, 0), (0, 79, 10, 1), (0, 79, low, 0), (0, 79, high, 7), (high, high, high, 0), (5, 5, 6, 7)]
    lows, highs, values, expected = np.array(cases).T
    firmware.use_ranges(lows, highs)
    assert firmware.quantised(values[None]).tolist() == [expected.tolist()]
    blob = firmware.save()
    ranges = firmware.power_on().use_ranges(*OTHER)
    assert firmware.restore(blob) == "OK" and np.array_equal(ranges, [lows, highs])


def test_a_blob_restored_under_other_ranges_predicts_as_before(taught):
    before, blob = taught.predict(taught.quantised(X)), taught.save()
    taught.power_on().use_ranges(*OTHER)
    assert taught.restore(blob) == "OK"
    assert taught.predict(taught.quantised(X)) == before
    assert [result[-1] for result in before] == Y.tolist()


@pytest.mark.parametrize("restored", [False, True])
def test_a_models_ranges_cannot_change_until_it_is_configured_away(taught, restored):
    if restored:
        blob = taught.save()
        taught.power_on().use_ranges(*OTHER)
        assert taught.restore(blob) == "OK"
    for place in np.ndindex(2, 11):
        taught.ranges[place] += 1
        assert taught.call("quantise", X[0], CODES) == taught.call("save", *BUFFER) == "BAD_RANGES"
        taught.ranges[place] -= 1
    taught.use_ranges(*OTHER)
    assert taught.call("quantise", X[0], CODES) == "BAD_RANGES"
    taught.use_ranges(LOW, HIGH)
    taught.do("quantise", X[0], CODES)
    taught.use_ranges(*OTHER)
    taught.do("configure", byref(SETTINGS))
    taught.do("quantise", X[0], CODES)


@pytest.mark.parametrize(
    "ranges", [None, (LOW[:10], HIGH[:10]), (HIGH, LOW), ([0] * 11, [0] * 11)], ids=["none", "few", "reversed", "blank"]
)
def test_unusable_ranges_give_no_codes(firmware, ranges):
    if ranges:
        firmware.use_ranges(*ranges)
    assert firmware.call("quantise", X[0], CODES) == "BAD_RANGES"


def test_a_blob_and_its_program_must_agree_on_having_ranges(taught):
    with_ranges = taught.save()
    taught.power_on().do("configure", byref(SETTINGS))
    without = taught.save()
    assert taught.power_on().restore(with_ranges) == "BAD_RANGES"
    taught.use_ranges(LOW[:10], HIGH[:10])
    assert taught.restore(with_ranges) == "BAD_RANGES"
    taught.use_ranges(LOW, HIGH)
    assert (taught.restore(without), taught.count(0)) == ("BAD_RANGES", 0)


def test_damaged_ranges_change_nothing(taught):
    blob = taught.save()
    start = len(blob) - 4 - 8 * 11
    flipped = [blob[:at] + bytes([blob[at] ^ 1]) + blob[at + 1 :] for at in range(start, len(blob))]
    cut = [blob[:length] for length in range(start, len(blob))]
    impossible = [sealed(blob[:-12] + struct.pack("<2i", 1, 0)), sealed(blob[:start] + bytes(8 * 11))]
    ranges = taught.power_on().use_ranges(*OTHER)
    assert {taught.restore(bad) for bad in [*flipped, *cut, *impossible]} == {"BAD_BLOB"}
    assert np.array_equal(ranges, OTHER) and taught.count(0) == 0


def test_a_blob_of_format_1_takes_the_programs_ranges_into_format_2(taught):
    blob = taught.save()
    old = sealed(blob[:4] + struct.pack("<I", 1) + blob[8 : -4 - 8 * 11])
    taught.power_on().use_ranges(LOW, HIGH)
    assert taught.restore(old) == "OK" and taught.save() == blob
