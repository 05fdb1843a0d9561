"""Where a table starts, and whether its first row names the columns."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from trepan.tables import limits
from trepan.tables.grid import Grid, Row, no_rows
from trepan.tables.job import Job
from trepan.tables.numerals import looks_like_number
from trepan.tables.table import MISSING_MARKS, NO_HEADER, Doubt
from trepan.tables.wording import listed, quoted

HEAD_ROWS = 300
"""How many rows `find_header` wants to see, beyond a chosen header row."""
MOST_TITLE_ROWS = 100


def find_header(job: Job, head: list[Row], *, quoted_rows: bool = False) -> tuple[Grid, int]:
    """An empty grid with the table's header and width, and the line of its first data row.

    `quoted_rows` says that each row starts with a quoted cell.
    """
    rows = [Row(line, [cell.strip() for cell in cells]) for line, cells in head]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise no_rows(job)
    limits.check_shape(job.name, columns=_usual_width(rows))
    chosen = job.options.header_row
    if chosen:
        start = _index_of(job, rows, chosen)
    columns = _Columns.of(job, rows[start:] if chosen else rows)
    if not chosen:
        start = _first_table_row(rows, columns)
    first, below = rows[start], rows[start + 1 :]
    if start and not chosen:
        title = next(cell for cell in rows[0].cells if cell)
        job.notices.append(
            f"Everything above {job.place(first.line)} was left out, as a title ({quoted(title)})."
        )
    if chosen == NO_HEADER or (chosen is None and not _is_header(job, first, below, columns)):
        job.settle(header_row=NO_HEADER)
        return Grid(None, _usual_width(rows[start:])), first.line
    job.settle(header_row=first.line)
    if not below:
        raise no_rows(job)
    header = _header_cells(job, first, below, quoted_rows)
    limits.check_shape(job.name, columns=len(header))
    if len(below) > 2 and _is_units(below[0], columns) and not _recurring(below, columns):
        job.notices.append(
            f"{job.place(below[0].line).capitalize()} was left out, as units or a second row of "
            f"names ({listed(filter(None, below[0].cells))})."
        )
        below = below[1:]
    return Grid(header, len(header), max(0, _usual_width(below) - len(header))), below[0].line


@dataclass(frozen=True)
class _Columns:
    """What the lower rows of the head show about each column."""

    used: frozenset[int]
    numeric: frozenset[int]
    marks: frozenset[str]

    @staticmethod
    def of(job: Job, rows: list[Row]) -> "_Columns":
        marks = frozenset(("", *MISSING_MARKS, *(job.options.missing_marks or ())))
        filled, numbers = Counter[int](), Counter[int]()
        for row in rows[max(1, len(rows) // 3) :][-50:]:
            for position, cell in enumerate(row.cells):
                if cell not in marks:
                    filled[position] += 1
                    numbers[position] += looks_like_number(cell)
        numeric = (position for position in filled if numbers[position] > filled[position] / 2)
        return _Columns(frozenset(filled), frozenset(numeric), marks)

    def over_numbers(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's words and its numbers, in the columns that hold numbers."""
        cells = [
            cell
            for position, cell in enumerate(row.cells)
            if position in self.numeric and cell not in self.marks
        ]
        words = [cell for cell in cells if not looks_like_number(cell)]
        return words, [cell for cell in cells if looks_like_number(cell)]

    def named_by(self, row: Row) -> bool:
        words, numbers = self.over_numbers(row)
        return len(words) > len(numbers)


def _index_of(job: Job, rows: list[Row], line: int) -> int:
    for index, row in enumerate(rows):
        if row.line == line:
            return index
    raise Doubt(
        f"{job.place(line).capitalize()} of {job.name} holds no column names. "
        "Choose another header row."
    )


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _first_table_row(rows: list[Row], columns: _Columns) -> int:
    """Titles, export details and group names all fill fewer cells than the header below them."""
    top = rows[: min(MOST_TITLE_ROWS, len(rows) - 1)]
    for index, row in enumerate(top):
        above = top[:index]
        full = _filled(row) > len(columns.used) / 2
        if full and columns.named_by(row):
            # Over a partly filled row of group names stands no header, but under it may.
            after = rows[index + 1]
            if not (_filled(after) > _filled(row) + 1 and _is_units(after, columns)):
                return index
        elif full and _filled(row) >= len(columns.used) - 1 and not _is_detail(row, rows, columns):
            alone = all(_filled(title) == 1 for title in above)
            if columns.numeric and columns.over_numbers(row)[1]:
                # Data, so nothing above it is a title unless it cannot be a row of the table.
                short = all(len(title.cells) < len(row.cells) - 1 for title in above)
                years = _is_series(columns.over_numbers(row)[1])
                return index if alone and (short or years) else 0
            sparse = all(_filled(title) <= max(1, _filled(row) / 2) for title in above)
            return index if sparse and _filled(row) > 1 else 0
    return 0


def _is_detail(row: Row, rows: list[Row], columns: _Columns) -> bool:
    """Whether the row is like "Exported, 3 May": one or two cells, above a fuller header."""
    if _filled(row) > 2 or (len(columns.used) <= 2 and _filled(row) == 2):
        return False
    if not columns.numeric:
        return _filled(row) == 1 and bool(row.cells[0]) and len(columns.used) > 1
    return any(
        other.line > row.line and _filled(other) > _filled(row) and _is_names(other, columns)
        for other in rows[:MOST_TITLE_ROWS]
    )


def _is_names(row: Row, columns: _Columns) -> bool:
    words, numbers = columns.over_numbers(row)
    return bool(words) and not numbers


def _is_units(row: Row, columns: _Columns) -> bool:
    words, numbers = columns.over_numbers(row)
    return len(words) > 1 and not numbers


def _recurring(rows: list[Row], columns: _Columns) -> list[str]:
    """The first row's words that stand again below them. Values do that, and names do not."""
    first = rows[0].cells
    others = [row.cells for row in rows if row.cells != first]
    return [
        cell
        for position, cell in enumerate(first)
        if cell not in columns.marks
        and not looks_like_number(cell)
        and any(cells[position : position + 1] == [cell] for cells in others)
    ]


def _is_series(numbers: list[str]) -> bool:
    """Whether the numbers are years, or the 0, 1, 2 that pandas writes for unnamed columns."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 5 for cell in numbers):
        return False
    values = [int(cell) for cell in numbers]
    if len(values) > 2 and values == list(range(len(values))):
        return True
    steps = {after - before for before, after in pairwise(values)}
    return len(steps) == 1 and steps <= {1, -1, 5, 10} and 1900 <= values[0] <= 2100


def _is_header(job: Job, first: Row, below: list[Row], columns: _Columns) -> bool:
    words, numbers = columns.over_numbers(first)
    texts = [cell for cell in first.cells if cell not in columns.marks]
    recurring = _recurring([first, *below], columns)
    place, choose = job.place(first.line), "If that is wrong, choose the header row."
    if not below:
        numbers = [cell for cell in texts if looks_like_number(cell)]
    if words and len(words) >= len(numbers) and not (numbers and recurring):
        return True
    if below and numbers and not recurring and (_is_series(numbers) or _is_scale(numbers, words)):
        job.notices.append(f"The numbers in {place} were taken as column names. {choose}")
        return True
    if words:
        job.doubt(
            f"It is unclear whether {place} of {job.name} names the columns: it has both "
            f"{quoted(words[0])} and {quoted(numbers[0])} above columns of numbers. "
            "Choose it as the header row, or choose none."
        )
        return True
    if not numbers and len(recurring) < len(texts) / 3:
        if recurring:
            job.notices.append(
                f"{place.capitalize()} was taken as the column names, though "
                f"{quoted(recurring[0])} is also a value. {choose}"
            )
        return True
    job.notices.append(
        f"{place.capitalize()} looks like data, so the columns are named by position. {choose}"
    )
    return False


def _is_scale(numbers: list[str], words: list[str]) -> bool:
    """Whether the numbers rise in even steps, as question numbers and wavelengths do."""
    try:
        values = [float(cell) for cell in numbers]
    except ValueError:
        return False
    steps = {round(after - before, 6) for before, after in pairwise(values)}
    return len(values) >= (3 if words else 6) and len(steps) == 1 and min(steps) > 0


def _header_cells(job: Job, first: Row, below: list[Row], quoted_rows: bool) -> list[str]:
    header = [unicodedata.normalize("NFC", cell) for cell in first.cells]
    # R's write.table has no cell above its row names. Between commas and without quotes,
    # a surplus cell in every row is more likely half of a number.
    if (
        (quoted_rows or job.options.separator != ",")
        and all(len(row.cells) == len(header) + 1 for row in below)
        and any(row.cells[-1] for row in below)
        and len({row.cells[0] for row in below}) == len(below) > 1
    ):
        job.notices.append(
            "The header has one name too few, so the first column was taken as row names."
        )
        return ["", *header]
    return header
