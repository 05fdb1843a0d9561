"""Whether a file writes one and a half as 1.5 or as 1,5."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trepan.tables import numerals
from trepan.tables.grid import Body
from trepan.tables.job import Job
from trepan.tables.table import MISSING_MARKS
from trepan.tables.wording import quoted
from trepan.tree.columns import Kind

HEAD_ROWS = 500


def guess_decimal(job: Job, body: Body) -> str | None:
    """The mark that most columns show, or None where a doubt about it has been raised."""
    columns = {
        name: cells
        for name, cells in body.columns.items()
        if job.options.kinds.get(name, Kind.NUMBER) is Kind.NUMBER
        and name not in body.stored_fractions
    }
    if mark := shown_mark(cells[:HEAD_ROWS] for cells in columns.values()):
        return mark
    columns = {name: cells for name, cells in columns.items() if numerals.holds_any(cells, ".,")}
    if mark := shown_mark(columns.values()):
        return mark
    for name, cells in columns.items():
        job.report(None)
        texts = _bare(cells)
        ambiguous = numerals.are_ambiguous(texts)
        if not ambiguous.any() or numerals.are_numbers(texts, ".").sum() <= _filled(texts) / 2:
            continue
        row = int(np.argmax(ambiguous))
        text = texts[row].as_py()
        # Where commas separate the cells, a point is a decimal point.
        if "," in text or job.options.separator != ",":
            job.doubt(
                f"In {job.place(body.lines[row])} of {job.name}, {quoted(text)} in the column "
                f"{quoted(name)} can mean {_both_meanings(text)}, and no other number in the file "
                "tells which. Choose the decimal mark."
            )
            return None
    return "."


def shown_mark(columns: Iterable[pa.ChunkedArray]) -> str | None:
    votes = Counter[str]()
    for cells in columns:
        if not numerals.holds_any(cells, ".,"):
            continue
        texts = _bare(pc.unique(cells))
        point, comma = numerals.are_numbers(texts, "."), numerals.are_numbers(texts, ",")
        if (point | comma).sum() > _filled(texts) / 2:
            lead = int(point.sum()) - int(comma.sum())
            votes["."] += lead > 0
            votes[","] += lead < 0
        # Enough to know, in a table with thousands of columns.
        if votes.total() >= 25:
            break
    return None if not votes.total() else "," if votes[","] > votes["."] else "."


def _bare(cells: pa.Array) -> pa.Array:
    return numerals.undressed(pc.utf8_trim_whitespace(cells))


def _filled(texts: pa.Array) -> int:
    empty = pc.is_in(texts, pa.array([None, "", *MISSING_MARKS]))
    return len(texts) - int(pc.sum(empty).as_py() or 0)


def _both_meanings(text: str) -> str:
    digits = text.replace(",", "").replace(".", "")
    return f"{digits} or about {digits[:-3]}"
