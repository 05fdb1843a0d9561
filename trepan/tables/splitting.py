"""From the lines of delimited text to cells, each with the number of its line."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from io import TextIOWrapper
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trepan.tables.grid import MOST_NOTES, Grid, Row
from trepan.tables.job import THREADS, Job, helpers
from trepan.tables.table import SPACES, Doubt
from trepan.tables.text import share_read

if TYPE_CHECKING:
    from _csv import Reader

# Longer blocks are slower to split, and shorter ones to convert.
BLOCK_CHARACTERS = 2 * 1024**2
# Each column of each block has a fixed cost, so wide tables take longer blocks.
CHARACTERS_PER_COLUMN = 4096
PREVIEW_CHARACTERS = 512 * 1024


def fill_grid(job: Job, grid: Grid, file: TextIOWrapper, line: int) -> None:
    """Add the rest of the file, which starts at `line`."""
    with helpers() as pool:
        blocks = _blocks(job, grid, file, pool)
        for text, regular in blocks:
            if job.has_enough(grid.height) or len(grid.misfits) > MOST_NOTES:
                grid.complete = False
                return
            job.report(0.7 * share_read(job, file))
            grid.ends_in_mid_line = not text.endswith("\n")
            if (block := regular.result()) is not None:
                grid.add_block(job, block, np.arange(line, line + len(block)))
                line += len(block)
            else:
                lines = _lines(text)
                rows = split_rows(job, lines, line, (_lines(later) for later, _ in blocks))
                _add_in_steps(job, grid, rows, 0.7 * share_read(job, file))
                line += len(lines)


def _add_in_steps(job: Job, grid: Grid, rows: Iterator[Row], share_done: float) -> None:
    """Where most cells have line breaks, `rows` runs on from block to block."""
    filled = (row for row in rows if any(map(str.strip, row.cells)))
    while step := list(islice(filled, max(500, 200_000 // grid.width))):
        grid.add_rows(job, step)
        job.report(share_done)


def _blocks(
    job: Job, grid: Grid, file: TextIOWrapper, pool: Executor
) -> Iterator[tuple[str, Future[pa.Table | None]]]:
    """Runs of whole lines. The next few are split while this one is used."""
    size, ahead = max(BLOCK_CHARACTERS, CHARACTERS_PER_COLUMN * grid.width), THREADS
    if job.preview_rows is not None:
        size, ahead = max(PREVIEW_CHARACTERS, size // 8), 0
    waiting: deque[tuple[str, Future[pa.Table | None]]] = deque()
    while text := file.read(size):
        text += file.readline()
        waiting.append((text, pool.submit(_regular_block, job, grid, text)))
        if len(waiting) > ahead:
            yield waiting.popleft()
    yield from waiting


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")]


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
    # Quarters of a block fit the processor's cache, but Arrow would cut them inside quotes too.
    piece = len(data) + 1 if has_quotes else max(len(data), BLOCK_CHARACTERS) // 4 + len(last_line)
    spare = [f"spare {count}" for count in range(grid.spare)]
    try:
        block = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=grid.schema.names + spare, block_size=piece, use_threads=False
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
    if any(block[name].null_count < len(block) for name in spare):
        return None
    return block.drop_columns(spare) if spare else block


def split_rows(
    job: Job, lines: list[str], first_line: int, more: Iterable[list[str]]
) -> Iterator[Row]:
    """The rows in `lines`, which grows from `more` when it ends inside a quoted cell."""

    def all_lines() -> Iterator[str]:
        yield from lines
        for extra in more:
            lines.extend(extra)
            yield from extra

    reader = _reader(job, all_lines())
    while (start := reader.line_num) < len(lines):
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
