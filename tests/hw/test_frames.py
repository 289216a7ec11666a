"""Frames, byte for byte: a round trip would hide a wrong order."""

import numpy as np

from gibbs_hw.frames import Opcode, parse_predictions, parse_votes, reply_beats, sample_frames
from gibbs_ref import Convolution, Settings

SETTINGS = Settings(features=34, planes=2, perceptrons=33, classes=3)


def test_the_bytes_of_a_sample_frame():
    codes = np.zeros((1, 34), dtype=np.uint8)
    codes[0, [0, 1, 9, 31, 33]] = [1, 2, 3, 1, 2]
    frame = sample_frames(SETTINGS, Opcode.LEARN, codes, np.array([2]))
    assert frame.astype("<u4").tobytes() == bytes.fromhex("01000200  01020080 00000000  02020000 02000000")


def test_opcodes_and_the_lengths_of_their_replies():
    replies = {(opcode.name, opcode.value): reply_beats(SETTINGS, opcode) for opcode in Opcode}
    assert replies == {("LEARN", 1): 0, ("PREDICT", 2): 4, ("VOTES", 3): 2, ("RELEARN", 4): 0, ("SURVEY", 5): 0}


def test_scores_are_signed_and_the_class_comes_last():
    prediction = parse_predictions(np.array([[0xFFFFFFFF, 0x40000000, 0x80000000, 1]], dtype=np.uint32))
    assert prediction.scores.tolist() == [[-1, 2**30, -(2**31)]]
    assert prediction.classes.tolist() == [1]


def test_votes_start_at_the_lowest_bit():
    votes = parse_votes(SETTINGS, np.array([[0x00000102, 0xFFFFFFFF]], dtype=np.uint32))
    assert np.flatnonzero(votes).tolist() == [1, 8, 32]


def test_each_line_of_an_image_starts_a_beat():
    shape = Convolution(height=2, width=33, patch=1, grid=1)
    settings = Settings(features=66, planes=1, perceptrons=16, convolution=shape)
    image = np.zeros((1, 2, 33), dtype=np.uint8)
    image[0, 0, [0, 32]] = image[0, 1, [1, 31]] = 1
    assert sample_frames(settings, Opcode.SURVEY, image.reshape(1, -1)).tolist() == [[5, 1, 1, 0x80000002, 0]]
