"""Faults that fuzzing found in the drivers and the link, and tables that took minutes.

Those of the file formats are with their readers' tests, in tests/ref.
"""

import struct

import numpy as np
import pytest

from fuzz.harness import Target, fuzz
from fuzz.stand_in import chip_models, register_values, session
from fuzz.targets import c_driver
from fuzz.targets.driver import LyingLink
from fuzz.targets.serial_link import FaultyPort
from gibbs_hw import CoreError, PortError, SerialLink
from gibbs_hw.board import connection
from gibbs_hw.board.packets import wrap
from gibbs_hw.registers import Register
from gibbs_ref import GibbsError, load_data
from soc.tools import need_programs

SLOW_TABLES = {
    "a run of accents": "a,y\n" + "\u0301\u0316" * 60_000 + ",1\n",
    "a run of spaces and tabs": "a,y\n1" + " \t" * 60_000 + ",1\n",
    "tabs after sep": "sep=;" + "\t" * 120_000 + "!\n1;2\n",
    "short rows under a wide one": "a" + "," * 100_000 + "z\n" + "1,2\n" * 990,
    "short rows under wide text": ("a," * 20_000 + "\n") * 2 + "1\n" * 990,
    "notes above a wide table": "note\n" * 990 + ("1," * 10_000 + "\n") * 2,
}


@pytest.mark.parametrize("name", SLOW_TABLES)
def test_a_table_takes_no_quadratic_time(name, tmp_path):
    def read(folder):
        load_data(folder / "t.csv")

    target = Target("slow", lambda random: {"t.csv": SLOW_TABLES[name].encode()}, read, 1, 1)
    assert not fuzz(target, seed=0, inputs=1, keep=tmp_path).failures


@pytest.mark.parametrize(
    ("source", "value", "error", "message"),
    [
        ("result", 4, CoreError, "the core predicts class 4, and holds only 4 classes"),
        ("result", 3, GibbsError, "the engine predicts class 3, and the model has only 3 classes"),
        ("TALLY", 1 << 31, CoreError, "the core's TALLY reads 0x80000000, which it cannot hold"),
        ("COUNT", 1 << 24, CoreError, "COUNT reads 0x01000000"),
        ("WEIGHT", 256, CoreError, "WEIGHT reads 0x00000100"),
        ("THRESHOLD", 64, CoreError, "THRESHOLD reads 0x00000040"),
        ("ERRORS", 128, CoreError, "ERRORS reads 0x00000080"),
    ],
)
def test_an_impossible_answer_is_named(source, value, error, message, tmp_path):
    model = chip_models()[-1]
    with pytest.raises(error, match=message):
        session(LyingLink(register_values(model), [(source, -1, value)]), model, tmp_path / "input")


@pytest.fixture
def answering(monkeypatch):
    """A link to a board that gives these replies."""

    def connect(*replies):
        port, waiting = FaultyPort({}, []), iter(replies)
        port.read = lambda count: wrap(next(waiting))
        monkeypatch.setattr(connection, "open_port", lambda name, **timeouts: port)
        return SerialLink("a stand-in")

    return connect


def greeting(buffer_bytes):
    return struct.pack("<HBB", buffer_bytes, 1, 0xFF)


def test_a_board_with_no_room_for_a_request(answering):
    with pytest.raises(PortError, match="reports a buffer of 6 bytes"):
        answering(greeting(6))


@pytest.mark.parametrize(
    ("words", "moved", "message"),
    [
        (0, 2, "the board sent 0 bytes where 4 were due"),
        (2, 2, "the board sent 8 bytes where 4 were due"),
        (1, 3, "the board reports 3 words moved, of a request for 2"),
        (0, 1, "the board reports 1 words moved, of a request for 2"),
    ],
)
def test_a_reply_that_does_not_fit_its_request(answering, words, moved, message):
    link = answering(greeting(512), bytes(4 * words) + struct.pack("<HBB", moved, 0, 0))
    with pytest.raises(CoreError, match=message):
        link.read(Register.ID.address)


@pytest.fixture(scope="module")
def run_c(tmp_path_factory):
    need_programs("gcc")
    folder = tmp_path_factory.mktemp("c") / "input"
    folder.mkdir()
    c_driver.compile_drivers(folder.parent)

    def run(*, rule=0, snapshots=0, threshold=63, tally=9, lies=()):
        settings = [0, 9, 1, 16, 2, 0, 0, rule, 0, 3, 3, 3, 1, 16]
        body = b"BBIG" + struct.pack("<16IB", 1, 0, *settings, snapshots) + bytes([threshold] * 16)
        body += b"".join(int(number).to_bytes(3, "little") for number in np.tile([9] + [tally] * 16, 2))
        for name, content in c_driver.input_files("conv", c_driver.sealed(body), lies).items():
            (folder / name).write_bytes(content)
        return c_driver.run_driver(folder)

    return run


@pytest.mark.parametrize(
    ("possible", "impossible"),
    [
        ({"threshold": 63}, {"threshold": 64}),
        ({"tally": 9}, {"tally": 10}),
        ({"rule": 1, "snapshots": 1}, {"rule": 0, "snapshots": 1}),
        ({"rule": 1, "tally": 0x81}, {"rule": 1, "tally": 0x80}),
        ({"rule": 1, "snapshots": 2, "tally": 254 << 8}, {"rule": 1, "snapshots": 2, "tally": 255 << 8}),
        ({"rule": 1, "snapshots": 2, "tally": 0xFF0200}, {"rule": 1, "snapshots": 2, "tally": 0xFF0100}),
    ],
    ids=["threshold", "tally", "snapshots", "counter", "highest sum", "lowest sum"],
)
def test_a_blob_that_no_learning_leaves_does_not_touch_the_core(run_c, possible, impossible):
    assert run_c(**possible)["restore"] == c_driver.OK
    refused = run_c(**impossible)
    assert (refused["restore"], refused["writes"]) == (c_driver.BAD_BLOB, 0)


@pytest.mark.parametrize("register", ["FEATURES", "PLANES", "PERCEPTRONS", "CLASSES", "HEIGHT", "WIDTH", "FILTERS"])
def test_the_c_driver_opens_no_core_whose_settings_pass_its_sizes(run_c, register):
    assert run_c(lies=[(Register[register].address, 65)])["open"] == c_driver.WRONG_CORE
