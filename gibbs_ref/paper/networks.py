"""Random multilayer perceptrons and convolutional networks as members."""

from dataclasses import dataclass

from ..data.builtin import digits
from ..ensemble.ensemble import Members
from ..ensemble.members import ConvolutionalNetworks, MultilayerPerceptrons
from ..learning.profile import Profile, Split
from .mnist import centred, even_or_odd
from .profiles import float_profile, mean_float_profile, vote
from .study import Study, parts_of, random_perceptrons
from .summary import MeanProfile

MNIST_SAMPLES = 10_000
HIDDEN_UNITS = 8
CHANNELS = 2


def member_count(study: Study) -> int:
    """Fewer than n, because each network costs as much as many perceptrons."""
    return study.perceptrons // 8


@dataclass(frozen=True)
class RicherMembers:
    members: int
    profiles: dict[str, dict[str, MeanProfile]]
    """By data set, then by family."""


def richer_members(study: Study) -> RicherMembers:
    """Even against odd digits with three families of members, on `digits` and, if the study has it, on MNIST."""
    data = {"digits": parts_of(digits())}
    if study.mnist is not None:
        data["MNIST"] = [(x[:MNIST_SAMPLES], y[:MNIST_SAMPLES]) for x, y in parts_of(study.mnist)]
    profiles = {name: _by_family(study, name, centred(even_or_odd(parts))) for name, parts in data.items()}
    return RicherMembers(member_count(study), profiles)


def _by_family(study: Study, name: str, parts: list[Split]) -> dict[str, MeanProfile]:
    image, count = parts[0][0][0], member_count(study)
    stride = max(min(image.shape) // 8, 1)
    kernel = min(2 * stride + 1, *image.shape)
    profiles: dict[str, list[Profile]] = {}
    for seed in study.each_seed(f"networks, {name}"):
        families: dict[str, Members] = {
            "perceptrons": random_perceptrons(image.size, count, seed),
            "multilayer": MultilayerPerceptrons(image.size, count, hidden=[HIDDEN_UNITS], seed=seed),
            "convolutional": ConvolutionalNetworks(
                image.shape, count, kernel=kernel, stride=stride, channels=CHANNELS, seed=seed
            ),
        }
        for family, members in families.items():
            profiles.setdefault(family, []).append(float_profile(vote(members, parts)))
    return {family: mean_float_profile(by_seed) for family, by_seed in profiles.items()}
