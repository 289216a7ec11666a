"""A core's sizes are checked when it is described."""

import pytest

from gibbs_hw import PRESETS, CoreSpec
from gibbs_ref import InputError, Settings


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"lanes": 0}, "lanes must be a whole number from 1 to 1024, not 0"),
        ({"lanes": 8.0}, "lanes must be a whole number from 1 to 1024, not 8.0"),
        ({"word_bits": 1025}, "word_bits must be a whole number from 1 to 1024, not 1025"),
        ({"max_features": True}, "max_features must be a whole number from 1 to 65536, not True"),
        ({"max_planes": 9}, "max_planes must be a whole number from 1 to 8, not 9"),
        ({"max_perceptrons": -1}, "max_perceptrons must be a whole number from 1 to 65536, not -1"),
        ({"max_classes": 1}, "max_classes must be a whole number from 2 to 256, not 1"),
        ({"lanes": 6, "votes_per_cycle": 3}, "votes_per_cycle must be a power of two that divides the 6 lanes, not 3"),
        ({"lanes": 6, "votes_per_cycle": 4}, "votes_per_cycle must be a power of two that divides the 6 lanes, not 4"),
    ],
)
def test_messages(sizes, message):
    with pytest.raises(InputError) as error:
        CoreSpec(**sizes)
    assert str(error.value) == message


def test_votes_per_cycle_shrinks_to_divide_the_lanes_unless_it_is_given():
    core = CoreSpec(lanes=32, votes_per_cycle=8)
    assert [core.resized(lanes=lanes).votes_per_cycle for lanes in (64, 12, 7)] == [8, 4, 1]
    with pytest.raises(InputError, match="divides the 12 lanes, not 8"):
        core.resized(lanes=12, votes_per_cycle=8)


@pytest.mark.parametrize("size", ["features", "planes", "perceptrons", "classes"])
def test_a_core_sized_for_settings_holds_them_and_no_more(size):
    sizes = {"features": 5, "planes": 2, "perceptrons": 9, "classes": 3}
    core = CoreSpec().sized_for(Settings(**sizes))
    core.check_holds(Settings(**sizes))
    with pytest.raises(InputError, match=f"raise --max-{size}"):
        core.check_holds(Settings(**sizes | {size: sizes[size] + 1}))


def test_utilisation_with_and_without_padding():
    core, settings = CoreSpec(lanes=8, word_bits=16), Settings(features=24, planes=2, perceptrons=16)
    assert core.utilisation(settings, 16) == 0.5
    assert core.utilisation(settings, 16, count_padding=False) == 0.375


@pytest.mark.parametrize(
    ("preset", "capacities", "bits_a_cycle"),
    [("tiny", (64, 4, 256, 4), 1), ("small", (256, 4, 1024, 10), 2048), ("dense", (1024, 4, 4096, 10), 8192)],
)
def test_presets(preset, capacities, bits_a_cycle):
    core = PRESETS[preset]
    assert (core.max_features, core.max_planes, core.max_perceptrons, core.max_classes) == capacities
    assert core.xnor_bits_per_cycle >= bits_a_cycle
