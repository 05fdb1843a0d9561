"""Whether a file writes one and a half as 1.5 or as 1,5."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trepan.tables.body import Body
from trepan.tables.job import Job, TextNeededError
from trepan.tables.numerals import are_ambiguous, are_numbers, holds_any, undressed
from trepan.tables.table import MISSING_MARKS, Doubt
from trepan.tables.wording import excerpt
from trepan.tree.columns import Kind

HEAD_ROWS = 500
ENOUGH_COLUMNS = 100


def guess_decimal(job: Job, body: Body) -> str | None:
    """The mark that most columns show, or None where a doubt about it has been raised."""
    columns = {
        name: cells
        for name, cells in body.columns.items()
        if job.options.kinds.get(name, Kind.NUMBER) is Kind.NUMBER
        and name not in body.stored_fractions
    }
    votes = _votes(cells[:HEAD_ROWS] for cells in columns.values())
    if body.numbers and (len(votes) != 1 or _head_has_numbers(body)):
        raise TextNeededError
    if len(votes) != 1:
        columns = {name: cells for name, cells in columns.items() if holds_any(cells, ".,")}
        votes = votes or _votes(columns.values())
    if len(votes) != 1:
        # The file does not tell, or tells both, so each column has to speak for itself.
        for name, cells in columns.items():
            job.report(None)
            # Where commas separate the cells and nothing else, a point is a decimal point.
            trusted = job.options.separator == "," and not votes
            if (row := _unsettled_row(cells, trust_points=trusted)) is not None:
                job.doubt(_doubt(f"{job.place(body.lines[row])} of {job.name}", name, cells[row]))
                return None
    if votes[","] <= votes["."]:
        return "."
    if job.options.separator == ",":
        job.notices.append(
            "Commas between digits were read as decimal marks. If a column holds lists such as "
            '"1,2", make it a category.'
        )
    return ","


def own_decimal(name: str, cells: pa.ChunkedArray) -> str:
    """The mark of a text column that is to become numbers, in a table that has shown none."""
    if (row := _unsettled_row(cells, trust_points=True)) is not None:
        raise Doubt(_doubt(f"row {row + 1:,}", name, cells[row]))
    return "," if _votes([cells])[","] else "."


def marks_shown(columns: Iterable[pa.ChunkedArray]) -> set[str]:
    return set(_votes(columns))


def _head_has_numbers(body: Body) -> bool:
    return any(np.isfinite(values[:HEAD_ROWS]).any() for values in body.numbers.values())


def _votes(columns: Iterable[pa.ChunkedArray]) -> Counter[str]:
    """How many of the columns can only be read with each mark."""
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
    if _votes([cells[:HEAD_ROWS]]) or _votes([cells]):
        return None
    texts = _bare(cells)
    ambiguous = are_ambiguous(texts)
    if ambiguous.any() and are_numbers(texts, ".").sum() > _filled(texts) / 2:
        return int(np.argmax(ambiguous))
    return None


def _bare(cells: pa.Array) -> pa.Array:
    return undressed(pc.utf8_trim_whitespace(cells))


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
