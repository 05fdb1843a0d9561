"""A second table as the held-back rows of the first."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tables.as_written import codes_in
from trepan.tables.cells import folded
from trepan.tables.kinds import ChangedFrame, holds_numbers, propose_columns
from trepan.tables.profile import as_text
from trepan.tables.reading import load_table, preview_table
from trepan.tables.table import GUESS, MISSING_MARKS, NO_HEADER, Doubt, ReadOptions, Table
from trepan.tree.columns import Kind
from trepan.wording import closest, counted, excerpt, excerpts


def load_held_back(
    path: Path,
    first: Table,
    options: ReadOptions = GUESS,
    progress: Progress = unwatched,
    *,
    optional: Collection[str] = (),
) -> Table:
    """Read a second table as the first was read, and `align` it."""
    table = load_like(path, first, options, progress, optional, "held-back")
    return replace(table, options=replace(table.options, kinds=options.kinds))


def load_like(
    path: Path,
    first: Table,
    options: ReadOptions,
    progress: Progress,
    optional: Collection[str],
    role: str,
    *,
    in_order: bool = True,
) -> Table:
    """Do the same for any `role`. Unless `first` has all columns `in_order`, only names match."""
    if options.missing_marks is None and first.options.missing_marks not in ((), MISSING_MARKS):
        options = replace(options, missing_marks=first.options.missing_marks)
    head = preview_table(path, options, 1, progress)
    names = list(head.frame.columns)
    by_position = in_order and NO_HEADER in (head.options.header_row, first.options.header_row)
    if by_position and len(names) != first.frame.shape[1]:
        raise Doubt(
            f"{path.name} has {counted(len(names), 'column')} and {first.path.name} has "
            f"{first.frame.shape[1]:,}. Without names in both they are matched by position, so "
            "give them the same columns, or choose the header row."
        )
    ours = (
        dict(zip(names, first.frame.columns, strict=True))
        if by_position
        else _matched(names, list(first.frame.columns))
    )
    # Codes must stay as they are written, even if none in this file has a leading zero or a letter.
    # Columns that will be left out should raise no doubts.
    kinds = {name: Kind.IGNORED for name in names if name not in ours}
    for name, our_name in ours.items():
        if _holds(first.frame[our_name]) == "text":
            kinds[name] = Kind.CATEGORY
        elif first.options.kinds.get(our_name) is Kind.NUMBER:
            kinds[name] = Kind.NUMBER
    table = load_table(path, replace(options, kinds=kinds | dict(options.kinds)), progress)
    frame, notices = table.frame, table.notices
    if by_position:
        frame = frame.rename(columns=ours)
        notices += (f"The columns were matched to those of {first.path.name} by position.",)
    aligned = align(frame, first.frame, optional=optional, role=role, remark_on_extra=in_order)
    return replace(table, frame=aligned.frame, notices=notices + aligned.notices)


def align(
    second: pd.DataFrame,
    first: pd.DataFrame,
    *,
    optional: Collection[str] = (),
    role: str = "held-back",
    remark_on_extra: bool = True,
) -> ChangedFrame:
    """Return `second` with the columns of `first`: their names, order and kinds.

    Columns in `optional`, such as the label, may be absent. They are then all missing.
    `role` is what messages call the second table.
    """
    ours = _matched(list(second.columns), list(first.columns))
    theirs = {our_name: name for name, our_name in ours.items()}
    extra = [name for name in second.columns if name not in ours]
    absent = [name for name in first.columns if name not in theirs]
    if needed := [name for name in absent if name not in optional]:
        raise TrepanError(
            f"The {role} table lacks {counted(len(needed), 'column')} of the first table: "
            f"{excerpts(needed)}.{closest(needed[0], extra)} Add or rename "
            f"{'it' if len(needed) == 1 else 'them'}."
        )
    notices = []
    if extra and remark_on_extra:
        notices.append(f"Columns that the first table lacks were left out: {excerpts(extra)}.")
    if absent:
        notices.append(f"Columns that only the first table has are empty here: {excerpts(absent)}.")
    second = second.reset_index(drop=True)
    empty = pd.Series(np.nan, index=second.index)
    columns = {
        name: _like(second[theirs[name]] if name in theirs else empty, first[name], role)
        for name in first.columns
    }
    for proposal in propose_columns(first):
        name = proposal.column.name
        if proposal.column.kind is Kind.CATEGORY:
            notices += _unseen(name, columns[name], first[name], role)
    return ChangedFrame(pd.DataFrame(columns, copy=False), tuple(notices))


def _matched(names: list[str], ours: list[str]) -> dict[str, str]:
    """Our name for each of `names` that has one: the same, or the only one spelled alike."""
    matched = {name: name for name in set(names) & set(ours)}
    alike: dict[str, tuple[list[str], list[str]]] = {}
    for side, group in enumerate((names, ours)):
        for name in group:
            if name not in matched:
                alike.setdefault(folded(name), ([], []))[side].append(name)
    return matched | {a[0]: b[0] for a, b in alike.values() if len(a) == len(b) == 1}


def _holds(values: pd.Series) -> str:
    if holds_numbers(values):
        return "numbers"
    if values.dtype.kind in "mM":
        return "dates"
    return "true and false" if pd.api.types.infer_dtype(values) == "boolean" else "text"


def _labelled_like(values: pd.Series, first: pd.Series) -> pd.Series:
    """One table may have value labels where the other has their codes, or other labels."""
    ours, theirs = (codes_in(cells).get(str(cells.name), {}) for cells in (first, values))
    if not ours:
        return values.map(theirs) if theirs and holds_numbers(first) else values
    labels = {as_text(code): label for label, code in ours.items()}

    def label_of(value: object) -> str:
        text = as_text(value)
        return text if text in ours else labels.get(as_text(theirs.get(text, text)), text)

    return values.map({value: label_of(value) for value in values.dropna().unique()}).astype("str")


def spaced_like(values: pd.Series, known: Collection[Any]) -> pd.Series:
    """Return texts with the `known` spelling of each that differs in no way that one could see."""

    def plain(text: str) -> str:
        return " ".join(normalize("NFC", text).replace("\u200b", "").split())

    odd = [each for each in values[~values.isin(known)].unique() if isinstance(each, str)]
    ours = {plain(each): each for each in known if isinstance(each, str)} if odd else {}
    alike = {each: ours[plain(each)] for each in odd if plain(each) in ours}
    return values.mask(values.isin(alike), values.map(alike)) if alike else values


def _like(values: pd.Series, first: pd.Series, role: str) -> pd.Series:
    values = _labelled_like(values, first)
    wanted, found = _holds(first), _holds(values)
    if values.isna().all():
        dtype = {"numbers": np.float64, "true and false": object}.get(wanted, first.dtype)
        return pd.Series(np.nan, index=values.index, dtype=object).astype(dtype)
    if wanted == found == "numbers":
        return values.astype(first.dtype) if first.dtype.kind == "f" else values
    if wanted == found == "text":
        return spaced_like(values, first.unique())
    if wanted == found or first.isna().all():
        return values
    if wanted == "text":
        return values.astype(object).map(as_text, na_action="ignore").astype("str")
    if wanted == "true and false" and found == "numbers" and values.dropna().isin([0, 1]).all():
        return values.map({0: False, 1: True})
    odd = values.notna()
    if found == "text":
        # Dates are never split on, so their text will do.
        if wanted == "dates":
            return values
        words = odd & pd.to_numeric(values, errors="coerce").isna()
        odd = words if words.any() else odd
    row = int(odd.to_numpy().argmax())
    raise TrepanError(
        f"The column {excerpt(first.name)} holds {wanted} in the first table, but the {role} "
        f"table has {excerpt(values.iloc[row])} in its row {row + 1:,}. "
        "Correct the file, or choose the column's kind."
    )


def _unseen(name: str, values: pd.Series, first: pd.Series, role: str) -> list[str]:
    new = values[values.notna() & ~values.isin(first.unique())]
    if new.empty:
        return []
    return [
        f"In {counted(len(new), f'{role} row')}, the column {excerpt(name)} has a value that the "
        f"first table lacks: {excerpts(new.unique())}."
    ]
