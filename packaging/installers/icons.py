"""Each system's icon file, drawn from the one SVG."""

import struct
import subprocess
from collections.abc import Mapping

from installers.project import ICON

ICO_SIZES = (16, 20, 24, 32, 40, 48, 64, 256)
# The last two are 16 and 32 points on a Retina screen.
ICNS_SIZES = {b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024, b"ic11": 32, b"ic12": 64}


def png(size: int, margin: float = 0) -> bytes:
    """Return the icon as a square PNG, with a clear margin of this share on each side."""
    edge = round(size * margin)
    inner = size - 2 * edge
    page = [f"--page-width={size}", f"--page-height={size}", f"--left={edge}", f"--top={edge}"]
    return subprocess.check_output(["rsvg-convert", f"-w{inner}", f"-h{inner}", *page, ICON])


def ico(pictures: Mapping[int, bytes]) -> bytes:
    """A Windows icon, from a PNG for each size."""
    index, offset = struct.pack("<3H", 0, 1, len(pictures)), 6 + 16 * len(pictures)
    for size, picture in pictures.items():
        # A side has one byte, in which 0 means 256.
        index += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    return index + b"".join(pictures.values())


def icns(pictures: Mapping[bytes, bytes]) -> bytes:
    """A macOS icon, from a PNG for each of its type codes."""

    def block(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">4sI", kind, 8 + len(content)) + content

    return block(b"icns", b"".join(block(kind, picture) for kind, picture in pictures.items()))
