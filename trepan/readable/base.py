"""What the estimators share: how they take a table, when fitted and afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from trepan.cells import read_cells, sorts_of
from trepan.engine.arrays import Indices, native
from trepan.engine.encoding import Encoding
from trepan.engine.levels import Levels, rank_column
from trepan.engine.run import MOST_COLUMNS
from trepan.errors import TrepanError
from trepan.frames import Form, check_not_empty, columns_of, named_categories
from trepan.progress import Progress
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value, in_order
from trepan.tree.routing import class_array
from trepan.wording import counted, quoted

# A rank has sixteen bits, and classifiers this small gain little from more rows.
MOST_ROWS, MOST_CELLS = 60_000, 10_000_000
MOST_CLASSES = 100
_KEPT_OF_EACH_CLASS = 10
_FEWEST_IDENTIFIERS, _IDENTIFYING_SHARE = 20, 0.9


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The ranked rows that an estimator learns from, and notices of what was left out."""

    encoding: Encoding
    labels: Indices
    """Each row's position among the classes."""
    notices: tuple[str, ...]
    classes: tuple[Value, ...] = ()


def training_set(
    rows: pd.DataFrame, columns: Sequence[Column], labels: Indices, progress: Progress
) -> TrainingSet:
    """Rank the rows, or a sample of many, leaving out columns that only identify a row."""
    notices = []
    chosen = sampled(labels, min(MOST_ROWS, MOST_CELLS // len(columns)))
    if len(chosen) < len(rows):
        notices.append(f"Fitted to a random sample of {len(chosen):,} of the {len(rows):,} rows.")
    ranked = []
    for at, column in enumerate(columns):
        progress("Reading the rows", at / len(columns))
        cells = rows[column.name].take(chosen)
        # As floats, so that numbers which no threshold can part have one rank.
        is_number = column.kind is Kind.NUMBER
        ranked.append(rank_column(column, read_cells(column, cells) if is_number else cells))
    if identifiers := [levels.column.name for levels, _ in ranked if _identifies(levels)]:
        notices.append(
            f"Left out, since nearly every row has its own value: {quoted(identifiers)}."
        )
        ranked = [(levels, ranks) for levels, ranks in ranked if not _identifies(levels)]
    if not ranked:
        raise TrepanError(
            f"Nearly every row has its own text in {quoted(identifiers)}, so there is nothing to "
            "learn from. Give columns of numbers or of categories that recur."
        )
    encoding = Encoding(tuple(levels for levels, _ in ranked), np.stack([r for _, r in ranked]))
    return TrainingSet(encoding, labels[chosen], tuple(notices))


def sampled(labels: Indices, most: int) -> Indices:
    """The positions of at most so many random rows, among which no class is lost."""
    if len(labels) <= most:
        return np.arange(len(labels))
    shuffled = np.random.default_rng(0).permutation(len(labels))
    later = pd.Series(labels[shuffled]).groupby(labels[shuffled]).cumcount() >= _KEPT_OF_EACH_CLASS
    return np.sort(shuffled[np.argsort(later.to_numpy(), kind="stable")[:most]])


def _coded_labels(labels: Any, row_count: int) -> tuple[Indices, tuple[Value, ...]]:
    """Each label's position among the classes, and the classes in order."""
    cells = _as_cells(labels)
    if len(cells) != row_count:
        raise TrepanError(
            f"There are {counted(row_count, 'row')} and {counted(len(cells), 'label')}. "
            "Give one label for each row."
        )
    codes, distinct = pd.factorize(
        pd.Series(cells, dtype=object if cells.dtype == object else None)
    )
    found = [native(label) for label in distinct.tolist()]
    if odd := [label for label in found if not isinstance(label, str | int | float)]:
        raise TrepanError(
            f"A label must be text, a number or a boolean, and {odd[0]} is a "
            f"{type(odd[0]).__name__}. Convert the labels with astype(str)."
        )
    if empty := int(np.count_nonzero(codes < 0)):
        raise TrepanError(
            f"The label is empty (NaN) in {counted(empty, 'row')}. Leave out the rows without one."
        )
    if cells.dtype.kind == "f" and not all(float(label).is_integer() for label in found):
        raise TrepanError(
            "The labels are continuous numbers, and a classifier needs classes. "
            "Cut them into bands, or give them as text."
        )
    if len(found) > MOST_CLASSES:
        raise TrepanError(
            f"There are {len(found):,} classes, and a readable classifier takes at most "
            f"{MOST_CLASSES}. Merge the rare ones, or choose another label."
        )
    classes = in_order(found)
    return np.array([classes.index(label) for label in found])[codes], tuple(classes)


def _as_cells(labels: Any) -> NDArray[Any]:
    if labels is None:
        raise TrepanError(
            "A classifier requires y to be passed, but the target y is None. "
            "Give one label for each row."
        )
    cells = np.asarray(labels)
    if cells.dtype.kind == "U" and not isinstance(labels, np.ndarray):
        cells = np.array(labels, dtype=object)  # Or a NaN beside the text would become "nan".
    try:
        flat: NDArray[Any] = column_or_1d(cells, warn=True)
    except ValueError as error:
        raise TrepanError(
            f"The labels cannot be used: {str(error).rstrip('.')}. Give one label for each row."
        ) from error
    return flat


def _identifies(levels: Levels) -> bool:
    filled = levels.counts[: levels.missing].sum()
    return not levels.is_number and bool(
        levels.missing >= max(_FEWEST_IDENTIFIERS, _IDENTIFYING_SHARE * filled)
    )


ColumnSelection = Sequence[str] | Sequence[int] | Sequence[bool] | None


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """The base of the estimators that take a table of numbers and categories.

    `columns` names the only columns to use, with their kinds; without it, dtypes decide.
    """

    columns: Sequence[Column] | None
    categorical_features: ColumnSelection

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _remember(self, X: Any, training: TrainingSet) -> None:
        """The last step of `fit`, so that a cancelled one changes nothing."""
        self.columns_ = training.encoding.columns
        self.notices_ = training.notices
        form = Form.of(X)
        self.n_features_in_ = len(form.names)
        self._names, self._by_name = form.names, form.array_dtype is None
        self._sorts = {
            each.column.name: sorts_of(each.cells.iloc[: each.missing].tolist())
            for each in training.encoding.levels
            if not each.is_number
        }
        form.set_feature_names(self)

    def _rows(self, X: Any) -> pd.DataFrame:
        """The columns that were learnt from, with numbers as floats."""
        check_is_fitted(self)
        form = Form.of(X)
        rows = form.frame(X)
        if not (self._by_name and form.array_dtype is None):
            if rows.shape[1] != self.n_features_in_:
                raise TrepanError(
                    f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input. Give the columns that fit was "
                    "given, in the same order."
                )
            rows = rows.set_axis(self._names, axis=1)
        _require(self.columns_, rows)
        return pd.DataFrame(
            {column.name: self._cells(column, rows[column.name]) for column in self.columns_},
            copy=False,
        )

    def _cells(self, column: Column, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        cells = read_cells(column, cells)
        # The text "3" would otherwise pass as an unseen category where 3 is known.
        known = self._sorts.get(column.name)
        if known and (given := sorts_of(cells.cat.categories)) and known.keys().isdisjoint(given):
            raise TrepanError(
                f'The column "{column.name}" held {min(known)} when {type(self).__name__} was '
                f"fitted, and these rows hold {min(given)} there. Convert the column."
            )
        return cells

    def _usable_columns(self, rows: pd.DataFrame) -> list[Column]:
        categories = named_categories(self.categorical_features, Form(tuple(rows.columns), None))
        if self.columns is None:
            columns = columns_of(rows, categories)
        elif not all(isinstance(column, Column) for column in self.columns):
            raise TrepanError(
                "columns must hold Trepan's own descriptions of columns. To use only some "
                "columns, give fit only those; to make one a category, use categorical_features."
            )
        else:
            columns = [
                Column(each.name, Kind.CATEGORY) if each.name in categories else each
                for each in self.columns
            ]
        columns = [column for column in columns if column.kind is not Kind.IGNORED]
        _require(columns, rows)
        if not columns:
            raise TrepanError(
                "Every column is ignored or holds dates, so there is nothing to learn from. "
                "Give a column of numbers or categories."
            )
        if len(columns) > MOST_COLUMNS:
            raise TrepanError(
                f"The table has {len(columns):,} columns, and the limit is {MOST_COLUMNS:,}. "
                "Give fewer."
            )
        return columns


class TableClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """A `TableEstimator` that learns from a label for each row."""

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class of each row of `X`."""
        highest: Indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[highest]

    def _training_set(self, X: Any, y: Any, progress: Progress) -> TrainingSet:
        rows = rows_to_fit(X)
        labels, classes = _coded_labels(y, len(rows))
        training = training_set(rows, self._usable_columns(rows), labels, progress)
        return replace(training, classes=classes)

    def _remember(self, X: Any, training: TrainingSet) -> None:
        self.classes_: NDArray[Any] = class_array(training.classes)
        super()._remember(X, training)

    def _routed(self, X: Any, route: Callable[[pd.DataFrame], NDArray[Any]]) -> NDArray[Any]:
        """Routing refuses a column that lacks text where it tests for text, and likewise numbers.

        So where a column had both, an example of each goes along with the rows.
        """
        rows = self._rows(X)
        mixed = {
            name: list(known.values()) for name, known in self._sorts.items() if len(known) > 1
        }
        if not mixed:
            return route(rows)
        padded = rows.reindex(range(len(rows) + 2))
        for name, examples in mixed.items():
            padded[name] = pd.Series([*rows[name], *examples], dtype=object)
        return route(padded)[: len(rows)]


def rows_to_fit(X: Any) -> pd.DataFrame:
    """Return the rows as a DataFrame, or refuse an empty table."""
    rows = Form.of(X).frame(X)
    check_not_empty(rows)
    return rows


def _require(columns: Sequence[Column], rows: pd.DataFrame) -> None:
    for column in columns:
        if column.name not in rows.columns:
            raise TrepanError(
                f'The column "{column.name}" is needed, and these rows have none. '
                "Give rows with that column."
            )
