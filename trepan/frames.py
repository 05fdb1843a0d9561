"""What a notebook user passes as rows and as a model, in the forms that the engine takes."""

from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from trepan.engine.oracle import without_exit
from trepan.errors import TrepanError
from trepan.tree.columns import Column, Kind
from trepan.tree.nodes import Tree
from trepan.wording import counted

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_TIMES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}


def as_pandas(rows: Any) -> Any:
    """A Polars or Arrow table as a pandas one, with its column names. All else stays as it is."""
    frame = _other_frame(rows)
    return rows if frame is None else frame.to_pandas()


def _other_frame(rows: Any) -> nw.DataFrame[Any] | None:
    if isinstance(rows, pd.DataFrame | np.ndarray):
        return None
    frame = nw.from_native(rows, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TrepanError("The rows are a lazy frame. Collect them first: rows.collect().")
    return frame if isinstance(frame, nw.DataFrame) else None


@dataclass(frozen=True)
class Form:
    """The form of the rows given to `fit`, in which the model is given its rows too."""

    labels: tuple[Hashable, ...]
    array_dtype: np.dtype[Any] | None
    """None for a DataFrame."""
    library: Any = None
    """For a table that is not pandas': its library, as Narwhals names it."""
    schema: nw.Schema | None = None

    @staticmethod
    def of(rows: object) -> "Form":
        """Return the form of a table or an array. Refuses repeated column names."""
        if (other := _other_frame(rows)) is not None:
            return Form(tuple(other.columns), None, other.implementation, other.schema)
        if not isinstance(rows, pd.DataFrame):
            array = _as_array(rows)
            return Form(tuple(f"x{at}" for at in range(array.shape[1])), array.dtype)
        for name, count in Counter(map(str, rows.columns)).items():
            if count > 1:
                raise TrepanError(f'{count} columns are named "{name}". Give each its own name.')
        return Form(tuple(rows.columns), None)

    @property
    def names(self) -> list[str]:
        """The column labels as text, which is how the engine knows them."""
        return [str(label) for label in self.labels]

    def set_feature_names(self, estimator: Any) -> None:
        """Set `feature_names_in_` as scikit-learn does: only where every name is text."""
        vars(estimator).pop("feature_names_in_", None)
        if self.array_dtype is None and all(isinstance(label, str) for label in self.labels):
            estimator.feature_names_in_ = np.array(self.names, dtype=object)

    def frame(self, rows: object) -> pd.DataFrame:
        """Rows under this form's names: matched by name where both have names, else by position."""
        if isinstance(rows := as_pandas(rows), pd.DataFrame):
            frame = rows.set_axis([str(label) for label in rows.columns], axis=1)
            if self.array_dtype is None:
                return self._named_columns(frame)
        else:
            array = _as_array(rows)
            frame = pd.DataFrame(array, copy=False, dtype=object if array.dtype == object else None)
        if frame.shape[1] != len(self.labels):
            raise TrepanError(
                f"X has {frame.shape[1]} features, but Trepan is expecting {len(self.labels)} "
                "features as input. Give the columns that the tree was grown on, in that order."
            )
        if any(dtype.kind == "c" for dtype in frame.dtypes):
            raise TrepanError("Complex data not supported. Give real numbers.")
        return frame.set_axis(self.names, axis=1)

    def for_model(self, frame: pd.DataFrame) -> object:
        """Return a frame in this form: as an array, or as a table of the user's library."""
        if self.schema is not None:
            table = nw.from_arrow(
                pa.Table.from_pandas(frame, preserve_index=False), backend=self.library
            )
            # Numbers stay as pandas has them, since a cast could round a made-up value.
            kinds = {name: self.schema[name] for name in table.columns}
            casts = [
                nw.col(name).cast(kind) for name, kind in kinds.items() if not kind.is_numeric()
            ]
            return table.with_columns(casts).to_native()
        if self.array_dtype is None:
            return frame.set_axis(list(self.labels), axis=1)
        dtype = None if self.array_dtype.kind == "U" else self.array_dtype
        array = np.array(frame.to_numpy(dtype), order="C")
        return array.astype(str) if dtype is None else array

    def _named_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        found = Counter(frame.columns)
        for name in self.names:
            if found[name] != 1:
                raise TrepanError(
                    f'The tree was grown with one column "{name}", and these rows have '
                    f"{found[name] or 'none'}. Give rows with the columns that fit was given."
                )
        return frame[self.names]


@dataclass(frozen=True)
class FormedModel:
    """A model, or a plain function, that is given its rows in the form that it knows."""

    model: Any
    form: Form

    def __post_init__(self) -> None:
        if not hasattr(self.model, "predict") and not callable(self.model):
            raise TrepanError(
                "oracle must have a predict method or be a function, "
                f"and this {type(self.model).__name__} is neither."
            )

    def predict(self, rows: pd.DataFrame) -> object:
        """Return the model's own answer for these rows, unchecked."""
        with without_exit():
            return getattr(self.model, "predict", self.model)(self.form.for_model(rows))


def declares_number(model: Any) -> bool:
    """Return whether a model declares that it gives a number, as a regressor does."""
    if hasattr(model, "__sklearn_tags__") and not isinstance(model, type):
        with suppress(AttributeError):  # Some wrappers inherit the method, and not what it needs.
            return bool(model.__sklearn_tags__().estimator_type == "regressor")
    return bool(getattr(model, "gives_number", False))


def check_not_empty(rows: pd.DataFrame) -> None:
    """Refuse a table without rows or columns, in the words that scikit-learn uses."""
    for count, noun in zip(rows.shape, ("sample", "feature"), strict=True):
        if not count:
            raise TrepanError(
                f"The table has 0 {noun}(s) (shape={rows.shape}) while a minimum of 1 is "
                "required. Give some of the real rows."
            )


def whole_number(name: str, value: Any, lowest: int, highest: float = np.inf) -> int:
    """Return a user's argument as an int within its limits, or refuse it by its name."""
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if is_whole and lowest <= (number := int(value)) <= highest:
        return number
    limits = f"of at least {lowest:,}" if highest == np.inf else f"from {lowest} to {highest:,}"
    raise TrepanError(f"{name} must be a whole number {limits}, not {value!r}.")


def columns_of(frame: pd.DataFrame, categories: set[str]) -> list[Column]:
    """Describe a frame's columns by their dtypes. Those in `categories` are categories."""
    return [
        Column(str(name), Kind.CATEGORY if name in categories else _kind(cells))
        for name, cells in frame.items()
    ]


def named_categories(categorical_features: object, form: Form) -> set[str]:
    """The names of the columns given by name, by position or by a mask."""
    if categorical_features is None:
        return set()
    names = form.names
    if isinstance(categorical_features, str) or not isinstance(categorical_features, Iterable):
        raise TrepanError(
            "categorical_features must be a list of column names or positions, or a mask, "
            f"not {categorical_features!r}."
        )
    given = list(categorical_features)
    if given and all(isinstance(entry, bool | np.bool_) for entry in given):
        if len(given) != len(names):
            raise TrepanError(
                f"categorical_features is a mask of {len(given)} entries, for {len(names)} columns."
            )
        return {name for name, chosen in zip(names, given, strict=True) if chosen}
    return {_column_name(entry, names) for entry in given}


def _column_name(entry: object, names: list[str]) -> str:
    if isinstance(entry, str) and entry in names:
        return entry
    if isinstance(entry, int | np.integer) and 0 <= entry < len(names):
        return names[entry]
    raise TrepanError(
        f"categorical_features holds {entry!r}, which is neither a column's name nor a position "
        f"from 0 to {len(names) - 1}."
    )


def _kind(cells: "pd.Series[Any]") -> Kind:
    holds = pd.api.types.infer_dtype(cells, skipna=True)
    if holds in _NUMBERS:
        return Kind.NUMBER
    return Kind.IGNORED if holds in _TIMES else Kind.CATEGORY


def _as_array(rows: object) -> np.ndarray[Any, Any]:
    if hasattr(rows, "toarray"):
        raise TrepanError("The rows are a sparse matrix. Give rows.toarray() in its place.")
    try:
        array = np.asarray(rows)
    except ValueError as error:
        raise TrepanError("The rows differ in length. Give every row the same columns.") from error
    if array.dtype.kind == "U" and not isinstance(rows, np.ndarray):
        array = np.array(rows, dtype=object)  # Or the numbers beside the text would become text.
    if array.ndim != 2:
        raise TrepanError(
            f"This {type(rows).__name__} has {counted(array.ndim, 'dimension')}, and rows need "
            "two. Reshape your data: give a DataFrame, or an array with a row for each case."
        )
    return array


def tree_in(fitted: object) -> Tree:
    """Return the tree of a fitted `Trepan`, or a `Tree` itself."""
    tree = getattr(fitted, "_tree", fitted)
    if not isinstance(tree, Tree):
        raise TrepanError("tree must be a fitted Trepan. Call its fit method first.")
    return tree
