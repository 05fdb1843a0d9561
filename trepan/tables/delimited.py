"""Delimited text: .csv, .tsv, .txt and .data."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import chain, islice
from statistics import median_low
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trepan.tables import limits
from trepan.tables.grid import MOST_NOTES, Grid, Row
from trepan.tables.header import HEAD_ROWS, find_header
from trepan.tables.job import Job
from trepan.tables.table import SPACES, Doubt
from trepan.tables.text import open_text, share_read
from trepan.tables.wording import quoted

if TYPE_CHECKING:
    from _csv import Reader

# Commas come last: they also stand inside numbers and sentences.
SEPARATORS = "\t;|,"
LONGEST_LINE = 16 * 1024**2
BLOCK_CHARACTERS = 4 * 1024**2
PREVIEW_CHARACTERS = 512 * 1024


def read_delimited(job: Job) -> Grid:
    with open_text(job) as file:
        head = _head_lines(job, file)
    _check_line_count(job, head)
    if announced := re.fullmatch(r'"?sep=(.)"?\s*', head[0] if head else ""):
        job.settle(separator=job.options.separator or announced[1])
        head[0] = "\n"
    guessed = job.options.separator is None
    if guessed:
        job.settle(separator=_guess_separator(job, head))
    with open_text(job) as file:
        # The rest of the file is there for a quoted cell that runs past the head.
        rows = list(_rows(job, head, 1, islice(file, len(head), None)))
    grid, first_line = find_header(job, rows)
    if guessed and grid.width == 1 and any(mark in rows[0].cells[0] for mark in SEPARATORS):
        job.doubt(
            f"It is unclear what separates the cells of {job.name}: it reads as the one column "
            f"{quoted(rows[0].cells[0])}. Choose the separator."
        )
    with open_text(job) as file:
        for _ in range(first_line - 1):
            file.readline()
        _fill(job, grid, file, first_line)
    return grid


def _head_lines(job: Job, file: TextIOWrapper) -> list[str]:
    lines: list[str] = []
    size, wanted = 0, job.options.header_row or 0
    while len(lines) < wanted + HEAD_ROWS and (line := file.readline(LONGEST_LINE)):
        if len(line) == LONGEST_LINE:
            raise Doubt(
                f"Line {len(lines) + 1:,} of {job.name} is over {LONGEST_LINE:,} characters long. "
                "Save the table with one row a line and open that."
            )
        lines.append(line)
        size += len(line)
        if size > BLOCK_CHARACTERS // 4 and len(lines) > wanted + 10:
            break
    return lines


def _check_line_count(job: Job, head: list[str]) -> None:
    """Counting lines is many times quicker than reading them, but not free: only when in doubt."""
    expected = job.path.stat().st_size * len(head) / max(1, sum(map(len, head)))
    if job.preview_rows is not None or expected < limits.MOST_ROWS / 2:
        return
    lines = 0
    with job.path.open("rb") as file:
        while block := file.read(BLOCK_CHARACTERS):
            job.report(None)
            lines += block.count(b"\n") or block.count(b"\r")
            limits.check_shape(job.name, rows=lines - len(head))


def _guess_separator(job: Job, head: list[str]) -> str:
    # The sniffer wants rows that are alike, so it is shown neither quoted text nor titles.
    below_title = "".join(head[max(0, (job.options.header_row or 0) - 1) :])
    bare = re.sub(r"""(?<![^\s,;|])"[^"]*(""[^"]*)*"|["']""", "x", below_title)
    lines = [line for line in bare.split("\n") if line.strip(SEPARATORS + " ")]
    counts = [sum(map(line.count, SEPARATORS)) for line in lines]
    if sum(map(bool, counts)) < len(counts) / 3 or not counts:
        return "," if job.path.suffix.lower() in (".csv", ".tsv") else SPACES
    usual = median_low(filter(None, counts))
    sample = [line for line, count in zip(lines, counts, strict=True) if count > usual / 2]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff("\n".join(sample[:40]), SEPARATORS).delimiter
    except csv.Error:
        # The rows are not alike. Reading them with the commonest mark will name the odd one.
        return max(SEPARATORS, key=bare.count)


def _fill(job: Job, grid: Grid, file: TextIOWrapper, line: int) -> None:
    # Each column of each block has a fixed cost, so wide tables take longer blocks.
    size = max(BLOCK_CHARACTERS, 8192 * grid.width)
    if job.preview_rows is not None:
        size = PREVIEW_CHARACTERS
    while text := file.read(size):
        if job.has_enough(grid.height) or len(grid.misfits) > MOST_NOTES:
            grid.complete = False
            return
        job.report(share_read(job, file) * 0.7)
        text += file.readline()
        if (block := _regular_block(job, grid, text)) is not None:
            grid.add_block(job, block, np.arange(line, line + len(block)))
            line += len(block)
        else:
            lines = [f"{part}\n" for part in text.removesuffix("\n").split("\n")]
            rows = _rows(job, lines, line, iter(file.readline, ""))
            grid.add_rows(job, [row for row in rows if any(map(str.strip, row.cells))])
            line += len(lines)


def _regular_block(job: Job, grid: Grid, text: str) -> pa.Table | None:
    """The block, if each line is one full row. Arrow splits those ten times as fast as `csv`."""
    separator = job.options.separator or ","
    if separator == SPACES or not separator.isascii():
        return None
    has_quotes = '"' in text
    last_line = text[text.rfind("\n", 0, -1) + 1 :]
    # Arrow sees no opening quote after a space, and closes one that is open at the block's end.
    if has_quotes and not _is_closed(job, [last_line]):
        return None
    if has_quotes and ' "' in text and re.search(rf'(?m)(^|{re.escape(separator)}) +"', text):
        return None
    data = text.encode()
    try:
        block = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=grid.schema.names, block_size=len(data) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=grid.schema,
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and len(block) != text.count("\n", 0, -1) + 1:
        return None
    return block


def _rows(job: Job, lines: list[str], first_line: int, more: Iterable[str]) -> Iterator[Row]:
    """The rows that start in `lines`. Lines that the last of them takes from `more` are added."""
    count = len(lines)

    def borrowed() -> Iterator[str]:
        for line in more:
            lines.append(line)
            yield line

    reader = _reader(job, chain(lines[:count], borrowed()))
    while (start := reader.line_num) < count:
        try:
            cells = next(reader)
        except csv.Error as error:
            raise _open_quote(job, first_line + start) from error
        spans_lines = reader.line_num > start + 1 or (cells and cells[-1].endswith("\n"))
        if spans_lines and not _is_closed(job, lines[start : reader.line_num]):
            raise _open_quote(job, first_line + start)
        yield Row(first_line + start, cells)


def _reader(job: Job, lines: Iterable[str], *, strict: bool = False) -> "Reader":
    separator = job.options.separator or ","
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_closed(job: Job, lines: list[str]) -> bool:
    """Whether every quoted cell ends with a quote. A stray quote swallows the rows after it."""
    try:
        list(_reader(job, lines, strict=True))
    except csv.Error:
        return False
    return True


def _open_quote(job: Job, line: int) -> Doubt:
    return Doubt(
        f"A quote in line {line:,} of {job.name} is not closed, or its cell is over "
        f"{csv.field_size_limit():,} characters long. Correct that line."
    )
