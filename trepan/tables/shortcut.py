"""Which columns of a long file become numbers as its lines are split, without ever being text.

The first and last rows stay text, since the decimal mark and the footer are judged by them. So
does any block with a surprise in it. Where that is not enough text, the file is read again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trepan.tables.decimal_mark import HEAD_ROWS, marks_shown
from trepan.tables.grid import Grid
from trepan.tables.job import Job
from trepan.tables.numerals import holds_any, looks_like_number, quick_numbers
from trepan.tree.columns import Kind


class Block(NamedTuple):
    texts: pa.Table
    numbers: dict[int, NDArray[np.float64]]
    """By the column's position. These columns are null in `texts`."""


@dataclass(frozen=True)
class Shortcut:
    positions: tuple[int, ...] = ()
    decimal: str = "."

    def types(self, names: list[str]) -> dict[str, pa.DataType]:
        floats = {names[position]: pa.float64() for position in self.positions}
        return dict.fromkeys(names, pa.string()) | floats

    def block(self, split: pa.Table, schema: pa.Schema) -> Block | None:
        """None where a cell is more than a plain number."""
        if not self.positions:
            return Block(split, {})
        columns, numbers = split.columns, {}
        nulls = pa.chunked_array([pa.nulls(len(split), pa.string())])
        for position in self.positions:
            numbers[position] = values = columns[position].to_numpy()
            # Arrow also takes words such as inf and nan for numbers.
            if np.count_nonzero(np.isfinite(values)) + columns[position].null_count < len(values):
                return None
            columns[position] = nulls
        return Block(pa.Table.from_arrays(columns, schema=schema), numbers)

    def narrowed(self, texts: pa.Table) -> "Shortcut":
        """Without the columns in which `texts` has more than plain numbers."""
        plain = (at for at in self.positions if quick_numbers(texts[at], self.decimal) is not None)
        return Shortcut(tuple(plain), self.decimal)


NO_SHORTCUT = Shortcut()


def find_shortcut(job: Job, grid: Grid) -> Shortcut:
    """Judged by the first rows. Whole numbers stay text, since a late 007 makes them codes."""
    marks, kinds = job.options.missing_marks or (), job.options.kinds.values()
    if Kind.CATEGORY in kinds or any(map(looks_like_number, marks)):
        return NO_SHORTCUT
    head = pa.concat_tables(grid.blocks)[:HEAD_ROWS]
    shown = {job.options.decimal} if job.options.decimal else marks_shown(head.columns)
    if len(shown) != 1:
        return NO_SHORTCUT
    [decimal] = shown
    names = grid.header or [""] * grid.width
    # A cut and a full stop show in the text of the last column, and a repeated name in its own.
    fractions = (
        position
        for position, name in enumerate(names[:-1])
        if holds_any(head[position], decimal) and not looks_like_number(name)
    )
    return Shortcut(tuple(fractions), decimal).narrowed(head)
