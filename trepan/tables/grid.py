"""A table whose cells are still text, but for those that took the shortcut."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.tables import limits
from trepan.tables.state import ReadState
from trepan.wording import excerpt, excerpts

MOST_NOTES = 200


class TextRow(NamedTuple):
    """One row's cells, and the line of the file that it starts on."""

    line: int
    cells: list[str]


@dataclass
class TextGrid:
    """A file's header and rows as they are read, block by block."""

    header: list[str] | None
    width: int
    spare: int = 0
    """How many empty cells the data rows have beyond the header's end."""
    padding: str = ""
    """A character at the end of lines that belongs to no cell."""
    blocks: list[pa.Table] = field(default_factory=list)
    lines: list[NDArray[np.int64]] = field(default_factory=list)
    """For each block, where its rows stand in the file."""
    height: int = 0
    complete: bool = True
    """False where a preview stopped early."""
    ends_in_mid_line: bool = False
    misfits: list[TextRow] = field(default_factory=list)
    """Rows with too few or too many cells, as they were before they were made to fit."""
    stored_fractions: set[int] = field(default_factory=set)
    """Columns in which a workbook stores fractions as numbers. Those are spelled with a point."""
    numbers: dict[int, NDArray[np.float64]] = field(default_factory=dict)
    """The cells that took the shortcut, by column, and NaN for the others. They go straight to
    their final place, since fresh memory is slow. What lies beyond `height` is room for more."""
    seen: dict[int, list[pa.Array]] = field(default_factory=dict)
    """Each block's different texts among those cells, for columns that repeat their values."""

    @cached_property
    def schema(self) -> pa.Schema:
        """The Arrow schema of a block: text columns that are named by their positions."""
        return pa.schema([(str(position), pa.string()) for position in range(self.width)])

    def add_block(self, state: ReadState, block: pa.Table, lines: NDArray[np.int64]) -> None:
        """Append rows that stood at `lines` of the file. Refuses a table that grows too big."""
        for position, values in self.numbers.items():
            if len(values) < self.height + len(lines):
                self.numbers[position] = np.empty(2 * (self.height + len(lines)))
                self.numbers[position][: self.height] = values[: self.height]
            self.numbers[position][self.height : self.height + len(lines)] = np.nan
        self.blocks.append(block)
        self.lines.append(lines)
        self.height += len(lines)
        limits.check_shape(state.name, rows=self.height, columns=self.width)

    def set_numbers(self, numbers: Mapping[int, NDArray[np.float64]], expected_height: int) -> None:
        """Store the numbers of the block that was added last."""
        for position, values in numbers.items():
            start = self.height - len(values)
            if position not in self.numbers:
                self.numbers[position] = np.empty(max(expected_height, self.height))
                self.numbers[position][:start] = np.nan
            self.numbers[position][start : self.height] = values

    def add_rows(self, state: ReadState, rows: Sequence[TextRow]) -> None:
        """Append rows, cut or padded to the width. Those that do not fit join `misfits` too."""
        if rows:
            columns = zip(*(self._fitted(state, row) for row in rows), strict=True)
            arrays = [pa.array([cell or None for cell in cells], pa.string()) for cells in columns]
            lines = np.array([row.line for row in rows], np.int64)
            self.add_block(state, pa.table(arrays, schema=self.schema), lines)

    def _fitted(self, state: ReadState, row: TextRow) -> list[str]:
        cells = row.cells
        if len(cells) == self.width:
            return cells
        if len(cells) > self.width:
            # People press Tab twice to line up a short cell.
            if state.options.separator == "\t" and sum(map(bool, cells)) == self.width:
                return [cell for cell in cells if cell]
            lost = cells[self.width :]
        else:
            # A separator at the end of the header names no column, and no row needs to fill it.
            lost = self.header[len(cells) :] if self.header else cells
        if any(cell.strip() for cell in lost):
            self.misfits.append(row)
        return (cells + [""] * self.width)[: self.width]


def no_rows(state: ReadState) -> TrepanError:
    """Return the error for a file or a sheet without data."""
    sheet = f"The sheet {excerpt(state.options.sheet)} of " if state.options.sheet else ""
    return TrepanError(f"{sheet}{state.name} has no rows of data. Choose a table that has some.")


def unique_names(state: ReadState, names: Sequence[str]) -> list[str]:
    """Return the names with pandas' endings on repeats, which a model may have been trained on."""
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
        state.notices.append(f"Columns that repeat an earlier name are now {excerpts(renamed)}.")
    return unique
