"""Delimited text: .csv, .tsv, .txt and .data."""

import csv
import re
from io import TextIOWrapper
from itertools import islice
from statistics import median_low

from trepan.tables import limits
from trepan.tables.grid import Grid
from trepan.tables.header import HEAD_ROWS, find_header
from trepan.tables.job import Job
from trepan.tables.splitting import fill_grid, split_rows
from trepan.tables.table import SPACES, Doubt
from trepan.tables.text import open_text
from trepan.tables.wording import quoted

# Commas come last: they also stand inside numbers and sentences.
SEPARATORS = "\t;|,"
LONGEST_LINE = 16 * 1024**2
HEAD_CHARACTERS = 1024**2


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
        more = ([line] for line in islice(file, len(head), None))
        rows = list(split_rows(job, head, 1, more))
    quoted_rows = all(line.startswith('"') for line in head if line.strip())
    grid, first_line = find_header(job, rows, quoted_rows=quoted_rows)
    top = "".join(grid.header or ())
    if guessed and grid.width == 1 and any(mark in top for mark in SEPARATORS):
        job.doubt(
            f"It is unclear what separates the cells of {job.name}: it reads as the one column "
            f"{quoted(top)}. Choose the separator."
        )
    with open_text(job) as file:
        for _ in range(first_line - 1):
            file.readline()
        fill_grid(job, grid, file, first_line)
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
        if size > HEAD_CHARACTERS and len(lines) > wanted + 10:
            break
    return lines


def _check_line_count(job: Job, head: list[str]) -> None:
    """Counting lines is many times quicker than reading them, but not free: only when in doubt."""
    expected = job.path.stat().st_size * len(head) / max(1, sum(map(len, head)))
    if job.preview_rows is not None or expected < limits.MOST_ROWS / 2:
        return
    lines = 0
    with job.path.open("rb") as file:
        while block := file.read(4 * 1024**2):
            job.report(None)
            lines += block.count(b"\n") or block.count(b"\r")
            limits.check_shape(job.name, rows=lines - len(head))


def _guess_separator(job: Job, head: list[str]) -> str:
    # The sniffer wants rows that are alike, so it is shown neither quoted text nor titles.
    below_title = "".join(head[max(0, (job.options.header_row or 0) - 1) :])
    bare = re.sub(r"""(?<![^\s,;|])"[^"]*(""[^"]*)*"|["']""", "x", below_title)
    lines = [line for line in bare.split("\n") if line.strip(SEPARATORS + " ")]
    counts = [sum(map(line.count, SEPARATORS)) for line in lines]
    has_marks = sum(map(bool, counts)) > len(lines) / 4
    lined_up = sum(bool(re.search(r"\d  +[-\d]", line)) for line in lines) > len(lines) / 2
    if job.path.suffix.lower() not in (".csv", ".tsv") and (lined_up or not has_marks):
        return SPACES
    if not has_marks:
        return ","
    usual = median_low(filter(None, counts))
    alike = [index for index, count in enumerate(counts) if count > usual / 2][:40]
    # Beside rows with lists or decimal commas the header has few marks, but the right ones.
    above, top = lines[max(0, alike[0] - 1)], lines[alike[0]]
    marks = "".join(mark for mark in SEPARATORS if 0 < above.count(mark) == top.count(mark))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        sample = "\n".join(lines[index] for index in alike)
        return sniffer.sniff(sample, marks if alike[0] and marks else SEPARATORS).delimiter
    except csv.Error:
        # The rows are not alike. Reading them with the commonest mark will name the odd one.
        return max(SEPARATORS, key=bare.count)
