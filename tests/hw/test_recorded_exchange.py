"""What a host said to a released core gets the same answers from today's, byte for byte."""

from pathlib import Path

import numpy as np

from gibbs_hw.link import RefusedError
from gibbs_hw.timing import longest_wait
from gibbs_sim.harness import HarnessLink
from small_cores import CORES, verilog_of

RECORDING = Path(__file__).parents[1] / "fixtures/interface-1.txt"


def _words(text):
    return np.frombuffer(bytes.fromhex(text), dtype="<u4").astype(np.uint32)


def _replayed(link, action, subject, rest):
    """The end of the line, as this core would have it."""
    patience = longest_wait(CORES["odd"])
    if action == "frame":
        result = link.exchange(_words(subject)[None], len("".join(rest)) // 8, patience)
        return result.astype("<u4").tobytes().hex().split()
    address, sent = int(subject, 16), [] if action == "read" else rest[:1]
    try:
        if action == "read":
            return [link.read(address, max(len(rest[0]) // 8, 1)).astype("<u4").tobytes().hex()]
        if action == "write":
            link.write(address, _words(sent[0]))
        else:
            link.wait_until_clear(address, int(_words(sent[0])[0]), patience)
    except RefusedError:
        return [*sent, "refused"]
    return sent


def test_the_first_releases_exchange_replays():
    lines = [line.split() for line in RECORDING.read_text().splitlines() if not line.startswith("#")]
    assert {line[0] for line in lines} == {"read", "write", "wait", "frame"}
    link = HarnessLink(verilog_of("odd"))
    for number, (action, subject, *rest) in enumerate(lines):
        assert _replayed(link, action, subject, rest) == rest, f"step {number}: {action} {subject}"
    link.close()
