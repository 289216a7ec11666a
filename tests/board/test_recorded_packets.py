"""What a host said to a released board gets the same replies from today's, byte for byte."""

from pathlib import Path

import serial

RECORDING = Path(__file__).parents[1] / "fixtures/packet-format-1.txt"


def test_the_second_releases_packets_replay(board):
    packets = [line.split()[1] for line in RECORDING.read_text().splitlines() if not line.startswith("#")]
    with serial.Serial(board.port, timeout=60) as port:
        replies = []
        for request in packets[::2]:
            port.write(bytes.fromhex(request))
            replies.append((port.read(1) + port.read_until(b"\xc0")).hex())
    assert replies and replies == packets[1::2]
