"""Parquet. Its columns have types, so nothing is guessed."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from trepan.tables import limits
from trepan.tables.cells import ColumnReader, text_series
from trepan.tables.converting import convert_columns
from trepan.tables.formats import damaged
from trepan.tables.grid import Body, no_rows, unique_names
from trepan.tables.job import Job
from trepan.tables.numerals import LARGEST_EXACT_WHOLE
from trepan.tables.table import ReadOptions
from trepan.tables.wording import listed
from trepan.tree.columns import Kind

BLOCK_CELLS = 5_000_000


def read_parquet(job: Job) -> pd.DataFrame:
    job.row_word = "row"
    job.options = ReadOptions(
        missing_marks=job.options.missing_marks or (), kinds=job.options.kinds
    )
    with job.path.open("rb") as file:
        try:
            table = _read(job, pq.ParquetFile(file))
        except (pa.ArrowException, OSError) as error:
            raise damaged(job.path, error) from error
    named, nested = [], []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if not _has_plain_values(cells.type):
            nested.append(name)
        elif not re.fullmatch(r"__index_level_\d+__", name):
            named.append((name, cells))
    if nested:
        job.notices.append(f"Columns of lists, records or bytes were left out: {listed(nested)}.")
    if not named:
        raise no_rows(job)
    names = unique_names(job, [name for name, _ in named])
    columns = {name: cells for name, (_, cells) in zip(names, named, strict=True)}
    body = Body(columns, np.arange(1, len(table) + 1), set())
    del table, named
    return convert_columns(job, body, convert_typed)


def _read(job: Job, file: pq.ParquetFile) -> pa.Table:
    rows, columns = file.metadata.num_rows, len(file.schema_arrow)
    limits.check_shape(job.name, rows=rows, columns=columns)
    if not rows or not columns:
        raise no_rows(job)
    blocks, done = [], 0
    for block in file.iter_batches(job.preview_rows or BLOCK_CELLS // columns):
        blocks.append(block)
        done += len(block)
        job.report(0.7 * done / rows)
        if job.has_enough(done):
            break
    return pa.Table.from_batches(blocks)


def _has_plain_values(kind: pa.DataType) -> bool:
    if types.is_dictionary(kind):
        return _has_plain_values(kind.value_type)
    return bool(
        types.is_primitive(kind) or types.is_decimal(kind) or types.is_null(kind) or _is_text(kind)
    )


def _is_text(kind: pa.DataType) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def convert_typed(reader: ColumnReader, cells: pa.ChunkedArray) -> pd.Series:
    """A column that has a type keeps it, unless the user chose a kind that needs another."""
    if types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if types.is_null(cells.type) or types.is_float16(cells.type):
        cells = cells.cast(pa.float64())
    if types.is_decimal(cells.type):
        # By way of text, which rounds as `float` does.
        cells = cells.cast(pa.string()).cast(pa.float64())
    if types.is_boolean(cells.type) and reader.kind is Kind.NUMBER:
        cells = cells.cast(pa.int64())
    is_number = types.is_integer(cells.type) or types.is_floating(cells.type)
    if is_number and reader.kind is not Kind.CATEGORY and not _would_lose_digits(cells):
        numbers: pd.Series = cells.to_pandas().copy()
        marks = pd.to_numeric(pd.Series(reader.marks, dtype=object), errors="coerce").dropna()
        return numbers.mask(numbers.isin(marks)) if len(marks) else numbers
    if reader.kind is Kind.NUMBER:
        return reader.read(cells.cast(pa.string()))
    if reader.kind is not Kind.CATEGORY:
        if types.is_boolean(cells.type):
            booleans: pd.Series = cells.to_pandas()
            return booleans.where(booleans.notna(), np.nan)
        if types.is_timestamp(cells.type) or types.is_duration(cells.type):
            return pd.Series(cells.to_pandas(), copy=True)
    if types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    texts = cells.cast(pa.large_string())
    missing = pc.is_in(texts, pa.array(["", *reader.marks], pa.large_string()))
    return text_series(pc.if_else(missing, None, texts))


def _would_lose_digits(cells: pa.ChunkedArray) -> bool:
    """Whole numbers with gaps become floats."""
    if not types.is_integer(cells.type) or not cells.null_count:
        return False
    extremes = pc.min_max(cells).as_py().values()
    return any(abs(extreme or 0) >= LARGEST_EXACT_WHOLE for extreme in extremes)
