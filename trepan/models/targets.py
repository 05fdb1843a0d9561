"""The choice of what to explain: the model's own label, a probability cut-off, or score bands."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.model import Estimator, Model
from trepan.models.readout import Readout
from trepan.tree.conditions import Value
from trepan.wording import counted, cut_off_text, quoted


@dataclass(frozen=True)
class ScoreBands:
    """Bands of one class's probability. With a single edge, this is a cut-off.

    A probability that equals an edge is in the band below it.
    """

    of_class: Value
    edges: tuple[float, ...]

    def __post_init__(self) -> None:
        if not self.edges or not all(low < high for low, high in pairwise((0, *self.edges, 1))):
            raise TrepanError(
                "Cut-offs must be probabilities between 0 and 1 in rising order, such as "
                f"(0.08, 0.2), not {self.edges!r}."
            )

    @property
    def labels(self) -> tuple[str, ...]:
        """Each band's class, such as "1: above 10%", from the lowest up."""
        edges = [*map(cut_off_text, self.edges)]
        between = [f"{low} to {high}" for low, high in pairwise(edges)]
        spans = [f"up to {edges[0]}", *between, f"above {edges[-1]}"]
        return tuple(f"{self.of_class}: {span}" for span in spans)

    def of(self, scores: NDArray[np.float64]) -> NDArray[Any]:
        """The band of each score."""
        return np.array(self.labels, dtype=object)[np.searchsorted(self.edges, scores)]


def in_bands(model: Estimator, bands: ScoreBands) -> Model:
    """A model whose class is the band that `model`'s probability falls in."""
    if not model.has_probabilities:
        raise TrepanError("This model gives no probabilities. Explain its own label instead.")
    if bands.of_class not in model.classes:
        raise TrepanError(
            f'The model has no class "{bands.of_class}". Choose among {quoted(model.classes)}.'
        )
    return _Banded(model, bands)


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


class _Banded(_Wrapper):
    def __init__(self, model: Estimator, bands: ScoreBands) -> None:
        super().__init__(model)
        self.bands = bands
        if not model.unreadable and len(model.classes) != 2:
            self.unreadable = (
                "A cut-off on one of more than two classes depends on all of their scores at once, "
                "which a proof cannot follow. Explain the model's own label instead."
            )

    def readout(self) -> Readout:
        if self.unreadable:
            raise TrepanError(self.unreadable)
        bands = self.bands
        return self.model.readout().in_bands(bands.of_class, bands.edges, bands.labels)

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        column = self.model.classes.index(self.bands.of_class)
        return self.bands.of(self.model.probabilities(frame)[:, column])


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
