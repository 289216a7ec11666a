"""The driver, through a serial port, against the simulated board."""

import os
import threading

import numpy as np
import pytest

from gibbs_hw import CoreError, Driver, PortError, SerialLink
from gibbs_hw.board import connection
from gibbs_hw.board.packets import wrap
from gibbs_hw.link import RefusedError
from gibbs_hw.registers import Register
from gibbs_ref import InputError, ReferenceEngine, Settings
from gibbs_sim import SimulatedBoard
from signals import awkward_windows, signal_settings
from soc.models import VIBRATION

SMALL = Settings(features=40, planes=2, perceptrons=24, classes=3)


def samples(settings, count):
    random = np.random.default_rng(0)
    return random.integers(1 << settings.planes, size=(count, settings.features)), np.arange(count) % settings.classes


def check_against_reference(chip, settings, count):
    codes, classes = samples(settings, count)
    reference = ReferenceEngine()
    for engine in (chip, reference):
        engine.configure(settings)
        engine.learn(codes, classes)
    np.testing.assert_array_equal(chip.read_counts(), reference.read_counts())
    np.testing.assert_array_equal(chip.read_tallies().fires, reference.read_tallies().fires)
    np.testing.assert_array_equal(chip.predict(codes).scores, reference.predict(codes).scores)


@pytest.mark.parametrize("baud_error", [-0.02, 0.02])
def test_a_baud_rate_that_is_off(core, baud_error):
    with SimulatedBoard(core, baud_error=baud_error) as board, Driver(SerialLink(board.port)) as chip:
        assert chip.core == core
        check_against_reference(chip, SMALL, 100)


def test_a_line_that_drops_and_damages(core):
    with SimulatedBoard(core, drop=0.003, damage=0.003) as board, Driver(SerialLink(board.port)) as chip:
        check_against_reference(chip, SMALL, 20)
        assert min(board.dropped, board.damaged, chip.link.resent) >= 3


def test_frames_longer_than_a_packet(board):
    with Driver(SerialLink(board.port)) as chip:
        check_against_reference(chip, Settings(features=1536, planes=3, perceptrons=4, classes=2), 2)


def test_replies_longer_than_a_packet_from_a_core_that_keeps_the_bridge_waiting(board):
    settings = Settings(features=1536, planes=3, perceptrons=1024)  # about 74,000 cycles a sample
    codes, _ = samples(settings, 2)
    reference = ReferenceEngine()
    reference.configure(settings)
    with Driver(SerialLink(board.port)) as chip:
        chip.configure(settings)
        chip.link._connection._most_room = 60  # a core whose votes overflow the real buffer is slow to build
        np.testing.assert_array_equal(chip.votes(codes), reference.votes(codes))


def test_a_signal_core_surveys_learns_and_predicts(rng):
    settings = signal_settings(3, 33, 128, classes=3)
    windows, reference = awkward_windows(settings, 6, rng), ReferenceEngine()
    with SimulatedBoard(VIBRATION) as board, Driver(SerialLink(board.port)) as chip:
        assert chip.core == VIBRATION
        for engine in (chip, reference):
            engine.configure(settings)
            engine.calibrate(windows[:3])
            engine.learn(windows, np.arange(6) % 3)
        np.testing.assert_array_equal(chip.read_thresholds(), reference.read_thresholds())
        np.testing.assert_array_equal(chip.predict(windows).scores, reference.predict(windows).scores)


def test_the_cores_failures_come_through(board):
    with Driver(SerialLink(board.port)) as chip:
        chip.configure(SMALL)
        with pytest.raises(RefusedError, match="0x3C"):
            chip.link.read(0x3C)
        with pytest.raises(CoreError, match="finish its work"):
            chip.link.wait_until_clear(Register.ID.address, 0xFF, 3000)
        with pytest.raises(CoreError, match="answer a frame"):
            chip.link.exchange(np.array([[1, 0, 0, 0, 0]], dtype=np.uint32), 1, 1000)
        with pytest.raises(CoreError, match="wrong length"):
            chip.link.exchange(np.array([[3, 0, 0, 0, 0]], dtype=np.uint32), 2, 1000)


def test_a_board_that_is_unplugged(board):
    link = SerialLink(board.port)
    board.close()
    with pytest.raises(PortError, match="was lost"):
        link.read(0)
    with pytest.raises(PortError, match="closed"):
        link.read(0)


def greet(near_end, version):
    def answer():
        os.read(near_end, 1)
        os.write(near_end, wrap(bytes([0, 2, version, 0xFF])))

    threading.Thread(target=answer, daemon=True).start()


def test_a_board_that_falls_silent(terminal, monkeypatch):
    monkeypatch.setattr(connection, "_REPLY_SECONDS", 0.2)
    greet(terminal[1], version=1)
    with pytest.raises(PortError, match="stopped answering"):
        Driver(SerialLink(terminal[0]))


def test_a_board_of_another_packet_format(terminal):
    greet(terminal[1], version=2)
    with pytest.raises(PortError, match="packet format 2, and this host speaks 1"):
        SerialLink(terminal[0])


@pytest.mark.parametrize("line", [{"drop": 1.5}, {"damage": float("nan")}, {"baud_error": -1}])
def test_an_impossible_line_is_refused(line):
    with pytest.raises(InputError, match="must be"):
        SimulatedBoard(**line)
