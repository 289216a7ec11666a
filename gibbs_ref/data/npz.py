"""NumPy's .npz archives, read without pickle."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..errors import InputError
from .dataset import Dataset, Samples, check_size
from .npy import read_npy
from .unpack import Stream, pieces, unpacked
from .zip_members import check_member

# What zipfile and NumPy raise on a damaged archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, OverflowError)
_WORKBOOK_PARTS = ("[Content_Types].xml", "content.xml")
_SAMPLES_AND_LABELS = {"X", "x", "Y", "y"}


def read_arrays(path: Path, wanted: Container[str], most_bytes: int | None = None) -> dict[str, NDArray[Any] | None]:
    """Every array's name, with its content if it is wanted. One of more than `most_bytes` counts as damage."""
    with unpacked(path) as stream:
        stored = _size(stream, path)
        try:
            with zipfile.ZipFile(stream) as archive:
                members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
                chosen = {name: member for name, member in members.items() if name in wanted}
                # The directory is judged before any array is made.
                check_size(path, sum(member.file_size for member in chosen.values()))
                for name, member in chosen.items():
                    if most_bytes is not None and member.file_size > most_bytes:
                        raise InputError(
                            f"{path} is damaged: {name} has more than the {most_bytes:,} bytes it can have"
                        )
                    check_member(archive, member, stored, path)
                arrays = {name: _read_member(archive, member, f"{path}: {name}") for name, member in chosen.items()}
                return dict.fromkeys(members) | arrays
        except InputError:
            raise
        except _DAMAGE as error:
            cause = str(error) or "it ends too early"
            raise InputError(f"{path} is damaged, or is not an .npz file: {cause}") from error


def _size(stream: Stream, path: Path) -> int:
    return sum(map(len, pieces(stream, path))) if isinstance(stream, gzip.GzipFile) else path.stat().st_size


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: str) -> NDArray[Any]:
    with archive.open(member) as stream:
        return read_npy(stream, member.file_size, source)


def read_npz(path: Path) -> Dataset:
    """Read the samples `X` and, if they are there, the labels `y`. Either name may be in either case.

    With no `X`, read `X_train` and `y_train`, and `X_test` and `y_test` as the test part.
    """
    arrays = read_arrays(path, wanted=_SAMPLES_AND_LABELS)
    if samples := _part(arrays, "", path):
        return Dataset(samples)
    if any(part in arrays for part in _WORKBOOK_PARTS):
        raise InputError(f"{path} is a spreadsheet's workbook; save it as CSV")
    arrays = read_arrays(path, wanted={name + part for name in _SAMPLES_AND_LABELS for part in ("_train", "_test")})
    if train := _part(arrays, "_train", f"{path} (training part)"):
        return Dataset(train, _part(arrays, "_test", f"{path} (test part)"))
    has_table = any(name.lower().endswith((".csv", ".tsv")) for name in arrays)
    hint = "unzip the table first" if has_table else "save it with np.savez(path, X=..., y=...)"
    raise InputError(f"{path} has no array named X (it holds {', '.join(arrays) or 'nothing'}); {hint}")


def _part(arrays: dict[str, NDArray[Any] | None], suffix: str, source: object) -> Samples | None:
    x, y = arrays.get(f"X{suffix}", arrays.get(f"x{suffix}")), arrays.get(f"y{suffix}", arrays.get(f"Y{suffix}"))
    return None if x is None else Samples.checked(x, y, source=source)
