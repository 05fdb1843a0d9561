"""A column's cells in the one form that the estimators use, whatever their dtype."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.tree.columns import Column, Kind


def read_cells(column: Column, cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Floats, or a Categorical of the values that occur. The rows are numbered afresh."""
    is_number = column.kind is Kind.NUMBER
    try:
        if is_number and cells.dtype.kind in "Mm":
            raise TypeError("these are times")
        if is_number:
            return pd.Series(cells.to_numpy(np.float64, na_value=np.nan), copy=False)
        codes, found = pd.factorize(cells)
    except (TypeError, ValueError, OverflowError) as error:
        wanted = "a number" if is_number else "one number, text or yes/no value"
        raise TrepanError(
            f'The column "{column.name}" cannot be used ({error}). '
            f"Each of its cells must be empty or hold {wanted}."
        ) from error
    values = pd.Index(found.tolist(), dtype=object, tupleize_cols=False)
    return pd.Series(pd.Categorical.from_codes(codes, values))


def sorts_of(values: Iterable[object]) -> dict[str, object]:
    """One example of text, and one of anything else, as far as they occur."""
    return {"text" if isinstance(value, str) else "numbers or booleans": value for value in values}
