"""Drive a simulated core by hand: single frames, registers and counters."""

from dataclasses import replace

import numpy as np
import pytest

from benches.stimulus import random_samples
from gibbs_hw.register_map import reset_settings
from gibbs_hw.registers import Register, Status
from gibbs_hw.timing import longest_wait
from gibbs_ref import Convolution, Settings, Tallies
from lockstep import loaded_reference

each_rule = pytest.mark.parametrize("rule", ["gibbs", "margin"])
each_kind = pytest.mark.parametrize("name", ["odd", "stamps"])


def for_images(height, width, patch, grid=1, **settings):
    shape = Convolution(height=height, width=width, patch=patch, grid=grid)
    return Settings(features=height * width, planes=1, perceptrons=16 * grid**2, convolution=shape, **settings)


def start(chip, settings=None, **changes):
    """Configure the chip, and return a reference beside it. Filters get thresholds at which some fire."""
    settings = replace(settings or reset_settings(chip.core), **changes)
    reference = loaded_reference(settings)
    chip.configure(settings)
    if shape := settings.convolution:
        for engine in (chip, reference):
            engine.write_thresholds([shape.patch**2 * 3 // 4] * settings.filters)
    return reference


def send(chip, frame, reply_beats=0):
    return chip.link.exchange(np.array([frame], np.uint32), reply_beats, longest_wait(chip.core))[0].tolist()


def post(chip, frame):
    """Send a frame through the mailbox."""
    for number, beat in enumerate(frame, start=1):
        chip.link.wait_until_clear(Register.STATUS.address, Status.SENDING.value, longest_wait(chip.core))
        write(chip, Register.SEND_LAST if number == len(frame) else Register.SEND, beat)


def read(chip, register):
    return int(chip.link.read(register.address)[0])


def write(chip, register, value):
    chip.link.write(register.address, np.array([value], np.uint32))


def take_errors(chip):
    chip.link.wait_until_clear(Register.STATUS.address, (Status.BUSY | Status.SENDING).value, longest_wait(chip.core))
    write(chip, Register.ERRORS, errors := read(chip, Register.ERRORS))
    return errors


def mixed_sample(chip, rng):
    """A batch of one sample, on which some perceptrons fire and some do not, and its votes."""
    samples = random_samples(chip.settings, rng, 1)
    fired = chip.votes(samples)[0].astype(int)
    assert set(fired) == {0, 1}
    return samples, fired


def write_counters(chip, by_class, *, count=1, snapshots=0):
    counters = np.array(by_class)[:, None].repeat(chip.settings.perceptrons, axis=1)
    chip.write_tallies(Tallies.of_counters(counters, snapshots * counters, np.full(len(by_class), count), snapshots))
