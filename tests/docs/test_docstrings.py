"""Exported classes, their methods and exported functions document each parameter."""

import inspect
import re
from enum import EnumType
from importlib import import_module

import pytest

PACKAGES = ("gibbs_ref", "gibbs_ref.paper", "gibbs_hw", "gibbs_hw.export", "gibbs_hw.frames", "gibbs_sim")
EXPORTS = {f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__}


def undocumented(function):
    """The parameters that the docstring neither lists, as `a, b : meaning`, nor names in backticks."""
    text = inspect.getdoc(function) or ""
    listed = re.findall(r"^([\w*, ]+) :", text, re.MULTILINE)
    named = {*re.findall(r"\w+", " ".join(listed)), *re.findall(r"`(\w+)`", text), "self"}
    try:
        return [name for name in inspect.signature(function).parameters if name not in named]
    except ValueError:  # a plain exception has no signature
        return []


def with_methods(thing):
    """The export, and those of its public methods that this project defines."""
    members = inspect.getmembers(thing, inspect.isroutine) if inspect.isclass(thing) else []
    # A function under another name is a field's default. Only Amaranth calls `elaborate`.
    public = [member for name, member in members if name[0] != "_" and member.__name__ == name != "elaborate"]
    ours = [method for method in public if (getattr(method, "__module__", None) or "").startswith("gibbs_")]
    return [thing, *ours] if callable(thing) and not isinstance(thing, EnumType) else []


@pytest.mark.parametrize("export", sorted(EXPORTS))
def test_every_parameter_is_documented(export):
    package, _, name = export.rpartition(".")
    found = {each.__qualname__: undocumented(each) for each in with_methods(getattr(import_module(package), name))}
    assert {where: names for where, names in found.items() if names} == {}


def test_a_parameter_that_is_only_a_word_of_the_prose_is_noticed():
    def blend(left, right, share, seed):
        """Mix by `share`, with a seed.

        Parameters
        ----------
        left, right : what to mix.
        """

    assert undocumented(blend) == ["seed"]
