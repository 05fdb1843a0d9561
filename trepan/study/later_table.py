"""Reads a later table as the first one was read, also where only the project knows how."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from trepan.errors import TrepanError
from trepan.export.readings import tested_columns, tidied, with_own_names
from trepan.progress import Progress
from trepan.study.model import LoadedModel
from trepan.study.project.contents import Project, Recipe, TableRecipe
from trepan.study.result import Result
from trepan.study.table import LoadedTable, Overrides, read_table, table_in_memory, with_columns
from trepan.tables.held_back import align, load_like, spaced_like
from trepan.tables.kinds import change_kind
from trepan.tables.reading import load_with_cells
from trepan.tables.table import MISSING_MARKS, NO_HEADER, Doubt, ReadOptions, Table
from trepan.tree.columns import Column, Kind
from trepan.tree.nodes import Tree

_ROLE = "later"


@dataclass(frozen=True, eq=False)
class LaterTable:
    """A later table under the first one's names and kinds, without the columns that it lacks."""

    name: str
    frame: pd.DataFrame
    columns: tuple[Column, ...]
    """The first table's, as far as they are known."""
    options: ReadOptions
    overrides: Overrides
    source: Path | pd.DataFrame
    notices: tuple[str, ...]

    def cells(self, progress: Progress) -> pd.DataFrame:
        """Return all of its own columns, as they are written."""
        if not isinstance(self.source, Path):
            return self.source
        cells = load_with_cells(self.source, ReadOptions(**self.overrides), progress)[1]
        if len(cells) != len(self.frame):
            raise TrepanError(f"{self.name} has changed since it was read. Open it again.")
        return cells

    def loaded(self, progress: Progress, *, with_file: bool = False) -> LoadedTable:
        """Return it ready for a tree. `with_file` keeps its file, if that reads alike."""
        table = None
        if with_file and isinstance(self.source, Path):
            again = read_table(self.source, self.overrides, progress)
            with suppress(KeyError, TypeError, ValueError):
                frame = again.frame[self.frame.columns].astype(self.frame.dtypes)
                table = again if frame.equals(self.frame) else None
        table = table or replace(table_in_memory(self.frame, progress), name=self.name)
        own = [c for c in self.columns if c.name in self.frame and c not in table.columns]
        return with_columns(table, own, progress)


@dataclass(frozen=True, eq=False)
class LaterRows:
    """A later table with the saved work, and with the model if that is at hand."""

    table: LaterTable
    label: str | None
    model: LoadedModel | None
    askable: Any
    """Whether the model answers for each row."""
    project: Project
    result: Result

    @property
    def caption(self) -> str:
        """Which model and tables a chart is about."""
        source = self.result.timeline.run.provenance
        return f"{source.model.name}. Then: {source.table.name}. Now: {self.table.name}."


def read_later(
    source: Any,
    overrides: Overrides,
    tree: Tree,
    recipe: Recipe,
    first: LoadedTable | None,
    progress: Progress,
) -> LaterTable:
    """Read a file or a frame for a tree. It needs only the columns that the tree tests."""
    overrides = {name: value for name, value in overrides.items() if value is not None}
    chosen = dict(recipe.table.overrides) if isinstance(recipe.table, TableRecipe) else {}
    forced = [name for name, reading in tree.readings.items() if reading.forced]
    forced += [name for name, kind in chosen.pop("kinds", {}).items() if kind is Kind.NUMBER]
    forced += [name for name, column in recipe.columns.items() if column.kind is Kind.NUMBER]
    if first:
        kinds = dict.fromkeys([*forced, *first.converted], Kind.NUMBER)
        like = replace(first.source, frame=first.frame)
    else:
        kinds = dict.fromkeys(forced, Kind.NUMBER)
        like = Table(_stand_in(tree, recipe.label), Path(), ReadOptions())
    like = replace(like, options=replace(like.options, kinds=kinds))
    optional = set(like.frame.columns) - set(tree.root.tested_columns)
    if isinstance(source, str | os.PathLike):
        source = Path(source).absolute()
        progress(f"Reading {source.name}", None)
        if any(reading.decimal == "," for reading in tree.readings.values()):
            chosen.setdefault("decimal", ",")
        table, overrides = _read(source, like, overrides, chosen, optional, bool(first), progress)
    else:
        table = table_in_memory(source, progress).source
        source, rows = table.frame, _tidied(tree, table.frame, like.frame)
        for name in kinds.keys() & set(rows.columns):
            rows = change_kind(rows, name, Kind.NUMBER).frame
        aligned = align(rows, like.frame, optional=optional, role=_ROLE, remark_on_extra=False)
        table = Table(aligned.frame, Path("the later table"), table.options, aligned.notices)
    if table.frame.empty:
        raise TrepanError(f"{table.path.name} has no rows. Choose another table.")
    empty = [n for n in optional if table.frame[n].isna().all() and _is_filled(n, first)]
    plain = (Column(c.name, c.kind, c.special_values) for c in tree.columns)
    columns, frame = first.columns if first else tuple(plain), table.frame.drop(columns=empty)
    for column in (c for c in tree.columns if not first and c.values and c.name in frame):
        frame[column.name] = spaced_like(frame[column.name], column.values)
    name = table.path.name
    return LaterTable(name, frame, columns, table.options, overrides, source, table.notices)


def _is_filled(name: str, first: LoadedTable | None) -> bool:
    return not first or bool(first.frame[name].notna().any())


def _read(
    path: Path,
    like: Table,
    given: Overrides,
    chosen: Overrides,
    optional: set[str],
    in_order: bool,
    progress: Progress,
) -> tuple[Table, Overrides]:
    """What was `chosen` for the first file's form is tried only if this one's cannot be guessed."""
    kept = {name: chosen[name] for name in ("missing_marks", "unclear_rows") if name in chosen}
    attempts = [kept, chosen] if chosen != kept else [kept]
    errors: list[TrepanError] = []
    # Without a header, a first row of words would pass for one.
    for attempt in reversed(attempts) if chosen.get("header_row") == NO_HEADER else attempts:
        options = ReadOptions(**{**attempt, **given})
        try:
            table = load_like(path, like, options, progress, optional, _ROLE, in_order=in_order)
        except TrepanError as error:
            errors.append(error)
            continue
        return table, {**attempt, **given, "kinds": table.options.kinds}
    raise next((error for error in errors if not isinstance(error, Doubt)), errors[0])


def _stand_in(tree: Tree, label: str | None) -> pd.DataFrame:
    """One row of the kinds that the tree knows. An empty cell leaves the kind to the reader."""
    known: dict[str, Any] = {c.name: 0 for c in tree.columns if c.kind is Kind.NUMBER}
    known |= {c.name: c.values[0] for c in tested_columns(tree) if c.values and c.name not in known}
    names = [*(column.name for column in tree.columns), *filter(None, [label])]
    unknown = pd.Series([None], dtype="Int64")
    return pd.DataFrame({name: [known[name]] if name in known else unknown for name in names})


def _tidied(tree: Tree, rows: pd.DataFrame, first: pd.DataFrame) -> pd.DataFrame:
    """Another program's rows, without the blanks and marks that Trepan's reader would drop."""
    rows = tidied(tree, with_own_names(tree, rows)).infer_objects()
    for name in rows.select_dtypes(["object", "str"]).columns.intersection(first.columns):
        known = set(first[name].dropna().unique())
        odd = (v for v in rows[name].unique() if isinstance(v, str) and v not in known)
        if name not in tree.root.tested_columns and (bare := {v: v.strip() for v in odd}):
            gaps = {"", *MISSING_MARKS} - known
            cells = rows[name].astype(object).map(lambda v, bare=bare: bare.get(v, v))
            rows[name] = cells.mask(cells.isin(gaps)).infer_objects()
            if first[name].count() and first[name].dtype.kind in "iuf":
                rows[name] = pd.to_numeric(rows[name], errors="coerce").fillna(rows[name])
                rows[name] = rows[name].infer_objects()
    return rows
