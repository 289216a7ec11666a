"""The manual says what the code does."""

import re
from pathlib import Path

import pytest

from gibbs_hw import PRESETS
from gibbs_hw.register_map import register_tables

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
