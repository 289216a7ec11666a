"""One core's trial: random steps, until enough samples have been compared."""

from contextlib import closing
from itertools import count

import numpy as np

from .host import RoughHost
from .session import Session
from .steps import deck
from .steps.resets import reset_with_a_model
from .steps.settings import configure
from .steps.state import check_everything

_RESETS_WITH_A_MODEL = 6


def run_trial(design, library, seed, samples, *, coverage=None):
    """Return a count of what was done, or raise at the first difference. A longer trial starts as a shorter one."""
    rng = np.random.default_rng([seed, 1])
    shuffled = (step for _ in count() for step in rng.permutation(deck(design)))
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

        take(check_everything)
        if design.model:
            all(take(reset_with_a_model) for _ in range(_RESETS_WITH_A_MODEL))
            take(configure)
        while session.done["samples"] < samples:
            take(next(shuffled))
        take(check_everything)
        session.done["cycles"] = host.cycles
        return session.done
