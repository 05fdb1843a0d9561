"""Gets classes, probabilities or numbers from any kind of model that a notebook may pass."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.cells import plain
from trepan.engine.arrays import Floats, Indices
from trepan.engine.oracle import Asker, ClassCodes, Report, RowsAt, numbers_in
from trepan.errors import TrepanError
from trepan.explain.results import Score
from trepan.frames import Form, declares_number
from trepan.progress import Cancelled, Progress
from trepan.tree.conditions import Value
from trepan.tree.names import Quantity
from trepan.wording import quoted

_CELLS_IN_A_BATCH = 1_000_000


def stage(progress: Progress, activity: str, start: float = 0, end: float = 1) -> Report:
    """Return a `Report` for one stretch of the work, from `start` to `end` of the whole."""
    return lambda done: progress(activity, start + (end - start) * done)


class ExplainedModel:
    """A model that is asked for classes or scores, with its rows in the form that it knows.

    Each `rows_at` must build a new frame that starts with the model's columns.
    """

    def __init__(
        self, model: Any, form: Form, classes: Sequence[Value] = (), *, watched: bool = True
    ) -> None:
        self.quantity = Quantity() if declares_number(model) else None
        """What the model's number is. With None, it gives classes."""
        self._predict: Any = getattr(model, "predict", model)
        if not callable(self._predict):
            raise TrepanError(
                "model must have a predict method or be a function, "
                f"and this {type(model).__name__} is neither."
            )
        self._form = form
        listed = getattr(model, "classes_", getattr(model, "classes", None))
        self._listed = [] if listed is None else [_class(label) for label in listed]
        method = "probabilities" if getattr(model, "has_probabilities", False) else "predict_proba"
        self._probabilities: Any = getattr(model, method, None) if self._listed else None
        known = dict.fromkeys([*self._listed, *classes])
        self._codes = ClassCodes({label: code for code, label in enumerate(known)})
        largest = max(1, _CELLS_IN_A_BATCH // (len(form.labels) + len(self._listed)))
        self._asker = Asker(largest, adaptive=watched)

    @property
    def has_probabilities(self) -> bool:
        """Whether the model lists its classes and gives a probability for each."""
        return self._probabilities is not None

    @property
    def classes(self) -> list[Value]:
        """Those that the model lists or has given so far, in the order of their codes."""
        return list(self._codes)

    def codes(self, count: int, rows_at: RowsAt, report: Report) -> Indices:
        """The position in `classes` of the model's class for each row."""
        codes = np.empty(count, np.intp)
        for batch, answer in self._answers(self._predict, count, rows_at, report):
            codes[batch] = self._codes.of_answer(answer, len(batch))
        return codes

    def detect_number(self, rows: pd.DataFrame, report: Report, *, even_if_whole: bool) -> None:
        """Try a model that lists no classes on rows, and set `quantity` if it gives numbers."""
        if self._listed or self.quantity:
            return
        for _, answer in self._answers(self._predict, len(rows), rows.take, report):
            with suppress(ValueError):  # It is refused when it is read as classes.
                given = np.asarray(answer)
                is_fraction = given.dtype.kind == "f" and (np.modf(given)[0] ** 2 > 0).any()
                if is_fraction or (even_if_whole and given.dtype.kind in "fiu"):
                    self.quantity = Quantity()
                    return

    def need_classes(self, what: str) -> None:
        """Refuse a model that gives a number, for which `what` has no meaning."""
        if self.quantity:
            raise TrepanError(
                f"The model gives a number, so there is no {what}. Cut the number into bands, and "
                "give as the model a function that returns each row's band, such as "
                "lambda rows: model.predict(rows) > 100."
            )

    def answers(self, count: int, rows_at: RowsAt, report: Report) -> NDArray[Any]:
        """The model's number for each row, or else the code of its class."""
        if not self.quantity:
            return self.codes(count, rows_at, report)
        numbers = np.empty(count)
        for batch, answer in self._answers(self._predict, count, rows_at, report):
            numbers[batch] = numbers_in(answer, len(batch))
        return numbers

    def answer_for(self, row: pd.DataFrame, report: Report) -> Value:
        """Return the model's class or number for a table of one row."""
        (answer,) = self.answers(1, row.take, report).tolist()
        return float(answer) if self.quantity else self.classes[answer]

    def score(self, target: Value | None, scores: NDArray[Any]) -> Score:
        """Return what some scores of `target` are, with the units in which they are written."""
        if quantity := self.quantity:
            return Score(replace(quantity, spread=quantity.spread or float(scores.std())))
        return Score(None, plain(target), self.has_probabilities)

    def scores(self, count: int, rows_at: RowsAt, target: Value | None, report: Report) -> Floats:
        """The model's number for each row, or the probability of `target`; with none, 1 or 0."""
        if self.quantity:
            return self.answers(count, rows_at, report)
        if self._listed:
            self.code_of(target)
        if not self.has_probabilities:
            codes = self.codes(count, rows_at, report)
            return np.where(codes == self.code_of(target), 1.0, 0.0)
        scores = np.empty(count)
        for batch, answer in self._answers(self._probabilities, count, rows_at, report):
            scores[batch] = self._checked(answer, len(batch))[:, self.code_of(target)]
        return scores

    def code_of(self, target: Value | None) -> int:
        """Return a class's position, or refuse it. Ask a model that lists no classes first."""
        classes = self._listed or self.classes
        if target is None:
            raise TrepanError(
                "The model gives classes, so name the one to explain as target. Choose among "
                f"{', '.join(map(repr, classes[:20]))}."
            )
        if plain(target) not in classes:
            lack = "has no class" if self._listed else "gave no row the class"
            raise TrepanError(
                f"The model {lack} {target!r}. Choose among {', '.join(map(repr, classes[:20]))}."
            )
        return classes.index(_class(target))

    def labels_as_answers(self, labels: "pd.Series[Any]") -> NDArray[Any]:
        """Each label's position in `classes`; -1 if it is empty, -2 if it is no known class.

        For a model that gives a number, each label's own number, or NaN.
        """
        if self.quantity:
            numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float, na_value=np.nan)
            if len(faulty := labels[labels.notna().to_numpy() & ~np.isfinite(numbers)]):
                raise TrepanError(
                    f"The model gives a number, and the labels hold {quoted(faulty.unique()[:5])}. "
                    "Give finite numbers, and leave a label empty where it is not known."
                )
            return numbers
        positions, distinct = pd.factorize(labels)
        codes = [self._codes.get(_class(label), -2) for label in distinct]
        if max(codes, default=-2) < 0:
            raise TrepanError(
                f"No label is one of the model's classes: the labels are {quoted(distinct[:5])} "
                f"({labels.dtype}), and the classes are {', '.join(map(repr, self.classes[:5]))}. "
                "Write the labels as the model does."
            )
        return np.array([*codes, -1], np.intp)[positions]

    def _answers(
        self, method: Callable[[object], object], count: int, rows_at: RowsAt, report: Report
    ) -> Iterator[tuple[Indices, object]]:
        def ask(rows: object) -> object:
            try:
                return method(rows)
            except (TrepanError, Cancelled, MemoryError):
                raise
            except Exception as error:
                raise TrepanError(
                    f"The model could not answer ({type(error).__name__}: {error}). Check that it "
                    "is fitted, and that the rows have the columns and values it was trained on.",
                    traceback.format_exc(),
                ) from error

        return self._asker.answers(ask, count, lambda at: self._for_model(rows_at(at)), report)

    def _for_model(self, rows: pd.DataFrame) -> object:
        if rows.shape[1] > len(self._form.labels):
            rows = rows[self._form.names]
        rows.index = pd.RangeIndex(len(rows))
        return self._form.for_model(rows)

    def _checked(self, answer: object, row_count: int) -> NDArray[Any]:
        shares = np.asarray(answer)
        fits = shares.shape == (row_count, len(self._listed)) and shares.dtype.kind in "fiu"
        if not fits or not np.isfinite(shares).all():
            raise TrepanError(
                f"The model's probabilities are not one number for each of {row_count:,} rows and "
                f"{len(self._listed)} classes. Give its predict method as the model, to explain "
                "its labels alone."
            )
        return shares


def _class(label: object) -> Value:
    value = plain(label)
    return "" if value is None else value
