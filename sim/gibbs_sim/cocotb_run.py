"""Build a design for cocotb, and run a bench on it so that a failure cannot pass unseen."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from gibbs_hw import CoreError
from gibbs_hw.verilog import ToolError

from .verilator import build

PARAMETERS_VARIABLE = "GIBBS_BENCH"
_LOG_TAIL = 4000


class BenchError(CoreError):
    """A cocotb bench failed, ran no test, or did not finish."""


def find_python_library() -> str:
    import find_libpython

    if library := os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython():
        return library
    raise ToolError(
        "cocotb needs Python's shared library, and it is not installed. On Debian or Ubuntu, run "
        f"`apt install libpython3.{sys.version_info.minor}`; elsewhere, set LIBPYTHON_LOC to its path."
    )


def _simulator(verilog: str, top: str) -> Path:
    from cocotb_tools import config

    sources = {
        # Making every inner signal public would slow the build and the run severalfold.
        "ports.vlt": f'`verilator_config\npublic_flat_rw -module "{top}" -var "*"\n',
        "design.v": verilog,
        "main.cpp": (config.share_dir / "lib/verilator/verilator.cpp").read_text(encoding="utf-8"),
    }
    flags = ["--vpi", "--timescale", "1ns/1ns", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    # Found again at run time through LD_LIBRARY_PATH, so that one build serves any environment.
    library = config.libs_dir / "libcocotbvpi_verilator.so"
    flags += ["-LDFLAGS", "-L.. -lcocotbvpi_verilator -Wl,--allow-shlib-undefined -static-libstdc++ -static-libgcc"]
    return build(sources, flags, "simulator", libraries=[library])


class Bench:
    """The cocotb tests of `module`, running on `verilog` in a process of their own.

    The bench finds `parameters` as JSON in the environment. `tests` is a regular expression that picks tests by name.
    """

    def __init__(
        self,
        verilog: str,
        module: str,
        parameters: Mapping[str, Any],
        *,
        seed: int = 0,
        tests: str = "",
        pass_fds: tuple[int, ...] = (),
    ) -> None:
        from cocotb_tools import config

        libpython = find_python_library()
        top = re.findall(r"^module (\w+)\(", verilog, re.MULTILINE)[0]
        simulator = _simulator(verilog, top)
        self._work = tempfile.TemporaryDirectory(prefix="gibbs-")
        self._log, self._results = Path(self._work.name, "log"), Path(self._work.name, "results.xml")
        environment = {key: value for key, value in os.environ.items() if not key.startswith("COCOTB_")} | {
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(config.libs_dir), os.environ.get("LD_LIBRARY_PATH")])),
            "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
            "PYGPI_PYTHON_BIN": sys.executable,
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "OMP_NUM_THREADS": "1",
            "TOPLEVEL_LANG": "verilog",
            "COCOTB_TOPLEVEL": top,
            "COCOTB_TEST_MODULES": module,
            "COCOTB_TEST_FILTER": tests,
            "COCOTB_RANDOM_SEED": str(seed),
            "COCOTB_RESULTS_FILE": str(self._results),
            "COCOTB_TRUST_INERTIAL_WRITES": "1",
            "COCOTB_REWRITE_ASSERTION_FILES": "*/benches/*.py",
            PARAMETERS_VARIABLE: json.dumps(parameters),
        }
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [simulator],
                cwd=self._work.name,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=pass_fds,
            )

    def finish(self, timeout: float) -> list[str]:
        """Wait for the end, and return the names of the tests, which have all passed."""
        try:
            status = self._process.wait(timeout)
            cases = list(ElementTree.parse(self._results).iter("testcase")) if self._results.exists() else []
            ran = [case for case in cases if case.find("skipped") is None]
            failed = [case.attrib["name"] for case in ran if any(part.tag in ("failure", "error") for part in case)]
            if failed:
                raise self._error(f"failed in {', '.join(failed)}")
            if status or not ran:
                raise self._error(f"ran {len(ran)} tests and ended with status {status}")
            return [case.attrib["name"] for case in ran]
        except subprocess.TimeoutExpired:
            raise self._error(f"did not end within {timeout:g} s") from None
        finally:
            self.stop()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._work.cleanup()

    def _error(self, outcome: str) -> BenchError:
        log = self._log.read_text(errors="replace")
        start = max(min(log.find("Traceback"), len(log) - _LOG_TAIL) if "Traceback" in log else len(log) - _LOG_TAIL, 0)
        return BenchError(f"the cocotb bench {outcome}:\n{log[start : start + _LOG_TAIL]}")


def run_bench(
    verilog: str, module: str, parameters: Mapping[str, Any], *, seed: int = 0, tests: str = "", timeout: float = 1200
) -> list[str]:
    """Run a bench to its end. Return the names of its tests, or raise `BenchError`."""
    return Bench(verilog, module, parameters, seed=seed, tests=tests).finish(timeout)
