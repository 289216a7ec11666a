"""The files that `gibbs verilog` writes."""

import re
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

from gibbs_ref import InputError
from gibbs_ref.files import make_folder, write_text

from .gateware.core import GibbsCore
from .registers import register_tables
from .spec import CoreSpec
from .verilog import RESERVED_WORDS, to_verilog

DEFAULT_NAME = "gibbs_core"
_MAX_NAME_LENGTH = 64


def _sizes(core: CoreSpec) -> str:
    return ", ".join(f"{size} {value}" for size, value in asdict(core).items())


@lru_cache(maxsize=4)
def core_verilog(core: CoreSpec, name: str = DEFAULT_NAME) -> str:
    """The core as one Verilog file whose top module is `name`."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or len(name) > _MAX_NAME_LENGTH:
        raise InputError(
            f"the name {name!r} must be a letter and then letters, digits or _, {_MAX_NAME_LENGTH} at most"
        )
    if name in RESERVED_WORDS:
        raise InputError(f"the name {name!r} is a keyword of Verilog or SystemVerilog")
    return f"// Made by gibbs-ensemble: {_sizes(core)}.\n" + to_verilog(GibbsCore(core), name)


def export_core(core: CoreSpec, folder: Path, name: str = DEFAULT_NAME) -> list[Path]:
    """Write the Verilog and its register table into `folder`, and return the files."""
    texts = {
        f"{name}.v": core_verilog(core, name),
        f"{name}.md": f"# Registers of `{name}`\n\nBuilt with {_sizes(core)}.\n\n{register_tables(core)}",
    }
    make_folder(folder)
    for file, text in texts.items():
        write_text(folder / file, text)
    return [folder / file for file in texts]
