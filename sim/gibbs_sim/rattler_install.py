"""A program that installs a conda-forge package: REQUIREMENT FOLDER DOWNLOADS. conda_forge.py runs it."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(requirement: str, folder: Path, downloads: Path) -> None:
    packages = await rattler.solve(["conda-forge"], [requirement], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, target_prefix=folder, cache_dir=downloads, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], *map(Path, sys.argv[2:])))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(str(error) or repr(error))
