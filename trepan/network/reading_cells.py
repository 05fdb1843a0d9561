"""All that a column of the table can hold: its single cells, and its range of ordinary numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.tables.wording import excerpt
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value

MOST_CATEGORIES = 2_000
_INNER_NUMBERS = 6


@dataclass(frozen=True, eq=False)
class Domain:
    column: str
    cells: tuple[Value | None, ...]
    examples: "pd.Series[Any]"
    """In the table's own dtype: each of `cells`, any range's two ends, then others to check by."""
    usual: int = 0
    """The position of an example that the model is likely to take."""
    ends: tuple[float, float] | None = None
    is_whole: bool = False
    stands_in: bool = False
    """Its one cell stands for all, since neither the model nor the tree looks at the column."""

    @property
    def probed(self) -> int:
        """How many of the examples it takes to know the column's effect."""
        return len(self.cells) + (2 if self.ends else 0)


def stand_in(name: str, cells: "pd.Series[Any]") -> Domain:
    example = cells.iloc[[int(cells.notna().argmax())]]
    return Domain(name, _values(example), example, stands_in=True)


def domain_of(
    column: Column, cells: "pd.Series[Any]", is_categorical: bool, marks: Sequence[float]
) -> Domain:
    """`marks` are the numbers that the model takes for an empty cell."""
    holds_numbers = cells.dtype.kind in "iuf" and column.kind is Kind.IGNORED
    if is_categorical or not (column.kind is Kind.NUMBER or holds_numbers):
        return _categories(column.name, cells)
    return _numbers(column.name, cells, [*column.special_values, *marks])


def _categories(name: str, cells: "pd.Series[Any]") -> Domain:
    codes, distinct = pd.factorize(cells)
    if len(distinct) > MOST_CATEGORIES:
        raise TrepanError(
            f"The model takes {excerpt(name)} as {len(distinct):,} categories, and weights are "
            f"read for at most {MOST_CATEGORIES:,} in a column. Group the rare ones, or use a "
            "model without that column."
        )
    firsts = np.flatnonzero(~pd.Series(codes).duplicated())
    examples = cells.iloc[firsts[np.argsort(codes[firsts] < 0, kind="stable")]]
    commonest = int(np.bincount(codes[codes >= 0], minlength=1).argmax())
    return Domain(name, _values(examples), _joined(examples, _lookalikes(cells, codes)), commonest)


def _numbers(name: str, cells: "pd.Series[Any]", special: Sequence[float]) -> Domain:
    try:
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise TrepanError(
            f"{excerpt(name)} is to be a number, and holds something else. Correct the column, or "
            "make it a category.",
            str(error),
        ) from error
    # The model compares a mark with a cell in the column's own precision.
    own: Any = getattr(cells.dtype, "numpy_dtype", cells.dtype)
    marks = np.array(special, np.float64)
    with np.errstate(over="ignore"):
        marks = np.union1d(marks, marks.astype(own) if own.kind == "f" else marks)
    is_ordinary = np.isfinite(numbers) & ~np.isin(numbers, marks)
    others = np.flatnonzero(~is_ordinary)
    examples = cells.iloc[others[np.unique(numbers[others], return_index=True)[1]]]
    lookalikes = _lookalikes(cells.iloc[others], pd.factorize(numbers[others])[0])
    if not is_ordinary.any():
        return Domain(name, _values(examples), _joined(examples, lookalikes))

    ordinary = numbers[is_ordinary]
    low, high = float(ordinary.min()), float(ordinary.max())
    is_whole = bool((ordinary % 1 == 0).all())
    # The range takes in numbers that the table lacks, and a mark among them is off the line.
    within = marks[(low < marks) & (marks < high) & ~np.isin(marks, numbers[others])]
    within = within[within % 1 == 0] if is_whole else within
    unmet = _like(cells, within)
    examples = _joined(unmet[unmet.to_numpy(np.float64) == within], examples)
    shares = np.random.default_rng(0).random(_INNER_NUMBERS)
    inner = low * (1 - shares) + high * shares
    ends = cells.iloc[np.flatnonzero(is_ordinary)[[ordinary.argmin(), ordinary.argmax()]]]
    checks = _like(cells, inner.round() if is_whole else inner)
    every = _joined(examples, ends, checks, lookalikes)
    return Domain(name, _values(examples), every, len(examples), (low, high), is_whole)


def _lookalikes(cells: "pd.Series[Any]", codes: Any) -> "pd.Series[Any]":
    """Such as None beside NaN, or 1 beside True, which a model may tell apart and a tree cannot."""
    if cells.dtype != object:
        return cells.iloc[:0]
    kinds = pd.DataFrame({"code": codes, "type": [type(cell) for cell in cells.to_numpy()]})
    return cells.iloc[np.flatnonzero(kinds["code"].duplicated() & ~kinds.duplicated())]


def _like(cells: "pd.Series[Any]", numbers: Any) -> "pd.Series[Any]":
    is_listed = isinstance(cells.dtype, pd.CategoricalDtype)
    return pd.Series(numbers).astype(np.float64 if is_listed else cells.dtype)


def _joined(*parts: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.concat([part for part in parts if len(part)] or parts[-1:], ignore_index=True)


def _values(examples: "pd.Series[Any]") -> tuple[Value | None, ...]:
    return tuple(
        None if is_empty else cell.item() if isinstance(cell, np.generic) else cell
        for cell, is_empty in zip(examples.tolist(), examples.isna(), strict=True)
    )
