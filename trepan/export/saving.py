"""Writes a file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from trepan.errors import TrepanError


def write_atomically(path: Path, data: bytes) -> None:
    """A full disk or a kill leaves an earlier file of that name as it was."""
    target = path.resolve()
    unfinished = target.with_name(f".{target.name[:40]}.{os.getpid()}.part")
    try:
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        with suppress(OSError):
            unfinished.unlink()
        raise TrepanError(
            f"{path.name} could not be saved in {target.parent}: {error.strerror}. "
            "Choose another folder or name, or close the program that has the file open."
        ) from error
