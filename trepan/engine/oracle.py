"""The oracle: the only code that asks a model, in batches, with checks, and never twice.

The engine needs no more of it than `AnswerSource`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.arrays import Indices, Keys, native
from trepan.engine.row_keys import cell_keys, row_keys
from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value
from trepan.tree.nodes import MOST_CLASSES
from trepan.tree.routing import class_array
from trepan.wording import counted

BATCH_SECONDS = 0.25
_SMALLEST_BATCH, _LARGEST_BATCH, _FASTEST_GROWTH = 2, 50_000, 16
# Squares of larger numbers overflow.
_LARGEST_NUMBER = 1e150
_WAY_OUT = "Give a model whose predict returns one class for each row"

Batch = TypeVar("Batch")
Answer = TypeVar("Answer")

RowsAt = Callable[[Indices], pd.DataFrame]
"""Builds the rows at these positions, so that only one batch exists at a time."""
Report = Callable[[float], None]
"""Told the share of the work done. It may raise `Cancelled`."""


class Predictor(Protocol):
    """A model that gives one class for each row."""

    def predict(self, rows: pd.DataFrame, /) -> object:
        """Return one class for each row."""


class AnswerSource(Protocol):
    """Where a run gets its answers: a model, or anything else that can label rows."""

    @property
    def classes(self) -> list[Value]:
        """Every class given so far, in the order of their codes."""

    @property
    def queries(self) -> int:
        """How many rows a model has been asked about so far."""

    def codes(self, keys: Keys, rows_at: RowsAt, progress: Progress) -> NDArray[Any]:
        """Return each row's position in `classes`. Equal rows have equal `keys`.

        A source of numbers has no classes, and returns the numbers themselves.
        """


class BatchSizer:
    """Chooses `size`, how many rows to ask about next. Tell `record` how long each call took."""

    def __init__(self) -> None:
        self.size = _SMALLEST_BATCH
        self._quickest_call = (float("inf"), 0)

    def record(self, row_count: int, seconds: float) -> None:
        """Takes a call's time as an overhead and a time a row, judged against the quickest call."""
        # Shrunk to the smallest batch, calls are as quick as they now get, whatever they once were.
        if self.size == _SMALLEST_BATCH or seconds < self._quickest_call[0]:
            self._quickest_call = seconds, row_count
        quickest, its_rows = self._quickest_call
        a_row = seconds / row_count
        if row_count > its_rows:
            a_row = min(a_row, (seconds - quickest) / (row_count - its_rows))
        # Where any call at all is slow, as with a service, smaller batches would only add calls.
        wanted = max(BATCH_SECONDS, 2 * quickest)
        room = (wanted - seconds) / max(a_row, 1e-12)
        size = int(min(_FASTEST_GROWTH * row_count, row_count + room))
        if seconds < wanted:
            size = max(size, self.size)
        self.size = min(max(size, _SMALLEST_BATCH), _LARGEST_BATCH)


class Asker:
    """The one loop that asks a model. It learns the model's speed, so keep it with its model.

    Unless `adaptive`, every batch is the largest. That takes fewer calls, and the last digits of a
    model's probabilities, which can vary with the batch, are then the same every time.
    """

    def __init__(self, largest_batch: int = _LARGEST_BATCH, *, adaptive: bool = True) -> None:
        self._sizer, self._largest = BatchSizer(), largest_batch
        self._adaptive, self._surely_quick = adaptive, 0
        self.queries = 0

    def answers(
        self,
        ask: Callable[[Batch], Answer],
        count: int,
        rows_at: Callable[[Indices], Batch],
        report: Report,
    ) -> Iterator[tuple[Indices, Answer]]:
        """Yield the positions of each batch of `count` rows, with what `ask` returns for it."""
        done = 0
        while done < count:
            report(done / count)
            size = max(self._sizer.size, self._surely_quick) if self._adaptive else count
            batch = np.arange(done, min(count, done + size, done + self._largest))
            started = perf_counter()
            with without_exit():
                answer = ask(rows_at(batch))
            seconds = perf_counter() - started
            self._sizer.record(len(batch), seconds)
            # This many are quick even if a call has no overhead, which skips a slow start.
            self._surely_quick = int(len(batch) * BATCH_SECONDS / max(seconds, 1e-3))
            self.queries += len(batch)
            done += len(batch)
            yield batch, answer

    def about(
        self, rows: pd.DataFrame, ask: Callable[[pd.DataFrame], Answer], report: Report
    ) -> list[Answer]:
        """Return what `ask` gives for each batch of a table's rows, in order."""
        return [answer for _, answer in self.answers(ask, len(rows), rows.take, report)]


class ClassCodes(dict[Value, int]):
    """Numbers a model's classes from 0, in the order in which they are met."""

    def of_answer(self, answer: object, row_count: int) -> Indices:
        """Return the code of each label in a model's answer, which is checked first."""
        positions, classes = _classes_in(answer, row_count)
        if len(self.keys() | classes) > MOST_CLASSES:
            raise TrepanError(
                f"The model gives more than {MOST_CLASSES:,} different answers, so it seems to "
                "predict a quantity. Use TrepanRegressor, or group its answers into a few bands."
            )
        codes = [self.setdefault(label, len(self)) for label in classes]
        return np.array(codes, np.intp)[positions]


class Oracle:
    """A model with a memory. It can serve many runs, which then share its answers."""

    def __init__(self, model: Predictor) -> None:
        self._model, self._asker, self._codes = model, Asker(), ClassCodes()
        self._known_keys = np.empty(0, np.uint64)
        self._known_codes: NDArray[Any] = np.empty(0, np.int16)

    @property
    def classes(self) -> list[Value]:
        """Every class given so far, in the order of their codes."""
        return list(self._codes)

    @property
    def queries(self) -> int:
        """How many rows the model has been asked about so far."""
        return self._asker.queries

    def labels(self, rows: pd.DataFrame, progress: Progress = unwatched) -> NDArray[Any]:
        """Return the model's class for each row of a table."""
        return labels_from(self, rows, progress)

    def codes(self, keys: Keys, rows_at: RowsAt, progress: Progress) -> NDArray[Any]:
        """Return each row's position in `classes`. Only rows not met before are built and asked."""
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        places = self._known_keys.searchsorted(distinct)
        known = places < len(self._known_keys)
        known[known] = self._known_keys[places[known]] == distinct[known]
        new = np.sort(first[~known])
        report = partial(progress, f"Asking the model about {len(new):,} rows")
        for batch, answer in self._asker.answers(
            self._model.predict, len(new), lambda at: rows_at(new[at]), report
        ):
            self._remember(keys[new[batch]], self._coded(answer, len(batch)))
        return self._known_codes[self._known_keys.searchsorted(distinct)][inverse]

    def _coded(self, answer: object, row_count: int) -> NDArray[Any]:
        return self._codes.of_answer(answer, row_count)

    def _remember(self, keys: Keys, codes: NDArray[Any]) -> None:
        order = keys.argsort()
        places = self._known_keys.searchsorted(keys[order])
        self._known_keys = np.insert(self._known_keys, places, keys[order])
        self._known_codes = np.insert(self._known_codes, places, codes[order])


class NumberOracle(Oracle):
    """An oracle for a model that gives a number."""

    def __init__(self, model: Predictor) -> None:
        super().__init__(model)
        self._known_codes = np.empty(0)

    def _coded(self, answer: object, row_count: int) -> NDArray[Any]:
        return numbers_in(answer, row_count)


def numbers_in(answer: object, row_count: int) -> NDArray[np.float64]:
    """Return a model's answer as one finite number for each row, or refuse it."""
    way_out = "Give a model whose predict returns one number for each row"
    try:
        numbers = np.atleast_1d(np.asarray(answer, np.float64))
    except (TypeError, ValueError) as error:
        raise TrepanError(
            f"The model's answers are not numbers ({error}). {way_out}, or explain its classes."
        ) from error
    if answer is None or len(numbers) != row_count:
        returned = "nothing" if answer is None else counted(len(numbers), "number")
        raise TrepanError(f"The model returned {returned} for {row_count:,} rows. {way_out}.")
    if numbers.size != row_count:
        raise TrepanError(
            f"The model returned {numbers.size // row_count:,} numbers for each row. "
            f"{way_out}, such as a function that picks one of them."
        )
    if faulty := np.count_nonzero(~(np.abs(numbers) < _LARGEST_NUMBER)):
        raise TrepanError(
            f"The model returned NaN, infinity or a number past {_LARGEST_NUMBER:g} for "
            f"{faulty:,} of {row_count:,} rows. {way_out}, rows with missing cells included."
        )
    return numbers.ravel()


def labels_from(source: AnswerSource, rows: pd.DataFrame, progress: Progress) -> NDArray[Any]:
    """Return the source's class or number for each row of a table."""
    keys = row_keys((cell_keys(cells) for _, cells in rows.items()), len(rows))
    codes = source.codes(keys, lambda new: rows.take(new).reset_index(drop=True), progress)
    return class_array(source.classes)[codes] if source.classes else codes


@contextmanager
def without_exit() -> Iterator[None]:
    """Keep a model in this process from ending the program. Only Ctrl+C may still do that."""
    try:
        yield
    except (Exception, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise TrepanError(
            f"The model tried to end the program ({error!r}) instead of answering. Check that "
            "the rows have the columns and values that it was trained on."
        ) from error


def _classes_in(answer: object, row_count: int) -> tuple[Indices, list[Value]]:
    """The distinct classes in an answer, and each row's position among them."""
    try:
        labels = np.atleast_1d(np.asarray(answer))
    except ValueError as error:
        raise TrepanError(f"The model's answers differ in shape. {_WAY_OUT}.") from error
    if answer is None or len(labels) != row_count:
        returned = "nothing" if answer is None else f"{len(labels):,} labels"
        raise TrepanError(f"The model returned {returned} for {row_count:,} rows. {_WAY_OUT}.")
    if labels.size != row_count:
        raise TrepanError(
            f"The model returned {labels.size // row_count:,} values for each row, which look "
            f"like probabilities and not labels. {_WAY_OUT}, such as the most probable."
        )
    if isinstance(answer, list) and labels.dtype.kind == "U":
        labels = np.array(answer, dtype=object)  # NumPy would turn a NaN among text into "nan".
    try:
        codes, distinct = pd.factorize(labels.ravel())
    except TypeError as error:
        raise TrepanError(f"The model's answers are not labels ({error}). {_WAY_OUT}.") from error
    if (codes < 0).any():
        raise TrepanError(
            f"The model returned NaN or nothing in place of a label for {(codes < 0).sum():,} of "
            f"{row_count:,} rows. {_WAY_OUT}, rows with missing cells included."
        )
    return codes, [_checked(native(label)) for label in distinct.tolist()]


def _checked(label: object) -> Value:
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, float) and not label.is_integer():
        raise TrepanError(
            f"The model returned {label:.6g}, which looks like a probability or a score and not "
            f"a label. {_WAY_OUT}, for example by comparing the score with a cut-off. "
            "TrepanRegressor explains the number itself."
        )
    if not isinstance(label, str | int | float):
        raise TrepanError(
            f"The model returned a {type(label).__name__} as a label. "
            f"{_WAY_OUT}, as text or a whole number."
        )
    return label
