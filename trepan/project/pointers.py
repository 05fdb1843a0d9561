"""A project's pointers to its files. A stranger may have written them, so few are followed."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from trepan.errors import TrepanError
from trepan.progress import Progress

_ON_WINDOWS = os.name == "nt"
_BLOCK = 1 << 22
_DRIVE = re.compile(r"[A-Za-z]:/(?!/)")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Pointer:
    sha256: str
    name: str = field(compare=False)
    path: Path | None = field(compare=False)
    """Absolute. None where the stored path is not one to follow."""
    stored: str = field(default="", compare=False)
    """Written back as it came, for as long as there is no `path`."""


def pointer_to(path: Path, sha256: str) -> Pointer:
    return Pointer(sha256, path.name, _plain(path))


def folder_of(project: Path) -> Path:
    """Where a project's paths start. Saving and opening both follow a link to the project."""
    return _plain(project.resolve() if os.path.islink(project) else project).parent  # noqa: PTH114


def stored_path(pointer: Pointer, folder: Path) -> str:
    if pointer.path is None:
        return pointer.stored
    try:
        return PurePath(os.path.relpath(pointer.path, folder)).as_posix()
    except ValueError:
        # No relative path leads to another drive.
        return pointer.path.as_posix()


def followed(stored: str, folder: Path) -> Path | None:
    """Windows gives the user's credentials to any share that is so much as looked at."""
    drive = _DRIVE.match(stored) if _ON_WINDOWS else None
    parts = stored[drive.end() if drive else 0 :].split("/")
    return _plain(folder / stored) if all(map(is_plain_name, parts)) else None


def is_plain_name(name: str) -> bool:
    """Whether it names an entry of a folder, and not a root, a drive or a device."""
    if _ON_WINDOWS and (re.search(r"[\\:]", name) or _DEVICE.fullmatch(name)):
        return False
    return bool(name) and not re.search(r"[/\0]", name)


def digest_at(path: Path, progress: Progress) -> str | None:
    """The SHA-256 of a table or a model. None where there is no ordinary file to read."""
    if os.path.isdir(path) or path.name == "MLmodel":  # noqa: PTH112
        from trepan.models.formats import locate

        if not _is_ordinary(path if path.name == "MLmodel" else path / "MLmodel"):
            return None
        try:
            path, _ = locate(path)
        except TrepanError:
            return None
    if not _is_ordinary(path):
        return None
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                progress(f"Checking {path.name}", None)
                digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()


def _is_ordinary(path: Path) -> bool:
    # A pipe or a device would never end, nor would some files of /proc, which have no size.
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:
        return False


def _plain(path: Path) -> Path:
    # Unlike resolve(), this asks the file system nothing.
    return Path(os.path.abspath(path))  # noqa: PTH100
