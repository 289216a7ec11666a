"""Keep whole stretches of a log for testing. Neighbouring windows are so alike that a random share would flatter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data.reading import log
from ..errors import InputError, listed

Mask = NDArray[np.bool_]


def held_apart(
    y: NDArray[Any], stretches: NDArray[np.int64], starts: NDArray[np.int64], window: int, share: float
) -> tuple[Mask, Mask]:
    """The windows to learn, and those to test on. The same log always gives the same parts."""
    if not 0 < share < 1:
        raise InputError(f"the share to hold out must be above 0 and below 1, not {share}")
    train, test = np.ones(len(y), np.bool_), np.zeros(len(y), np.bool_)
    parted: list[str] = []
    untested: list[str] = []
    for label in np.unique(y):
        own = np.flatnonzero(y == label)
        if (held := _whole_stretches(stretches[own], share)) is not None:
            train[own], test[own] = ~held, held
            continue
        # The end of the label's time, but never so much that its first window overlaps it.
        held = starts[own] >= max(starts[own[-max(round(share * len(own)), 1)]], starts[own[0]] + window)
        if held.any():
            train[own], test[own] = starts[own] + window <= starts[own[held.argmax()]], held
        (parted if held.any() else untested).append(str(label))
    if not test.any():
        raise InputError(f"cannot hold out {share:g} of {len(y):,} windows: no label has two that do not overlap")
    dropped = int((~train & ~test).sum())
    overlap = f"; {dropped:,} more overlap both parts, and are not used" * bool(dropped)
    log.info("Holding out %s windows, and learning %s%s", f"{test.sum():,}", f"{train.sum():,}", overlap)
    if parted:
        note = "Too few stretches have the label %s, so the end of one is held out; a new recording may score lower"
        log.warning(note, listed(parted))
    if untested:
        log.warning("Too few windows have the label %s for any to be held out", listed(untested))
    return train, test


def _whole_stretches(stretches: NDArray[np.int64], share: float) -> Mask | None:
    """Some of one label's windows, or None if whole stretches come nowhere near the share."""
    names, sizes = np.unique(stretches, return_counts=True)
    wanted, chosen, held = share * len(stretches), [], 0
    # NumPy has frozen RandomState's stream.
    for at in np.random.RandomState(0).permutation(len(names)):
        if held + sizes[at] / 2 < wanted and held + sizes[at] < len(stretches):
            chosen.append(at)
            held += sizes[at]
    if 4 * held < wanted:
        chosen = [np.abs(np.log(sizes / wanted)).argmin()]
        held = sizes[chosen[0]]
    if 4 * held < wanted or 2 * (len(stretches) - held) < len(stretches) - wanted:
        return None
    return np.isin(stretches, names[chosen])
