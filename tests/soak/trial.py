"""One core's trial: random steps, until enough samples have been compared."""

from contextlib import closing
from itertools import count

import numpy as np

from . import steps
from .host import RoughHost
from .session import Session

_RESETS_WITH_A_MODEL = 6


def run_trial(design, library, seed, samples, *, coverage=None):
    """Return a count of what was done, or raise at the first difference. A longer trial starts as a shorter one."""
    rng = np.random.default_rng([seed, 1])
    shuffled = (step for _ in count() for step in rng.permutation(steps.deck(design)))
    with closing(RoughHost(library, seed, coverage=coverage)) as host:
        session = Session(design, host, rng)

        def take(step):
            session.choose_stalls()
            try:
                outcome = step(session)
                session.check_at_rest()
            except Exception as error:
                error.add_note(f"seed {seed}, in the step {step.__name__} at cycle {host.cycles}")
                error.add_note(f"{design}\n{session.settings}")
                raise
            session.done[step.__name__] += 1
            return outcome

        take(steps.check_everything)
        if design.model:
            all(take(steps.reset_with_a_model) for _ in range(_RESETS_WITH_A_MODEL))
            take(steps.configure)
        while session.done["samples"] < samples:
            take(next(shuffled))
        take(steps.check_everything)
        session.done["cycles"] = host.cycles
        return session.done
