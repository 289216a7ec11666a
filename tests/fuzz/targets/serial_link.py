"""The host's packet decoder, connection and serial link, facing a board that answers nonsense."""

import json
import struct
from random import Random
from unittest.mock import patch

from fuzz.harness import Target
from fuzz.mutations import mutated, some, word
from fuzz.stand_in import RESULT_BEAT, chip_models, register_values, session
from fuzz.uses import load_kernels
from gibbs_hw import SerialLink
from gibbs_hw.board import connection
from gibbs_hw.board.packets import BAUD, COUNT_BITS, HELLO, MAX_COUNT, PACKET_VERSION, Action, unwrap, wrap

_FAULTS = [
    "noise",
    "noise",
    "content",
    "words",
    "moved",
    "outcome",
    "sequence",
    "echo",
    "silence",
    "flood",
    "unplugged",
]
_FRAMING = [b"\xc0", b"\xdb", b"\xdb\xdc", b"\xdb\xdd"]
_BUFFER_BYTES, _FLOOD_BYTES = 512, 1 << 16


class FaultyPort:
    """Stands for the port, the board behind it, and the clock, so that waiting takes no time.

    A fault is its kind, the first and last request that it spoils, and a seed for its details.
    """

    is_open, in_waiting = True, 0

    def __init__(self, values, faults):
        self._values, self._faults = values, faults
        self._now, self._requests, self._address, self._unread = 0.0, 0, 0, b""

    def monotonic(self):
        return self._now

    def read(self, count):
        arrived, self._unread = self._unread, b""
        self._now += len(arrived) * 10 / BAUD if arrived else 0.05
        return arrived

    def write(self, packet):
        reply = self._true_reply(unwrap(packet[1:-1]))
        faults = [(kind, seed) for kind, first, last, seed in self._faults if first <= self._requests <= last]
        self._unread += _spoilt(*faults[0], packet, reply) if faults else wrap(reply)
        self._requests += 1

    def close(self):
        self.is_open = False

    def _true_reply(self, request):
        if request[0] == HELLO:
            return struct.pack("<HBB", _BUFFER_BYTES, PACKET_VERSION, HELLO)
        at, words, moved = 1, [], 0
        while at < len(request):
            action, count = request[at] >> COUNT_BITS, request[at] % MAX_COUNT + 1
            if action == Action.ADDRESS:
                (self._address,) = struct.unpack_from("<I", request, at + 1)
            elif action >= Action.READ:
                words += [self._values.get(self._address, 0) if action == Action.READ else RESULT_BEAT] * count
            at, moved = at + 1 + 4 * count * (action < Action.READ), moved + count
        return struct.pack(f"<{len(words)}IHBB", *words, moved, 0, request[0])


def _spoilt(kind, seed, packet, reply):
    random = Random(seed)
    words, (moved, outcome, sequence) = reply[:-4], struct.unpack("<HBB", reply[-4:])
    match kind:
        case "noise":
            return mutated(random, wrap(reply), _FRAMING)
        case "content":
            return wrap(mutated(random, reply[:-1]) + reply[-1:])
        case "words":
            words = random.choice([b"", words[4:], words + bytes(4), words * 2, bytes(4000)])
        case "moved":
            moved = random.choice([0, abs(moved - 1), moved + 1, word(random) & 0xFFFF])
            outcome = random.choice([outcome, outcome, 2])
        case "outcome":
            outcome = random.choice([1, 2, 3, 4, 5, 255])
        case "sequence":
            sequence = random.randrange(256)
        case "echo":
            return packet
        case "silence":
            return b""
        case "flood":
            return random.choice([b"\0", b"\xdb", b"$GPGGA,,,\r\n"]) * _FLOOD_BYTES
        case "unplugged":
            raise OSError(5, "Input/output error")
    return wrap(words + struct.pack("<HBB", moved, outcome, sequence))


def _make(random):
    faults = []
    for _ in some(random):
        first = random.choice([0, random.randrange(120), random.randrange(120), random.randrange(120)])
        faults.append(
            (random.choice(_FAULTS), first, first + random.choice([0, 0, 0, 3, 10**9]), random.getrandbits(32))
        )
    return {"board.json": json.dumps({"model": random.randrange(len(chip_models())), "faults": faults}).encode()}


def _read(folder):
    script = json.loads((folder / "board.json").read_text())
    model = chip_models()[script["model"]]
    port = FaultyPort(register_values(model), script["faults"])
    with patch.object(connection, "open_port", lambda name, **timeouts: port), patch.object(connection, "time", port):
        session(SerialLink("a stand-in"), model, folder)


TARGET = Target("serial-link", _make, _read, 150, 3000, load_kernels)
