"""Keep the members of a zip file from unpacking to more than its directory states."""

import bz2
import lzma
import zipfile
from copy import copy
from pathlib import Path
from typing import IO

from ..errors import InputError
from .unpack import PIECE_BYTES, most_unpacked_bytes

# The most that one stored byte can stand for.
_SWELLING = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
# Twice the dictionary of LZMA's strongest preset.
_LZMA_MEMORY_BYTES = 1 << 27


def check_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, archive_bytes: int, path: Path) -> None:
    """Refuse a stated size that the stored bytes cannot give, or that unpacking would run past."""
    name, stored = member.filename.removesuffix(".npy"), min(member.compress_size, archive_bytes)
    if member.compress_type in _SWELLING:
        if member.file_size > _SWELLING[member.compress_type] * stored:
            raise InputError(f"{path} is damaged: it is too small for the {member.file_size:,} bytes of {name}")
    elif member.compress_type not in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        raise InputError(f"{path}: {name} is packed by zip method {member.compress_type}, which cannot be read")
    elif member.file_size > most_unpacked_bytes(stored):
        raise InputError(f"{path}: {name} swells too much to be trusted; save it with np.savez_compressed")
    elif _runs_past_its_size(archive, member):
        raise InputError(f"{path} is damaged: {name} unpacks to more than the {member.file_size:,} bytes it states")


def _runs_past_its_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """zipfile unpacks bzip2 and LZMA with no bound on memory, so count the bytes first, a piece at a time."""
    as_stored = copy(member)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del as_stored.CRC  # it is that of the unpacked bytes
    with archive.open(as_stored) as stored:
        unpacker = bz2.BZ2Decompressor() if member.compress_type == zipfile.ZIP_BZIP2 else _lzma(stored, member)
        size = 0
        while size <= member.file_size and not unpacker.eof:
            packed = stored.read(PIECE_BYTES) if unpacker.needs_input else b""
            if unpacker.needs_input and not packed:
                break
            size += len(unpacker.decompress(packed, PIECE_BYTES))
    return size > member.file_size


def _lzma(stored: IO[bytes], member: zipfile.ZipInfo) -> lzma.LZMADecompressor:
    """A zip file has four bytes before LZMA's five of properties. An .lzma file has a size after them."""
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=_LZMA_MEMORY_BYTES + 2 * member.file_size)
    unknown_size = b"\xff" * 8
    unpacker.decompress(stored.read(9)[4:] + unknown_size)
    return unpacker
