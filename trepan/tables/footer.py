"""The total, the footnotes and the source below a table."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trepan.tables.grid import Grid, Row
from trepan.tables.job import Job
from trepan.tables.numerals import looks_like_number
from trepan.tables.table import SPACES
from trepan.tables.wording import excerpt

_TOTAL = re.compile(
    r"(?i)((grand )?total(s|e|es)?|sum|summe|(ins)?gesamt|totaal|итого|合計|合计):?"
)
_NOTE = re.compile(
    r"(?i)((data )?sources?|(foot)?notes?|quellen?|fuente|fonte|bron|anmerkung(en)?)( \d+)? ?:"
    r"|(\*+|©|\(c\)|[(\[]?\d[)\]]) ?[^\W\d]|[-_=]{3}"
)


def find_footer(
    job: Job,
    grid: Grid,
    columns: list[pa.ChunkedArray],
    lines: NDArray[np.int64],
    rows: NDArray[np.intp],
) -> list[int]:
    """Those of the table's last `rows`, at their end, that are not data."""
    last = [int(row) for row in rows]

    def row_at(index: int) -> Row:
        cells = [(cells[last[index]].as_py() or "").strip() for cells in columns]
        return Row(int(lines[last[index]]), cells)

    def follows_full_rows(index: int) -> bool:
        above = (row_at(earlier).cells for earlier in range(max(0, index - 20), index))
        return not any(_is_sparse([*filter(None, cells)], grid.width) for cells in above)

    # Some programs write an empty line after every row, and that sets nothing apart.
    steps = np.diff(lines[last])
    unseparated = {row.line for row in grid.misfits if len(row.cells) == 1}
    sentences = {row.line for row in grid.misfits if _is_prose(job, row)}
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
            or (len(texts) == 1 and _is_total(row_at(index - 1), columns))
        ):
            end = index
    if end > 2 and _is_total(row_at(end - 1), columns):
        end -= 1
    if end < len(last):
        first = row_at(end)
        job.notices.append(
            f"Everything from {job.place(first.line)} on "
            f"({excerpt(next(filter(None, first.cells)))}) was left out, as a total, a note or "
            "the start of a row that is cut off."
        )
    return last[end:]


def _is_sparse(texts: list[str], width: int) -> bool:
    """A note is one text, perhaps after its number or heading."""
    return len(texts) <= min(2, width - 1) and not looks_like_number(texts[-1])


def _is_prose(job: Job, row: Row) -> bool:
    """Where spaces separate the cells, each word of a note is one."""
    return job.options.separator == SPACES and not any(map(looks_like_number, row.cells))


def _is_total(row: Row, columns: list[pa.ChunkedArray]) -> bool:
    label, *figures = [cell for cell in row.cells if cell]
    return (
        bool(_TOTAL.fullmatch(label) and figures)
        and all(map(looks_like_number, figures))
        and pc.sum(pc.equal(columns[row.cells.index(label)], label)).as_py() in (0, 1)
    )
