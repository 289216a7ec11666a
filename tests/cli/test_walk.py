"""The commands of docs/walk.md, run by a shell as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/walk.md"


@pytest.mark.slow
def test_the_walk_ends_with_a_checked_core(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), flags=re.S))
    active = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=active, capture_output=True, text=True, timeout=1800)
    assert run.returncode == 0, run.stderr
    large, *small = map(float, re.findall(r"^accuracy +([\d.]+)$", run.stdout, flags=re.M))
    assert large >= 0.95 and len(small) == 4 and len(set(small)) == 1 and small[0] >= 0.9
    assert re.search(r"^mismatches +0 in ", run.stdout, flags=re.M)
    assert (tmp_path / "chip.csv").read_text().split()[:2] == ["label", "A"]
    assert "module gibbs_core" in (tmp_path / "core/gibbs_core.v").read_text()
