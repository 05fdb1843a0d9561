"""The data rows of a grid, without the headings, totals and footnotes among and below them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trepan.tables.grid import MOST_NOTES, TextGrid, TextRow, no_rows, unique_names
from trepan.tables.numerals import looks_like_date, looks_like_number
from trepan.tables.state import ReadState, TextNeededError
from trepan.tables.summaries import SURE, UNCLEAR, RawRows, RowScores, find_summaries, is_total_name
from trepan.tables.table import SPACES
from trepan.wording import counted, excerpt, listed

MOST_NAMED = 10

# The UCI repository's oldest files end each row with a full stop, and some add a comment.
_FULL_STOP = r"\.\s*(\|.*)?$"

# After so many rows that only lack cells, the table is not searched further for headings.
_MOST_MISSES = 100
_NOTE = re.compile(
    r"(?i)((data )?sources?|(foot)?notes?|quellen?|fuente|fonte|bron|anmerkung(en)?)( \d+)? ?:"
    r"|(\*+|©|\(c\)|[(\[]?\d[)\]]) ?[^\W\d]|[-_=]{3}"
)


@dataclass
class Body:
    """The data rows. A column is taken out when it is converted, so that its text can be freed."""

    columns: dict[str, pa.ChunkedArray]
    lines: NDArray[np.int64]
    stored_fractions: set[str]
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """The cells that took the shortcut, and are null in `columns`. The others are NaN here."""
    seen: dict[str, list[pa.Array]] = field(default_factory=dict)
    """The different texts of those cells, for columns that repeat their values."""


def body_of(state: ReadState, grid: TextGrid) -> Body:
    """Return the grid's named columns, without the rows that are no data. Empties the grid."""
    columns = pa.concat_tables(grid.blocks or [grid.schema.empty_table()]).columns
    numbers = {position: values[: grid.height] for position, values in grid.numbers.items()}
    grid.blocks.clear()
    grid.numbers.clear()
    lines = np.concatenate([np.empty(0, np.int64), *grid.lines])
    keep = np.ones(len(lines), bool)
    all_text = _rows_without(numbers.values(), len(lines))
    keep[_rows_equal_to([""] * grid.width, columns, all_text)] = False
    # A header of numbers could equal a true row.
    wordy = grid.width > 1 and not all(map(looks_like_number, filter(None, grid.header or ())))
    repeats = np.empty(0, np.intp)
    if grid.header and wordy and len(repeats := _rows_equal_to(grid.header, columns, all_text)):
        keep[repeats] = False
        state.notices.append(
            f"The column names stand again in {state.place(lines[repeats[0]])}. "
            "Such rows were left out."
        )
    if grid.complete and grid.width > 1:
        last = np.flatnonzero(keep)[-MOST_NOTES - 2 :]
        if not all_text[last].all():
            raise TextNeededError
        keep[_find_footer(state, grid, columns, lines, last)] = False
    if grid.width > 1 and np.count_nonzero(keep) > 2:
        rows = RawRows(state, columns, numbers, lines, keep)
        summaries = find_summaries(rows, complete=grid.complete)
        headings = _find_headings(rows, grid, repeats - 1, summaries)
        _leave_out(rows, headings, "a heading")
        _leave_out(rows, summaries, "a total or other figures about the table")
    _check_misfits(state, grid, lines, keep)
    if not keep.any():
        raise no_rows(state)
    if not keep.all():
        mask = pa.array(keep)
        for position, cells in enumerate(columns):
            columns[position] = cells.filter(mask)
        for position, values in numbers.items():
            numbers[position] = values[keep]
    kept = lines[keep]
    if grid.width == 1 and (gaps := np.flatnonzero(np.diff(kept) > 1)).size:
        state.notices.append(
            f"Empty rows were left out, the first below {state.place(kept[gaps[0]])}. "
            "If they are missing values, write NA in them."
        )
    if grid.ends_in_mid_line and grid.complete and keep[-1]:
        _remark_on_cut(state, columns[-1], kept[-1])
    if grid.header is None and grid.width > 1 and state.options.separator:
        columns[-1] = _without_full_stops(state, columns[-1])
    names = _names(state, grid, columns)
    return Body(
        {name: columns[position] for position, name in names.items()},
        kept,
        {name for position, name in names.items() if position in grid.stored_fractions},
        {names[position]: values for position, values in numbers.items()},
        {names[position]: texts for position, texts in grid.seen.items()},
    )


def _leave_out(rows: RawRows, points: RowScores, what: str) -> None:
    """The rows that are sure to be `what`, and the unclear ones if the user has said so."""
    state, choice = rows.state, rows.state.options.unclear_rows
    found = sorted(row for row in points if rows.keep[row])
    left_out = [row for row in found if points[row] >= SURE or choice == "drop"]

    def named(some: list[int]) -> str:
        numbers = listed((f"{line:,}" for line in rows.lines[some]), most=MOST_NAMED)
        first = excerpt(next(filter(None, rows.cells(some[0])), ""))
        return f"{state.row_word.capitalize()}{'s' if some[1:] else ''} {numbers} ({first})"

    if choice is None and (unclear := [row for row in found if points[row] < SURE]):
        state.doubt(
            f"{named(unclear)} of {state.name} may be data, or {what}. "
            "Choose whether to keep unclear rows or leave them out."
        )
    if left_out:
        verb = "were" if len(left_out) > 1 else "was"
        state.notices.append(f"{named(left_out)} {verb} left out, as {what}.")
        rows.keep[left_out] = False


def _rows_without(numbers: Iterable[NDArray[np.float64]], height: int) -> NDArray[np.bool_]:
    without = np.ones(height, bool)
    for values in numbers:
        without &= np.isnan(values)
    return without


def _without_full_stops(state: ReadState, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    for part in (cells[:100], cells):
        if not pc.all(pc.match_substring_regex(part, "." + _FULL_STOP), skip_nulls=False).as_py():
            return cells
    state.notation = replace(state.notation, endings=["."])
    state.notices.append("The full stop at the end of every row was left out.")
    return pc.replace_substring_regex(cells, _FULL_STOP, "")


def _remark_on_cut(state: ReadState, cells: pa.ChunkedArray, line: int) -> None:
    """A file that is cut in its last cell has no short row, only a category of its own."""
    last = cells[-1].as_py()
    if not last or looks_like_number(last.strip()) or pc.sum(pc.equal(cells, last)).as_py() > 1:
        return
    longer = cells.filter(pc.starts_with(cells, last))
    if len(longer) > 1:
        state.notices.append(
            f"{state.place(line).capitalize()} ends in {excerpt(last)}, where other rows have "
            f"{excerpt(longer[0].as_py())}. If the file is cut short, save or download it again."
        )


def _names(state: ReadState, grid: TextGrid, columns: list[pa.ChunkedArray]) -> dict[int, str]:
    if grid.header is None:
        filled = [position for position, cells in enumerate(columns) if not _is_blank(cells)]
        span = range(filled[0], filled[-1] + 1)
        return {position: f"column {count}" for count, position in enumerate(span, 1)}
    names = {
        position: name or f"Unnamed: {position}"
        for position, name in enumerate(grid.header)
        if name or not _is_blank(columns[position])
    }
    return dict(zip(names, unique_names(state, list(names.values())), strict=True))


def _is_blank(cells: pa.ChunkedArray) -> bool:
    return not any(
        pc.any(pc.not_equal(pc.utf8_trim_whitespace(chunk), "")).as_py() for chunk in cells.chunks
    )


def _rows_equal_to(
    wanted: list[str], columns: list[pa.ChunkedArray], among: NDArray[np.bool_]
) -> NDArray[np.intp]:
    rows = None if among.all() else np.flatnonzero(among)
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


def _check_misfits(
    state: ReadState, grid: TextGrid, lines: NDArray[np.int64], keep: NDArray[np.bool_]
) -> None:
    """Only a row that was left out may have too few or too many cells."""
    gave_up = len(grid.misfits) > MOST_NOTES and not grid.complete
    for row in grid.misfits:
        # A row whose only text lies beyond the last column looks empty, and is no note.
        hidden = not "".join(row.cells[: grid.width]).strip()
        if gave_up or hidden or keep[np.searchsorted(lines, row.line)]:
            state.doubt(_misfit_sentence(state, grid, row))
            return


def _misfit_sentence(state: ReadState, grid: TextGrid, row: TextRow) -> str:
    count = len(row.cells)
    cause = (
        "A cell that holds the separator needs quotes around it."
        if count > grid.width
        else "A cell may be lost, or the file cut short."
    )
    return (
        f"{state.place(row.line).capitalize()} of {state.name} has {counted(count, 'cell')}, "
        f"and the table has {counted(grid.width, 'column')}. {cause} "
        f"Correct that {state.row_word}, or choose another separator or header row."
    )


def _find_footer(
    state: ReadState,
    grid: TextGrid,
    columns: list[pa.ChunkedArray],
    lines: NDArray[np.int64],
    rows: NDArray[np.intp],
) -> list[int]:
    """Those of the table's last `rows`, at their end, that are notes."""
    last = [int(row) for row in rows]

    def row_at(index: int) -> TextRow:
        cells = [(cells[last[index]].as_py() or "").strip() for cells in columns]
        return TextRow(int(lines[last[index]]), cells)

    def follows_full_rows(index: int) -> bool:
        above = (row_at(earlier).cells for earlier in range(max(0, index - 20), index))
        return not any(_is_sparse([*filter(None, cells)], grid.width) for cells in above)

    # Some programs write an empty line after every row, and that sets nothing apart.
    steps = np.diff(lines[last])
    unseparated = {row.line for row in grid.misfits if len(row.cells) == 1}
    sentences = {row.line for row in grid.misfits if _is_prose(state, row)}
    end = len(last)
    for index in range(len(last) - 1, 0, -1):
        row = row_at(index)
        texts = [cell for cell in row.cells if cell]
        apart = steps[index - 1] > (steps[:index].min() if index > 1 else 1)
        headed = _NOTE.match(texts[0]) is not None
        odd = _is_sparse(texts, grid.width) or row.line in sentences
        if not (odd or (headed and (apart or len(texts) < grid.width))):
            break
        # A lone text may also be a row whose other cells are missing, unless more speaks for it.
        if (
            (apart and (len(texts) == 1 or headed or follows_full_rows(index)))
            or (headed and not any(map(looks_like_number, texts[1:])))
            or row.line in unseparated
            or (len(texts) == 1 and _is_only_total(row_at(index - 1).cells[0], columns[0]))
        ):
            end = index
    if end < len(last):
        first = row_at(end)
        state.notices.append(
            f"Everything from {state.place(first.line)} on "
            f"({excerpt(next(filter(None, first.cells)))}) was left out, as a note or "
            "the start of a row that is cut off."
        )
    return last[end:]


def _is_sparse(texts: list[str], width: int) -> bool:
    """A note is one text, perhaps after its number or heading."""
    return len(texts) <= min(2, width - 1) and not looks_like_number(texts[-1])


def _is_prose(state: ReadState, row: TextRow) -> bool:
    """Where spaces separate the cells, each word of a note is one."""
    return state.options.separator == SPACES and not any(map(looks_like_number, row.cells))


def _is_only_total(label: str, cells: pa.ChunkedArray) -> bool:
    return is_total_name(label) and pc.sum(pc.equal(cells, label)).as_py() in (0, 1)


def _find_headings(
    rows: RawRows, grid: TextGrid, above_header: NDArray[np.intp], sums: RowScores
) -> RowScores:
    """The rows of one text that are at least unclear: the rest are rows with missing cells.

    `above_header` are the rows just above a repeated header, and `sums` the summaries.
    """
    used = rows.numeric + rows.textual
    lone: list[int] = rows.with_at_most(1, used).tolist()
    if len(used) < 2 or not 0 < len(lone) <= np.count_nonzero(rows.keep) / 2:
        return {}
    ends, first = np.flatnonzero(rows.keep)[[0, -1]], min(used)
    values = Counter(filter(None, rows.sample[first]))
    dated = sum(map(looks_like_date, values)) > len(values) / 2
    categorical = len(values) < values.total() / 3 and len(lone) > 1
    unseparated = {row.line for row in grid.misfits if len(row.cells) == 1}
    points: RowScores = {}
    found = 0
    for count, row in enumerate(lone):
        if count > _MOST_MISSES + 2 * found:
            break
        cells = rows.cells(row)
        text = next(filter(None, cells[: first + 1]), "")
        is_word = re.search(r"[^\W\d]", text) and not looks_like_number(text)
        if not is_word or looks_like_date(text) or sum(map(bool, cells)) > 1 or row == ends[1]:
            continue
        points[row] = (
            (len(used) > 2)
            + 2 * (first in rows.numeric or dated or not cells[first])
            + 2 * (row in above_header or _NOTE.match(text) is not None)
            + (categorical and values[text] <= 1)
            + (rows.lines[row] in unseparated)
            + (rows.is_below_gap(row) or row - 1 in sums or (row == ends[0] and len(lone) > 1))
        )
        found += points[row] >= UNCLEAR
    # A table that starts with a heading has a series of them, and each speaks for the others.
    if len(points) > 1 and len(used) > 2 and ends[0] in points:
        least = min(points.values()) + 1
        points = {row: max(signs, least) for row, signs in points.items()}
    return {row: signs for row, signs in points.items() if signs >= UNCLEAR}
