"""Find Verilator or fetch it, and build with it."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from gibbs_hw.verilog import ToolError

from . import conda_forge
from .cache import cache_root, cached_folder, content_key, find_sealed_folder, sealed_folder

OLDEST = "5.036"  # cocotb 2 needs it
_FETCHED, _PROGRAM = "verilator", "bin/verilator"
_HOW_TO_INSTALL = (
    f"Install Verilator {OLDEST} or later, make and a C++ compiler, and put them on PATH: for example with "
    "`conda install -c conda-forge verilator`, or as https://verilator.org/guide/latest/install.html describes."
)
_COMMON_FLAGS = (
    *("--cc", "--exe", "--build", "-O3", "--prefix", "Vtop", "-Wno-lint", "-Wno-style"),
    # Each C++ file pays for Verilator's headers again, so all but the largest cores are compiled as one.
    *("--no-std", "--output-split", "150000", "--output-split-cfuncs", "20000"),
)
# The same for every design, and slower to compile than a small one.
_RUNTIME_OBJECTS = "verilated*.o"
_log = logging.getLogger(__name__)


class _BuildError(ToolError):
    pass


@dataclass(frozen=True)
class Verilator:
    program: Path
    version: str

    def run(self, *arguments: str, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        # Last on PATH, because conda's folder has a Python of its own. A parent make's flags are not ours.
        environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
        environment["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(self.program.parent)])
        if self.program != _on_path():
            environment.pop("VERILATOR_ROOT", None)
        command = [str(self.program), *arguments]
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace")


def _on_path() -> Path | None:
    found = shutil.which("verilator")
    return Path(found).absolute() if found else None


def _working(program: Path | None) -> Verilator | None:
    """The program, if it is new enough and has the compiler that it was set up for."""
    if program is None:
        return None
    unknown = Verilator(program, "")
    try:
        version = re.match(r"Verilator (\d+\.\d+)", unknown.run("--version").stdout)
        root = Path(unknown.run("--getenv", "VERILATOR_ROOT").stdout.strip())
        compiler = re.search(r"^CXX *[?:]?= *(\S+)", (root / "include/verilated.mk").read_text(), re.MULTILINE)
    except (OSError, UnicodeDecodeError):
        return None
    if not version or float(version[1]) < float(OLDEST) or not compiler:
        return None
    has_tools = all(shutil.which(tool) or shutil.which(tool, path=program.parent) for tool in (compiler[1], "make"))
    return Verilator(program, version[1]) if has_tools else None


def _fetch(folder: Path) -> None:
    _log.info("No working Verilator %s or later is on PATH: fetching conda-forge's into %s", OLDEST, folder)
    conda_forge.fetch(f"verilator>={OLDEST}", folder, name="Verilator", advice=_HOW_TO_INSTALL)


def _fetch_again_if_damaged() -> Path:
    """Checking takes seconds, so it waits until the fetched Verilator has failed."""
    return cached_folder(_FETCHED, _fetch, conda_forge.is_intact)


@cache
def find_verilator() -> Verilator:
    """The system's Verilator if it will do, else conda-forge's, which brings its own compiler."""
    found = (
        _working(_on_path())
        or _working(cached_folder(_FETCHED, _fetch) / _PROGRAM)
        or _working(_fetch_again_if_damaged() / _PROGRAM)
    )
    if found is None:
        raise ToolError(f"the Verilator from conda-forge does not run here. {_HOW_TO_INSTALL}")
    return found


def _copy_runtime(source: Path, target: Path) -> None:
    for file in source.glob(_RUNTIME_OBJECTS):
        shutil.copy(file, target)


def _restore_runtime(name: str, objects: Path) -> list[str]:
    """Put Verilator's own compiled code in place, if it is cached, and return the flags that make it stay."""
    objects.mkdir()
    if cached := find_sealed_folder(name):
        _copy_runtime(cached, objects)
    return [flag for file in objects.iterdir() for flag in ("-MAKEFLAGS", f"--old-file={file.name}")]


def build(sources: Mapping[str, str], flags: Sequence[str], product: str, *, libraries: Sequence[Path] = ()) -> Path:
    """Compile the sources (file name → text) into the file `product`, unless the same build is in the cache."""
    if sys.platform != "linux":
        # The linker's flags are GNU's, and on macOS pyserial cannot set a pseudo-terminal to the board's baud rate.
        raise ToolError("the simulators and the simulated board run only on Linux; --engine ref gives the same results")
    verilator = find_verilator()
    flags = [*_COMMON_FLAGS, *flags, "-o", product, *sources]
    runtime = f"runtimes/{content_key(str(verilator), *flags)}"

    def compile_into(folder: Path) -> None:
        _log.info("Compiling the simulator with Verilator %s; later runs reuse it", verilator.version)
        # Verilator's makefiles refuse a folder with a space in its path, which a home folder may have.
        with tempfile.TemporaryDirectory(prefix="gibbs-") as work:
            for name, text in sources.items():
                Path(work, name).write_text(text, encoding="utf-8")
            for library in libraries:
                shutil.copy(library, work)
            objects = Path(work, "obj_dir")
            reuse = _restore_runtime(runtime, objects)
            finished = verilator.run(*flags, *reuse, "-j", str(os.cpu_count() or 1), cwd=Path(work))
            if finished.returncode:
                raise _BuildError(f"Verilator could not build the simulator:\n{finished.stderr[-3000:]}")
            sealed_folder(runtime, partial(_copy_runtime, objects))
            shutil.move(objects / product, folder / product)

    key = content_key(str(verilator), *flags, *sources.values(), *(library.read_bytes().hex() for library in libraries))
    try:
        return sealed_folder(f"builds/{key}", compile_into) / product
    except _BuildError:
        fetched = cache_root() / _FETCHED
        if verilator.program != fetched / _PROGRAM or conda_forge.is_intact(fetched):
            raise
    _fetch_again_if_damaged()
    find_verilator.cache_clear()
    return sealed_folder(f"builds/{key}", compile_into) / product
