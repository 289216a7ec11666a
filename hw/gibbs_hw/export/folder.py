"""Make every file of an export, and only then write them."""

from contextlib import ExitStack
from pathlib import Path

from gibbs_ref import InputError, Model
from gibbs_ref.files import atomic_write, check_writable, make_folder

from ..gateware.core import check_model
from ..spec import CoreSpec
from .c_driver import driver_header, driver_source
from .core_file import core_verilog
from .names import DEFAULT_NAME, check_name
from .page import page
from .template import MARK, filled
from .testbench import testbench

# Scripts written for the first release count on its two files being replaced, whatever they have done to them.
_ALWAYS_REPLACED = (".v", ".md")


def export_core(core: CoreSpec, folder: Path, name: str = DEFAULT_NAME, *, model: Model | None = None) -> list[Path]:
    """Write the Verilog and all that goes with it into `folder`, and return the files."""
    check_name(name)
    if model:
        check_model(core, model)
    makers = {
        ".v": lambda: core_verilog(core, name, model=model),
        ".md": lambda: page(core, name, model),
        "_tb.v": lambda: testbench(core, name, model),
        ".h": lambda: driver_header(core, name, model),
        ".c": lambda: driver_source(name, model),
        ".core": lambda: filled("fusesoc.core", name),
    }
    paths = {ending: folder / f"{name}{ending}" for ending in makers}
    make_folder(folder)
    _check_no_shared_file(folder, name)
    for ending, path in paths.items():
        check_writable(path)
        if ending not in _ALWAYS_REPLACED:
            _check_replaceable(path)
    texts = {paths[ending]: make() for ending, make in makers.items()}
    # No draft replaces its file before all are written, so a full disk cannot leave a mix of two exports.
    with ExitStack() as drafts:
        for path, text in texts.items():
            draft = drafts.enter_context(atomic_write(path))
            draft.write(text.encode())
            draft.flush()
    return list(texts)


def _check_no_shared_file(folder: Path, name: str) -> None:
    """x_tb.v is both the testbench of the export x and the core of the export x_tb."""
    for other in {f"{name}_tb", name.removesuffix("_tb")} - {name}:
        if MARK.encode() in _content(folder / f"{other}.core"):
            raise InputError(
                f"{folder} holds the export {other}, and both need the file and module {max(name, other)}; "
                "choose another name or folder"
            )


def _check_replaceable(path: Path) -> None:
    """A user's own files may well be called like ours, as with `--name main`."""
    if (content := _content(path)) and MARK.encode() not in content:
        raise InputError(f"{path} is not from an earlier export; move it, or choose another name or folder")


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
