"""The packets on the serial line, as the bridge and the host both know them. docs/boards.md has the format."""

import zlib
from enum import IntEnum

BAUD = 3_000_000
"""The fastest rate of the ULX3S's FT231X. Every board and clock rate uses it, so the host has nothing to set."""
PACKET_VERSION = 1

# The framing is SLIP's, from RFC 1055.
END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD
CRC_BYTES = 4
WORD_BYTES = 4

HELLO = 0xFF
"""In place of a sequence number: reset the core, and expect the number 0 next."""
SEQUENCE_BITS = 7

COUNT_BITS = 5
MAX_COUNT = 1 << COUNT_BITS
PATIENCE_CYCLES = 1 << 16
"""How long one request may wait on the core's streams, in all."""


class Action(IntEnum):
    """The top three bits of an instruction. Those below `READ` are followed by their words."""

    ADDRESS = 0
    WRITE = 1
    SEND = 2
    SEND_LAST = 3
    READ = 4
    TAKE = 6
    TAKE_LAST = 7


class Outcome(IntEnum):
    DONE = 0
    REFUSED = 1
    STALLED = 2
    BAD_FRAMING = 3
    MALFORMED = 4


def instruction(action: Action, count: int) -> bytes:
    return bytes([action << COUNT_BITS | count - 1])


def wrap(content: bytes) -> bytes:
    """The bytes on the line. The first END cuts off whatever came before."""
    checked = content + zlib.crc32(content).to_bytes(CRC_BYTES, "little")
    escaped = checked.replace(bytes([ESCAPE]), bytes([ESCAPE, ESCAPED_ESCAPE]))
    return bytes([END]) + escaped.replace(bytes([END]), bytes([ESCAPE, ESCAPED_END])) + bytes([END])


def unwrap(escaped: bytes) -> bytes | None:
    """The content of what lay between two ENDs, unless it is damaged."""
    checked = escaped.replace(bytes([ESCAPE, ESCAPED_END]), bytes([END]))
    checked = checked.replace(bytes([ESCAPE, ESCAPED_ESCAPE]), bytes([ESCAPE]))
    content, crc = checked[:-CRC_BYTES], checked[-CRC_BYTES:]
    return content if content and zlib.crc32(content) == int.from_bytes(crc, "little") else None
