"""A table whose cells are still text, and the rows in it that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.tables import limits
from trepan.tables.job import Job
from trepan.tables.numerals import looks_like_number
from trepan.tables.wording import listed, quoted

MOST_NOTES = 20
_TOTAL = re.compile(r"((grand )?total(s|e|es)?|sum|summe|gesamt|totaal|итого|合計|合计):?", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Grid:
    header: list[str] | None
    width: int
    spare: int = 0
    """How many empty cells the data rows have beyond the header's end."""
    blocks: list[pa.Table] = field(default_factory=list)
    lines: list[NDArray[np.int64]] = field(default_factory=list)
    """For each block, where its rows stand in the file."""
    height: int = 0
    complete: bool = True
    """False where a preview stopped early."""
    misfits: list[Row] = field(default_factory=list)
    """Rows with too few or too many cells, as they were before they were made to fit."""
    stored_fractions: set[int] = field(default_factory=set)
    """Columns in which a workbook stores fractions as numbers. Those are spelled with a point."""

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(str(position), pa.string()) for position in range(self.width)])

    def add_block(self, job: Job, block: pa.Table, lines: NDArray[np.int64]) -> None:
        self.blocks.append(block)
        self.lines.append(lines)
        self.height += len(lines)
        limits.check_shape(job.name, rows=self.height, columns=self.width)

    def add_rows(self, job: Job, rows: Sequence[Row]) -> None:
        if rows:
            columns = zip(*(self._fitted(row) for row in rows), strict=True)
            arrays = [pa.array([cell or None for cell in cells], pa.string()) for cells in columns]
            lines = np.array([row.line for row in rows], np.int64)
            self.add_block(job, pa.table(arrays, schema=self.schema), lines)

    def _fitted(self, row: Row) -> list[str]:
        cells = row.cells
        if len(cells) == self.width:
            return cells
        if len(cells) > self.width:
            lost = cells[self.width :]
        else:
            # A separator at the end of the header names no column, and no row needs to fill it.
            lost = self.header[len(cells) :] if self.header else cells
        if any(cell.strip() for cell in lost):
            self.misfits.append(row)
        return (cells + [""] * self.width)[: self.width]


@dataclass
class Body:
    """The data rows. A column is taken out when it is converted, so that its text can be freed."""

    columns: dict[str, pa.ChunkedArray]
    lines: NDArray[np.int64]
    stored_fractions: set[str]


def body_of(job: Job, grid: Grid) -> Body:
    """The grid's named columns, without empty rows, repeated headers, totals and notes."""
    columns = pa.concat_tables(grid.blocks or [grid.schema.empty_table()]).columns
    grid.blocks.clear()
    lines = np.concatenate([np.empty(0, np.int64), *grid.lines])
    keep = np.ones(len(lines), bool)
    keep[_rows_equal_to([""] * grid.width, columns)] = False
    # A header of numbers could equal a true row.
    wordy = grid.width > 1 and not all(map(looks_like_number, filter(None, grid.header or ())))
    if grid.header and wordy and len(repeats := _rows_equal_to(grid.header, columns)):
        keep[repeats] = False
        job.notices.append(
            f"The column names stand again in {job.place(lines[repeats[0]])}. "
            "Such rows were left out."
        )
    footer = []
    if grid.complete and grid.width > 1:
        footer = _footer(job, grid, columns, lines, np.flatnonzero(keep))
    keep[footer] = False
    if grid.misfits and grid.misfits[0].line not in lines[footer]:
        job.doubt(_misfit_sentence(job, grid, grid.misfits[0]))
    if not keep.any():
        raise no_rows(job)
    if not keep.all():
        mask = pa.array(keep)
        for position, cells in enumerate(columns):
            columns[position] = cells.filter(mask)
    names = _names(job, grid, columns)
    return Body(
        {name: columns[position] for position, name in names.items()},
        lines[keep],
        {name for position, name in names.items() if position in grid.stored_fractions},
    )


def no_rows(job: Job) -> TrepanError:
    sheet = f"The sheet {quoted(job.options.sheet)} of " if job.options.sheet else ""
    return TrepanError(f"{sheet}{job.name} has no rows of data. Choose a table that has some.")


def unique_names(job: Job, names: Sequence[str]) -> list[str]:
    """Repeats get the endings that pandas gives them, which a model may have been trained on."""
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        new = name
        while seen[name] and new in taken:
            new = f"{name}.{seen[name]}"
            seen[name] += 1
        seen[name] = max(seen[name], 1)
        taken.add(new)
        unique.append(new)
    if renamed := [new for name, new in zip(names, unique, strict=True) if new != name]:
        job.notices.append(f"Columns that repeat an earlier name are now {listed(renamed)}.")
    return unique


def _names(job: Job, grid: Grid, columns: list[pa.ChunkedArray]) -> dict[int, str]:
    if grid.header is None:
        filled = [position for position, cells in enumerate(columns) if not _is_blank(cells)]
        span = range(filled[0], filled[-1] + 1)
        return {position: f"column {count}" for count, position in enumerate(span, 1)}
    names = {
        position: name or f"Unnamed: {position}"
        for position, name in enumerate(grid.header)
        if name or not _is_blank(columns[position])
    }
    return dict(zip(names, unique_names(job, list(names.values())), strict=True))


def _is_blank(cells: pa.ChunkedArray) -> bool:
    return not any(
        pc.any(pc.not_equal(pc.utf8_trim_whitespace(chunk), "")).as_py() for chunk in cells.chunks
    )


def _rows_equal_to(wanted: list[str], columns: list[pa.ChunkedArray]) -> NDArray[np.intp]:
    rows = None
    # The fullest column rules out the most rows.
    for text, cells in sorted(zip(wanted, columns, strict=True), key=lambda c: c[1].null_count):
        candidates = cells if rows is None else cells.take(rows)
        same = pc.equal(pc.utf8_trim_whitespace(candidates), text).fill_null(not text)
        found = np.flatnonzero(same.to_numpy())
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    assert rows is not None
    return rows


def _footer(
    job: Job,
    grid: Grid,
    columns: list[pa.ChunkedArray],
    lines: NDArray[np.int64],
    rows: NDArray[np.intp],
) -> list[int]:
    """The totals and notes at the end of `rows`."""

    def cells_of(row: int) -> list[str]:
        return [(cells[row].as_py() or "").strip() for cells in columns]

    last = [int(row) for row in rows[-MOST_NOTES - 1 :]]
    end = len(last)
    while end > 1 and _is_one_text(cells_of(last[end - 1])):
        end -= 1
    # A lone text may also be a row whose other cells are missing, unless it is set apart.
    if end < len(last) and not (
        lines[last[end]] - lines[last[end - 1]] > 1
        or any(row.line == lines[last[end]] and len(row.cells) == 1 for row in grid.misfits)
    ):
        end = len(last)
    if end > 2:
        label, *figures = [cell for cell in cells_of(last[end - 1]) if cell]
        position = cells_of(last[end - 1]).index(label)
        if (
            _TOTAL.fullmatch(label)
            and figures
            and all(map(looks_like_number, figures))
            and pc.sum(pc.equal(columns[position], label)).as_py() in (0, 1)
        ):
            end -= 1
    if footer := last[end:]:
        text = next(cell for cell in cells_of(footer[0]) if cell)
        job.notices.append(
            f"Everything from {job.place(lines[footer[0]])} on ({quoted(text)}) was left out, "
            "as a total or a note below the table."
        )
    return footer


def _is_one_text(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) == 1 and not looks_like_number(filled[0])


def _misfit_sentence(job: Job, grid: Grid, row: Row) -> str:
    count = len(row.cells)
    cause = (
        "A cell that holds the separator needs quotes around it."
        if count > grid.width
        else "A cell may be lost, or the file cut short."
    )
    return (
        f"{job.place(row.line).capitalize()} of {job.name} has {count:,} "
        f"{'cell' if count == 1 else 'cells'}, and the table has {grid.width:,} "
        f"{'column' if grid.width == 1 else 'columns'}. {cause} "
        f"Correct that {job.row_word}, or choose another separator or header row."
    )
