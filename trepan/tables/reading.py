"""From a file to a table."""

import errno
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import gettempdir

import pandas as pd

from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tables.archives import unpacked
from trepan.tables.body import body_of
from trepan.tables.converting import cells_as_text, frame_from_text
from trepan.tables.delimited import read_delimited
from trepan.tables.formats import Format, recognise
from trepan.tables.state import ReadState, TextNeededError
from trepan.tables.table import GUESS, ReadOptions, Table
from trepan.tree.columns import Kind

_log = logging.getLogger(__name__)


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    missing_marks: Iterable[str] | None = None,
    kinds: Mapping[str, str] | None = None,
    unclear_rows: str | None = None,
) -> pd.DataFrame:
    """Read delimited text, Excel, ODS, Parquet, ARFF, JSON, SAS, SPSS or Stata, or a .gz or .zip.

    Numbers come back numeric, categories as text and empty cells as missing. An option that is
    left out is guessed. What was assumed is logged as a warning, and a file that can be read in
    two ways raises `TrepanError`.

    Args:
        encoding: A name that Python knows, such as "windows-1252".
        separator: One character. A space stands for any run of spaces and tabs.
        decimal: "." or ",".
        header_row: The row with the column names, counted from 1. 0 means that there is none.
        sheet: The name of a workbook's sheet, or of a file in a .zip.
        missing_marks: What means "missing", in place of the usual "?", "NA" and the like.
        kinds: "number", "category" or "ignored", by column name.
        unclear_rows: "keep" or "drop", for rows that may be data, or totals or headings.
    """
    if isinstance(missing_marks, str):
        missing_marks = [missing_marks]
    options = ReadOptions(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header_row=header_row,
        sheet=sheet,
        missing_marks=None if missing_marks is None else tuple(map(str, missing_marks)),
        kinds={name: _kind(kind) for name, kind in (kinds or {}).items()},
        unclear_rows=unclear_rows,
    )
    table = load_table(Path(path), options)
    for notice in table.notices:
        _log.warning("%s: %s", table.path.name, notice)
    return table.frame


def load_table(path: Path, options: ReadOptions = GUESS, progress: Progress = unwatched) -> Table:
    """The whole table. Raises `Doubt` where other options may help."""
    with suppress(TextNeededError):
        return _read(ReadState(path, options, progress))
    return _read(ReadState(path, options, progress, all_as_text=True))


def preview_table(
    path: Path, options: ReadOptions = GUESS, rows: int = 100, progress: Progress = unwatched
) -> Table:
    """The first rows as `load_table` reads them, with its doubts listed in place of a refusal."""
    table = _read(ReadState(path, options, progress, preview_rows=max(rows, 1)))
    return replace(table, frame=table.frame.head(rows))


def load_with_cells(
    path: Path, options: ReadOptions, progress: Progress
) -> tuple[Table, pd.DataFrame]:
    """The whole table, and from the same reading its cells as the file has them."""
    state = ReadState(path, options, progress, all_as_text=True, written={})
    table, written = _read(state), state.written or {}
    cells = {name: cells_as_text(written[name]) for name in table.frame.columns}
    return table, pd.DataFrame(cells, copy=False)


def load_cells(path: Path, options: ReadOptions, progress: Progress) -> Table:
    """A table of its cells as the file has them, for columns whose spelling is their value."""
    return _read(ReadState(path, options, progress, all_as_text=True, cells_only=True))


def list_sheets(path: Path, sheet: str | None = None) -> tuple[str, ...]:
    """What the `sheet` option can be, even where the file cannot be read with it."""
    state = ReadState(path, ReadOptions(sheet=sheet), unwatched, preview_rows=1)
    with suppress(TrepanError), _explained(path), unpacked(state):
        if recognise(state.path) is Format.WORKBOOK:
            from trepan.tables.workbook import sheet_names

            state.sheets = sheet_names(state)
    return state.sheets


def _kind(name: str) -> Kind:
    try:
        return Kind(name)
    except ValueError:
        raise TrepanError(
            f'A column\'s kind cannot be {name!r}. Give "number", "category" or "ignored".'
        ) from None


def _read(state: ReadState) -> Table:
    state.report(None)
    with _explained(state.path), unpacked(state):
        frame = _frame(state)
    return Table(
        frame, state.path, state.options, tuple(state.notices), state.sheets, tuple(state.doubts)
    )


def _frame(state: ReadState) -> pd.DataFrame:
    match format_ := recognise(state.path):
        case Format.DELIMITED:
            state.settle(sheet=None)
            return frame_from_text(state, body_of(state, read_delimited(state)))
        case Format.WORKBOOK:
            from trepan.tables.workbook import read_workbook

            return frame_from_text(state, body_of(state, read_workbook(state)))
        case Format.PARQUET:
            from trepan.tables.parquet import read_parquet

            return read_parquet(state)
        case Format.ARFF:
            from trepan.tables.arff import read_arff

            return read_arff(state)
        case Format.JSON:
            from trepan.tables.json_records import read_json

            return read_json(state)
        case _:
            from trepan.tables.statistics_files import read_statistics_file

            return read_statistics_file(state, format_)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise TrepanError(f"There is no file {path}. Check its name and folder.") from error
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise TrepanError(
                f"There is no room to unpack {path.name} in {gettempdir()}. Free some, or unpack "
                "it elsewhere and open the table inside."
            ) from error
        raise TrepanError(
            f"{path.name} cannot be opened ({error.strerror or error}). Close it in any other "
            "program, and check that you may read it."
        ) from error
    except MemoryError as error:
        raise TrepanError(
            f"There is not enough memory for {path.name}. Save a sample of its rows and open that."
        ) from error
