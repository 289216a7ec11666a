"""The bridge's gateware, spoken to byte by byte."""

import struct

import pytest
import serial

from gibbs_hw.board.packets import Action, Outcome, instruction, unwrap, wrap
from gibbs_hw.registers import IDENTITY, Register


def giving(action, *words):
    return instruction(action, len(words)) + struct.pack(f"<{len(words)}I", *words)


def at(register):
    return giving(Action.ADDRESS, register.address)


def writing(register, *words):
    return at(register) + giving(Action.WRITE, *words)


def reading(register, count=1):
    return at(register) + instruction(Action.READ, count)


class Host:
    """Never sends anything again by itself."""

    def __init__(self, port):
        self.port, self.sequence = port, 0xFF

    def packet(self, instructions):
        self.sequence = (self.sequence + 1) % 128
        return wrap(bytes([self.sequence]) + instructions)

    def raw(self, sent):
        self.port.write(sent)
        return self.port.read(1) + self.port.read_until(b"\xc0")

    def answer(self, sent):
        """The reply's words, and then the words moved and the outcome."""
        content = unwrap(self.raw(sent)[1:-1])
        assert content[-1] == self.sequence
        return list(struct.unpack(f"<{len(content) // 4 - 1}I", content[:-4])), *struct.unpack("<HB", content[-4:-1])

    def ask(self, instructions):
        return self.answer(self.packet(instructions))

    def read(self, register):
        return self.ask(reading(register))[0][0]

    def wait(self):
        assert any(not self.read(Register.STATUS) & 1 for _ in range(2000))


@pytest.fixture
def stranger(board):
    with serial.Serial(board.port, timeout=60) as port:
        yield Host(port)


@pytest.fixture
def host(stranger):
    """After a hello, with a core that takes frames of one beat after the header."""
    stranger.raw(wrap(b"\xff"))
    sizes = {Register.FEATURES: 32, Register.PLANES: 1, Register.PERCEPTRONS: 4, Register.COMMAND: 1}
    stranger.ask(b"".join(writing(register, value) for register, value in sizes.items()))
    return stranger


LEARN = giving(Action.SEND_LAST, 1, 0xC0DBDCDD)


def test_the_documented_packets_byte_for_byte(stranger):
    assert wrap(b"\xff").hex(" ") == "c0 ff 00 00 00 ff c0"
    assert stranger.raw(wrap(b"\xff")).hex(" ") == "c0 00 02 01 ff be d5 d9 16 c0"
    request = stranger.packet(reading(Register.ID))
    assert request.hex(" ") == "c0 00 00 00 00 00 00 80 5e 5c d4 70 c0"
    assert stranger.raw(request).hex(" ") == "c0 42 42 49 47 02 00 00 00 df 69 83 b5 c0"


def test_nothing_runs_before_a_hello(stranger):
    """A board that lost power must not pass for the one that the host had taught."""
    stranger.port.write(stranger.packet(reading(Register.ID)))
    assert unwrap(stranger.raw(wrap(b"\xff"))[1:-1])[-1] == 0xFF


def test_a_repeat_is_answered_but_not_run_and_other_numbers_are_ignored(host):
    host.wait()
    first = host.packet(LEARN)
    assert [host.answer(first) for _ in range(3)] == [([], 2, Outcome.DONE)] * 3
    host.ask(b"")
    host.port.write(first + wrap(bytes([(host.sequence + 2) % 128]) + LEARN))
    host.wait()
    assert host.read(Register.LEARNED) == 1


def test_a_repeated_read_does_not_step_the_cursor(host):
    host.wait()
    rewind = writing(Register.CURSOR_PERCEPTRON, 0) + writing(Register.CURSOR_CLASS, 0)
    host.ask(writing(Register.TALLY, 0xC0, 0xDB, 0xDCDB, 7) + rewind)
    request = host.packet(reading(Register.TALLY, 3))
    assert [host.answer(request)[0] for _ in range(2)] == [[0xC0, 0xDB, 0xDCDB]] * 2
    assert host.read(Register.TALLY) == 7


def test_no_part_of_a_broken_packet_is_learned(host):
    host.wait()
    packet = host.packet(LEARN * 2)
    for place in range(1, len(packet) - 1):
        before, after = packet[:place], packet[place + 1 :]
        for broken in (before + after, before + bytes([packet[place] ^ 1]) + after, before + b"\xc0" + after):
            host.port.write(broken)
    # Whole, but too long for the buffer.
    host.port.write(wrap(bytes([host.sequence]) + LEARN * 57))
    # If any of them had run, this would be taken for its repeat.
    assert host.answer(wrap(bytes([host.sequence]) + reading(Register.LEARNED)))[0] == [0]
    assert host.read(Register.ERRORS) == 0


def test_the_longest_request_and_reply(host):
    request = at(Register.ID) * 98 + instruction(Action.READ, 7) * 15 + instruction(Action.READ, 22)
    assert 1 + len(request) + 4 == 511
    assert host.ask(request) == ([IDENTITY] * 127, 98 + 127, Outcome.DONE)


@pytest.mark.parametrize(
    ("instructions", "expected"),
    [
        (writing(Register.PLANES, 1, 99, 2), ([], 2, Outcome.REFUSED)),
        (giving(Action.ADDRESS, 0x3C) + instruction(Action.READ, 2), ([], 1, Outcome.REFUSED)),
        (instruction(Action.TAKE, 1), ([], 0, Outcome.STALLED)),
        (writing(Register.PLANES, 2)[:-1], ([], 1, Outcome.MALFORMED)),
        (bytes([5 << 5]), ([], 0, Outcome.MALFORMED)),
        (at(Register.ID) + instruction(Action.READ, 32) * 4, ([IDENTITY] * 127, 128, Outcome.MALFORMED)),
    ],
    ids=["write refused", "read refused", "no result", "cut short", "unknown action", "reply too long"],
)
def test_a_request_stops_at_its_first_failure(host, instructions, expected):
    assert host.ask(instructions) == expected
    assert host.read(Register.PLANES) == 1


def test_a_result_that_ends_elsewhere_is_reported(host):
    host.wait()
    votes = giving(Action.SEND_LAST, 3, 0)
    assert host.ask(votes + instruction(Action.TAKE, 1)) == ([], 2, Outcome.BAD_FRAMING)
    assert host.ask(votes + instruction(Action.TAKE_LAST, 1))[1:] == (3, Outcome.DONE)


def test_a_hello_frees_a_core_that_a_dead_host_left_full(host):
    host.wait()
    assert host.ask(giving(Action.SEND_LAST, 3, 0) * 20)[2] == Outcome.STALLED
    host.port.write(host.packet(LEARN)[:-3])
    host.raw(wrap(b"\xff"))
    host.sequence = 0xFF
    host.wait()
    assert host.read(Register.STATUS) & 3 == 0
    assert host.read(Register.FEATURES) == 1536
