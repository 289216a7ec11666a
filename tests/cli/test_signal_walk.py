"""The commands and the Python of docs/signals.md, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/signals.md"


@pytest.mark.slow
def test_the_walk_from_a_log_ends_with_a_checked_core(tmp_path):
    text = PAGE.read_text(encoding="utf-8")
    script, example = ("".join(re.findall(rf"```{kind}\n(.*?)```", text, flags=re.S)) for kind in ("sh", "python"))
    script += f"python - <<'END'\n{example}END\n"
    active = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=active, capture_output=True, text=True, timeout=1800)
    assert run.returncode == 0, run.stderr
    scores = [*re.findall(r"^accuracy +([\d.]+)$", run.stdout, flags=re.M), run.stdout.split()[-1]]
    assert len(scores) == 5 and min(map(float, scores)) >= 0.8
    assert re.search(r"^mismatches +0 in ", run.stdout, flags=re.M)
    assert (tmp_path / "chip.csv").read_text().split()[:2] == ["first_row,label", "2,idle"]
    assert "module gibbs_core" in (tmp_path / "core/gibbs_core.v").read_text()
