"""Fetch a program from conda-forge. That needs neither conda nor root."""

import asyncio
from pathlib import Path

from gibbs_hw.verilog import ToolError


def fetch(requirement: str, folder: Path, *, name: str, advice: str) -> None:
    """Install the package, and all that it needs, in `folder`. An error has the program's `name`, and the `advice`."""

    async def install() -> None:
        import rattler

        packages = await rattler.solve(["conda-forge"], [requirement], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(packages, target_prefix=folder, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise ToolError(f"{name} could not be fetched from conda-forge ({error}). {advice}") from error
