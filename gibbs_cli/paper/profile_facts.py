"""What `gibbs profile` reports: as JSON keys, and as rows for people."""

from dataclasses import asdict

import numpy as np

from gibbs_ref import Profile
from gibbs_ref.paper.chip import Confirmation

from ..facts import Report, share


def profile_report(profile: Profile, chip: Confirmation | None) -> Report:
    facts = {name: np.asarray(value).tolist() for name, value in asdict(profile).items()}
    facts |= {"best_beta": profile.best_beta, "chip": chip and asdict(chip)}
    best = facts["beta"].index(profile.best_beta)
    at_an_end = ", at an end of the range" if best in (0, len(profile.beta) - 1) else ""
    return facts, {
        "best β in training": f"{profile.best_beta:g}{at_an_end}",
        "training loss there": share(profile.train_loss[best]),
        "test loss there": None if profile.test_loss is None else share(profile.test_loss[best]),
        "best single perceptron's training loss": share(profile.best_single_train_loss),
        "best single perceptron's test loss": share(profile.best_single_test_loss),
        "chip": chip and f"{chip.mismatches:,} mismatches at {len(chip.beta)} values of β, {chip.test_samples} samples",
    }
