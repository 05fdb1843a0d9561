"""A model from a file, matched to a table and ready to answer."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.doubts import unseen_values
from trepan.models.loading import LoadedModel, ModelFailed, load_model
from trepan.models.matching import Matching, match
from trepan.models.model import ModelStopped, Value
from trepan.models.readout import Readout, why_unreadable
from trepan.progress import Progress, unwatched
from trepan.wording import quoted

BATCH_ROWS = 20_000
_TRIAL_ROWS = 100


def open_model(
    path: str | os.PathLike[str],
    table: pd.DataFrame,
    *,
    trusted: bool | str = False,
    label: str | None = None,
    python: str | os.PathLike[str] | None = None,
    progress: Progress = unwatched,
) -> OpenModel:
    """Open a model file in a process of its own, and match it to the columns of `table`.

    A pickle or a .py file runs code, so it is refused unless `trusted` is True, or is the SHA-256
    of the content that was trusted. `label` names the column with the true classes, which is left
    out when columns are matched by position. `python` is the interpreter to run the model under.
    Close the result, or use it in a `with` block.
    """
    loaded = load_model(path, trusted=trusted, python=python, progress=progress)
    try:
        return connect(loaded, match(loaded.signature, table, label), table, progress)
    except BaseException:
        loaded.close()
        raise


def connect(
    loaded: LoadedModel, matching: Matching, table: pd.DataFrame, progress: Progress = unwatched
) -> OpenModel:
    """Try a matching on a few real rows. If it fails, `loaded` stays open for another."""
    if matching.problems:
        raise TrepanError(matching.problems[0], "\n".join(matching.problems[1:]))
    model = OpenModel(loaded, matching)
    model._try_on(_trial_rows(matching, table), progress)
    return model


class OpenModel:
    """A model in a child process, which takes rows with the table's own columns and values."""

    def __init__(self, loaded: LoadedModel, matching: Matching) -> None:
        self._loaded = loaded
        self._matching = matching
        self._has_probabilities = loaded.signature.has_probabilities
        self._notices = [*loaded.notices, *matching.notices]

    @property
    def columns(self) -> list[str]:
        """The table's columns that `predict` needs."""
        return self._matching.columns

    @property
    def categorical_columns(self) -> list[str]:
        """Those of `columns` that the model treats as categories, even if they hold numbers."""
        return self._matching.categorical_columns

    @property
    def description(self) -> str:
        return self._loaded.signature.description

    @property
    def notices(self) -> list[str]:
        """What to know before believing the model's answers, as sentences."""
        return list(self._notices)

    @property
    def classes(self) -> tuple[Value, ...]:
        """In the order of `probabilities`. Empty where the model does not list them."""
        return self._loaded.signature.classes

    @property
    def has_probabilities(self) -> bool:
        return self._has_probabilities

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """The model's own label for each row, which need not be its most probable class."""
        return self._ask("predict", frame)

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """One row for each row of `frame`, and one column for each of `classes`."""
        if not self.has_probabilities:
            raise TrepanError("This model gives no probabilities. Explain its own label instead.")
        return self._ask("probabilities", frame).reshape(len(frame), len(self.classes))

    @cached_property
    def unreadable(self) -> str:
        """Why its weights cannot be read, or "" if they can."""
        outline = self._loaded.signature.outline
        return why_unreadable(outline, self._sources, self.categorical_columns)

    def readout(self) -> Readout:
        """For `trepan.network`. It takes no progress, since a cancel would end the process."""
        if self.unreadable:
            raise TrepanError(self.unreadable)
        return Readout.of(
            lambda frame: self._ask("first sums", frame),
            self._loaded.layers(),
            self._loaded.signature.outline,
            self.classes,
            self._sources,
            self.categorical_columns,
        )

    def close(self) -> None:
        """End the model's process. From another thread, this makes a waiting `predict` raise."""
        self._loaded.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<OpenModel {self._loaded.name}: {self.description}>"

    @property
    def _sources(self) -> list[str]:
        return [feed.column for feed in self._matching.feeds if feed.column is not None]

    def _try_on(self, rows: pd.DataFrame, progress: Progress) -> None:
        self._ask("predict", rows, progress)
        try:
            if self._has_probabilities:
                self._ask("probabilities", rows, progress)
        except ModelStopped:
            raise
        except TrepanError:
            self._has_probabilities = False
            self._notices.append(
                "The model's scores are not probabilities, so only its own label can be explained."
            )

    def _ask(self, what: str, frame: pd.DataFrame, progress: Progress = unwatched) -> NDArray[Any]:
        if not isinstance(frame, pd.DataFrame):
            raise TrepanError(
                "The model takes a DataFrame with the table's columns, not "
                f"{type(frame).__name__}. Give it table[model.columns]."
            )
        if unclear := [name for name in self.columns if not _has_one(frame, name)]:
            raise TrepanError(
                f"The model needs one column each named {quoted(unclear)}, which these rows lack. "
                "Give it table[model.columns]."
            )
        starts = range(0, len(frame), BATCH_ROWS)
        parts = [self._ask_batch(what, frame.iloc[at : at + BATCH_ROWS], progress) for at in starts]
        return np.concatenate(parts) if parts else np.empty(0)

    def _ask_batch(self, what: str, rows: pd.DataFrame, progress: Progress) -> NDArray[Any]:
        feeds = self._matching.feeds
        columns = {name: rows[name] for name in self.columns}
        codings: dict[Any, Any] = {}
        cells = [
            feed.cells(columns[feed.column], codings) for feed in feeds if feed.column is not None
        ]
        try:
            answer = self._loaded.ask(what, [feed.input for feed in feeds], cells, progress)
        except ModelFailed as error:
            raise ModelFailed(
                f"{error} {_advice(self._matching, rows, str(error))}", error.details
            ) from None
        if (
            what == "predict"
            and not self.classes
            and answer.dtype.kind == "f"
            and (answer % 1).any()
        ):
            raise TrepanError(
                f"{self._loaded.name} answers with numbers such as {answer[answer % 1 != 0][0]:.4g}"
                ", as a regressor or a score does, and Trepan explains classes. Write a .py file "
                "whose predict(frame) turns the numbers into classes."
            )
        return answer


def _has_one(frame: pd.DataFrame, name: str) -> bool:
    return name in frame.columns and isinstance(frame.columns.get_loc(name), int)


def _trial_rows(matching: Matching, table: pd.DataFrame) -> pd.DataFrame:
    """Rows with no gap and no new category, since the caller may mean to leave the others out."""
    rows = table.iloc[:BATCH_ROWS][matching.columns]
    plain = rows.notna().all(axis=1)
    for feed in matching.feeds:
        if unseen := unseen_values(feed, rows[feed.column]):
            plain &= ~rows[feed.column].isin(unseen)
    return (rows[plain] if plain.any() else rows).iloc[:_TRIAL_ROWS]


def _advice(matching: Matching, rows: pd.DataFrame, complaint: str) -> str:
    gappy = [name for name in matching.columns if rows[name].hasnans]
    unseen = [feed.column for feed in matching.feeds if unseen_values(feed, rows[feed.column])]
    if gappy and "nan" in complaint.lower():
        return (
            f"There are empty cells in {quoted(gappy)}. Fill them in or remove those rows, as was "
            "done for its training."
        )
    if unseen:
        return (
            f"There are categories in {quoted(unseen)} that it never saw. Correct their spelling, "
            "or remove those rows."
        )
    return "Check that the table has the columns and the values that it was trained on."
