"""Signal cores at both ends of the sizes that are allowed, where widths shrink to one bit or fill a multiplier."""

import numpy as np

from benches.stimulus import random_samples, random_settings
from gibbs_hw import CoreSpec, Driver
from gibbs_hw.export import core_verilog
from gibbs_ref.front_ends.signal.views import views
from gibbs_sim.harness import HarnessLink
from lockstep import assert_same_answers, exercise, loaded_reference
from signals import signal_settings


def chip_of(channels, length, perceptrons, **others):
    capacity = {"max_channels": channels, "max_window": length, "max_readings": channels * length}
    core = CoreSpec(**capacity, max_perceptrons=perceptrons, max_classes=2, **others)
    return Driver(HarnessLink(core_verilog(core)))


def test_the_smallest_core(rng):
    with chip_of(1, 8, 64, word_bits=64, votes_per_cycle=32) as chip:
        for rule in ["gibbs", "margin"] * 3:
            exercise(chip, random_settings(chip.core, rng, rule), rng)


def test_the_longest_window_is_counted_to_its_last_position(rng):
    settings = signal_settings(4, 16384, 128, survey=2)
    reference, samples = loaded_reference(settings), random_samples(settings, rng, 3)
    with chip_of(4, 16384, 128, word_bits=128, votes_per_cycle=4, margin_rule=False) as chip:
        chip.configure(settings)
        for engine in (chip, reference):
            engine.calibrate(samples[:2])
        assert_same_answers(chip, reference, samples[2:])

        # In silence every sum is above 0, so each count reaches a cut at its view's positions, and none above.
        positions = np.repeat([view.positions for view in views(settings.seed, settings.window, 128)], 16)
        assert positions.max() == 16384
        chip.write_thresholds([0] * (4 + 32) + np.ravel(positions[:, None] + [0, 0, 1, 1]).tolist())
        assert chip.votes(0 * samples[:1]).tolist() == [[False, True, True, False] * 32]
