"""Opening and saving a project's file, with the sentences for what can go wrong."""

import io
import os
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import BinaryIO

from trepan.charts import MOST_BARS, MOST_KEPT, MOST_LISTED, Chart
from trepan.errors import TrepanError
from trepan.export.saving import write_atomically
from trepan.progress import Progress, unwatched
from trepan.study.project.archive import (
    FORMAT,
    MAIN_PART,
    MOST_JSON_BYTES,
    VERSION,
    BrokenZip,
    Packer,
    TooLarge,
    Unpacker,
    checked,
    json_bytes,
    parsed,
)
from trepan.study.project.contents import Project
from trepan.study.project.pointers import digest_at, folder_of

# The charts share one part with the inputs, the settings and the kept runs.
_MOST_CHART_BYTES = MOST_JSON_BYTES // 2
_SMALLER = "Grow a smaller tree or train a smaller network, or export the tree instead."


class _Foreign(TrepanError):
    """Not a project that this release can know. Its words follow the file's name."""


def read_project(path: Path, progress: Progress = unwatched) -> Project:
    """Read a project of any version. It reads no other file, and runs no code."""
    progress(f"Opening {path.name}", None)
    try:
        if path.exists() and not path.is_file():
            raise _Foreign("is not a file. Choose a project that Trepan has saved.")
        with path.open("rb") as file:
            return _unpacked(file, folder_of(path), progress)
    except OSError as error:
        raise TrepanError(
            f"{path.name} cannot be opened: {error.strerror or error}. Check its name and folder."
        ) from error
    except _Foreign as error:
        raise TrepanError(f"{path.name} {error}") from error
    except TooLarge as error:
        raise TrepanError(
            f"{path.name} is larger than any project that Trepan saves: {error}. Use another copy."
        ) from error
    except BrokenZip as error:
        raise TrepanError(
            f"{path.name} is cut short or damaged. Copy or download it again.", str(error)
        ) from error
    except TrepanError as error:
        raise TrepanError(f"{path.name} is damaged: {error}. Use another copy.") from error


def project_bytes(
    project: Project, path: Path, progress: Progress = unwatched, *, proofread: bool = True
) -> bytes:
    """Return what to write at `path`. Proofreading refuses a file that would not open again."""

    def saving(_: str, share_done: float | None) -> None:
        progress(f"Saving {path.name}", share_done)

    saving("", None)
    from trepan.study.project.schema import pack_project

    try:
        with closing(Packer()) as packer:
            pack_project(project, packer, folder_of(path), saving)
            content = packer.packed()
        if proofread:
            _unpacked(io.BytesIO(content), folder_of(path), saving)
    except TooLarge as error:
        raise TrepanError(f"{path.name} was not saved, since {error}. {_SMALLER}") from error
    except TrepanError as error:
        raise TrepanError(
            f"{path.name} was not saved, since it would not open again: {str(error).rstrip('.')}. "
            "Export the tree instead."
        ) from error
    return content


def _unpacked(file: BinaryIO, folder: Path, progress: Progress) -> Project:
    from trepan.study.project.schema import unpack_project

    foreign = _Foreign("is not a Trepan project. Choose a file that Trepan has saved as one.")
    if not b"PK\x03\x04".startswith(file.read(4)):
        raise foreign
    unpacker = Unpacker(file)
    data = unpacker.json(MAIN_PART) if MAIN_PART in unpacker else None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise foreign
    if (version := checked(data.get("version"), int, f"{MAIN_PART}, at version")) > VERSION:
        raise _Foreign(
            f"was saved by a newer Trepan, in version {version} of the format, and this one "
            f"reads up to version {VERSION}. Install the newer Trepan."
        )
    unpacker.check_sizes()
    return unpack_project(data, unpacker, folder, progress)


class ChangedOnDisk(TrepanError):
    """Saving would overwrite what another window or program has saved."""


@dataclass(frozen=True)
class FileVersion:
    """A project's file as it was when it was last read or written."""

    path: Path
    sha256: str | None
    """None if there was no file, or nothing is known of it."""

    @staticmethod
    def now(path: Path) -> "FileVersion":
        """Return the version that lies at `path` at this moment."""
        return FileVersion(path.absolute(), digest_at(path, unwatched))

    def is_at(self, path: Path) -> bool:
        """Return whether `path` leads to this version's file."""
        with suppress(OSError):
            return path.samefile(self.path)
        return os.path.realpath(path) == os.path.realpath(self.path)

    @property
    def has_changed(self) -> bool:
        """Not if the file is gone, since saving then overwrites nothing."""
        return digest_at(self.path, unwatched) not in (None, self.sha256)


def write_project(path: Path, content: bytes, seen: FileVersion | None) -> FileVersion:
    """Write the file, or raise `ChangedOnDisk` if it is the one `seen`, and has changed since."""

    def check() -> None:
        if seen and seen.is_at(path) and seen.has_changed:
            raise ChangedOnDisk(f"Another window or program has changed {path.name} meanwhile.")

    write_atomically(path, content, check=check)
    return FileVersion(path.absolute(), sha256(content).hexdigest())


def free_name_beside(path: Path) -> Path:
    """Return a name that is not taken, such as "work (2).trepan"."""
    stem = re.sub(r" \(\d+\)$", "", path.stem)
    names = (path.with_stem(f"{stem} ({number})") for number in count(2))
    return next(name for name in names if not os.path.lexists(name))


def cut_to_fit(chart: Chart) -> Chart:
    """Cut a chart down to what a project holds. Its sentence says what was left out."""
    if len(chart.bars) > MOST_BARS:
        sentence = f"{chart.sentence} The first {MOST_BARS} of {len(chart.bars):,} bars are shown."
        chart = replace(chart, sentence=sentence, bars=chart.bars[:MOST_BARS])
    if chart.listing and len(rows := chart.listing.rows) > MOST_LISTED:
        sentence = f"{chart.sentence} The first {MOST_LISTED} of {len(rows):,} lines are listed."
        listing = replace(chart.listing, rows=rows[:MOST_LISTED])
        chart = replace(chart, sentence=sentence, listing=listing)
    return chart


def why_not_kept(chart: Chart, kept: Sequence[Chart]) -> str:
    """Return why a chart cannot join those `kept` in a project, or nothing if it can."""
    if len(kept) >= MOST_KEPT:
        return f"Waits for room: the report holds {MOST_KEPT} results, so remove one."
    if (size := _stored_size(chart)) is None:
        return "A project cannot hold this result, such as one with a figure that is not finite."
    if size > _MOST_CHART_BYTES:
        return "This result is too long for a project. Ask for a shorter one."
    if size + sum(_stored_size(each) or 0 for each in kept) > _MOST_CHART_BYTES:
        return "Waits for room: the results in the report are very long, so remove one."
    return ""


@lru_cache(maxsize=2 * MOST_KEPT)
def _stored_size(chart: Chart) -> int | None:
    """In bytes, or None if the project's own reader would refuse it."""
    from trepan.study.project.schema import ChartRecord

    try:
        # As deep as it stands in the project, since its indentation counts.
        stored = json_bytes([[[chart]]], indent=1)
        checked(parsed(stored, "chart")[0][0][0], ChartRecord, "chart")
    except TrepanError:
        return None
    return len(stored)
