"""Sequences, a series or pairs of strings, from the cells of a table as they are written."""

import re
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from trepan.engine.arrays import Floats
from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.sequences.samples import AUTOMATON_SAMPLES, PAIR_SAMPLES, sample_columns
from trepan.sequences.symbols import SEPARATORS, Events, sequences_in
from trepan.tables.kinds import change_kind
from trepan.tables.reading import load_cells
from trepan.tables.table import MISSING_MARKS, Doubt, ReadOptions
from trepan.tree.columns import Kind
from trepan.wording import closest, counted, excerpt, excerpts

LAYOUTS = {
    "One sequence a row": ("sequence", "label"),
    "One event a row": ("case", "order", "event", "label"),
    "A series of numbers": ("series", "order"),
}
"""The roles that columns have in each."""
OPTIONAL_ROLES = ("label", "order")
_NAMED_LIKE = {
    "sequence": "sequence|string|trace|path|word",
    "case": r"case|customer|user|session|patient|\bid\b",
    "order": "order|step|time|date|day|position",
    "event": "event|activit|action",
    "label": "label|class|outcome|target|result",
}
_FRACTION, _DATE = r"\W?[\d, ]*[.,]\d+([eE][-+]?\d+)?", r"\d{1,4}[-./]\d\d?[-./]\d{1,4}([ T].*)?"

Roles = Mapping[str, str | None]
"""The column in each role of one of the `LAYOUTS`."""


def layouts_with(roles: Roles) -> list[str]:
    """Return the layouts that have each role with a column, or refuse if there is none."""
    given = [role for role, column in roles.items() if column is not None]
    if fitting := [name for name, own in LAYOUTS.items() if {*given} <= {*own}]:
        return fitting
    raise TrepanError(f"No table has {excerpts(given)} together. Name fewer columns.")


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table whose cells are text, so that 007 keeps its zeros and "NA" is a word."""

    name: str
    cells: pd.DataFrame
    options: ReadOptions
    path: Path | None = None
    notices: tuple[str, ...] = ()

    @staticmethod
    def read(path: Path, sheet: str | None, header: int | None, progress: Progress) -> "TextTable":
        """Read a table file. `header` is the row of names: 0 for none, or None for a guess."""
        options = ReadOptions(header_row=header, sheet=sheet, unclear_rows="keep")
        table = load_cells(path, options, progress)
        cells = table.frame.astype("str").fillna("")
        return TextTable(path.name, cells, table.options, path, table.notices)

    @staticmethod
    def sample(name: str) -> "TextTable":
        """Return one of the samples."""
        cells, title = pd.DataFrame(sample_columns(name)), (AUTOMATON_SAMPLES | PAIR_SAMPLES)[name]
        return TextTable(title, cells, ReadOptions())

    @property
    def columns(self) -> list[str]:
        """Their names."""
        return list(self.cells.columns)

    def text(self, column: str | None) -> "pd.Series[str]":
        """Return a column's cells, without spaces at their ends."""
        if column not in self.cells:
            way_out = closest(column, self.columns) or f" It has {excerpts(self.columns, 12)}."
            raise TrepanError(f"{self.name} has no column {excerpt(column)}.{way_out}")
        return self.cells[str(column)].str.strip()

    def pair_columns(self, left: str | None = None, right: str | None = None) -> list[str | None]:
        """Return these two columns, with the first free ones in place of None."""
        free = (name for name in self.columns if name not in (left, right))
        return [next(free, None) if name is None else name for name in (left, right)]

    def pairs(self, left: str | None = None, right: str | None = None) -> list[tuple[str, str]]:
        """Return the cells of two columns, by default the first two, but not of blank rows."""
        if len({*(names := self.pair_columns(left, right))} - {None}) < 2:
            raise TrepanError("Pairs need two columns: what is given, and what it turns into.")
        sides = map(self.text, names)
        return [pair for pair in zip(*sides, strict=True) if any(pair)]

    def guessed_roles(self, given: Roles | None = None, layout: str | None = None) -> Roles:
        """Return the `given` roles, with a likely column for each other role of their layout."""
        given = {role: column for role, column in (given or {}).items() if column is not None}
        named = {
            role: [c for c in self.columns if re.search(words, c.replace("_", " "), re.IGNORECASE)]
            for role, words in _NAMED_LIKE.items()
        }
        fractions, dates = (
            [c for c in self.columns if self.text(c)[:200].str.fullmatch(form).mean() > 0.5]
            for form in (_FRACTION, _DATE)
        )
        named["order"] += dates
        fitting = layouts_with(given)
        is_log = named["case"] and named["event"]
        is_series = fractions and not (named["label"] or named["sequence"] or is_log)
        signs = zip(LAYOUTS, (True, is_log, is_series), strict=True)
        likely = [name for name, sign in signs if sign and name in fitting]
        roles: dict[str, str | None] = dict(given)
        wanted = LAYOUTS[layout or (likely or fitting)[-1]]
        for role in wanted:
            likeliest = (c for c in named.get(role, fractions) if c not in roles.values())
            roles[role] = roles.get(role) or next(likeliest, None)
        for role in (role for role in wanted if roles[role] is None and role != "order"):
            free = [name for name in self.columns if name not in roles.values()]
            roles[role] = free[-(role in ("label", "series"))] if free else None
        return roles

    def sequences(
        self, roles: Roles, progress: Progress = unwatched
    ) -> tuple[list[Events], list[str] | None, list[str]]:
        """Return the sequences, any labels, and sentences on how they were read."""
        if lacking := [r for r, column in roles.items() if not (column or r in OPTIONAL_ROLES)]:
            fault = f"No column is chosen for the {lacking[0]}. Choose one."
            raise TrepanError(" ".join((fault, *self.notices)))
        labels = None if roles["label"] is None else self.text(roles["label"])
        if "case" in roles:
            found, labels = self._cases(roles, labels)
            notices = [] if roles["order"] else ["Events are taken in the order of the rows."]
        else:
            found, notices = _split(self.text(roles["sequence"]), progress)
        if labels is not None and (empty := int((labels == "").sum())):
            notices.append(f"Left out for having no label: {counted(empty, 'sequence')}.")
            found, labels = found[labels != ""], labels[labels != ""]
        if empty := int((found.map(len) == 0).sum()):
            notices.append(f"Taken as the empty sequence: {counted(empty, 'empty cell')}.")
        return sequences_in(found), None if labels is None else labels.tolist(), notices

    def _cases(self, roles: Roles, labels: "pd.Series[str] | None") -> tuple[Any, Any]:
        cases, events = self.text(roles["case"]), self.text(roles["event"])
        if (blank := np.flatnonzero((cases == "") | (events == ""))).size:
            raise TrepanError(f"Row {blank[0] + 1:,} lacks its case or its event. Fill it in.")
        found = events.take(self._order(roles["order"])).astype(object).groupby(cases).agg(tuple)
        if labels is None:
            return found, None
        given = labels[labels != ""].groupby(cases)
        if (mixed := given.nunique() > 1).any():
            raise TrepanError(
                f'The case {excerpt(mixed.idxmax())} has several values in "{labels.name}", and a '
                "sequence has one label. Choose another column, or keep it in the last row only."
            )
        return found, given.first().reindex(found.index, fill_value="")

    def series(self, roles: Roles) -> Floats:
        """Return a column's numbers in their order, without empty cells."""
        order = self._order(roles["order"])
        if roles["order"] and len(again := (days := self.text(roles["order"]))[days.duplicated()]):
            raise TrepanError(
                f'"{days.name}" holds {excerpt(again.iloc[0])} twice, as if of several series. '
                "Keep the rows of one, or choose no column for the order."
            )
        cells = self.text(roles["series"])
        numbers = _numbers(cells)
        is_gap = cells.isin(("", ".", *MISSING_MARKS))
        if len(odd := cells[~is_gap & ~np.isfinite(numbers)]):
            raise TrepanError(
                f'"{cells.name}" holds {excerpt(odd.iloc[0])}, which is no number. Correct it, or '
                "choose another column."
            )
        return np.asarray(numbers.take(order).dropna(), np.float64)

    def _order(self, column: str | None) -> Any:
        """The rows' positions, by a column of numbers or dates. Equal ones stay as they stand."""
        if column is None:
            return np.arange(len(self.cells))
        cells = self.text(column)
        if (numbers := _numbers(cells)).notna().all():
            return np.argsort(numbers.to_numpy(), kind="stable")
        orders = []
        for layout in ("ISO8601", *_day_layouts(cells.iloc[0])):
            dates = pd.to_datetime(cells, errors="coerce", format=layout, utc=True)
            if dates.notna().all():
                orders.append(np.argsort(dates.dt.tz_convert(None).to_numpy(), kind="stable"))
        if orders and all((each == orders[0]).all() for each in orders):
            return orders[0]
        fault = "dates with the day or the month first" if orders else "neither numbers nor dates"
        raise TrepanError(
            f'"{column}" holds {fault}, so the order is not clear. Write dates as 2024-12-31 in '
            "every row, or choose no column for the order."
        )


def _numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """As Trepan reads any column of numbers. A cell that is none becomes NaN."""
    try:
        changed = change_kind(cells.to_frame(), str(cells.name), Kind.NUMBER)
    except Doubt:
        raise
    except TrepanError:  # None of them is a number.
        return pd.Series(np.nan, cells.index)
    return changed.frame.iloc[:, 0].astype(float)


def _day_layouts(example: str) -> set[str]:
    """The layouts that a date may have, unless its year comes first."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = {guess_datetime_format(example, dayfirst=first) or "%Y" for first in (False, True)}
    return {layout for layout in found if not layout.startswith("%Y")}


def _split(cells: "pd.Series[str]", progress: Progress) -> tuple[Any, list[str]]:
    """Events where many cells have a separator between two others, and otherwise characters."""
    some = cells.iloc[:: len(cells) // 1_000 + 1]
    if some.str.fullmatch(r"\[[^\[\]]*\]").all():  # As pandas writes a list.
        cells = cells.str[1:-1].str.replace(r"""['"][\s,]+['"]""", "→", regex=True)
        mark = next((each for each in "→," if cells.str.contains(each).any()), " ")
        return _parts(cells.str.strip("'\""), mark, progress), [
            "Each cell is read as a list of events."
        ]
    for mark in (*SEPARATORS, " "):
        is_edge = some.str.startswith(mark).mean() > 0.05
        if (_parts(some, mark, progress).map(len) > 1).mean() > 0.2 and not is_edge:
            notice = f'Each cell is read as events with "{mark}" between them.'
            return _parts(cells, mark, progress), [notice]
    return cells.astype(object).map(tuple), ["Each character is a symbol."]


def _parts(cells: "pd.Series[str]", mark: str, progress: Progress) -> Any:
    """Equal events share one text, since there may be millions."""
    found = []
    for at, cell in enumerate(cells):
        if not at % 1_000:
            progress("Reading the sequences", at / len(cells))
        parts = map(str.strip, cell.split(mark.strip() or None))
        found.append(tuple(map(sys.intern, filter(None, parts))))
    return pd.Series(found, cells.index)
