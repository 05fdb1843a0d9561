"""What a model shows of its weights, in the table's columns and the user's classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import without_exit
from trepan.errors import TrepanError
from trepan.models.child.encoders import inputs_of
from trepan.models.child.estimators import as_fitted
from trepan.models.child.networks import first_sums, layers_of, outline, wiring_of
from trepan.models.child.predictor import plain
from trepan.models.signature import Outline
from trepan.models.weights import Layer
from trepan.tree.conditions import Value
from trepan.wording import counted

_READABLE = (
    "Weights can be read from a network that is trained in Trepan, and from scikit-learn's "
    "MLPClassifier or LogisticRegression behind scalers, imputers and one-hot encoders."
)


@dataclass(frozen=True, eq=False)
class Readout:
    """A model's layers, and a function for its first sums, which add one effect for each column.

    A column that is not `categorical` has its effect on a straight line, but for its `marks`.
    """

    first_sums: Callable[[pd.DataFrame], NDArray[np.float64]]
    layers: tuple[Layer, ...]
    outline: Outline
    classes: tuple[Value, ...]
    sources: tuple[str, ...]
    """The table's column behind each of the model's inputs."""
    categorical: frozenset[str]
    cuts: tuple[float, ...]
    """Where there is one output: the probabilities at which one class gives way to the next."""
    cuts_first: bool = False
    """They are probabilities of the first of the model's two classes, not of the second."""

    @property
    def columns(self) -> list[str]:
        """The table's columns that the model is given, each once."""
        return list(dict.fromkeys(self.sources))

    @property
    def used(self) -> set[str]:
        """The other columns are dropped before the first layer."""
        return {self.sources[at] for at in self.outline.used}

    @property
    def marks(self) -> Mapping[str, list[float]]:
        """The numbers that the model takes for an empty cell."""
        marks: dict[str, list[float]] = {}
        for at, mark in self.outline.marks:
            marks.setdefault(self.sources[at], []).append(mark)
        return marks

    @property
    def decision(self) -> Layer:
        """From the outputs to a score for each class, of which the first highest wins."""
        outputs = len(self.layers[-1].biases)
        if outputs > 1:
            return Layer(np.eye(outputs), np.zeros(outputs))
        # Each class leads the one before by the log-odds less those of the cut between them.
        cuts = np.array(self.cuts)
        slope = -self.outline.log_odds if self.cuts_first else self.outline.log_odds
        weights = slope * np.arange(len(cuts) + 1, dtype=np.float64)
        return Layer(weights[None, :], np.append(0, np.cumsum(np.log((1 - cuts) / cuts))))

    def in_bands(self, of_class: Value, edges: Sequence[float], labels: Sequence[str]) -> Self:
        """Return the readout whose classes are bands of one class's probability."""
        first = self.classes.index(of_class) == 0
        return replace(self, classes=tuple(labels), cuts=tuple(edges), cuts_first=first)


def why_unreadable(outline: Outline, sources: Sequence[str], categorical: Sequence[str]) -> str:
    """The reason and what can be read, or "" where the weights can be."""
    if outline.unreadable:
        return f"{outline.unreadable} {_READABLE}"
    categories = set(categorical)
    for at, step in outline.bent:
        if sources[at] not in categories:
            return (
                f'The model passes the numbers in "{sources[at]}" through {step}, which a proof '
                f"cannot follow. {_READABLE}"
            )
    return ""


class InProcess:
    """Reads the weights of a fitted scikit-learn model that lives in this process.

    The estimator takes its columns by name, or if it has none, all of `columns` in order.
    """

    def __init__(
        self,
        estimator: Any,
        columns: Sequence[str],
        prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows,
    ) -> None:
        self._estimator, self._prepare = estimator, prepare
        if not hasattr(estimator, "predict"):
            raise TrepanError(
                f"This {type(estimator).__name__} has no weights to read. Give a fitted "
                "scikit-learn classifier, or a model from open_model."
            )
        if not hasattr(estimator, "classes_"):
            raise TrepanError(
                f"This {type(estimator).__name__} is not a classifier that has been fitted. "
                "Fit an MLPClassifier or a LogisticRegression, and give that."
            )
        inputs = inputs_of(estimator) or []
        self._sources = [each.name for each in inputs if each.name is not None] or list(columns)
        self._wiring = wiring_of(estimator, as_fitted)
        self._outline = msgspec.convert(outline(self._wiring, "", len(inputs)), Outline)
        if not self._outline.unreadable and len(inputs) != len(self._sources):
            raise TrepanError(
                f"The model takes {counted(len(inputs), 'column')} and has no names for them, and "
                f"these rows have {len(columns):,}. Give its columns alone, in their order."
            )
        pairs = zip(self._sources, inputs, strict=False)
        self._categorical = [name for name, each in pairs if each.categorical]

    @property
    def unreadable(self) -> str:
        """Why its weights cannot be read, or "" if they can."""
        return why_unreadable(self._outline, self._sources, self._categorical)

    def predict(self, frame: pd.DataFrame) -> Any:
        """Return the estimator's class for each row."""
        return self._answer(
            lambda rows: self._estimator.predict(as_fitted(self._estimator, rows)), frame
        )

    def readout(self) -> Readout:
        """Return its weights. Refuses where it is `unreadable`."""
        if self.unreadable:
            raise TrepanError(self.unreadable)
        return Readout(
            lambda rows: self._answer(partial(first_sums, self._wiring), rows),
            tuple(Layer(*each) for each in layers_of(self._wiring)),
            self._outline,
            tuple(map(plain, self._estimator.classes_)),
            tuple(self._sources),
            frozenset(self._categorical),
            cuts=(self._outline.cut,),
        )

    def _answer(self, ask: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> Any:
        try:
            # A step may write into the rows that it is given.
            with without_exit():
                return ask(self._prepare(frame)[self._sources].copy())
        except (TypeError, ValueError) as error:
            complaint = str(error).strip().partition("\n")[0].rstrip(".")
            raise TrepanError(f"The model failed on these rows ({complaint}).") from error
