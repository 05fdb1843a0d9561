"""dist/SHA256SUMS, in the form that sha256sum --check reads."""

import hashlib
from pathlib import Path

NAME = "SHA256SUMS"


def line(file: Path) -> str:
    """Return a file's line in the list."""
    with file.open("rb") as stream:
        return f"{hashlib.file_digest(stream, 'sha256').hexdigest()}  {file.name}\n"


def write(folder: Path) -> None:
    """Write the list of a folder's files into it."""
    files = [file for file in sorted(folder.iterdir()) if file.is_file() and file.name != NAME]
    (folder / NAME).write_bytes("".join(map(line, files)).encode())
