"""From a file's columns to a frame: text by a guessed decimal mark, typed columns as they are."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from trepan.errors import TrepanError
from trepan.tables.as_written import keep_notation, keep_spellings
from trepan.tables.body import Body
from trepan.tables.cells import ColumnReader, text_series
from trepan.tables.numerals import (
    LARGEST_EXACT_WHOLE,
    are_ambiguous,
    are_numbers,
    holds_any,
    without_units,
)
from trepan.tables.state import ReadState, TextNeededError, thread_pool
from trepan.tables.table import MISSING_MARKS, Doubt
from trepan.tree.columns import Kind
from trepan.wording import closest, excerpt, excerpts

Convert = Callable[[ColumnReader, pa.ChunkedArray], pd.Series]

HEAD_ROWS = 500
ENOUGH_COLUMNS = 100


def frame_from_text(state: ReadState, body: Body) -> pd.DataFrame:
    """Return the frame for a format that says nothing of its columns' kinds."""
    if state.options.missing_marks is None:
        state.settle(missing_marks=MISSING_MARKS)
    if state.options.decimal is None and not state.cells_only:
        state.settle(decimal=_guess_decimal(state, body))
    return convert_columns(state, body, ColumnReader.read)


def convert_columns(state: ReadState, body: Body, convert: Convert) -> pd.DataFrame:
    """Return a frame of the body's columns, converted side by side. Empties `body`."""
    _check_chosen_names(state, body.columns)
    if state.cells_only:
        return pd.DataFrame({name: cells_as_text(cells) for name, cells in body.columns.items()})
    if state.written is not None:
        state.written |= body.columns
    readers = [
        ColumnReader(
            name,
            body.lines,
            marks=state.options.missing_marks or (),
            decimal="." if name in body.stored_fractions else state.options.decimal or ".",
            decimal_is_certain=name in body.stored_fractions,
            kind=state.options.kinds.get(name),
            row_word=state.row_word,
        )
        for name in body.columns
    ]

    def converted(reader: ColumnReader) -> pd.Series:
        cells = body.columns.pop(reader.name)
        if reader.name in body.numbers:
            seen = body.seen.get(reader.name, [])
            return reader.completed(body.numbers.pop(reader.name), cells, seen)
        return convert(reader, cells)

    columns: dict[str, pd.Series] = {}
    with thread_pool() as pool:
        for reader, values in zip(readers, pool.map(converted, readers), strict=True):
            columns[reader.name] = values
            state.notices += reader.notices
            for doubt in reader.doubts:
                state.doubt(f"{state.name}: {doubt}")
            state.report(0.7 + 0.3 * len(columns) / len(readers))
    # Otherwise Arrow keeps the memory of all that text for later.
    pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, copy=False)
    keep_spellings(frame, {reader.name: reader.spellings for reader in readers})
    numerals = {reader.name: reader.marks_used or (reader.decimal, "") for reader in readers}
    marks = state.options.missing_marks or ()
    forced = [reader.name for reader in readers if reader.kind is Kind.NUMBER and reader.marks_used]
    keep_notation(frame, replace(state.notation, marks=marks, numerals=numerals, forced=forced))
    return frame


def _check_chosen_names(state: ReadState, names: Collection[str]) -> None:
    for name in state.options.kinds:
        if name not in names:
            state.doubt(
                f"A kind was chosen for the column {excerpt(name)}, and {state.name} has none of "
                f"that name.{closest(name, names)} Correct the name, or leave the kind out."
            )


def _guess_decimal(state: ReadState, body: Body) -> str | None:
    """The mark that most columns show, or None where a doubt about it has been raised."""
    columns = {
        name: cells
        for name, cells in body.columns.items()
        if state.options.kinds.get(name, Kind.NUMBER) is Kind.NUMBER
        and name not in body.stored_fractions
    }
    votes = decimal_votes(cells[:HEAD_ROWS] for cells in columns.values())
    if body.numbers and (len(votes) != 1 or _head_has_numbers(body)):
        raise TextNeededError
    if len(votes) != 1:
        columns = {name: cells for name, cells in columns.items() if holds_any(cells, ".,")}
        votes = votes or decimal_votes(columns.values())
    if len(votes) != 1:
        # The file does not tell, or tells both, so each column has to speak for itself.
        for name, cells in columns.items():
            state.report(None)
            # Where commas separate the cells and nothing else, a point is a decimal point.
            trusted = state.options.separator == "," and not votes
            if (row := _unsettled_row(cells, trust_points=trusted)) is not None:
                state.doubt(
                    _doubt(f"{state.place(body.lines[row])} of {state.name}", name, cells[row])
                )
                return None
    if votes[","] <= votes["."]:
        return "."
    if state.options.separator == ",":
        state.notices.append(
            "Commas between digits were read as decimal marks. If a column holds lists such as "
            '"1,2", make it a category.'
        )
    return ","


def own_decimal(name: str, cells: pa.ChunkedArray) -> str:
    """Return the mark of a text column that is to become numbers, where the table shows none."""
    if (row := _unsettled_row(cells, trust_points=True)) is not None:
        raise Doubt(_doubt(f"row {row + 1:,}", name, cells[row]))
    return "," if decimal_votes([cells])[","] else "."


def _head_has_numbers(body: Body) -> bool:
    return any(np.isfinite(values[:HEAD_ROWS]).any() for values in body.numbers.values())


def decimal_votes(columns: Iterable[pa.ChunkedArray]) -> Counter[str]:
    """Return, for each decimal mark, how many of the columns can only be read with it."""
    votes = Counter[str]()
    for cells in columns:
        if not holds_any(cells, ".,"):
            continue
        texts = _bare(pc.unique(cells))
        point, comma = are_numbers(texts, "."), are_numbers(texts, ",")
        if (point | comma).sum() > _filled(texts) / 2 and point.sum() != comma.sum():
            votes["." if point.sum() > comma.sum() else ","] += 1
        if votes.total() >= ENOUGH_COLUMNS:
            break
    return votes


def _unsettled_row(cells: pa.ChunkedArray, *, trust_points: bool) -> int | None:
    """The first row like 1,234 in a number column that does not show its mark."""
    if not holds_any(cells, "," if trust_points else ".,"):
        return None
    if decimal_votes([cells[:HEAD_ROWS]]) or decimal_votes([cells]):
        return None
    texts = _bare(cells)
    ambiguous = are_ambiguous(texts)
    if ambiguous.any() and are_numbers(texts, ".").sum() > _filled(texts) / 2:
        return int(np.argmax(ambiguous))
    return None


def _bare(cells: pa.Array) -> pa.Array:
    return without_units(pc.utf8_trim_whitespace(cells))


def _filled(texts: pa.Array) -> int:
    empty = pc.is_in(texts, pa.array([None, "", *MISSING_MARKS]))
    return len(texts) - int(pc.sum(empty).as_py() or 0)


def _doubt(place: str, name: str, cell: pa.Scalar) -> str:
    digits = re.sub(r"\D", "", cell.as_py())
    return (
        f"In {place}, {excerpt(cell.as_py().strip())} in the column {excerpt(name)} can mean "
        f"{digits} or {digits[:-3]} and a fraction, and the other numbers do not tell which. "
        "Choose the decimal mark."
    )


def settle_typed(state: ReadState) -> None:
    """Set the options for a format with types. It marks missing cells itself, so NA is text."""
    marks = state.options.missing_marks or ()
    state.settle(separator=None, header_row=None, sheet=None, missing_marks=marks)


def remark_on_left_out(state: ReadState, left_out: list[str], kept: int) -> None:
    """Add a notice on columns of lists and the like, or refuse a file that has no others."""
    if not kept:
        raise TrepanError(
            f"{state.name} has no column of plain numbers or text. Save it with one value a cell."
        )
    if left_out:
        state.notices.append(
            f"Columns that hold neither plain numbers nor text were left out: {excerpts(left_out)}."
        )


def convert_typed(state: ReadState, reader: ColumnReader, cells: pa.ChunkedArray) -> pd.Series:
    """A column that has a type keeps it, unless the user chose a kind that needs another."""
    if types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if types.is_null(cells.type) or types.is_float16(cells.type):
        cells = cells.cast(pa.float64())
    if types.is_decimal(cells.type):
        # By way of text, which rounds as `float` does.
        cells = cells.cast(pa.string()).cast(pa.float64())
    if types.is_boolean(cells.type) and reader.kind is Kind.NUMBER:
        cells = cells.cast(pa.int64())
    is_number = types.is_integer(cells.type) or types.is_floating(cells.type)
    if is_number and reader.kind is not Kind.CATEGORY and not _would_lose_digits(cells):
        numbers: pd.Series = cells.to_pandas().copy()
        marks = pd.to_numeric(pd.Series(reader.marks, dtype=object), errors="coerce").dropna()
        return numbers.mask(numbers.isin(marks)) if len(marks) else numbers
    if reader.kind is Kind.NUMBER:
        cells = cells.cast(pa.string())
        reader.decimal = state.options.decimal or own_decimal(reader.name, cells)
        return reader.read(cells)
    if reader.kind is not Kind.CATEGORY:
        if types.is_boolean(cells.type):
            booleans: pd.Series = cells.to_pandas()
            return booleans.where(booleans.notna(), np.nan)
        if _holds_times(cells):
            return pd.Series(cells.to_pandas(), copy=True)
    if types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    texts = cells.cast(pa.large_string())
    missing = pc.is_in(texts, pa.array(["", *reader.marks], pa.large_string()))
    return text_series(pc.if_else(missing, None, texts))


def cells_as_text(cells: pa.ChunkedArray) -> pd.Series:
    """Return cells for writing out. Floats and times keep their type, for pandas to spell."""
    if types.is_floating(cells.type) or _holds_times(cells):
        return pd.Series(cells.to_pandas())
    return text_series(cells.cast(pa.large_string()))


def _holds_times(cells: pa.ChunkedArray) -> bool:
    return bool(types.is_timestamp(cells.type) or types.is_duration(cells.type))


def _would_lose_digits(cells: pa.ChunkedArray) -> bool:
    """Whole numbers with gaps become floats."""
    if not types.is_integer(cells.type) or not cells.null_count:
        return False
    extremes = pc.min_max(cells).as_py().values()
    return any(abs(extreme or 0) >= LARGEST_EXACT_WHOLE for extreme in extremes)
