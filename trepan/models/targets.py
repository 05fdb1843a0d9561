"""The choice of what to explain: the model's own answer, a probability, or bands of a number."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import numbers_in
from trepan.errors import TrepanError
from trepan.models.model import Estimator, Model
from trepan.models.readout import Readout
from trepan.tree.bands import band_spans, edge_text
from trepan.tree.conditions import Value
from trepan.wording import counted, quoted


@dataclass(frozen=True)
class Bands:
    """Bands of one class's probability, or of a number. With a single edge, this is a cut-off.

    A score that equals an edge is in the band below it.
    """

    subject: Value
    """The class, or the number's name."""
    edges: tuple[float, ...]
    of_probability: bool = True

    def __post_init__(self) -> None:
        least, most = (0, 1) if self.of_probability else (-math.inf, math.inf)
        if not self.edges or not all(a < b for a, b in pairwise((least, *self.edges, most))):
            kind = "probabilities between 0 and 1" if self.of_probability else "numbers"
            raise TrepanError(
                f"Cut-offs must be {kind} in rising order, such as (0.08, 0.2), not {self.edges!r}."
            )

    @property
    def labels(self) -> tuple[str, ...]:
        """Each band's class, such as "1: above 10%", from the lowest up."""
        spans = band_spans(self.edges, self.of_probability)
        return tuple(f"{self.subject}: {span}" for span in spans)

    @property
    def text(self) -> str:
        """The cut-offs, such as "8%, 20%" or "150,000; 300,000"."""
        texts = (edge_text(edge, self.of_probability) for edge in self.edges)
        return (", " if self.of_probability else "; ").join(texts)

    def of(self, scores: NDArray[np.float64]) -> NDArray[Any]:
        """The band of each score."""
        return np.array(self.labels, dtype=object)[np.searchsorted(self.edges, scores)]


def in_bands(model: Estimator, bands: Bands) -> Model:
    """A model whose class is the band that `model`'s probability or number falls in."""
    return Banded(model, bands)


def probability_of(model: Estimator, of_class: Value) -> Model:
    """A model whose number is `model`'s probability of one class."""
    if not model.has_probabilities:
        raise TrepanError("This model gives no probabilities. Explain its own label instead.")
    if of_class not in model.classes:
        raise TrepanError(
            f'The model has no class "{of_class}". Choose among {quoted(model.classes)}.'
        )
    return _Probability(model, of_class)


def with_class_names(model: Estimator, names: Mapping[Value, str]) -> Estimator:
    """Return `model` with the user's names for its classes, which are usually bare indices."""
    if model.classes and set(names) != set(model.classes):
        raise TrepanError(
            f"Give one name for each of the model's classes: {quoted(model.classes)}."
        )
    if len({name.strip() for name in names.values()} - {""}) != len(names):
        raise TrepanError(
            f"Each class needs a name of its own. Give {counted(len(names), 'different name')}, "
            f"not {quoted(names.values())}."
        )
    return _Named(model, dict(names))


class _Wrapper:
    """Takes the same columns as `model`, and says the same of itself."""

    def __init__(self, model: Estimator) -> None:
        self.model = model
        self.columns, self.categorical_columns = model.columns, model.categorical_columns
        self.description, self.notices = model.description, model.notices
        self.unreadable, self.gives_number = model.unreadable, False


class _Probability(_Wrapper):
    def __init__(self, model: Estimator, of_class: Value) -> None:
        super().__init__(model)
        self.gives_number, self.column = True, model.classes.index(of_class)
        self.unreadable = model.unreadable or (
            "Rules are proved for a class, and not for a number. Explain the model's own label or "
            "a cut-off instead."
        )

    def readout(self) -> Readout:
        raise TrepanError(self.unreadable)

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        return self.model.probabilities(frame)[:, self.column]


class Banded(_Wrapper):
    """A model whose class is the band that the number of its `scorer` falls in."""

    def __init__(self, model: Estimator, bands: Bands) -> None:
        super().__init__(model)
        self.bands = bands
        self.scorer = probability_of(model, bands.subject) if bands.of_probability else model
        if not model.unreadable and len(model.classes) != 2:
            self.unreadable = (
                "A cut-off on one of more than two classes depends on all of their scores at once, "
                "which a proof cannot follow. Explain the model's own label instead."
            )

    def readout(self) -> Readout:
        """Return the model's weights, with the bands for its classes."""
        if self.unreadable:
            raise TrepanError(self.unreadable)
        bands = self.bands
        return self.model.readout().in_bands(bands.subject, bands.edges, bands.labels)

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Return each row's band."""
        # A missing number would fall in the highest band.
        return self.bands.of(numbers_in(self.scorer.predict(frame), len(frame)))


class _Named(_Wrapper):
    def __init__(self, model: Estimator, names: dict[Value, str]) -> None:
        super().__init__(model)
        self.names, self.has_probabilities = names, model.has_probabilities
        self.classes: tuple[Value, ...] = tuple(names[value] for value in model.classes)

    def readout(self) -> Readout:
        return replace(self.model.readout(), classes=self.classes)

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        return self.model.probabilities(frame)

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        codes, values = pd.factorize(self.model.predict(frame))
        # A model that lists no classes may give one that nobody has seen yet.
        named = [self.names.get(value, str(value)) for value in values]
        return np.array(named, dtype=object)[codes]
