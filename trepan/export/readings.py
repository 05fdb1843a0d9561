"""Carries the way that a tree's table was read to rows that another program has loaded.

Trepan tidies a file as it reads: " rent" becomes "rent", and "?" a missing cell. Other programs
leave those, and make 7 of "007" instead. A `Reading` holds what a tested column needs to undo both.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.export import cells
from trepan.frames import as_pandas
from trepan.tables.as_written import Notation, Spelling, codes_in, notation_in, spellings_in
from trepan.tables.cells import NO_NUMBER
from trepan.tables.numerals import OTHER_MARK
from trepan.tables.table import MISSING_MARKS
from trepan.tree.columns import Kind, Reading
from trepan.tree.conditions import Condition, Value
from trepan.tree.nodes import Tree

# What pandas.read_csv makes NaN of, by its documentation.
_NAN_IN_PANDAS = (
    *("#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y"), "true")
_BOOLEANS |= dict.fromkeys(("false", "f", "no", "n"), "false")
# How databases write a float column's NaN, where SQL must compare that column as text.
_NAN_AS_TEXT = ("NaN", "nan", "-nan")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Numbers as every program writes them.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# From here on, a program that loads a code as a float may lose digits of it.
_LONG_CODE = 1e15


@dataclass(frozen=True)
class TestedColumn:
    """A column that a tree tests, with its conditions and the way its cells were written."""

    name: str
    holds: str
    """"numbers", or categories that are "codes", "booleans", "text" or "anything"."""
    conditions: tuple[Condition, ...]
    reading: Reading

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """What the tree compares it with."""
        return tuple(dict.fromkeys(value for each in self.conditions for value in each.values))


def tested_columns(tree: Tree) -> list[TestedColumn]:
    """Return the columns that the tree tests, in the table's order."""
    compared: dict[str, list[Condition]] = {}
    for condition in (each for test in tree.root.tests for each in test.conditions):
        compared.setdefault(condition.column, []).append(condition)
    return [
        TestedColumn(
            column.name,
            "numbers" if column.kind is Kind.NUMBER else _holds(compared[column.name]),
            tuple(compared[column.name]),
            tree.readings.get(column.name)
            or Reading(marks=("",) if column.kind is Kind.NUMBER and column.has_empty else ()),
        )
        for column in tree.columns
        if column.name in compared
    ]


def _holds(conditions: Collection[Condition]) -> str:
    names = {str: "text", bool: "booleans", int: "codes", float: "codes"}
    kinds = {
        next((name for kind, name in names.items() if isinstance(each, kind)), "anything")
        for condition in conditions
        for each in condition.values
    }
    return kinds.pop() if len(kinds) == 1 else "anything"


KnownReadings = dict[tuple[str, str, str], Reading]
"""Those found so far in one table. A run has many trees, and each reading takes a pass over it."""


def with_readings(
    tree: Tree,
    table: pd.DataFrame,
    forced: Collection[str] = (),
    known: KnownReadings | None = None,
) -> Tree:
    """The tree, with a reading for each tested column of `table` that needs one.

    `forced` names the text columns that have been made numbers since the table was read.
    """
    notation, spellings = notation_in(table), spellings_in(table) or {}
    if notation and forced:
        decimals = {name: notation.numerals.get(name, ".")[0] for name in forced}
        numerals = {name: (mark, OTHER_MARK[mark]) for name, mark in decimals.items()}
        notation = replace(
            notation, numerals={**notation.numerals, **numerals}, forced=[*notation.forced, *forced]
        )
    readings, known = {}, {} if known is None else known
    for column in tested_columns(tree):
        name, written = column.name, spellings.get(column.name, [])
        key = name, column.holds, "" if column.holds == "numbers" else repr(column.values)
        if key in known:
            reading = known[key]
        elif column.holds == "numbers" or table[name].dtype.kind in "iuf":
            reading = _of_numbers(column, table[name], written, notation)
        else:
            endings = notation.endings if notation and name == table.columns[-1] else ()
            reading = _of_categories(column, table[name], written, notation, endings)
        known[key] = reading
        namesakes = (
            other for other in table.columns if other != name and other.lower() == name.lower()
        )
        reading = replace(reading, twin=next(namesakes, ""))
        if notation:
            header = [text for own, text in notation.header if own == name]
            reading = replace(
                reading,
                written_name=header[0] if header and header[0] != name else "",
                twin=f"{name}.1" if len(header) > 1 else reading.twin,
                quoted=notation.has_padded_quotes,
            )
        if reading.options:
            readings[name] = reading
    return replace(tree, readings=readings)


def with_usual_readings(tree: Tree) -> Tree:
    """Return the tree with default readings, where it has none and its table is not at hand."""
    tested = [each for each in tested_columns(tree) if each.holds != "numbers"]
    usual = {
        each.name: Reading(
            marks=tuple(mark for mark in ("", *MISSING_MARKS) if mark not in each.values),
            trimmed=all(str(value) == str(value).strip() for value in each.values),
        )
        for each in tested
    }
    return replace(tree, readings=usual)


def _of_numbers(
    column: TestedColumn,
    numbers: "pd.Series[Any]",
    written: list[Spelling],
    notation: Notation | None,
) -> Reading:
    """Only the marks that occur are kept, since any other text among numbers gives an error."""
    if notation is None:
        # Another program has read the file. R and many others write a gap as NA.
        notation, written = Notation(), [(None, "NA")] if numbers.hasnans else []
    gaps = sorted({text.strip(" ") for value, text in written if value is None})
    chosen = {mark.lower() for mark in notation.marks}
    bare = {gap: gap.strip(cells.BLANKS) for gap in gaps}
    # A stray word is missing too, but it may be about a person.
    marks = [g for g in gaps if bare[g].lower() in {"", *chosen} or re.match(NO_NUMBER, bare[g])]
    # A mark such as -999 would pass for a number with no error.
    marks += [mark for mark in notation.marks if re.search(r"\d", mark)]
    marks += _NAN_AS_TEXT if column.holds == "anything" else ()
    decimal, thousands = notation.numerals.get(column.name, (".", ""))
    needs_marks = marks or numbers.hasnans or column.holds != "numbers"
    return Reading(
        marks=tuple(dict.fromkeys(["", *marks])) if needs_marks else (),
        decimal=decimal,
        thousands=thousands,
        whole=thousands == "." and bool((numbers.dropna() % 1 == 0).all()),
        forced=column.name in notation.forced,
    )


def _of_categories(
    column: TestedColumn,
    values: "pd.Series[Any]",
    written: list[Spelling],
    notation: Notation | None,
    endings: Sequence[str],
) -> Reading:
    categories = pd.Series(values.dropna().unique().tolist(), dtype=object)
    holds = pd.api.types.infer_dtype(categories)
    if holds not in ("string", "boolean", "integer", "floating", "empty"):
        return Reading()
    usual = notation.marks if notation else (*MISSING_MARKS, "None") if values.hasnans else ()
    untidy = [(text.strip(" "), value) for value, text in written]
    ended = [*untidy, ("", None), *((str(value), str(value)) for value in column.values)]
    untidy += [(text + ending, value) for text, value in ended for ending in endings]
    marks = ["", *usual, *(text for text, value in untidy if value is None)]
    known = set(categories)
    reading = Reading(marks=tuple(dict.fromkeys(m for m in marks if m not in known)), trimmed=True)
    if holds != "string":
        return reading
    if any(text != text.strip(cells.BLANKS) for text in known):
        return replace(reading, trimmed=False)
    # The numbers behind an SPSS or Stata file's labels are not what the labels say.
    is_labelled = column.name in codes_in(values)
    converted = None if is_labelled else _converted(column.values, categories)
    spellings = [(text, value) for text, value in untidy if value and value in column.values]
    may_be_floats = converted is not None and any(text[0].isdigit() for text in known if text)
    nans = [nan for nan in _NAN_AS_TEXT if may_be_floats and nan not in {*known, *reading.marks}]
    return replace(
        reading,
        marks=(*reading.marks, *nans),
        spellings=tuple(dict.fromkeys(s for s in spellings + (converted or []) if s[0] != s[1])),
        convertible=converted is not None,
        nan_for=_nan_for(column, known, written, values.hasnans) if notation else (),
    )


def _converted(
    tested: Collection[Value], categories: "pd.Series[Any]"
) -> list[tuple[str, str]] | None:
    """How the tested categories read as numbers, booleans or dates.

    None where no program would convert the column, or where that would merge two categories.
    """
    if all(_DAY.fullmatch(text) for text in categories):
        return [(f"{day} 00:00:00", str(day)) for day in tested]
    if all(text.lower() in _BOOLEANS for text in categories):
        words = {text: _BOOLEANS[text.lower()] for text in categories}
        if len(set(words.values())) < len(words):
            return None
        digits = {"true": "1", "false": "0"}
        kept = [(word, text) for text, word in words.items() if text in tested]
        return kept + [(digits[word], text) for word, text in kept]
    numbers = {text: float(text) for text in categories if _NUMBER.fullmatch(text)}
    counts, spellings = Counter(numbers.values()), []
    for text in map(str, tested):
        if (number := numbers.get(text)) is None:
            continue
        if counts[number] > 1 or abs(number) >= _LONG_CODE:
            return None
        if number.is_integer():
            spellings.append((f"{number:.0f}", text))
        spellings.append((str(number), text))
    return spellings if numbers else None


def _nan_for(
    column: TestedColumn, known: set[str], written: list[Spelling], has_gaps: bool
) -> tuple[str, ...]:
    # pandas leaves a padded " None" alone.
    padded = {value for value, _ in written} - {value for value, text in written if value == text}
    lost = [word for word in _NAN_IN_PANDAS if word in known and word not in padded]

    def outcomes(word: str) -> tuple[bool, ...]:
        return tuple(each.holds(word) for each in column.conditions)

    # One word stands for all that the tree treats alike.
    as_gap = tuple(each.holds_when_empty for each in column.conditions)
    words = {outcomes(word): word for word in lost} | ({as_gap: ""} if has_gaps else {})
    return tuple(words.values()) if words.keys() - {as_gap} else ()


def reader_of(tree: Tree, column: TestedColumn) -> cells.CellReader:
    """Return the reader of the column's cells, the same that a Python export carries."""
    # Without a reading, nothing is known of the categories that the tree does not test.
    is_known = column.holds == "numbers" or column.name in tree.readings
    holds = column.holds if is_known else "anything"
    return cells.CellReader(column.name, holds, **column.reading.options)


def frame_of(tree: Tree, rows: list[dict[object, object]]) -> pd.DataFrame:
    """Return dicts as a frame of objects, since one empty cell would round long codes to floats."""
    try:
        for column in tested_columns(tree):
            with suppress(KeyError):
                reader_of(tree, column).cell_in(rows[0])
    except ValueError as error:
        raise TrepanError(str(error)) from error
    return pd.DataFrame(rows, dtype=object)


def with_own_names(tree: Tree, rows: Any) -> Any:
    """Return the rows with any padded column names replaced by the tree's."""
    if not isinstance(rows := as_pandas(rows), pd.DataFrame):
        return rows
    keys: list[object] = list(rows.columns)
    own = {column.name for column in tree.columns}
    names = {key: str(key).strip(cells.BLANKS) for key in keys if key not in own}
    names = {key: name for key, name in names.items() if name in own and name not in keys}
    names |= {reader_of(tree, each).key_in(keys): each.name for each in tested_columns(tree)}
    return rows.rename(columns={key: name for key, name in names.items() if str(key) != name})


def tidied(tree: Tree, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with their tested cells as Trepan would have read them."""
    rows = rows.copy(deep=False)
    for column in tested_columns(tree):
        if column.name not in rows.columns:
            continue
        reader, values = reader_of(tree, column), rows[column.name]
        if reader.nan_for and (notation_in(rows) or values.isin(set(reader.nan_for)).any()):
            # These rows' loader has kept the words, so a NaN is an empty cell.
            reader.nan_for = ()
        may_mislead = reader.holds == "text" or reader.whole or reader.missing_numbers
        if values.dtype.kind in "iufb" and not (may_mislead or reader.nan_for):
            continue
        try:
            rows[column.name] = pd.Series(_read(reader, values), rows.index, dtype=object)
        except ValueError as error:
            raise TrepanError(str(error)) from error
    return rows


def _read(reader: cells.CellReader, values: "pd.Series[Any]") -> Any:
    # Each different cell is read once, unless None and NaN must be told apart.
    if reader.nan_for:
        return [reader.read(cell) for cell in values.tolist()]
    codes, distinct = pd.factorize(values)
    return np.fromiter([*map(reader.read, distinct), None], object)[codes]
