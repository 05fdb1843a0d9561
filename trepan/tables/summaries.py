"""Totals, averages and the like, inside a table and below it.

A row gets points for a name such as Total, for a shape that data rows do not have, for standing
below a gap, and for figures that the other rows work out to.
"""

import heapq
import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trepan.tables.cells import ColumnReader, Mask, mask
from trepan.tables.numerals import looks_like_number
from trepan.tables.state import ReadState
from trepan.tables.table import MISSING_MARKS

# Each sign that a row is not data gives it points. One sign alone is common in real rows.
UNCLEAR, SURE = 2, 3
RowScores = dict[int, int]
"""By row."""

LAST_ROWS = 10
"""So many rows at the end may be summaries even without a name or an empty cell."""
SHORT_TABLE = 10_000
"""Up to so many rows, reading a column once more costs nothing."""
_SAMPLE_CELLS = 4_000

Values = NDArray[np.float64]
FiguresOf = Callable[[int], Values]
"""The numbers that some data rows have in a column."""

_STATISTICS: dict[str, Callable[[Values], float]] = {
    "sum": np.sum,
    "mean": lambda values: values.sum() / len(values),
    "min": np.min,
    "max": np.max,
    "count": len,
    "median": np.median,
    "deviation": lambda values: values.std(ddof=min(1, len(values) - 1)),
    "population deviation": np.std,
    "lower quartile": partial(np.percentile, q=25),
    "upper quartile": partial(np.percentile, q=75),
}
_NAMES = {
    "sum": r"(grand |sub-?|sous-)?total(s|e|es)?|sum|(zwischen|gesamt)?summe|(ins)?gesamt|totaal"
    r"|(gesamt)?ergebnis|suma|somme|итого|всего|[合小総][計计]|总计",
    "mean": r"mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|média|среднее|平均",
    "min": r"min|minimum",
    "max": r"max|maximum",
    "count": r"count|anzahl",
    "median": r"median",
    "deviation": r"std|st\.? ?dev|standard deviation",
}
_NAME = rf"(?i)(^| )({'|'.join(_NAMES.values())})[.:]?( |$)"
_MOST_WORDS = 2
"""A summary has its name, and perhaps that of its group."""
_MOST_FIGURES = 8
"""More prove no more, and each takes a reading of its column."""
_MOST_MISSES = 20
_MOST_GROUPS = 60
"""How many subtotals a higher one may span, short of the whole table."""


@dataclass
class RawRows:
    """A table's rows before they are converted, for telling data from what stands among it."""

    state: ReadState
    columns: list[pa.ChunkedArray]
    numbers: dict[int, NDArray[np.float64]]
    """The cells that took the shortcut, by the column's position."""
    lines: NDArray[np.int64]
    keep: Mask
    """The rows that count as data so far."""
    _figures: dict[tuple[int, int], NDArray[np.float64]] = field(default_factory=dict)

    def cells(self, row: int) -> list[str]:
        """Return one row's texts, with "" for a cell that is missing or only a dash."""
        cells = [(column[row].as_py() or "").strip() for column in self.columns]
        for position, values in self.numbers.items():
            if not np.isnan(values[row]):
                cells[position] = str(values[row])
        return ["" if cell in self._blanks else cell for cell in cells]

    def figures(self, position: int, stop: int | None = None) -> NDArray[np.float64]:
        """A number column up to the row `stop`, with NaN for whatever is no number."""
        height = len(self.keep)
        height = min(height, SHORT_TABLE) if stop is not None and stop <= SHORT_TABLE else height
        if (position, height) not in self._figures:
            options = self.state.options
            decimal = options.decimal or ("," if options.separator == ";" else ".")
            reader = ColumnReader("", self.lines, self._marks, decimal)
            values = reader.figures(self.columns[position][:height])
            if position in self.numbers:
                values = np.fmax(values, self.numbers[position][:height])
            self._figures[position, height] = values
        return self._figures[position, height][:stop]

    def with_at_most(self, most: int, positions: Iterable[int]) -> NDArray[np.intp]:
        """The rows that fill at most so many of these columns. Full columns make it quick."""
        positions = list(positions)
        if sum(not self.columns[position].null_count for position in positions) > most:
            return np.empty(0, np.intp)
        filled = np.zeros(len(self.keep), np.int16)
        for position in positions:
            filled += mask(self.columns[position].is_valid())
            if position in self.numbers:
                filled += ~np.isnan(self.numbers[position])
            if filled.min() > most:
                break
        return np.flatnonzero(self.keep & (filled <= most))

    def is_below_gap(self, row: int) -> bool:
        """Whether an empty line sets the row apart. One after every row does not."""
        above = [at for at in range(max(0, row - 50), row) if self.keep[at]][-5:]
        if not above:
            return False
        steps = np.diff(self.lines[[*above, row]])
        if self.state.options.separator:
            steps -= ["".join(self.cells(at)).count("\n") for at in above]
        return bool(steps[-1] > min(steps[:-1], default=1))

    @cached_property
    def sample(self) -> list[list[str]]:
        """By column, the cells of the first rows and of those above the last."""
        rows = np.flatnonzero(self.keep)
        rows = rows[: max(len(rows) - LAST_ROWS, (len(rows) + 1) // 2)]
        half = max(10, min(100, _SAMPLE_CELLS // len(self.columns) // 2))
        rows = np.union1d(rows[:half], rows[-half:])
        return [list(cells) for cells in zip(*map(self.cells, rows.tolist()), strict=True)]

    @cached_property
    def numeric(self) -> list[int]:
        """The positions of the columns in which most sampled cells are numbers."""
        return [
            position
            for position, cells in enumerate(self.sample)
            if sum(map(looks_like_number, cells)) > sum(map(bool, cells)) / 2
        ]

    @cached_property
    def textual(self) -> list[int]:
        """The positions of the other columns that hold anything."""
        used = {position for position, cells in enumerate(self.sample) if any(cells)}
        return sorted(used.difference(self.numeric))

    @cached_property
    def _marks(self) -> tuple[str, ...]:
        marks = self.state.options.missing_marks
        return MISSING_MARKS if marks is None else marks

    @cached_property
    def _blanks(self) -> frozenset[str]:
        return frozenset((*self._marks, "-", "–", "—"))


@dataclass(frozen=True)
class _SuspectRow:
    row: int
    words: list[str]
    positions: list[int]
    """Of its figures."""
    name: str
    """The statistic that it names, if any."""
    misplaced: bool
    """It has a word among numbers, or is a total without a text that the data rows have."""
    is_irregular: bool
    """It has a word among numbers, or lacks a cell that the data rows have."""
    sparse: bool
    """It has no word, and lacks half of the cells."""

    @property
    def stands_out(self) -> bool:
        return bool(self.name or self.is_irregular)


def is_total_name(text: str) -> bool:
    """Return whether the text is a word for a total, in any of several languages."""
    return re.fullmatch(rf"(?i)({_NAMES['sum']}):?", text) is not None


def find_summaries(rows: RawRows, *, complete: bool) -> RowScores:
    """Score the rows that may be summaries. `complete` says that the table's end is among them."""
    if not rows.numeric:
        return {}
    finder = _SummaryFinder(rows)
    finder.look_inside()
    if complete:
        finder.look_at_end()
    return finder.points


class _SummaryFinder:
    def __init__(self, rows: RawRows) -> None:
        self.rows = rows
        self.points: RowScores = {}
        self._data = rows.keep.copy()
        self._last: list[int] = np.flatnonzero(rows.keep)[1:][-LAST_ROWS:].tolist()
        self._often_lacks_text = False

    def look_inside(self) -> None:
        """Rows of one name are judged together, since one of many can fit by chance."""
        found, missed = defaultdict[str, RowScores](dict), defaultdict[str, list[_SuspectRow]](list)
        marked, starts = self._marked(), [0]
        order = np.sort(np.concatenate([[-1, len(self._data)], *marked.values()]))

        def hopeful(name: str) -> Iterator[tuple[int, str]]:
            for row in marked[name]:
                if len(missed[name]) > _MOST_MISSES + len(found[name]):
                    return
                yield int(row), name

        for row, name in heapq.merge(*map(hopeful, marked)):
            at = np.searchsorted(order, row)
            before, after = int(order[at - 1]), int(order[at + 1])
            self.rows.state.report(None)
            candidate = self._candidate(row)
            for start, stop in self._spans(candidate, starts, before, after):
                weight = self._weight(candidate, self._section(start, stop, row))
                points = (weight or 0) + bool(name) + candidate.is_irregular
                if weight is not None and points >= (UNCLEAR if candidate.is_irregular else SURE):
                    found[name][row], self._data[row] = points, False
                    starts[bisect_right(starts, start) :] = [row + 1]
                    break
            else:
                missed[name].append(candidate)
        self._often_lacks_text = len(missed[""]) > _MOST_MISSES
        for name, like in found.items():
            self._accept(name, like, missed[name])
        # Between subtotals stands data.
        series = [max(like) for like in found.values() if len(like.keys() & self.points) > 1]
        self._last = [row for row in self._last if row >= min(series, default=0)]

    def _accept(self, name: str, like: RowScores, missed: list[_SuspectRow]) -> None:
        # The last rows may be other statistics, and get a look of their own.
        missed = [each for each in missed if each.row not in self._last or not each.is_irregular]
        if len(missed) >= len(like):
            self._data[list(like)] = True
        elif len(like) > 1 and max(like.values()) >= SURE:
            self.points |= dict.fromkeys(like, SURE)
            # A subtotal may be out of date, or be too small to prove anything.
            self.points |= {each.row: UNCLEAR for each in missed if name and each.positions}
        else:
            self.points |= like

    def look_at_end(self) -> None:
        """The data ends where the rows below it get the most points."""
        last = [self._candidate(row) for row in self._last]
        # A name that stands in other rows too is a value, such as the grade Average.
        values = Counter(chain(*self.rows.sample, *(each.words for each in last)))
        last = [replace(c, name="") if c.name and values[c.words[0]] > 1 else c for c in last]
        if len(self._data) > SHORT_TABLE and not any(map(self._is_worth_a_look, last)):
            return
        cuts = [(block, self._points_below(block)) for block in _endings(last)]
        block, points = max(cuts, key=lambda cut: sum(cut[1].values()))
        self.points |= {row: max(count, self.points.get(row, 0)) for row, count in points.items()}
        sure = [each.row for each in block if self.points.get(each.row, 0) >= SURE]
        section = self._section(0, block[0].row)
        for each in reversed(block) if sure else ():
            if self.points.get(each.row, 0) >= SURE:
                continue
            fits = self._weight(each, section, _STATISTICS) is not None
            # A row of zeros equals the smallest values, and may well be the last of the data.
            figures = (self.rows.figures(at)[each.row] for at in each.positions)
            fits = fits and (each.row > sure[0] or bool(each.name) or any(figures))
            if (fits and (each.name or not each.words)) or each.row in points:
                self.points[each.row] = SURE
            elif each.stands_out and each.row > sure[0]:
                self.points[each.row] = UNCLEAR
            else:
                break

    def _points_below(self, block: list[_SuspectRow]) -> RowScores:
        """For the rows that are at least unclear, if the data ends above `block`."""
        section = self._section(0, block[0].row)
        unlike_data = all(each.stands_out or not each.words for each in block)
        apart = unlike_data and self.rows.is_below_gap(block[0].row)
        points: RowScores = {}
        for each in block:
            weight = self._weight(each, section, () if each.words else _STATISTICS)
            points[each.row] = (
                (weight or 0)
                + (weight == 0 and bool(each.name or apart))
                + each.is_irregular
                + bool(each.name)
                + (bool(each.name) and any(map(is_total_name, each.words)))
                + (apart and bool(weight is not None or each.name or not each.words))
                + (apart and each.sparse)
            )
            # Max may be a person who lacks a figure, and Total a company.
            if not (weight or apart or each.misplaced):
                points[each.row] = min(points[each.row], UNCLEAR)
            # The figures below a data row would have to count it too.
            if each.words and not each.stands_out and weight is None:
                break
        return {row: count for row, count in points.items() if count >= UNCLEAR}

    def _weight(
        self, candidate: _SuspectRow, section: FiguresOf, statistics: Iterable[str] = ()
    ) -> int | None:
        """The points for figures that are one statistic of the section, or None if they are not."""
        name = candidate.name
        # A total often has the mean of a rate, and sometimes of all columns.
        usual = ["sum", "mean"] if name in ("", "sum") else [name]
        if name == "deviation":
            usual.append("population deviation")
        points = []
        for statistic in statistics or usual:
            if (telling := self._telling(candidate, section, statistic)) is None:
                continue
            if name:
                points.append(min(2, telling))
            elif statistic == "sum":
                points.append(min(SURE, telling) if telling > 1 else 0)
            else:
                # A copy of an extreme row is data, and so is one whose gaps were filled with means.
                may_be_data = statistic in ("min", "max", "median") or candidate.words
                points.append(min(UNCLEAR if may_be_data else SURE, max(0, telling - 1)))
        return max(points, default=None)

    def _telling(self, candidate: _SuspectRow, section: FiguresOf, statistic: str) -> int | None:
        """How much it tells that the figures equal the statistic. None where too few do."""
        lenient = bool(candidate.name) or (statistic == "sum" and candidate.is_irregular)
        told = misses = 0
        for position in candidate.positions:
            figure, values = self.rows.figures(position, candidate.row + 1)[-1], section(position)
            rounding = _rounding(figure)
            if statistic == "sum" and lenient:
                # The cells may have been rounded after they were added up.
                rounding = max(rounding, min(2 * rounding * len(values) ** 0.5, abs(figure) / 100))
            if len(values) and abs(_STATISTICS[statistic](values) - figure) <= rounding:
                told += _surprise(statistic, figure, rounding, values, bool(candidate.name))
            elif (misses := misses + 1) > lenient * len(candidate.positions) / 2:
                return None
        return told - misses if candidate.positions and (told > misses or not misses) else None

    def _section(self, start: int, stop: int | None, but: int | None = None) -> FiguresOf:
        @cache
        def values(position: int) -> Values:
            figures = self.rows.figures(position, stop)[start:]
            wanted = self._data[start:stop] & np.isfinite(figures)
            if but is not None and 0 <= but - start < len(wanted):
                wanted[but - start] = False
            return figures if wanted.all() else figures[wanted]

        return values

    def _spans(
        self, candidate: _SuspectRow, starts: list[int], before: int, after: int
    ) -> Iterator[tuple[int, int | None]]:
        """The rows that a summary may stand for. `starts` are those of the groups so far."""
        if len(candidate.words) > _MOST_WORDS:
            return
        row = candidate.row
        higher = starts[-_MOST_GROUPS:] if starts[-1] == row else starts[-1:]
        for start in dict.fromkeys([before + 1, *reversed(higher), 0]):
            yield start, row
        if candidate.name:
            # Statistics offices put a total above its parts.
            yield row + 1, after
        if candidate.name == "sum" and before < 0:
            yield 0, None

    def _marked(self) -> dict[str, NDArray[np.intp]]:
        """The rows with a name, by the statistic that it names, and under "" those without text."""
        rows, names = self.rows, ["", *_NAMES]
        if sum(not rows.columns[at].null_count for at in rows.textual) > _MOST_WORDS:
            return {}
        marks = np.full(len(rows.keep), -1, np.int8)
        marks[rows.with_at_most(0, rows.textual or rows.numeric[:1])] = 0
        marks[list(self._running_sums())] = 0
        for position in dict.fromkeys([0, *rows.textual[:_MOST_WORDS]]):
            cells = rows.columns[position]
            # Where groups have subtotals, so has the first group or the last.
            ends = cells[:SHORT_TABLE], cells[self._last[0] : self._last[-1] + 1]
            if any(len(_names_among(part)) for part in ends):
                named = _names_among(cells)
                codes = pa.array([names.index(_named(text)) for text in named.to_pylist()])
                found = codes.take(pc.index_in(cells, named)).fill_null(-1).to_numpy()
                marks = np.where(found < 0, marks, found)
        marks[~rows.keep] = -1
        return {name: np.flatnonzero(marks == code) for code, name in enumerate(names)}

    def _running_sums(self) -> Iterator[int]:
        """In a table of numbers alone, nothing but its figures may give a subtotal away."""
        if self.rows.textual or len(self._data) > SHORT_TABLE:
            return
        # One column of small numbers often equals its sum so far by chance.
        ends = self.rows.numeric[0], self.rows.numeric[-1]
        isclose = partial(math.isclose, rel_tol=1e-3, abs_tol=0.0051)
        pair = [np.nan_to_num(self.rows.figures(at), posinf=0, neginf=0) for at in ends]
        left, right, terms = 0.0, 0.0, 0
        for row in np.flatnonzero(self._data).tolist():
            x, y = pair[0][row], pair[1][row]
            if terms > 1 and (x or y) and isclose(x, left) and isclose(y, right):
                yield row
                left, right, terms = 0.0, 0.0, 0
            else:
                left, right, terms = left + x, right + y, terms + 1

    def _candidate(self, row: int) -> _SuspectRow:
        cells, numeric = self.rows.cells(row), self.rows.numeric
        words = {at: cell for at, cell in enumerate(cells) if cell and not looks_like_number(cell)}
        figures = [at for at in numeric if cells[at] and at not in words]
        figures.sort(key=lambda at: not cells[at].strip("0.,"))
        few = len(words) <= _MOST_WORDS
        name = next(filter(None, map(_named, words.values())), "") if few else ""
        lacking = {at for at in self._usual if not cells[at]}
        return _SuspectRow(
            row,
            list(words.values()),
            figures[:_MOST_FIGURES],
            name,
            misplaced=bool(words.keys() & numeric or (name == "sum" and lacking - set(numeric))),
            is_irregular=len(words) <= 1 + bool(name) and bool(lacking or words.keys() & numeric),
            sparse=not words and len(lacking) >= len(self._usual) / 2,
        )

    @cached_property
    def _usual(self) -> list[int]:
        """The columns that every data row fills."""
        sample, textual = self.rows.sample, self.rows.textual or self.rows.numeric[:1]
        data = [
            cells
            for cells in zip(*sample, strict=True)
            if any(cells[at] for at in textual) and not re.search(_NAME, " ".join(cells))
        ]
        return [at for at, cells in enumerate(zip(*data, strict=True)) if all(cells)]

    @cached_property
    def _bounds(self) -> dict[int, tuple[int, tuple[int, str], tuple[int, str]]]:
        """For each number column, its longest text and its least and greatest size."""
        sample = self.rows.sample
        sizes = {at: sorted(map(_size, filter(None, sample[at]))) for at in self.rows.numeric}
        return {at: (max(map(len, sample[at])), each[0], each[-1]) for at, each in sizes.items()}

    def _is_worth_a_look(self, candidate: _SuspectRow) -> bool:
        """Spares a long table a reading of its columns. A summary is long, or an extreme."""
        cells, unusual = self.rows.cells(candidate.row), 0
        for at in candidate.positions:
            longest, least, most = self._bounds[at]
            unusual += len(cells[at]) > longest or not least <= _size(cells[at]) <= most
        rare = candidate.name or (candidate.is_irregular and not self._often_lacks_text)
        return bool(rare) or unusual >= max(1, len(candidate.positions) / 2)


def _endings(rows: list[_SuspectRow]) -> Iterator[list[_SuspectRow]]:
    """The shortest first."""
    return (rows[start:] for start in reversed(range(len(rows))))


def _size(number: str) -> tuple[int, str]:
    """Orders numbers that are written alike by their size, whatever their decimal mark."""
    return len(number.replace(",", ".").partition(".")[0]), number


def _names_among(cells: pa.ChunkedArray) -> pa.Array:
    texts = pc.unique(cells)
    return texts.filter(pc.match_substring_regex(texts, _NAME))


def _named(text: str) -> str:
    if not (found := re.search(_NAME, text)):
        return ""
    return next(name for name, words in _NAMES.items() if re.fullmatch(f"(?i){words}", found[2]))


def _rounding(figure: float) -> float:
    """Half of the figure's last digit, and no less than what adding floats can lose."""
    if not math.isfinite(figure):
        return -1
    digits = 0 if figure.is_integer() else int(Decimal(str(figure)).as_tuple().exponent)
    return 0.5 * 10.0**digits + abs(figure) * 1e-9


def _surprise(statistic: str, figure: float, rounding: float, values: Values, named: bool) -> int:
    """0 where a data row could easily have this figure, and 2 where it hardly could."""
    if not figure:
        return 0
    if statistic == "sum":
        if rounding > abs(figure) / 10 and (values % 1).any():
            return 0
        terms, largest = np.count_nonzero(values), np.abs(values).max()
        # In a series that doubles, each value is about the sum of those before it.
        if terms >= 4 and abs(figure) > 2.5 * largest:
            return 2 if rounding < abs(figure) / 100 or not (values % 1).any() else 1
        if terms >= (2 if named else 3) and abs(figure) > largest:
            return 2 if named and rounding < abs(figure) / 100 else 1
    equal, spread = np.count_nonzero(np.abs(values - figure) <= rounding), values.std()
    fewest = 4 if rounding < spread / 20 else math.inf if statistic == "sum" else 10
    if equal > len(values) / 10 or len(values) < fewest:
        return 0
    precise = rounding < spread / 1000 or (figure % 1 and not (values % 1).any())
    return 2 if precise and statistic in ("sum", "mean", "deviation") else 1
