"""What every method is given: a model, and the table that its made-up rows are drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from trepan.cells import cell_like, codes_of
from trepan.engine.arrays import Flags, Floats, Indices
from trepan.errors import TrepanError
from trepan.explain.model import ExplainedModel
from trepan.frames import Form, as_pandas, columns_of, named_categories
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value
from trepan.wording import counted, quoted

_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000


class DonorRows:
    """Real rows. A made-up row names, for each column, the real row that donates its cell."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows.reset_index(drop=True)
        dtype, *others = set(rows.dtypes)
        is_matrix = not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        # A table of one numeric dtype is built in one step, and not a column at a time.
        self._matrix = np.ascontiguousarray(rows.to_numpy().T) if is_matrix else None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def cells(self) -> "list[pd.Series[Any]]":
        """Each column's cells, by the column's position."""
        return [cells for _, cells in self.rows.items()]

    def codes(self, column: int) -> Indices:
        """Return a code for each cell of a column: equal for equal cells, and -1 if empty."""
        return codes_of(self.cells[column])

    def unlike_first(self, columns: Indices) -> Flags:
        """For each later row, which of its cells in `columns` differ from the first row's."""
        if self._matrix is None:
            cells = np.column_stack([self.codes(at) for at in columns])
        else:
            cells = self._matrix[columns].T
        both_empty = np.isnan(cells[1:]) & np.isnan(cells[0])
        unlike: Flags = (cells[1:] != cells[0]) & ~both_empty
        return unlike

    def whole(self, rows: Indices) -> NDArray[np.int32]:
        """The donors of unchanged real rows: one line a column, to be written into."""
        return np.tile(rows.astype(np.int32), (self.rows.shape[1], 1))

    def frame(self, donors: NDArray[np.integer[Any]]) -> pd.DataFrame:
        """Build the made-up rows. `donors` holds real rows' positions, by column and new row."""
        if self._matrix is not None:
            matrix = np.take_along_axis(self._matrix, donors, axis=1)
            return pd.DataFrame(matrix.T, columns=self.rows.columns, copy=False)
        index = pd.RangeIndex(donors.shape[1])
        frame: dict[str, Any] = {}
        for name, real, rows in zip(self.rows.columns, self.cells, donors, strict=True):
            array: Any = real.to_numpy() if isinstance(real.dtype, np.dtype) else real.array
            cells = array.take(rows)
            # Without a Series pandas would infer a type for objects.
            frame[name] = pd.Series(cells, index, object) if cells.dtype == object else cells
        return pd.DataFrame(frame, index, copy=False)


def margin(variance: Floats, degrees_of_freedom: int) -> Floats:
    """Return half the width of the 95% interval, by Student's t."""
    errors: Floats = stdtrit(max(1, degrees_of_freedom), 0.975) * np.sqrt(variance)
    return errors


Seed = int | np.random.Generator | np.random.RandomState | None
Row = pd.DataFrame | Mapping[str, object]
"""A table of one row, or each column's value, with None for an empty cell."""


class Subject:
    """A model and a table. It learns the model's speed, so use it on one thread at a time.

    `columns` overrides the kinds that the dtypes suggest. `classes` are those known to occur, for
    a model that lists none. Work that is not `watched` cannot be cancelled, so it is spared the
    many calls that small batches take.
    """

    def __init__(
        self,
        model: Any,
        rows: object,
        columns: Sequence[Column] = (),
        *,
        classes: Sequence[Value] = (),
        categorical_features: object = None,
        watched: bool = True,
    ) -> None:
        self.form = Form.of(rows)
        self.table = self.form.frame(rows)
        if self.table.empty:
            raise TrepanError("The table has no rows or no columns. Give one that has both.")
        self._categories = named_categories(categorical_features, self.form)
        self._categories.update(getattr(model, "categorical_columns", ()))
        self._given = {column.name: column for column in columns}
        self.seen = self._seen_by(model)
        """The columns that the model is given."""
        labels = dict(zip(self.form.names, self.form.labels, strict=True))
        its_form = replace(self.form, labels=tuple(labels[name] for name in self.seen))
        self.model = ExplainedModel(model, its_form, classes, watched=watched)

    @cached_property
    def columns(self) -> list[Column]:
        """One for each of `seen`."""
        unknown = [name for name in self.seen if name not in self._given]
        known = {**self._given, **{column.name: column for column in self._inferred(unknown)}}
        return [known[name] for name in self.seen]

    @cached_property
    def varied(self) -> list[int]:
        """The positions in `seen` of the columns that are not ignored."""
        varied = [at for at, column in enumerate(self.columns) if column.kind is not Kind.IGNORED]
        if not varied:
            raise TrepanError(
                "Every column that the model needs is ignored. Make one a number or a category."
            )
        return varied

    @property
    def ignored(self) -> tuple[str, ...]:
        """The columns that the model is given and that no method varies."""
        return tuple(column.name for column in self.columns if column.kind is Kind.IGNORED)

    def column(self, name: str) -> Column:
        """Return a column's description: as it was given, or else by its dtype."""
        return self._given.get(name) or self.inferred(name)

    def inferred(self, name: str) -> Column:
        """A column by its dtype alone. Dates count as categories, since a model may use them."""
        if name not in self.table.columns:
            raise TrepanError(
                f'The table has no column "{name}". Choose among {quoted(self.form.names)}.'
            )
        return self._inferred([name])[0]

    def sample(self, random: np.random.Generator, most: int = _MOST_ROWS) -> Indices:
        """The positions of all rows, or of a random few that fit in memory; in random order."""
        count = min(len(self.table), most, max(100, _MOST_CELLS // len(self.seen)))
        return random.choice(len(self.table), count, replace=False)

    def pool(self, rows: Indices, first: pd.DataFrame | None = None) -> DonorRows:
        """The model's columns of these rows; or, after the row `first`, its columns."""
        if first is None:
            return DonorRows(self._only(self.seen).take(rows))
        return DonorRows(pd.concat([first, self._only(list(first.columns)).take(rows)]))

    def row(self, row: Row | object, also: Sequence[str] = ()) -> pd.DataFrame:
        """One row, with the model's columns and then `also`, in the table's dtypes."""
        names, row = list(dict.fromkeys([*self.seen, *also])), as_pandas(row)
        if isinstance(row, np.ndarray) and row.size == len(self.form.names) == row.shape[-1]:
            row = pd.DataFrame(row.reshape(1, -1), columns=self.table.columns)
        if (
            isinstance(row, pd.DataFrame)
            and len(row) == 1
            and row.dtypes.equals(self.table.dtypes)
            and set(names) <= set(self.form.names)
        ):
            return row if names == self.form.names else row[names]
        cells = self._cells_in(row)
        if lacking := [name for name in names if name not in cells or name not in self.table]:
            raise TrepanError(
                f"The row or the table lacks {quoted(lacking)}. Give both the same columns."
            )
        return pd.DataFrame({name: cell_like(self.table[name], cells[name]) for name in names})

    def labels(self, labels: object) -> "pd.Series[Any]":
        """The true class or number of each row, matched by position."""
        if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
            labels = labels.iloc[:, 0]
        given: Any = labels if isinstance(labels, pd.Series) else np.asarray(labels, dtype=object)
        if given.shape != (len(self.table),):
            raise TrepanError(
                f"There are {counted(len(self.table), 'row')}, and the labels have the shape "
                f"{given.shape}. Give one label for each row."
            )
        series: pd.Series[Any] = pd.Series(given)
        if series.isna().all():
            raise TrepanError("Every label is empty. Give some, or leave the labels out.")
        return series

    def _inferred(self, names: list[str]) -> list[Column]:
        return [
            Column(column.name, Kind.CATEGORY) if column.kind is Kind.IGNORED else column
            for column in columns_of(self._only(names), self._categories)
        ]

    def _only(self, names: list[str]) -> pd.DataFrame:
        return self.table if names == self.form.names else self.table[names]

    def _cells_in(self, row: Any) -> dict[str, object]:
        if isinstance(row, Mapping | pd.Series):
            return {str(name): cell for name, cell in row.items()}
        if not isinstance(row, pd.DataFrame):
            row = np.atleast_2d(np.asarray(row, dtype=object))
            if row.shape[1:] != (len(self.form.names),):
                raise TrepanError("row must be a DataFrame of one row, with the table's columns.")
            row = pd.DataFrame(row, columns=self.form.names)
        if len(row) != 1:
            raise TrepanError(
                f"row must be one row, and this is {len(row):,}. Give rows.iloc[[position]]."
            )
        named = zip(Form.of(row).names, row.items(), strict=True)
        return {name: cells.iloc[0] for name, (_, cells) in named}

    def _seen_by(self, model: Any) -> list[str]:
        own = getattr(model, "feature_names_in_", getattr(model, "columns", None))
        if own is None or self.form.array_dtype is not None:
            return self.form.names
        names = list(dict.fromkeys(map(str, own)))
        if lacking := [name for name in names if name not in self.table.columns]:
            raise TrepanError(
                f"The model needs {quoted(lacking)}, which these rows lack. "
                "Give rows with the columns that it was trained on."
            )
        return names


def generator(seed: Seed) -> np.random.Generator:
    """Return the random generator for a user's `random_state`, or refuse it."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise TrepanError(
            f"random_state must be a whole number from 0, a generator or None, not {seed!r}."
        ) from error
