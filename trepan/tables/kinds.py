"""Each column's kind: proposing one, and changing it in a table that is already loaded."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from trepan.errors import TrepanError
from trepan.tables import numerals
from trepan.tables.as_written import codes_in
from trepan.tables.cells import ColumnReader, zeros_and_ones
from trepan.tables.converting import own_decimal
from trepan.tables.numerals import DATE, looks_like_number
from trepan.tree.columns import Column, Kind
from trepan.wording import closest, excerpt

# Enough rows to tell an identifier from a category, however long the table is.
SAMPLE_ROWS = 20_000
# In fewer rows, all values can differ by chance.
FEWEST_TO_JUDGE = 20

_UNNAMED = re.compile(r"(column |Unnamed: )\d+|index|row ?(names|number|no)?|#", re.IGNORECASE)
_IS_IDENTIFIER = "It is an identifier"
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|key|uuid)$|^id[\W_])|[a-z]I[Dd]$")


@dataclass(frozen=True)
class Proposal:
    """A column with the kind that Trepan proposes for it."""

    column: Column
    reason: str = ""
    """Why the column is proposed as ignored."""

    @property
    def is_identifier(self) -> bool:
        """Whether it is ignored because it names each row, as a customer number does."""
        return self.reason.startswith(_IS_IDENTIFIER)


def propose_columns(
    frame: pd.DataFrame, chosen: Mapping[str, Kind] | None = None
) -> tuple[Proposal, ...]:
    """A kind for each column, in the table's order. Kinds that the user has `chosen` stand."""
    chosen = chosen or {}
    return tuple(
        Proposal(Column(name, chosen[name])) if name in chosen else _propose(name, values)
        for name, values in ((str(label), values) for label, values in frame.items())
    )


def holds_numbers(values: pd.Series) -> bool:
    """Return whether the column's type is numeric. Booleans are not."""
    return types.is_numeric_dtype(values) and not types.is_bool_dtype(values)


def _propose(name: str, values: pd.Series) -> Proposal:
    if reason := _reason_to_ignore(name, values):
        return Proposal(Column(name, Kind.IGNORED), reason)
    return Proposal(Column(name, Kind.NUMBER if holds_numbers(values) else Kind.CATEGORY))


def _reason_to_ignore(name: str, values: pd.Series) -> str:
    sample = _sample(values)
    if sample.nunique() < 2:
        # A rare value can hide from the sample.
        distinct = values.nunique()
        if distinct == 0:
            return "Every cell is empty."
        if distinct == 1 and not values.hasnans:
            return "Every row has the same value."
    if holds_numbers(values):
        return _reason_to_ignore_numbers(name, values, sample)
    if values.dtype.kind in "mM":
        return "It holds dates or times."
    return _reason_to_ignore_text(sample.astype("str"))


def _sample(values: pd.Series) -> pd.Series:
    """Filled cells from the whole length of the column."""
    if len(values) <= SAMPLE_ROWS:
        return values.dropna()
    # At random, since even steps would fall in with a table that repeats itself.
    rows = np.random.default_rng(0).choice(len(values), SAMPLE_ROWS, replace=False)
    sample = values.iloc[np.sort(rows)].dropna()
    return sample if len(sample) >= FEWEST_TO_JUDGE else values.dropna().iloc[:SAMPLE_ROWS]


def _reason_to_ignore_numbers(name: str, values: pd.Series, sample: pd.Series) -> str:
    if len(sample) < 3 or not sample.is_unique or (sample % 1 != 0).any():
        return ""
    if _IDENTIFIER.search(name):
        return f"{_IS_IDENTIFIER}: every row has its own value."
    # pandas and R write the row numbers that a filter or a shuffle has left, under no name.
    if name in ("", "Unnamed: 0"):
        return "It numbers the rows."
    if values.hasnans or not (len(values) >= FEWEST_TO_JUDGE or _UNNAMED.fullmatch(name)):
        return ""
    counting = np.arange(len(values)) + values.iloc[0]
    return "It numbers the rows." if counting[0] in (0, 1) and (values == counting).all() else ""


def _reason_to_ignore_text(sample: pd.Series) -> str:
    if sample.str.fullmatch(DATE).mean() >= 0.9:
        return "It holds dates or times."
    distinct = sample.nunique()
    if len(sample) < FEWEST_TO_JUDGE or distinct <= len(sample) / 2:
        return ""
    if sample.iloc[:200].map(looks_like_number).mean() >= 0.9 and not sample.str.isdigit().all():
        return "It holds amounts written as text. Make it a number to use it."
    if sample.str.count(" ").mean() >= 3:
        return "It is free text: few rows share a value."
    if distinct >= 0.95 * len(sample):
        return f"{_IS_IDENTIFIER}: nearly every row has its own value."
    return "Most of its values occur only once." if distinct > 100 else ""


@dataclass(frozen=True, eq=False)
class ChangedFrame:
    """A frame after a change, with sentences on what the change did."""

    frame: pd.DataFrame
    notices: tuple[str, ...] = ()


def change_kind(
    frame: pd.DataFrame, name: str, kind: Kind, decimal: str | None = None
) -> ChangedFrame:
    """A frame whose column can serve as `kind`. The given frame stays as it is.

    Only text and booleans that become numbers change their values, and value labels then give
    their codes. Numbers that become categories stay numbers, since that is what the model is
    used to. `decimal` is the table's mark.
    """
    if name not in frame.columns:
        raise TrepanError(f"The table has no column {excerpt(name)}.{closest(name, frame.columns)}")
    values = frame[name]
    if kind is not Kind.NUMBER or holds_numbers(values):
        return ChangedFrame(frame)
    changed, notices = frame.copy(deep=False), list[str]()
    if pd.api.types.infer_dtype(values) == "boolean":
        changed[name] = zeros_and_ones(values)
    else:
        if codes := codes_in(frame).get(name):
            values = values.map({label: str(code) for label, code in codes.items()})
            decimal = "."
        cells = pa.table({name: values.astype("str")})[0].cast(pa.string())
        rows = np.arange(1, len(values) + 1)
        reader = ColumnReader(name, rows, kind=kind, notices=notices)
        reader.decimal = decimal or own_decimal(name, cells)
        changed[name] = reader.read(cells).to_numpy()
    return ChangedFrame(changed, tuple(notices))


def with_special_values(column: Column, typed: str, decimal: str | None = None) -> Column:
    """The column with the special values that the user typed, such as "−999; 9999"."""
    parts = re.split(r"[;\s]+|,(?=\s)" if decimal == "," else r"[;,\s]+", typed)
    values = set()
    for part in filter(None, parts):
        text, mark = pa.array([part]), "," if "," in part else "."
        is_number = numerals.are_numbers(text, mark)[0]
        value = float(numerals.plain(text, mark)[0].as_py()) if is_number else math.nan
        if not math.isfinite(value):
            raise TrepanError(
                f"{excerpt(part)} is not a number. Give special values such as -999; 9999."
            )
        values.add(value)
    if values and column.kind is not Kind.NUMBER:
        raise TrepanError(
            f"Only a number column has special values. Make {excerpt(column.name)} a number first."
        )
    return Column(column.name, column.kind, tuple(sorted(values)))
