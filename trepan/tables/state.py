"""One reading of one file: what was asked for, and what has come up so far."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from trepan.progress import Progress
from trepan.tables.as_written import Notation
from trepan.tables.table import Doubt, ReadOptions

# Arrow and NumPy work outside the interpreter's lock, so threads do run side by side.
# More threads than cores would only push each other out of the cache.
THREADS = min(8, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


class TextNeededError(Exception):
    """A shortcut made numbers of cells whose spelling turns out to matter."""


@dataclass
class ReadState:
    """What every stage of reading a file shares: its options, its guesses and its remarks."""

    path: Path
    """The file that is being read, which may have been unpacked from the one that was chosen."""
    options: ReadOptions
    progress: Progress
    preview_rows: int | None = None
    """A preview may stop once it has this many rows."""
    all_as_text: bool = False
    """Rules out the shortcut of `splitting.py`."""
    cells_only: bool = False
    """No column becomes numbers, so nothing about numbers is guessed or doubted."""
    written: dict[str, Any] | None = None
    """If given, it is filled with each column's cells as the file has them, in Arrow arrays."""
    row_word: str = "line"
    """What the program that shows this kind of file calls a row."""
    sheets: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation)
    notices: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The file's name, as messages give it."""
        return self.path.name

    def settle(self, **guesses: Any) -> None:
        """Record these values in `options`, where they have been guessed or do not apply."""
        self.options = replace(self.options, **guesses)

    def doubt(self, message: str) -> None:
        """Stop a full read. A preview goes on, since the user needs to see the rows to decide."""
        if self.preview_rows is None:
            raise Doubt(message)
        self.doubts.append(message)

    def has_enough(self, rows: int) -> bool:
        """Return whether this is a preview, and so many rows are all that it needs."""
        return self.preview_rows is not None and rows >= self.preview_rows

    def report(self, share_done: float | None) -> None:
        """Report how much of the file has been read. It may raise `Cancelled`."""
        self.progress(f"Reading {self.name}", share_done)

    def place(self, line: int) -> str:
        """Return a position as the file's own program calls it: "line 12" or "row 12"."""
        return f"{self.row_word} {line:,}"


@contextmanager
def thread_pool() -> Iterator[Executor]:
    """Threads whose waiting work is dropped on a refusal or a cancel."""
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
