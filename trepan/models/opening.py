"""A model from a file, prepared for a table and ready to answer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.frames import as_pandas
from trepan.models.companions import companions_beside
from trepan.models.doubts import advice_on
from trepan.models.formats import Trusted
from trepan.models.loading import ModelFailed, ModelProcess, load_model
from trepan.models.model import ModelStopped
from trepan.models.preparation import Preparation, PreparationInDoubt
from trepan.models.readout import Readout, why_unreadable
from trepan.models.reconstruction import prepare
from trepan.models.signature import Outline
from trepan.progress import Progress, unwatched
from trepan.shareable import Shareable
from trepan.tree.conditions import Value
from trepan.wording import quoted

BATCH_ROWS = 20_000
_TRIAL_ROWS = 100

_NO_PROBABILITIES = Shareable(
    "The model's scores are not probabilities, so only its own label can be explained."
)
IN_PYTHON = ("companions=[...]", "accept_guess=True", "as_is=True")
ON_THE_COMMAND_LINE = ("--with FILE", "--accept-guess", "--as-is")


def open_model(
    path: str | os.PathLike[str],
    table: pd.DataFrame,
    *,
    trusted: Trusted = False,
    label: str | None = None,
    companions: Iterable[str | os.PathLike[str]] = (),
    as_is: bool = False,
    accept_guess: bool = False,
    python: str | os.PathLike[str] | None = None,
    set_up_python: bool = False,
    progress: Progress = unwatched,
) -> OpenModel:
    """Open a model file in a process of its own, and find how `table` is prepared for it.

    Close the result, or use it in a `with` block. Raises `TrepanError` if the model may not be
    getting what it was trained on, and the evidence does not show how to mend that.

    Args:
        trusted: A pickle or a .py file runs code, so it is refused unless this is True, or holds
            the SHA-256 of each such file's content.
        label: The column with the true answers. It is evidence for the preparation, and is left
            out when columns are matched by position.
        companions: Files that were saved with the model: scalers, imputers, encoders, a list of
            columns, or the scaler of a regressor's target.
        as_is: Apply only what the files state. Nothing is reconstructed or doubted.
        accept_guess: Where the evidence is not decisive, take the likeliest preparation.
        python: The interpreter to run the model under.
        set_up_python: Download and keep a Python with the model's own libraries, if it needs one.
    """
    table = as_pandas(table)
    given = [companions] if isinstance(companions, str | os.PathLike) else list(companions)
    loaded = load_model(
        path,
        trusted=trusted,
        python=python,
        companions=given,
        set_up_python=set_up_python,
        progress=progress,
    )
    try:
        preparation = prepare(loaded, table, label, as_is=as_is, progress=progress)
        if accept_guess and preparation.doubts:
            preparation = preparation.accepted()
        check_settled(preparation, loaded, IN_PYTHON)
        return connect(loaded, preparation, table)
    except BaseException:
        loaded.close()
        raise


def check_settled(preparation: Preparation, loaded: ModelProcess, options: Sequence[str]) -> None:
    """Refuse a preparation with problems or doubts. `options` spell the three ways out."""
    with_files, accept, as_is = options
    if not (preparation.problems or preparation.doubts):
        return
    unnamed = [p.name for p in companions_beside(loaded.path) if p not in loaded.companions]
    beside = ""
    if unnamed:
        beside = f" Beside it lies {quoted(unnamed)}, which you can give with {with_files}."
    if preparation.problems:
        raise TrepanError(preparation.problems[0] + beside)
    if not preparation.is_reconstructed and len(preparation.alternatives) < 2:
        raise PreparationInDoubt(preparation, f"To go on all the same, say {as_is}.{beside}")
    other = "other" if loaded.companions else "saved"
    files = beside or f" Give any {other} scaler or encoder with {with_files}."
    raise PreparationInDoubt(
        preparation,
        f"{files.strip()} Or decide in the window, take the best guess with {accept}, or, if the "
        f"table is right as it is, say {as_is}.\nThe best guess: {preparation.summary}",
    )


def connect(loaded: ModelProcess, preparation: Preparation, table: pd.DataFrame) -> OpenModel:
    """Try a preparation on a few real rows. If it fails, `loaded` stays open for another."""
    model = OpenModel(loaded, preparation)
    model._try_on(_trial_rows(preparation, table))
    return model


class OpenModel:
    """A model in a child process, which takes rows with the table's own columns and values."""

    def __init__(self, loaded: ModelProcess, preparation: Preparation) -> None:
        self._loaded = loaded
        self.preparation = preparation
        """How the table's columns become the model's inputs."""
        self._variant = [each.variant for each in loaded.variants].index(preparation.variant)
        self._signature = loaded.variants[self._variant]
        self._has_probabilities = self._signature.has_probabilities
        inferred = filter(None, [preparation.reconstruction])
        self._notices = [*inferred, *loaded.notices, *preparation.notices]

    @property
    def columns(self) -> list[str]:
        """The table's columns that `predict` needs."""
        return self.preparation.columns

    @property
    def categorical_columns(self) -> list[str]:
        """Those of `columns` that the model treats as categories, even if they hold numbers."""
        return self.preparation.categorical_columns

    @property
    def description(self) -> str:
        """The kind of model in a word or two, such as "MLPClassifier"."""
        return self._signature.description

    @property
    def notices(self) -> list[str]:
        """What to know before believing the model's answers, as sentences."""
        return list(self._notices)

    @property
    def classes(self) -> tuple[Value, ...]:
        """Its classes, in the order of `probabilities`. Empty if it does not list them."""
        return self.preparation.class_names or self._signature.classes

    @property
    def has_probabilities(self) -> bool:
        """Whether `probabilities` may be called. Scores outside 0 to 1 do not count."""
        return self._has_probabilities

    @property
    def gives_number(self) -> bool:
        """Whether it is a regressor, whose `predict` gives a number and not a class."""
        return self._signature.gives_number or self.preparation.gives_number

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """The model's amount for each row, or its own label, which need not be the likeliest."""
        labels, names = self._ask("predict", frame), self.preparation.class_names
        if self.gives_number and len(labels) and (transform := self.preparation.transform):
            return transform.undo(labels, self._loaded)
        if not names:
            return labels
        places = pd.Index(self._signature.classes).get_indexer(pd.Index(labels))
        return np.array(names, object if isinstance(names[0], str) else None)[places]

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """One row for each row of `frame`, and one column for each of `classes`."""
        if not self.has_probabilities:
            raise TrepanError("This model gives no probabilities. Explain its own label instead.")
        return self._ask("probabilities", frame).reshape(len(frame), len(self.classes))

    @cached_property
    def unreadable(self) -> str:
        """Why its weights cannot be read, or "" if they can."""
        if self.gives_number:
            return (
                "Rules are proved from the weights of a classifier, and this model gives a number."
            )
        return why_unreadable(self._outline, self._sources, self.categorical_columns)

    def readout(self) -> Readout:
        """Return its weights. It takes no progress, since a cancel would end the process."""
        if self.unreadable:
            raise TrepanError(self.unreadable)
        return Readout(
            lambda frame: self._ask("first sums", frame),
            self._loaded.layers(self._variant),
            self._outline,
            self.classes,
            tuple(self._sources),
            frozenset(self.categorical_columns),
            cuts=(self._outline.cut,),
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
        return [feed.column for feed in self.preparation.feeds if feed.column is not None]

    @property
    def _outline(self) -> Outline:
        """The model's own, with what the preparation does before it."""
        outline, feeds = self._signature.outline, self.preparation.feeds
        marks = [(f.position, f.fill.gap) for f in feeds if f.fill and f.fill.gap is not None]
        bent = [
            (f.position, "a logarithm" if f.log else "a ranking") for f in feeds if f.log or f.codes
        ]
        # Behind a scaler, the model's own code for an empty cell is some other number.
        bent += [(at, "an imputer behind a scaler") for at, _ in outline.marks if feeds[at].scale]
        return replace(outline, marks=(*outline.marks, *marks), bent=(*outline.bent, *bent))

    def _try_on(self, rows: pd.DataFrame) -> None:
        self._ask("predict", rows)
        try:
            if self._has_probabilities:
                self._ask("probabilities", rows)
        except ModelStopped:
            raise
        except TrepanError:
            self._has_probabilities = False
            self._notices.append(_NO_PROBABILITIES)

    def _ask(self, what: str, frame: pd.DataFrame) -> NDArray[Any]:
        if not isinstance(frame := as_pandas(frame), pd.DataFrame):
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
        parts = [self._ask_batch(what, frame.iloc[at : at + BATCH_ROWS]) for at in starts]
        return np.concatenate(parts) if parts else np.empty(0)

    def _ask_batch(self, what: str, rows: pd.DataFrame) -> NDArray[Any]:
        feeds = self.preparation.feeds
        columns = {name: rows[name] for name in self.columns}
        codings: dict[Any, Any] = {}
        cells = [
            feed.cells(columns[feed.column], codings) for feed in feeds if feed.column is not None
        ]
        try:
            answer = self._loaded.ask(what, self._variant, [feed.input for feed in feeds], cells)
        except ModelFailed as error:
            raise ModelFailed(f"{error} {advice_on(feeds, rows, error)}", error.details) from None
        may_be_scores = what == "predict" and not self.classes and answer.dtype.kind == "f"
        if may_be_scores and not self.gives_number and (answer % 1).any():
            raise TrepanError(
                f"{self._loaded.name} answers with numbers such as {answer[answer % 1 != 0][0]:.4g}"
                ", and gave only whole ones for the table's rows. If they are amounts, open it "
                "from a .py file that has predict(frame) and GIVES_NUMBER = True."
            )
        return answer


def _has_one(frame: pd.DataFrame, name: str) -> bool:
    return name in frame.columns and isinstance(frame.columns.get_loc(name), int)


def _trial_rows(preparation: Preparation, table: pd.DataFrame) -> pd.DataFrame:
    """Rows with no gap and no new category, since the caller may mean to leave the others out."""
    rows = table.iloc[:BATCH_ROWS][preparation.columns]
    plain = rows.notna().all(axis=1)
    for feed in preparation.feeds:
        if unseen := feed.unseen(rows):
            plain &= ~rows[feed.column].isin(unseen)
    return (rows[plain] if plain.any() else rows).iloc[:_TRIAL_ROWS]
