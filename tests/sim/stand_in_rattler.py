"""As much of py-rattler as a fetch uses. Its Verilator builds a program that ends with status 3, but not from bad.v."""

import hashlib
import json
from types import SimpleNamespace

VirtualPackage = SimpleNamespace(detect=list)
FILES = {
    "bin/verilator": """#!/bin/sh
case "$*" in
  --version) echo Verilator 5.040;;
  --getenv*) echo "${0%/bin/*}";;
  *bad.v*) exit 1;;
  *) c++;;
esac
""",
    "bin/c++": """#!/bin/sh
cd obj_dir
[ -f verilated.o ] || { echo '#!/bin/sh'; echo 'exit 3'; } > verilated.o
/bin/cp verilated.o program && /bin/chmod +x program
""",
    "bin/make": "",
    "include/verilated.mk": "CXX = c++\n",
}


async def solve(channels, requirements, virtual_packages):
    return requirements


async def install(packages, target_prefix, **options):
    paths = [
        {"_path": name, "path_type": "hardlink", "sha256": hashlib.sha256(text.encode()).hexdigest()}
        for name, text in FILES.items()
    ]
    for name, text in (FILES | {"conda-meta/verilator.json": json.dumps({"paths_data": {"paths": paths}})}).items():
        (target_prefix / name).parent.mkdir(exist_ok=True)
        (target_prefix / name).write_text(text)
        (target_prefix / name).chmod(0o755)
