"""From bytes to text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper

from trepan.errors import TrepanError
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
                f"{job.name} is not {encoding} text throughout. "
                "Choose another encoding, or save the file as UTF-8.",
                str(error),
            ) from error


def share_read(job: Job, file: TextIOWrapper) -> float:
    return min(1.0, os.lseek(file.fileno(), 0, os.SEEK_CUR) / job.path.stat().st_size)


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

    encoding = chardet.detect(sample, prefer_superset=True)["encoding"]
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
