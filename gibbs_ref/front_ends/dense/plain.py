"""The definition of dense perceptrons, in Python integers. A sample is a list of bit planes, lowest first."""

from bitarray import bitarray

from gibbs_ref.spec import Settings
from gibbs_ref.strings import strings


def votes(settings: Settings, sample: list[bitarray]) -> list[int]:
    """1 for each perceptron that fires."""
    d = settings.features
    r, s, t, tie = (bitarray(bits.tolist()) for bits in strings(settings.seed, settings.perceptrons + d))
    fired = []
    for i in range(settings.perceptrons):
        signs = ~(r[i : i + d] ^ s[:d]) if t[i] else r[i : i + d] ^ s[:d]
        dot = sum((2 * (~(signs ^ plane)).count() - d) << b for b, plane in enumerate(sample))
        fired.append(tie[i] if dot == 0 else int(dot > 0))
    return fired
