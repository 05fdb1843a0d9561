"""From a file to a table."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tables.table import GUESS, ReadOptions, Table

__all__ = ["ReadOptions", "Table", "load_table", "read_table"]


def read_table(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a table: numbers numeric, categories text, empty cells missing."""
    return load_table(Path(path)).frame


def load_table(path: Path, options: ReadOptions = GUESS, progress: Progress = unwatched) -> Table:
    progress(f"Reading {path.name}", None)
    options = replace(options, encoding="utf-8", separator=",", decimal=".", header_row=1)
    try:
        frame = pd.read_csv(
            path,
            keep_default_na=False,
            na_values=["", *options.missing_marks],
            index_col=False,
            low_memory=False,
        )
    except (OSError, ValueError) as error:
        raise TrepanError(
            f"{path.name} could not be read as a table. Save it as CSV and open that.", str(error)
        ) from error
    return Table(frame, path, options)
