"""A link to a board: each batch of accesses or frames becomes as few requests as will carry it."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..frames import Beats
from ..link import CoreError, Link, RefusedError
from .connection import Connection, Reply
from .packets import MAX_COUNT, PATIENCE_CYCLES, WORD_BYTES, Action, Outcome, instruction

# A poll and its reply are more than 20 bytes on the line, and no board takes under 50 cycles for a byte.
_POLL_CYCLES = 1000
_NOT_LAST = {Action.SEND_LAST: Action.SEND, Action.TAKE_LAST: Action.TAKE}


class _Step(NamedTuple):
    """An instruction of any length."""

    action: Action
    words: int
    values: bytes = b""

    @property
    def reply_bytes(self) -> int:
        return 0 if self.values else self.words * WORD_BYTES

    def head(self, words: int) -> "_Step":
        action = self.action if words >= self.words else _NOT_LAST.get(self.action, self.action)
        return _Step(action, min(words, self.words), self.values[: words * WORD_BYTES])

    def tail(self, words: int) -> "_Step":
        return _Step(self.action, self.words - words, self.values[words * WORD_BYTES :])


class _Request(NamedTuple):
    instructions: bytes
    words: int
    reply_bytes: int


def _giving(action: Action, values: ArrayLike) -> _Step:
    words = np.asarray(values, dtype="<u4")
    return _Step(action, words.size, words.tobytes())


class SerialLink(Link):
    """The core of a board on a serial port. Connecting resets the core.

    Parameters
    ----------
    port : the port's name, such as /dev/ttyUSB0 or COM3.
    """

    slowness = 32

    def __init__(self, port: str) -> None:
        self._connection = Connection(port)

    @property
    def resent(self) -> int:
        """The requests that had to be sent again."""
        return self._connection.resent

    def read(self, address: int, count: int = 1) -> NDArray[np.uint32]:
        return self._run([_giving(Action.ADDRESS, address), _Step(Action.READ, count)], address=address)

    def write(self, address: int, values: NDArray[np.uint32]) -> None:
        self._run([_giving(Action.ADDRESS, address), _giving(Action.WRITE, values)], address=address)

    def wait_until_clear(self, address: int, mask: int, cycle_limit: int) -> None:
        if all(self.read(address)[0] & mask for _ in range(cycle_limit // _POLL_CYCLES + 2)):
            raise CoreError("the core did not finish its work in time")

    def exchange(self, frames: Beats, reply_beats: int, cycle_limit: int) -> Beats:
        def steps() -> Iterator[_Step]:
            for frame in frames:
                yield _giving(Action.SEND_LAST, frame)
                yield _Step(Action.TAKE_LAST, reply_beats)

        return self._run(steps(), cycle_limit=cycle_limit).reshape(len(frames), reply_beats)

    def close(self) -> None:
        self._connection.close()

    def _run(self, steps: Iterable[_Step], *, address: int = 0, cycle_limit: int = 0) -> NDArray[np.uint32]:
        waiting, words, stalled = deque(step for step in steps if step.words), bytearray(), 0
        while waiting:
            request = _fill_request(waiting, self._connection.room)
            reply = self._connection.request(request.instructions, request.reply_bytes)
            reply_bytes = _remove_words(waiting, reply.moved)
            _check_reply(reply, request.words, reply_bytes)
            words += reply.words
            stalled = 0 if reply.moved else stalled + PATIENCE_CYCLES
            if reply.outcome == Outcome.REFUSED:
                raise RefusedError(address)
            if reply.outcome == Outcome.BAD_FRAMING:
                raise CoreError("the core sent a result frame of the wrong length")
            if reply.outcome not in (Outcome.DONE, Outcome.STALLED):
                raise CoreError("the board did not understand a request")
            if stalled > cycle_limit:
                raise CoreError("the core did not take or answer a frame in time")
        return np.frombuffer(words, dtype="<u4").astype(np.uint32)


def _fill_request(steps: Iterable[_Step], room: int) -> _Request:
    """For as many of the first words as fit."""
    instructions, all_words, reply_bytes = bytearray(), 0, 0
    for step in steps:
        while step.words:
            used = len(instructions) + 1 if step.values else reply_bytes
            words = min((room - used) // WORD_BYTES, step.words, MAX_COUNT)
            if words < 1 or len(instructions) == room:
                return _Request(bytes(instructions), all_words, reply_bytes)
            part, step = step.head(words), step.tail(words)
            instructions += instruction(part.action, words) + part.values
            all_words, reply_bytes = all_words + words, reply_bytes + part.reply_bytes
    return _Request(bytes(instructions), all_words, reply_bytes)


def _remove_words(steps: deque[_Step], words: int) -> int:
    """Return the bytes that those words bring back."""
    reply_bytes = 0
    while steps and words:
        step = steps.popleft()
        part = step.head(words)
        if part.words < step.words:
            steps.appendleft(step.tail(words))
        words, reply_bytes = words - part.words, reply_bytes + part.reply_bytes
    return reply_bytes


def _check_reply(reply: Reply, asked_words: int, reply_bytes: int) -> None:
    """A right CRC shows only that the line is good. The board may still be faulty."""
    if reply.moved > asked_words or (reply.outcome == Outcome.DONE and reply.moved < asked_words):
        raise CoreError(f"the board reports {reply.moved} words moved, of a request for {asked_words}")
    if len(reply.words) != reply_bytes:
        raise CoreError(f"the board sent {len(reply.words)} bytes where {reply_bytes} were due")
