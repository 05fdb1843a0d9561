"""From bytes to text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import BinaryIO, cast

from trepan.errors import TrepanError
from trepan.tables import limits
from trepan.tables.job import Job
from trepan.tables.table import Doubt

SAMPLE_BYTES = 128 * 1024


@contextmanager
def open_text(job: Job) -> Iterator[TextIOWrapper]:
    """The file with universal newlines, in the encoding that was chosen or is guessed here."""
    encoding = job.options.encoding or _guess_encoding(job)
    job.settle(encoding=encoding)
    try:
        file = job.path.open(encoding=encoding)
    except LookupError as error:
        raise TrepanError(
            f'There is no encoding called "{encoding}". Choose one such as utf-8 or windows-1252.'
        ) from error
    with file:
        try:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
        except UnicodeError as error:
            raise Doubt(
                f"{job.name} is not {encoding} text throughout, or is cut short. "
                "Choose another encoding, or save the file as UTF-8.",
                str(error),
            ) from error


def runs_of_lines(file: TextIOWrapper, first_line: int, size: int) -> Iterator[bytes]:
    """Whole lines of a file that was just opened, in UTF-8, about `size` characters at a time."""
    for _ in range(first_line - 1):
        file.readline()
    if file.encoding == "utf-8" and file.newlines == "\n":
        yield from _undecoded_runs(cast(BinaryIO, file.buffer), first_line, size)
        return
    while text := file.read(size):
        yield (text + file.readline()).encode()


def _undecoded_runs(file: BinaryIO, first_line: int, size: int) -> Iterator[bytes]:
    """Most long files are already as Arrow wants them, and each copy of them takes time."""
    file.seek(0)
    start = sum(len(file.readline()) for _ in range(first_line - 1))
    while True:
        file.seek(start + size)
        length = size + len(file.readline())
        file.seek(start)
        if not (data := file.read(length)):
            return
        start += len(data)
        if not data.isascii():
            data.decode()  # Only to refuse what is not UTF-8.
        yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def share_read(job: Job, file: TextIOWrapper) -> float:
    return min(1.0, os.lseek(file.fileno(), 0, os.SEEK_CUR) / job.path.stat().st_size)


def bytes_left(file: TextIOWrapper) -> int:
    return os.fstat(file.fileno()).st_size - os.lseek(file.fileno(), 0, os.SEEK_CUR)


def check_line_count(job: Job, head: list[str], columns: int = 1) -> None:
    """Counting lines is many times quicker than reading them, but not free: only when in doubt."""
    expected = job.path.stat().st_size * len(head) / max(1, sum(map(len, head)))
    most = min(limits.MOST_ROWS, limits.MOST_CELLS / columns)
    if job.preview_rows is not None or expected < most / 2:
        return
    lines = 0
    with job.path.open("rb") as file:
        while block := file.read(4 * 1024**2):
            job.report(None)
            lines += block.count(b"\n") or block.count(b"\r")
            limits.check_shape(job.name, rows=lines - len(head), columns=columns)


def _guess_encoding(job: Job) -> str:
    # The first accent can come after a million plain rows, and only from there on do bytes tell.
    with job.path.open("rb") as file:
        while (sample := file.read(SAMPLE_BYTES)) and sample.isascii() and b"\0" not in sample:
            if file.tell() % (256 * SAMPLE_BYTES) == 0:
                job.report(None)
        sample += file.read(SAMPLE_BYTES // 2)
    if not sample:
        return "utf-8"

    import chardet

    # Among all its encodings, a table's few accents often fit a DOS or mainframe one best.
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"]
    if encoding is None:
        raise TrepanError(
            f"{job.name} is neither text nor a kind of table that Trepan reads. "
            "Save the table as CSV, Excel or Parquet and open that."
        )
    if not encoding.lower().startswith("utf") and not sample.isascii():
        job.notices.append(
            f"The text was read as {encoding}. If letters look wrong, choose another encoding."
        )
    return encoding.lower()
