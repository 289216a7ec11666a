"""The host's end of the serial line: one request at a time, sent again until its reply comes."""

import struct
import time
from typing import NamedTuple

import serial

from .packets import BAUD, CRC_BYTES, END, HELLO, PACKET_VERSION, SEQUENCE_BITS, WORD_BYTES, unwrap, wrap
from .serial_port import PortError, open_port

_HELLO_SECONDS = 3.0
_REPLY_SECONDS = 10.0
_SHORTEST_TRY_SECONDS, _LONGEST_TRY_SECONDS = 0.04, 1.0
_POLL_SECONDS = 0.005
_SMALLEST_PACKET = 32
_FIRST_ROOM = 2 * _SMALLEST_PACKET
# A request, with its sequence number and CRC, must be shorter than the buffer.
_OVERHEAD_BYTES = 2 + CRC_BYTES
_CLOSING_WORD = struct.Struct("<HBB")


class Reply(NamedTuple):
    words: bytes
    moved: int
    """In the reply to a hello: the size of the board's buffers."""
    outcome: int
    """In the reply to a hello: the version of the packet format."""


class Connection:
    """Opens the port for itself alone, and resets the core. `resent` counts the requests that went out again."""

    def __init__(self, port: str) -> None:
        self._name, self._port = port, open_port(port, read_seconds=_POLL_SECONDS, write_seconds=_HELLO_SECONDS)
        self.resent = 0
        self._sequence, self._unread = HELLO, b""
        self._seconds_per_byte = 10 / BAUD
        try:
            _, buffer_bytes, version = self._ask(b"", 0, _HELLO_SECONDS)
            if version != PACKET_VERSION:
                raise PortError(
                    f"the board on {port} has packet format {version}, and this host speaks {PACKET_VERSION}: "
                    "build its bitstream again with `gibbs synth --board`"
                )
            if buffer_bytes < _FIRST_ROOM + _OVERHEAD_BYTES:
                raise PortError(
                    f"the board on {port} reports a buffer of {buffer_bytes} bytes, and no board's is so small"
                )
        except BaseException:
            self.close()
            raise
        self._most_room = buffer_bytes - _OVERHEAD_BYTES
        self.room = _FIRST_ROOM
        """The bytes of instructions, and of reply words, that the next request should stay within."""

    def request(self, instructions: bytes, reply_bytes: int) -> Reply:
        """Have the board run the instructions, exactly once."""
        if not self._port.is_open:
            raise PortError(f"the serial port {self._name} has been closed")
        self._sequence = (self._sequence + 1) % (1 << SEQUENCE_BITS)
        resent, started = self.resent, time.monotonic()
        try:
            reply = self._ask(instructions, reply_bytes, _REPLY_SECONDS)
        except BaseException:
            # Whether the board ran it is unknown, so no later request could be trusted.
            self.close()
            raise
        # A request can only be sent again as it was, so on a bad line it must be short from the start.
        if self.resent > resent or time.monotonic() - started > _LONGEST_TRY_SECONDS / 2:
            self.room = max(self.room // 2, _SMALLEST_PACKET)
        elif 2 * max(len(instructions), reply_bytes) > self.room:
            self.room = min(self.room + self.room // 8, self._most_room)
        return reply

    def close(self) -> None:
        self._port.close()

    def _ask(self, instructions: bytes, reply_bytes: int, seconds: float) -> Reply:
        packet = wrap(bytes([self._sequence]) + instructions)
        line_bytes = len(packet) + reply_bytes + _SMALLEST_PACKET
        give_up, first_try = time.monotonic() + seconds, True
        try:
            while (started := time.monotonic()) < give_up:
                self._port.write(packet)
                patience = min(_SHORTEST_TRY_SECONDS + 2 * line_bytes * self._seconds_per_byte, _LONGEST_TRY_SECONDS)
                if reply := self._await_reply(patience, give_up):
                    if first_try:
                        pace = (time.monotonic() - started) / line_bytes
                        self._seconds_per_byte += (pace - self._seconds_per_byte) / 4
                    return reply
                self.resent, first_try = self.resent + 1, False
                self._seconds_per_byte = min(1.25 * self._seconds_per_byte, _LONGEST_TRY_SECONDS / line_bytes)
        except serial.SerialTimeoutException:
            pass  # nothing takes the bytes, which is silence too
        except OSError as error:
            raise PortError(f"the serial port {self._name} was lost: {error}") from error
        if self._sequence == HELLO:
            raise PortError(
                f"no board answers on {self._name} at {BAUD:,} baud: check the port, "
                "and load a bitstream from `gibbs synth --board`"
            )
        raise PortError(f"the board on {self._name} has stopped answering: check its cable and power")

    def _await_reply(self, patience: float, give_up: float) -> Reply | None:
        """Listen until the reply is there, or the line has been quiet for `patience` seconds."""
        heard = time.monotonic()
        while time.monotonic() < min(heard + patience, give_up):
            if not (arrived := self._port.read(max(self._port.in_waiting, 1))):
                continue
            heard = time.monotonic()
            *packets, self._unread = (self._unread + arrived).split(bytes([END]))
            for content in filter(None, map(unwrap, packets)):
                if len(content) % WORD_BYTES == 0:
                    moved, outcome, sequence = _CLOSING_WORD.unpack(content[-WORD_BYTES:])
                    if sequence == self._sequence:
                        return Reply(content[:-WORD_BYTES], moved, outcome)
        return None
