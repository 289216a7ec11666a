"""The manual says what the code does."""

import ast
import re
from pathlib import Path

import pytest

from gibbs_hw import PRESETS
from gibbs_hw.registers import register_tables

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_register_page_is_the_register_table():
    assert register_tables() in (ROOT / "docs/interface.md").read_text(encoding="utf-8")


def test_the_table_of_sizes_is_the_presets():
    page = (ROOT / "docs/theory.md").read_text(encoding="utf-8")
    assert "| " + " | ".join(f"`{name}`" for name in PRESETS) + " |" in page
    for size in vars(PRESETS["small"]):
        values = " | ".join(str(getattr(core, size)) for core in PRESETS.values())
        assert f"`--{size.replace('_', '-')}` | {values} |" in page


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def named_tests(text):
    return re.findall(r"`([^`\s]+\.py)::([^`]+)`", text)


def is_a_test(file, name):
    """A pytest test under `tests/`, or a cocotb test under `benches/`."""
    is_bench = file.startswith("benches/")
    path = ROOT / ("sim/gibbs_sim" if is_bench else "") / file
    nodes = ast.parse(path.read_text(encoding="utf-8")).body if path.is_file() else []
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            if is_bench:
                return any(ast.unparse(decorator).startswith("cocotb.test") for decorator in node.decorator_list)
            return name.startswith("test_")
    return False


def test_every_test_that_a_page_names_exists():
    named = [(page.name, *test) for page in PAGES for test in named_tests(page.read_text(encoding="utf-8"))]
    assert named and [(page, file, name) for page, file, name in named if not is_a_test(file, name)] == []


@pytest.mark.parametrize(
    "name",
    [
        "tests/docs/test_pages.py::test_made_up",
        "tests/docs/test_made_up.py::test_links_lead_somewhere",
        "tests/docs/test_pages.py::anchors",
        "benches/core/errors.py::made_up",
        "benches/common.py::reset",
    ],
)
def test_a_made_up_test_would_be_noticed(name):
    assert [is_a_test(*test) for test in named_tests(f"| a promise | `{name}` |")] == [False]
