"""The source keeps the shape that docs/architecture.md describes."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(ROOT).as_posix(): path
    for package in ("gibbs_ref", "gibbs_cli", "hw/gibbs_hw", "sim/gibbs_sim")
    for path in (ROOT / package).rglob("*.py")
}
# The attributes that tell one front end or rule from another.
TELLTALES = {"convolution", "convolutional", "max_side", "margin_rule", "signal", "max_window"}
# They declare those fields, and so check them.
DECLARATIONS = {"gibbs_ref/spec.py", "hw/gibbs_hw/spec.py"}


def telltales(source):
    return TELLTALES & {node.attr for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)}


def may_ask(name):
    folders = name.split("/")
    in_own_folder = {"front_ends", "rules"} & set(folders[:-2])
    return in_own_folder or folders[-1] == "registry.py" or name in DECLARATIONS


def test_only_a_part_and_its_registry_ask_which_one_is_in_use():
    libraries = {name: path for name, path in SOURCES.items() if name.startswith(("gibbs_ref", "hw"))}
    found = {name: telltales(path.read_text(encoding="utf-8")) for name, path in libraries.items() if not may_ask(name)}
    assert len(found) > 100 and {name: asked for name, asked in found.items() if asked} == {}


@pytest.mark.parametrize("source", ["if core.margin_rule: pass", "shape = model.settings.convolution"])
def test_a_question_would_be_noticed(source):
    assert telltales(source)


def test_no_folder_has_more_than_16_modules():
    assert max(Counter(path.parent for path in SOURCES.values()).values()) <= 16
