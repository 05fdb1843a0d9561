"""A trained network as plain figures, from which it can be built again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trepan.tree.conditions import Value


@dataclass(frozen=True)
class Filler:
    """Fills one kind of gap in every input, and adds a 0-or-1 input for each one flagged."""

    gap: float | None
    """A special value, or None for an empty cell."""
    fills: tuple[float, ...]
    flagged: tuple[int, ...]


@dataclass(frozen=True)
class NumberBlock:
    """Number columns that have the same special values: filled in turn, and then scaled."""

    columns: tuple[str, ...]
    fillers: tuple[Filler, ...]
    means: tuple[float, ...]
    scales: tuple[float, ...]


@dataclass(frozen=True)
class OneHot:
    """A category column's one-hot inputs."""

    column: str
    is_text: bool
    values: tuple[str | float | None, ...]
    """Those with an input of their own, in rising order. None is an empty cell, and comes last."""
    has_others: bool
    """One more input stands for all other values. They are not kept: they may be people's names."""

    @property
    def width(self) -> int:
        """How many inputs the column makes."""
        return len(self.values) + self.has_others


@dataclass(frozen=True, eq=False)
class Layer:
    """A dense layer. Its weights are inputs by units."""

    weights: NDArray[np.float64]
    biases: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained network's encoders and layers."""

    columns: tuple[str, ...]
    numbers: tuple[NumberBlock, ...]
    categories: tuple[OneHot, ...]
    layers: tuple[Layer, ...]
    classes: tuple[Value, ...]
    """Empty if it gives a number."""
    losses: tuple[float, ...]
    notices: tuple[str, ...]
    chosen_regularisation: float | None = None
    remedy: str = ""
