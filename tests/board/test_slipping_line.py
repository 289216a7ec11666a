"""A serial line that slips changes nothing that is learned."""

import numpy as np
import pytest
import serial

from gibbs_hw import Driver, SerialLink
from gibbs_hw.board.packets import Action, instruction, unwrap, wrap
from gibbs_hw.registers import Register
from gibbs_ref import Settings
from gibbs_sim import SimulatedBoard
from lockstep import loaded_reference


@pytest.mark.parametrize("baud_error", [-0.02, 0.02])
def test_the_longest_burst_passes_at_the_first_try_with_the_baud_rate_off(core, baud_error):
    """The link would hide a slip by sending again in shorter packets."""
    seed, address = b"\x00\xff\x55\x80", instruction(Action.ADDRESS, 1) + b"\x40\0\0\0"
    writes = (instruction(Action.WRITE, 31) + seed * 31) * 3 + instruction(Action.WRITE, 30) + seed * 30
    request = b"\0" + address + writes + instruction(Action.READ, 32) * 3 + instruction(Action.READ, 31)
    with SimulatedBoard(core, baud_error=baud_error) as board, serial.Serial(board.port, timeout=60) as port:
        for content in (b"\xff", request):
            port.write(wrap(content))
            reply = port.read(1) + port.read_until(b"\xc0")
    assert len(request) + 4 == 510
    assert unwrap(reply[1:-1]) == seed * 127 + bytes([1 + 123 + 127, 0, 0, 0])


def test_a_byte_dropped_from_each_reply_makes_the_margin_rule_repeat_nothing(board, monkeypatch):
    """Unlike the gibbs rule's, these frames and commands give another model if they are repeated or reordered."""
    settings = Settings(features=8, planes=1, perceptrons=6, rule="margin", margin=255)
    codes, classes = np.random.default_rng(0).integers(2, size=(6, 8)), np.arange(6) % 2
    reference, real_read, spoiled = loaded_reference(settings), serial.Serial.read, set()

    def read_whole_replies(port, size):
        if not (reply := real_read(port, 1)):
            return reply
        for _ in range(10_000):
            if len(reply := reply + real_read(port, 1)) > 1 and reply.endswith(b"\xc0"):
                break
        # A repeat has the same bytes, and gets through.
        if reply in spoiled:
            return reply
        spoiled.add(reply)
        place = 1 + len(spoiled) % (len(reply) - 2)
        return reply[:place] + reply[place + 1 :]

    with Driver(SerialLink(board.port)) as chip:
        chip.configure(settings)
        chip.refresh_weights()
        with monkeypatch.context() as patch:
            patch.setattr(serial.Serial, "read", read_whole_replies)
            for engine in (chip, reference):
                engine.learn(codes, classes)
                engine.snapshot()
        tallies = chip.read_tallies()
        assert chip.link.resent >= len(spoiled) > 5
        assert (tallies.counts.tolist(), tallies.snapshots) == ([3, 3], 1)
        assert chip.link.read(Register.CORRECTED.address).tolist() == [6]
        assert tallies.fires.tolist() == reference.read_tallies().fires.tolist()
