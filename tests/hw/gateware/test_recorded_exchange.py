"""What a host said to a released core gets the same answers from today's, byte for byte."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from gibbs_hw.link import RefusedError
from gibbs_hw.timing import longest_wait
from gibbs_sim.harness import HarnessLink
from small_cores import EVERY_CORE, verilog_of

FIXTURES = Path(__file__).parents[2] / "fixtures"


def _words(text):
    return np.frombuffer(bytes.fromhex(text), dtype="<u4").astype(np.uint32)


def _replayed(link, patience, action, subject, rest):
    """The end of the line, as this core would have it."""
    if action == "frame":
        result = link.exchange(_words(subject)[None], len("".join(rest)) // 8, patience)
        return result.astype("<u4").tobytes().hex().split()
    address, sent = int(subject, 16), [] if action == "read" else rest[:1]
    try:
        if action == "read":
            return [link.read(address, max(len(rest[0]) // 8, 1)).astype("<u4").tobytes().hex()]
        if action == "write":
            link.write(address, _words(sent[0]))
        elif action == "until":
            mask = _words(sent[0])[0]
            assert any(link.read(address)[0] & mask == mask for _ in range(patience))
        else:
            link.wait_until_clear(address, int(_words(sent[0])[0]), patience)
    except RefusedError:
        return [*sent, "refused"]
    return sent


def _replay(recording, core):
    """Return the actions that the recording has."""
    lines = list(enumerate((FIXTURES / recording).read_text().splitlines(), start=1))
    steps = [(number, *line.split()) for number, line in lines if not line.startswith("#")]
    with closing(HarnessLink(verilog_of(core))) as link:
        for number, action, subject, *rest in steps:
            assert _replayed(link, longest_wait(EVERY_CORE[core]), action, subject, rest) == rest, f"line {number}"
    return {step[1] for step in steps}


def test_the_first_releases_exchange_replays():
    assert _replay("interface-1.txt", "odd") == {"read", "write", "wait", "frame"}


@pytest.mark.parametrize(
    ("recording", "core"), [("interface-1-margin.txt", "odd"), ("interface-1-images.txt", "stamps")]
)
def test_the_second_releases_exchanges_replay(recording, core):
    assert _replay(recording, core) == {"read", "write", "wait", "until", "frame"}
