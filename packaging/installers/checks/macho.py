"""Reads the arm64 code of a macOS binary: what it links to, and whether its signature holds."""

import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass

_THIN, _UNIVERSAL = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
_ARM64 = 0x0100000C
_LOAD_LIBRARY, _REEXPORT_LIBRARY, _SEARCH_PATH, _SIGNATURE = 0x0C, 0x8000001F, 0x8000001C, 0x1D
_CODE_DIRECTORY = 0xFADE0C02
_HASHES = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}

MAGICS = (_THIN, _UNIVERSAL)


@dataclass(frozen=True)
class Binary:
    """What a macOS binary links to, where it looks, and whether its signature holds."""

    libraries: list[str]
    search_paths: list[str]
    signature_holds: bool
    """Every page has the hash that was signed, or macOS would end the process."""


def read(content: bytes) -> Binary | None:
    """None if there is no arm64 code."""
    code = _arm64_code(content)
    if code is None:
        return None
    libraries, search_paths, holds = [], [], False
    for kind, command in _commands(code):
        if kind in (_LOAD_LIBRARY, _REEXPORT_LIBRARY):
            libraries.append(_name(command))
        elif kind == _SEARCH_PATH:
            search_paths.append(_name(command))
        elif kind == _SIGNATURE:
            start, size = struct.unpack_from("<2I", command, 8)
            results = [_pages_match(code, each) for each in _directories(code[start:][:size])]
            holds = bool(results) and all(results)
    return Binary(libraries, search_paths, holds)


def _arm64_code(content: bytes) -> bytes | None:
    if content.startswith(_THIN):
        return content if struct.unpack_from("<I", content, 4) == (_ARM64,) else None
    (count,) = struct.unpack_from(">I", content, 4)
    for processor, _, start, size, _ in struct.iter_unpack(">5I", content[8 : 8 + 20 * count]):
        if processor == _ARM64:
            return content[start : start + size]
    return None


def _commands(code: bytes) -> Iterator[tuple[int, bytes]]:
    (count,), start = struct.unpack_from("<I", code, 16), 32
    for _ in range(count):
        kind, size = struct.unpack_from("<2I", code, start)
        yield kind, code[start : start + size]
        start += size


def _name(command: bytes) -> str:
    (start,) = struct.unpack_from("<I", command, 8)
    return command[start:].partition(b"\0")[0].decode()


def _directories(signature: bytes) -> Iterator[bytes]:
    """A signature has one list of page hashes for each hash function."""
    (count,) = struct.unpack_from(">I", signature, 8)
    for _, start in struct.iter_unpack(">2I", signature[12 : 12 + 8 * count]):
        magic, size = struct.unpack_from(">2I", signature, start)
        if magic == _CODE_DIRECTORY:
            yield signature[start : start + size]


def _pages_match(code: bytes, directory: bytes) -> bool:
    first, _, _, count, end, width, function, _, bits = struct.unpack_from(">5I4B", directory, 16)
    pages = (code[start : min(start + 2**bits, end)] for start in range(0, end, 2**bits))
    hashes = b"".join(hashlib.new(_HASHES[function], page).digest()[:width] for page in pages)
    return hashes == directory[first : first + count * width]
