"""From the lines of delimited text to cells, each with the number of its line.

In a long file some columns take a shortcut: they become numbers as the lines are split, without
ever being text. The first and last rows stay text, since the decimal mark and the footer are judged
by them. So does any block with a surprise in it. Where that is not enough text, the file is read
again.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from io import TextIOWrapper
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from trepan.tables import limits
from trepan.tables.cells import repeats
from trepan.tables.converting import HEAD_ROWS, decimal_votes
from trepan.tables.grid import MOST_NOTES, TextGrid, TextRow
from trepan.tables.numerals import holds_any, looks_like_number, quick_numbers
from trepan.tables.state import THREADS, ReadState, thread_pool
from trepan.tables.table import SPACES, Doubt
from trepan.tables.text import bytes_left, runs_of_lines, share_read
from trepan.tree.columns import Kind

if TYPE_CHECKING:
    from _csv import Reader

# Longer blocks are slower to split, and shorter ones to convert.
BLOCK_CHARACTERS = 2 * 1024**2
# Each column of each block has a fixed cost, so wide tables take longer blocks.
CHARACTERS_PER_COLUMN = 4096
PREVIEW_CHARACTERS = 512 * 1024


class SplitBlock(NamedTuple):
    """A run of lines, split into columns."""

    texts: pa.Table
    numbers: dict[int, NDArray[np.float64]]
    """By the column's position. These columns are null in `texts`."""
    seen: dict[int, pa.Array]
    """The different texts of the columns that repeat their values."""


@dataclass(frozen=True)
class Shortcut:
    """The columns that Arrow may parse straight to floats."""

    positions: tuple[int, ...] = ()
    decimal: str = "."
    repeating: frozenset[int] = frozenset()
    """These may hold codes, so their spellings are kept. Each is converted once a block."""

    def types(self, names: list[str]) -> dict[str, pa.DataType]:
        """Return the type that Arrow is to parse each named column as."""
        coded = pa.dictionary(pa.int32(), pa.string())
        floats = {
            names[at]: coded if at in self.repeating else pa.float64() for at in self.positions
        }
        return dict.fromkeys(names, pa.string()) | floats

    def block(self, split: pa.Table, schema: pa.Schema) -> SplitBlock | None:
        """Return the block with its numbers taken out, or None if a cell is more than a number."""
        if not self.positions:
            return SplitBlock(split, {}, {})
        columns, numbers, seen = split.columns, {}, {}
        nulls = pa.chunked_array([pa.nulls(len(split), pa.string())])
        for position in self.positions:
            cells = columns[position]
            if position in self.repeating:
                coded = cells.combine_chunks()
                seen[position] = coded.dictionary
                each = quick_numbers(pa.chunked_array([coded.dictionary]), self.decimal)
                if each is None:
                    return None
                cells = pa.array(each.astype(np.float64)).take(coded.indices)
            numbers[position] = values = cells.to_numpy(zero_copy_only=False)
            # Arrow also takes words such as inf and nan for numbers.
            if np.count_nonzero(np.isfinite(values)) + cells.null_count < len(values):
                return None
            columns[position] = nulls
        return SplitBlock(pa.Table.from_arrays(columns, schema=schema), numbers, seen)

    def narrowed(self, texts: pa.Table) -> "Shortcut":
        """Drop the columns in which `texts` has more than plain numbers."""
        plain = (at for at in self.positions if quick_numbers(texts[at], self.decimal) is not None)
        return replace(self, positions=tuple(plain))


NO_SHORTCUT = Shortcut()


def find_shortcut(state: ReadState, grid: TextGrid) -> Shortcut:
    """Choose those columns by the first rows. Whole numbers stay text: a late 007 is a code."""
    marks, kinds = state.options.missing_marks or (), state.options.kinds.values()
    if Kind.CATEGORY in kinds or any(map(looks_like_number, marks)):
        return NO_SHORTCUT
    head = pa.concat_tables(grid.blocks)[:HEAD_ROWS]
    shown = {state.options.decimal} if state.options.decimal else set(decimal_votes(head.columns))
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
    # With a margin, since some of these rows may yet be left out.
    repeating = frozenset(at for at, cells in enumerate(head.columns) if repeats(cells, 0.6))
    return Shortcut(tuple(fractions), decimal, repeating).narrowed(head)


def fill_grid(state: ReadState, grid: TextGrid, file: TextIOWrapper, line: int) -> None:
    """Add the file's lines from `line` on."""
    with thread_pool() as pool:
        blocks = _blocks(state, grid, file, line, pool)
        for data, regular in blocks:
            if state.has_enough(grid.height) or len(grid.misfits) > MOST_NOTES:
                grid.complete = False
                return
            state.report(0.7 * share_read(state, file))
            grid.ends_in_mid_line = not data.endswith(b"\n")
            if (block := regular.result()) is not None:
                count = len(block.texts)
                grid.add_block(state, block.texts, np.arange(line, line + count))
                expected = int(1.1 * count * state.path.stat().st_size / len(data))
                grid.set_numbers(block.numbers, min(expected, limits.MOST_ROWS))
                for position, texts in block.seen.items():
                    grid.seen.setdefault(position, []).append(texts)
                line += count
            else:
                lines = _lines(data)
                more = (_lines(later) for later, _ in blocks)
                rows = split_rows(state, lines, line, more, padded=state.written is not None)
                _add_in_steps(state, grid, rows, 0.7 * share_read(state, file))
                line += len(lines)


def _add_in_steps(
    state: ReadState, grid: TextGrid, rows: Iterator[TextRow], share_done: float
) -> None:
    """Where most cells have line breaks, `rows` runs on from block to block."""
    filled = (row for row in rows if any(map(str.strip, row.cells)))
    while step := list(islice(filled, max(500, 200_000 // grid.width))):
        grid.add_rows(state, step)
        state.report(share_done)


def _blocks(
    state: ReadState, grid: TextGrid, file: TextIOWrapper, line: int, pool: Executor
) -> Iterator[tuple[bytes, Future[SplitBlock | None]]]:
    """Runs of whole lines. The next few are split while this one is used."""
    size, ahead = max(BLOCK_CHARACTERS, CHARACTERS_PER_COLUMN * grid.width), THREADS
    if state.preview_rows is not None:
        size, ahead = max(PREVIEW_CHARACTERS, size // 8), 0
    waiting: deque[tuple[bytes, Future[SplitBlock | None]]] = deque()
    shortcut, undecided = NO_SHORTCUT, state.preview_rows is None and not state.all_as_text
    for data in runs_of_lines(file, line, size):
        if grid.padding:
            data = b"\n".join(each.rstrip(grid.padding.encode()) for each in data.split(b"\n"))
        if bytes_left(file) < 2 * size:
            shortcut = NO_SHORTCUT
        elif undecided and grid.height >= HEAD_ROWS:
            shortcut, undecided = find_shortcut(state, grid), False
        waiting.append((data, pool.submit(_regular_block, state, grid, data, shortcut)))
        if len(waiting) > ahead:
            data, regular = waiting.popleft()
            yield data, regular
            # A column that spoils one block is likely to spoil more.
            if shortcut.positions and (block := regular.result()) and not block.numbers:
                shortcut = shortcut.narrowed(block.texts)
    yield from waiting


def _lines(data: bytes) -> list[str]:
    return [f"{line}\n" for line in data.decode().removesuffix("\n").split("\n")]


def _regular_block(
    state: ReadState, grid: TextGrid, data: bytes, shortcut: Shortcut
) -> SplitBlock | None:
    """The block, if each line is one full row. Arrow splits those ten times as fast as `csv`."""
    separator = state.options.separator or ","
    if separator == SPACES or not separator.isascii():
        return None
    has_quotes = b'"' in data
    last_line = data[data.rfind(b"\n", 0, -1) + 1 :]
    # Arrow sees no opening quote after a space, and closes one that is open at the block's end.
    if has_quotes and not _is_closed(state, [last_line.decode()]):
        return None
    padded_quote = rf'(?m)(^|{re.escape(separator)}) +"'.encode()
    if has_quotes and b' "' in data and re.search(padded_quote, data):
        state.notation = replace(state.notation, has_padded_quotes=True)
        return None
    # Quarters of a block fit the processor's cache, but Arrow would cut them inside quotes too.
    piece = len(data) + 1 if has_quotes else max(len(data), BLOCK_CHARACTERS) // 4 + len(last_line)
    block = _split(grid, data, separator, piece, shortcut)
    if block is None and shortcut.positions:
        block = _split(grid, data, separator, piece, NO_SHORTCUT)
    if block and has_quotes and len(block.texts) != data.count(b"\n", 0, -1) + 1:
        return None
    return block


def _split(
    grid: TextGrid, data: bytes, separator: str, piece: int, shortcut: Shortcut
) -> SplitBlock | None:
    names, spare = grid.schema.names, [f"spare {count}" for count in range(grid.spare)]
    try:
        block = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names + spare, block_size=piece, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=shortcut.types(names),
                decimal_point=shortcut.decimal,
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if any(block[name].null_count < len(block) for name in spare):
        return None
    block = block.drop_columns(spare) if spare else block
    return shortcut.block(block, grid.schema)


def split_rows(
    state: ReadState,
    lines: list[str],
    first_line: int,
    more: Iterable[list[str]],
    *,
    padded: bool = False,
) -> Iterator[TextRow]:
    """The rows in `lines`, which grows from `more` when it ends inside a quoted cell."""

    def all_lines() -> Iterator[str]:
        yield from lines
        for extra in more:
            lines.extend(extra)
            yield from extra

    reader = _reader(state, all_lines())
    while (start := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error as error:
            raise _open_quote(state, first_line + start) from error
        spans_lines = reader.line_num > start + 1 or (cells and cells[-1].endswith("\n"))
        if spans_lines and not _is_closed(state, lines[start : reader.line_num]):
            raise _open_quote(state, first_line + start)
        if padded and state.options.separator != SPACES:
            cells = _with_padding(state, cells, lines[start : reader.line_num])
        yield TextRow(first_line + start, cells)


def _with_padding(state: ReadState, cells: list[str], lines: list[str]) -> list[str]:
    """With the spaces before them, which the reader skips so as to see an opening quote."""
    padded = next(csv.reader(lines, delimiter=state.options.separator or ","), [])
    if len(padded) != len(cells):
        return cells
    return [
        whole if whole.lstrip(" ") == cell else cell
        for whole, cell in zip(padded, cells, strict=True)
    ]


def _reader(state: ReadState, lines: Iterable[str], *, strict: bool = False) -> "Reader":
    separator = state.options.separator or ","
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_closed(state: ReadState, lines: list[str]) -> bool:
    """Whether every quoted cell ends with a quote. A stray quote swallows the rows after it."""
    try:
        list(_reader(state, lines, strict=True))
    except csv.Error:
        return False
    return True


def _open_quote(state: ReadState, line: int) -> Doubt:
    return Doubt(
        f"A quote in line {line:,} of {state.name} is not closed, or its cell is over "
        f"{csv.field_size_limit():,} characters long. Correct that line."
    )
