"""Fetch a program from conda-forge. That needs neither conda nor root."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gibbs_hw.verilog import ToolError

from .cache import file_digest

# A process of its own, because rattler cannot start inside a running event loop, and hangs after a fork.
_INSTALLER = (sys.executable, "-P", str(Path(__file__).with_name("rattler_install.py")))


def fetch(requirement: str, folder: Path, *, name: str, advice: str) -> None:
    """Install the package, and all that it needs, in `folder`. An error has the program's `name`, and the `advice`."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    # Installed files are hard links to the downloads, so downloads that were kept would share any damage.
    with tempfile.TemporaryDirectory(dir=folder) as downloads:
        command = [*_INSTALLER, requirement, str(folder), downloads]
        finished = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if finished.returncode:
        cause = finished.stderr.strip() or f"the installer ended with status {finished.returncode}"
        raise ToolError(f"{name} could not be fetched from conda-forge ({cause}). {advice}")


def is_intact(folder: Path) -> bool:
    """Whether every file is as conda's records say that it was installed. This reads them all, which takes seconds."""
    try:
        records = [json.loads(file.read_bytes()) for file in folder.glob("conda-meta/*.json")]
        files = [file for record in records for file in record["paths_data"]["paths"]]
        return bool(files) and all(_is_as_installed(folder / file["_path"], file) for file in files)
    except (OSError, ValueError, KeyError):
        return False


def _is_as_installed(path: Path, record: dict[str, str]) -> bool:
    if record["path_type"] != "hardlink":
        return os.path.lexists(path)
    # Python may write its bytecode again.
    return path.suffix == ".pyc" or file_digest(path) == (record.get("sha256_in_prefix") or record["sha256"])
