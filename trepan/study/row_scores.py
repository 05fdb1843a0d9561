"""The model's score and answer for a table's rows, found one batch at a time."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import Asker, ClassCodes, numbers_in
from trepan.models.recorded import has_answer
from trepan.progress import Progress
from trepan.study.model import LoadedModel
from trepan.tree.conditions import Value
from trepan.tree.names import Names, Quantity


@dataclass(frozen=True, eq=False)
class RowScores:
    """What a model has said so far of each row. Begin with `none_yet`, and go on with `more`."""

    model: LoadedModel
    scored: int
    """The place among the model's classes of the one whose probability is the score."""
    quantity: Quantity | None
    """What the score is, or None if the model gives a class alone."""
    asker: Asker
    classes: tuple[Value, ...]
    waiting: NDArray[np.bool_]
    numbers: NDArray[np.float64]
    codes: NDArray[np.int16]
    """Each answer's place in `classes`, or -1."""

    @staticmethod
    def none_yet(model: LoadedModel, scored: int, rows: int) -> "RowScores":
        """Return the scores of so many rows before the model has been asked."""
        has_score = model.check.scores or model.estimator.gives_number
        quantity = model.quantity_of(scored) if has_score else None
        empty = np.ones(rows, bool), np.full(rows, np.nan), np.full(rows, -1, np.int16)
        return RowScores(model, scored, quantity, Asker(), model.classes, *empty)

    @property
    def left(self) -> int:
        """How many rows are still to be asked about."""
        return int(np.count_nonzero(self.waiting))

    def answers(self, names: Names) -> pd.Series:
        """Return each row's answer by its name. They sort in the model's order, as bands must."""
        places, texts = pd.factorize(pd.Series([names.of_class(each) for each in self.classes]))
        codes = np.append(places, -1).astype(np.int16).take(self.codes)
        return pd.Series(pd.Categorical.from_codes(codes, texts, ordered=True))

    def more(self, frame: pd.DataFrame, first: NDArray[np.intp], progress: Progress) -> "RowScores":
        """Return these scores with one more quick batch, from the rows `first` if any wait."""
        progress("Scoring the rows", 1 - self.left / len(frame))
        wanted = first[self.waiting[first]]
        wanted = wanted if len(wanted) else np.flatnonzero(self.waiting)
        after = replace(
            self, waiting=self.waiting.copy(), numbers=self.numbers.copy(), codes=self.codes.copy()
        )
        ask = partial(after._fill, frame[self.model.model.columns])
        _, classes = next(self.asker.answers(ask, len(wanted), wanted.take, lambda _: None))
        return replace(after, classes=classes)

    def _fill(self, inputs: pd.DataFrame, places: NDArray[np.intp]) -> tuple[Value, ...]:
        model, codes = self.model, ClassCodes({each: at for at, each in enumerate(self.classes)})
        self.waiting[places] = False
        if model.is_recorded:
            places = places[has_answer(inputs[model.name].take(places))]
        rows = inputs.take(places).reset_index(drop=True)
        if len(rows) and model.check.scores:
            self.numbers[places] = model.estimator.probabilities(rows)[:, self.scored]
        elif len(rows) and self.quantity:
            self.numbers[places] = numbers_in(model.estimator.predict(rows), len(rows))
        if len(rows) and model.classes:
            bands = model.bands
            given = bands.of(self.numbers[places]) if bands else model.model.predict(rows)
            self.codes[places] = codes.of_answer(given, len(rows))
        return tuple(codes)
