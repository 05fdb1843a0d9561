"""A table as it was read, and the choices that decide how a file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from trepan.tree.columns import Kind

NO_HEADER = 0
MISSING_MARKS = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")


@dataclass(frozen=True)
class ReadOptions:
    """None asks for a guess. In a `Table` it is left only where the format has no such choice."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """The row with the column names, counted from 1 as an editor does, or `NO_HEADER`."""
    sheet: str | None = None
    missing_marks: tuple[str, ...] = MISSING_MARKS
    """What stands for a missing value. An empty cell always does."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """The columns whose kind the user has chosen, by name."""


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    path: Path
    options: ReadOptions
    """With every guess filled in."""
    notices: tuple[str, ...] = ()
    """Sentences on what was assumed or left out."""
    sheets: tuple[str, ...] = ()
    """The names of a workbook's sheets."""


GUESS = ReadOptions()
