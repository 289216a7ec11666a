"""gzip and zip files with right checksums around any content, and with lies and bombs of their own."""

import bz2
import gzip
import io
import struct
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cache

from fuzz.mutations import mutated, word

MIB = 1 << 20
BOMB_MIB = 448
"""More than the cap on memory."""
_METHODS = [zipfile.ZIP_STORED] * 4 + [zipfile.ZIP_DEFLATED] * 4 + [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
_BZIP2_END = f"{0x177245385090:048b}"


def gzipped(random, content):
    """Mostly sound. Sometimes in two members, damaged, or with a bomb behind the content."""
    chance, cut = random.random(), random.randint(0, len(content))
    if chance < 0.02:
        return _gzip(content) + _gzip(random.choice([b"\0", b"\n", b"1", b"1,0\n"]) * MIB) * BOMB_MIB
    if chance < 0.2:
        return _gzip(content[:cut]) + _gzip(content[cut:])
    return mutated(random, _gzip(content)) if chance < 0.4 else _gzip(content)


def _gzip(content):
    return gzip.compress(content, mtime=0)


@dataclass(frozen=True)
class Member:
    """Of a zip file. Nothing makes its fields agree."""

    name: str
    method: int
    flags: int
    crc: int
    size: int
    packed_size: int
    packed: bytes


def member(name, content, method):
    stream, entry = io.BytesIO(), zipfile.ZipInfo("-")
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(entry, content, method)
        packed = stream.getvalue()[-entry.compress_size :] if entry.compress_size else b""
    return Member(name, method, entry.flag_bits, entry.CRC, len(content), len(packed), packed)


@cache
def deflate_bomb(name, start):
    """`start` and then `BOMB_MIB` of zeros, with the true size and checksum."""
    packer, zeros, crc = zlib.compressobj(wbits=-15), bytes(MIB), zlib.crc32(start)
    head, block = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (start, zeros))
    for _ in range(BOMB_MIB):
        crc = zlib.crc32(zeros, crc)
    packed = head + block * BOMB_MIB + packer.flush()
    return Member(name, zipfile.ZIP_DEFLATED, 0, crc, len(start) + BOMB_MIB * MIB, len(packed), packed)


@cache
def bzip2_bomb():
    """One block over and over, which is far quicker than packing them all. Eight of them fill whole bytes."""
    packed = bz2.compress(bytes(4 * MIB))
    bits = "".join(f"{byte:08b}" for byte in packed[4:])
    block = bits[: bits.rindex(_BZIP2_END)]
    return packed[:4] + int(block * 8, 2).to_bytes(len(block)) * (BOMB_MIB // 32)


def zip_of(members):
    body = directory = b""
    for each in members:
        name = each.name.encode()
        shared = struct.pack(
            "<5H3I2H", 20, each.flags, each.method, 0, 33, each.crc, each.packed_size, each.size, len(name), 0
        )
        directory += b"PK\1\2\x14\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + shared + name + each.packed
    count = len(members)
    return body + directory + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, count, count, len(directory), len(body), 0)


def zipped(random, files):
    """Mostly sound. Sometimes with one false member, damaged, or gzipped."""
    method = random.choice(_METHODS)
    members = [member(name, content, method) for name, content in files.items()]
    if members and random.random() < 0.15:
        at = random.randrange(len(members))
        members[at : at + 1] = _falsified(random, members[at])
    content = zip_of(members)
    chance = random.random()
    return mutated(random, content) if chance < 0.1 else gzipped(random, content) if chance < 0.15 else content


def _falsified(random, true):
    match random.randrange(8):
        case 0 | 1:
            return [replace(true, **{random.choice(["size", "packed_size", "crc"]): word(random)})]
        case 2:
            return [
                replace(true, **{random.choice(["method", "flags"]): random.choice([0, 1, 8, 12, 14, 64, 93, 2048])})
            ]
        case 3:
            return [true, replace(true, name=random.choice([true.name, true.name[:-4], "", "é\0", "../X.npy", "a/"]))]
        case 4:
            return [replace(true, method=zipfile.ZIP_BZIP2, packed=bzip2_bomb(), packed_size=len(bzip2_bomb()))]
        case 5:  # where LZMA states the size of its dictionary
            return [replace(true, packed=true.packed[:5] + struct.pack("<I", word(random)) + true.packed[9:])]
        case _:
            packed = mutated(random, true.packed)
            return [replace(true, packed=packed, packed_size=len(packed))]
