"""Searches, filters and sorts a table's rows. Arrow does the work, so other threads keep going."""

import operator
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from string import digits
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tables import numerals
from trepan.tables.kinds import holds_numbers, propose_columns
from trepan.tables.profile import as_text
from trepan.wording import counted, excerpt

Places = NDArray[np.intp]
"""Positions of rows in a table, from 0."""

COMPARISONS = IS, IS_NOT, AT_LEAST, AT_MOST, EMPTY, FILLED = (
    *("is", "is not", "≥", "≤"),
    *("is empty", "is not empty"),
)
_OPERATORS = {IS: operator.eq, IS_NOT: operator.eq, AT_LEAST: operator.ge, AT_MOST: operator.le}
# How well a row matches, from the best. A value is its own if no other row has it in that column.
_OWN_VALUE, _CELL, _WORD, _PART, _NOTHING = range(5)
# Python objects become Arrow's under the interpreter's lock.
_ROWS_AT_ONCE = 50_000
_ROWS_JUDGED, _ROWS_NAMED, _MOST_DIGITS = 1000, 5, 38
_ISO_DATE = r"\d{4}-\d\d(-\d\d.*)?"
_BARE_LETTERS = {
    letter: unicodedata.normalize("NFD", letter)[0]
    for letter in map(chr, [*range(0xE0, 0x250), *range(0x1E00, 0x1F00)])
} | dict(zip("øłđı", "oldi", strict=True))


def search_rows(
    frame: pd.DataFrame, text: str, decimal: str | None = None, progress: Progress = unwatched
) -> Places:
    """Return the rows that hold `text`: as a whole cell first, then as a word, then as a part.

    Case and outer spaces do not count, and a bare letter finds it with an accent too. Numbers
    match by value, read with the mark `decimal`.
    """
    ranks = _ranks(frame, text, decimal, progress)
    return np.concatenate([np.flatnonzero(ranks == rank) for rank in range(_NOTHING)])


def find_row(frame: pd.DataFrame, text: str, decimal: str | None = None) -> int:
    """Return the position of the one row that `text` names, or raise `TrepanError`.

    Identifier columns come first. A part of a word, or an amount that happens to equal the text,
    would name somebody else's row, and so names none.
    """
    identifiers = [p.column.name for p in propose_columns(frame) if p.is_identifier]
    others = [n for n, cells in frame.items() if not holds_numbers(cells) or _is_serial(cells)]
    for names in (identifiers, others) if text.strip() else ():
        ranks = _ranks(frame[names], text, decimal, unwatched)
        found = np.flatnonzero(ranks <= (_CELL if (ranks <= _CELL).any() else _WORD))
        if len(found) == 1:
            return int(found[0])
        if len(found):
            numbers = ", ".join(str(place + 1) for place in found[:_ROWS_NAMED])
            raise TrepanError(
                f"{counted(len(found), 'row')} hold {excerpt(text)}: rows {numbers}"
                f"{' and more' * (len(found) > _ROWS_NAMED)}, counted from 1. Give a value that "
                "only one row has, or the row's number."
            )
    raise TrepanError(
        f"No row is named {excerpt(text)}. Give its identifier in full, or the row's number."
    )


@dataclass(frozen=True)
class Filter:
    """What a column's cell must be, such as ≥ 1200. `comparison` is one of `COMPARISONS`."""

    comparison: str
    value: float | str = ""

    @staticmethod
    def typed(cells: pd.Series, comparison: str, text: str, decimal: str | None = None) -> "Filter":
        """Return the filter that a user has typed for these cells, or raise `TrepanError`."""
        if comparison in (EMPTY, FILLED):
            return Filter(comparison)
        if not (text := text.strip()):
            raise TrepanError(f'Type a value, or choose "{EMPTY}".')
        if holds_numbers(cells):
            if not (numbers := _numbers_in(text, decimal)):
                raise TrepanError(f"{excerpt(text)} is not a number. Type one such as 1200.")
            return Filter(comparison, numbers[0])
        dates = [text, *map(str, cells.head(_ROWS_JUDGED).dropna())]
        if comparison not in (IS, IS_NOT) and not all(re.fullmatch(_ISO_DATE, d) for d in dates):
            raise TrepanError(
                f"{comparison} needs numbers, or dates written like 2025-03-31. Choose "
                f'"{IS}", or make the column a number on the Columns page.'
            )
        return Filter(comparison, text)

    def __str__(self) -> str:
        return f"{self.comparison} {as_text(self.value)}".strip()

    def passes(self, cells: pd.Series) -> NDArray[np.bool_]:
        """Return whether each cell passes. An empty one "is not" any value, and is in no range."""
        if self.comparison in (EMPTY, FILLED):
            return (cells.isna() if self.comparison == EMPTY else cells.notna()).to_numpy()
        if not isinstance(self.value, str):
            met = _compare(cells, _OPERATORS[self.comparison], self.value)
        elif self.comparison in (IS, IS_NOT):
            met = _flags(pc.equal(pc.utf8_trim_whitespace(_texts(cells)), _folded(self.value)))
        else:
            # Cut to the bound's length, so that "≤ 2025-03" takes in all of March.
            starts = pc.utf8_slice_codeunits(_texts(cells), 0, len(self.value))
            compare = pc.less_equal if self.comparison == AT_MOST else pc.greater_equal
            met = _flags(compare(starts, _folded(self.value)))
        return ~met if self.comparison == IS_NOT else met


def sort_rows(cells: pd.Series, places: Places, *, falling: bool = False) -> Places:
    """Return `places` in the order of their cells. Ties keep theirs, and empty cells go last."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        keys = pa.array(cells.cat.codes, mask=cells.isna().to_numpy())
    elif pa.types.is_large_string((keys := _values(cells)).type):
        first = keys[:_ROWS_AT_ONCE]
        if 2 * len(first.unique()) < len(first):
            # Texts that repeat are compared once each.
            keys = keys.dictionary_encode()
            keys = pc.rank(_sort_keys(keys.dictionary), tiebreaker="dense").take(keys.indices)
        else:
            keys = _sort_keys(keys)
    order = pc.array_sort_indices(keys.take(places), "descending" if falling else "ascending")
    return places.take(np.asarray(order, np.intp))


def _sort_keys(texts: pa.Array) -> pa.Array:
    """Without case, and with a longer number at the end going later: C-9 comes before C-10."""
    texts = pc.utf8_lower(texts)
    stems = pc.ascii_rtrim(texts, digits)
    lengths = pc.subtract(pc.binary_length(texts), pc.binary_length(stems))
    marks = pc.binary_repeat(pa.scalar("\1", texts.type), lengths)
    return pc.binary_join_element_wise(stems, marks, texts, pa.scalar("\0", texts.type))


def _ranks(frame: pd.DataFrame, text: str, decimal: str | None, progress: Progress) -> NDArray[Any]:
    ranks = np.full(len(frame), _NOTHING if text.strip() else _CELL, np.int8)
    text, numbers = _folded(text), _numbers_in(text, decimal)
    for done, (_, cells) in enumerate(frame.items() if text else ()):
        progress("Searching the rows", done / frame.shape[1])
        for rank, found in _matches(cells, text, numbers):
            ranks[found] = ranks[found].clip(max=rank - (rank == _CELL and len(found) == 1))
    return ranks


def _matches(cells: pd.Series, text: str, numbers: list[float]) -> Iterator[tuple[int, Places]]:
    if holds_numbers(cells):
        for number in numbers:
            yield _CELL, np.flatnonzero(_compare(cells, operator.eq, number))
        if not (text.isdecimal() and _is_serial(cells)):
            return
    elif cells.dtype.kind == "m" or (cells.dtype.kind == "M" and re.search(r"[^\d :-]", text)):
        return
    texts = _texts(cells)
    literal = "".join(map(_pattern, text))
    # Most columns hold it nowhere, which one look through all their bytes tells sooner.
    if not pc.match_substring_regex(_run_together(texts), literal)[0].as_py():
        return
    found = np.flatnonzero(_flags(pc.match_substring_regex(texts, literal)))
    texts = pc.utf8_trim_whitespace(texts.take(found))
    yield _PART, found
    yield _CELL, found[_flags(pc.equal(texts, text))]
    # 42 is a word of C42 and of C-0042.
    word = rf"(^|\D)0*{literal}(\D|$)" if text.isdecimal() else rf"(^|\W){literal}(\W|$)"
    yield _WORD, found[_flags(pc.match_substring_regex(texts, word))]


def _pattern(character: str) -> str:
    """It or its accented forms. Each goes by its code, so that none has a meaning."""
    forms = [character, *(letter for letter, bare in _BARE_LETTERS.items() if bare == character)]
    return "[" + "".join(rf"\x{{{ord(form):x}}}" for form in forms) + "]"


def _is_serial(numbers: pd.Series) -> bool:
    """Whether they could be account numbers: whole, and hardly ever the same."""
    first = numbers.head(_ROWS_JUDGED).dropna()
    return first.nunique() > 0.99 * len(first) and bool((first == first.round()).all())


def _numbers_in(text: str, decimal: str | None) -> list[float]:
    """What the text can mean, the likeliest first. A whole number keeps all its digits."""
    typed = numerals.without_units(pa.array([text.strip()]))
    marks = [mark for mark in (decimal or ".", ".") if numerals.are_numbers(typed, mark)[0]]
    marks = marks or [","] * int(numerals.are_numbers(typed, ",")[0])
    plain = dict.fromkeys(numerals.plain(typed, mark)[0].as_py() for mark in marks)
    return [int(p) if re.fullmatch(rf"-?\d{{1,{_MOST_DIGITS}}}", p) else float(p) for p in plain]


def _compare(cells: pd.Series, compare: Any, number: float) -> NDArray[np.bool_]:
    if compare is operator.eq and cells.dtype.kind == "f" and float(number) != number:
        return np.zeros(len(cells), bool)
    with np.errstate(over="ignore"):
        met = compare(cells.to_numpy(getattr(cells.dtype, "numpy_dtype", None), na_value=0), number)
    return np.asarray(met & cells.notna().to_numpy())


def _values(cells: pd.Series) -> pa.Array:
    """The cells as numbers, times or booleans where they are such, and otherwise as text."""
    if cells.dtype.kind in "iufbmM":
        return pa.table({"": cells})[0].combine_chunks()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = pa.array(cells.cat.codes, mask=cells.isna().to_numpy())
        return _values(pd.Series(cells.cat.categories)).take(codes)
    starts = range(0, len(cells) or 1, _ROWS_AT_ONCE)
    blocks = (pa.table({"": cells.iloc[at : at + _ROWS_AT_ONCE].astype("str")}) for at in starts)
    return pa.concat_tables(blocks)[0].cast(pa.large_string()).combine_chunks()


def _texts(cells: pd.Series) -> pa.Array:
    values = _values(cells)
    if pa.types.is_timestamp(values.type):
        values = pc.local_timestamp(values).cast(pa.timestamp("s"), safe=False)
    elif cells.dtype.kind == "f":
        # Arrow would write a long identifier with an exponent.
        values = values.cast(pa.int64(), safe=False)
    texts = values.cast(pa.large_string())
    is_ascii = pc.string_is_ascii(_run_together(texts))[0].as_py()
    return pc.ascii_lower(texts) if is_ascii else pc.utf8_lower(texts)


def _run_together(texts: pa.Array) -> pa.Array:
    """All the bytes behind the texts as one text, without a copy."""
    _, ends, data = texts.buffers()
    span = np.frombuffer(ends, np.int64)[[texts.offset, texts.offset + len(texts)]]
    return pa.LargeStringArray.from_buffers(1, pa.py_buffer(span), data)


def _folded(text: str) -> str:
    return str(pc.utf8_lower(text.strip()).as_py())


def _flags(found: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(found.fill_null(False), bool)
