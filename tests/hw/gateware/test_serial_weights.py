"""`tiny` makes its weights with other logic than the larger presets, and must get the same ones."""

import numpy as np

from gibbs_hw import PRESETS
from gibbs_hw.gateware.rules.gibbs.serial_weights import weighs_serially
from gibbs_ref import ReferenceEngine, Settings, Tallies
from gibbs_ref.spec import BETA_MAX, TALLY_BITS, TALLY_MAX
from gibbs_sim import simulate

BETAS = (16, 0, 1e-4, 1, 40, 300, BETA_MAX)


def test_weights_equal_the_references():
    assert weighs_serially(PRESETS["tiny"])
    random, reference = np.random.default_rng(0), ReferenceEngine()
    with simulate(PRESETS["tiny"]) as chip:
        for case in range(42):
            classes, perceptrons = 2 + case % 3, int(random.integers(1, 20)) if case else 256
            settings = Settings(
                features=8, perceptrons=perceptrons, classes=classes, beta=BETAS[case % 7], balanced=case % 2
            )
            # Counts of every size, with empty and full classes, and a perceptron that fires always or never.
            counts = random.integers(1 << random.integers(TALLY_BITS + 1, size=classes))
            counts[random.integers(classes)] = random.choice([1, 1000, TALLY_MAX])
            fires = random.integers(counts[:, None] + 1, size=(classes, perceptrons))
            fires[:, 0] = counts * random.integers(2, size=classes)
            for engine in (chip, reference):
                engine.configure(settings)
                engine.write_tallies(Tallies(fires, counts))
            np.testing.assert_array_equal(chip.read_weights(), reference.read_weights(), err_msg=str(settings))
