"""The names, parameters and flags that a release's manual showed are all still there."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

from gibbs_cli.main import build_parser
from gibbs_ref import new_model
from gibbs_ref.recipe import Recipe

FIXTURES = Path(__file__).with_name("fixtures")
SURFACE = [line.split() for line in (FIXTURES / "public-surface.txt").read_text().splitlines() if line[0] != "#"]


def breaks(name, words):
    """How a caller of the released `name`, with the parameters `words`, would now fail."""
    package, attribute = name.split(":")
    if attribute.partition(".")[0] not in import_module(package).__all__:
        return ["it is not exported"]
    thing = pkgutil.resolve_name(name)
    try:
        now = {key: p for key, p in inspect.signature(thing).parameters.items() if key != "self"}
    except (TypeError, ValueError):  # a constant, or a plain exception
        now = {}
    if thing is new_model:
        now |= inspect.signature(Recipe).parameters
    positional = [key for key, p in now.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
    required = {
        key for key, p in now.items() if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    names = [word.rstrip("=") for word in words]
    in_order = names[: [*names, "*"].index("*")]
    return [
        *(f"{key} is gone" for key in names if key not in (*now, "*")),
        *(f"{key} has no default" for key in required - set(words)),
        *["the order has changed"] * (positional[: len(in_order)] != in_order),
    ]


def test_every_released_name_keeps_its_parameters():
    found = {name: breaks(name, words) for name, *words in SURFACE if name != "gibbs"}
    assert len(found) > 30 and {name: why for name, why in found.items() if why} == {}


@pytest.mark.parametrize(
    ("name", "words", "why"),
    [
        ("gibbs_ref:made_up", [], ["it is not exported"]),
        ("gibbs_ref:save_model", ["model", "path", "*", "made_up="], ["made_up is gone"]),
        ("gibbs_ref:save_model", ["model", "path="], ["path has no default"]),
        ("gibbs_ref:save_model", ["path", "model"], ["the order has changed"]),
    ],
)
def test_a_break_would_be_noticed(name, words, why):
    assert breaks(name, words) == why


@pytest.mark.parametrize("line", [line for line in SURFACE if line[0] == "gibbs"], ids=lambda line: line[1])
def test_every_released_command_keeps_its_flags(line):
    _, command, *flags = line
    (commands,) = (action.choices for action in build_parser()._actions if action.choices)
    assert set(flags) <= {flag for action in commands[command]._actions for flag in action.option_strings}
