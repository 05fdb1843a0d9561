"""The compression that joblib, or its user, may have put around a pickle."""

from __future__ import annotations

import bz2
import lzma
import zlib
from typing import Any


def decompressor_for(head: bytes) -> Any:
    """A decompressor for the file that starts with `head`, or None if it is not compressed."""
    if head.startswith((b"\x1f\x8b", b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")):
        return zlib.decompressobj(wbits=32 + zlib.MAX_WBITS)  # gzip or zlib, by its header
    if head.startswith(b"BZh"):
        return bz2.BZ2Decompressor()
    if head.startswith((b"\xfd7zXZ", b"\x5d\x00\x00")):
        return lzma.LZMADecompressor()
    return None
