"""A feed-forward network as a function of a table's own cells, within the table's ranges.

Scalers, imputers and one-hot encoders are folded into the first layer, so a column is one input
throughout and never its dummies. A class's margin over a rival is its score less the rival's. The
class wins where every margin is above 0, so that is all that a proof has to show.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from trepan.engine.arrays import Floats
from trepan.errors import TrepanError
from trepan.models.weights import Layer
from trepan.tree.conditions import Value, value_text
from trepan.wording import quoted


class Activation(StrEnum):
    """A hidden layer's activation. Each rises, so it maps an interval's ends to its image's."""

    RELU = "relu"
    TANH = "tanh"
    LOGISTIC = "logistic"
    IDENTITY = "identity"

    def of(self, sums: Floats) -> Floats:
        """Return the activations for these weighted sums."""
        match self:
            case Activation.RELU:
                return np.maximum(sums, 0)
            case Activation.TANH:
                return np.tanh(sums)
            case Activation.LOGISTIC:
                return np.asarray(expit(sums))
        return sums


@dataclass(frozen=True, eq=False)
class Span:
    """A column's ordinary numbers. One of them adds `offset + number * slope` to the first sums."""

    low: float
    high: float
    is_whole: bool
    """The table has only whole numbers here, and so no others are considered."""
    offset: Floats
    slope: Floats


@dataclass(frozen=True, eq=False)
class ColumnEffect:
    """All that a column of the table can hold, and what each cell adds to the first sums."""

    column: str
    cells: tuple[Value | None, ...]
    """Its categories or its special values, and None if it has an empty cell."""
    effects: Floats
    """One row for each of `cells`, and one column for each unit of the first layer."""
    span: Span | None = None
    examples: "pd.Series[Any] | None" = None
    """Each of `cells` and then the span's two ends, exactly as the table holds them."""

    def locate(self, cells: "pd.Series[Any]") -> tuple[NDArray[np.intp], Floats]:
        """Each cell's position in `self.cells`, or −1 and its number where it lies in the span."""
        if self.span:
            numbers = cells.to_numpy(np.float64, na_value=np.nan)
            places = np.full(len(cells), -1, np.intp)
            for place, own in enumerate(self.cells):
                places[np.isnan(numbers) if own is None else numbers == float(own)] = place
            numbers = np.where(places < 0, numbers, 0)
        else:
            codes, distinct = pd.factorize(cells)
            known = {cell: place for place, cell in enumerate(self.cells)}
            places = np.array([known.get(cell, -1) for cell in [*distinct.tolist(), None]])[codes]
            numbers = np.zeros(len(cells))
        strangers = np.isnan(numbers) if self.span else places < 0
        if strangers.any():
            cell: Any = cells.iloc[int(strangers.argmax())]
            what = "an empty cell" if pd.isna(cell) else f'"{value_text(cell)}"'
            raise TrepanError(
                f'"{self.column}" holds {what}, which the table that the network was read with '
                "does not. Read the network with a table that has these rows too."
            )
        return places, numbers

    def effects_of(self, cells: "pd.Series[Any]") -> Floats:
        """Return what each cell adds to the first sums, as cells by units."""
        places, numbers = self.locate(cells)
        if not self.span:
            return self.effects[places]
        effects = self.span.offset + numbers[:, None] * self.span.slope
        effects[places >= 0] = self.effects[places[places >= 0]]
        return effects


@dataclass(frozen=True, eq=False)
class Network:
    """A network's layers, with the first given as one effect for each of the table's columns."""

    inputs: tuple[ColumnEffect, ...]
    """One for each column that the model is given."""
    biases: Floats
    """Those of the first layer, which in a logistic regression is the output layer too."""
    later: tuple[Layer, ...]
    """Each takes the activations of the layer before. The last is the output layer."""
    activation: Activation
    """That of every hidden layer."""
    decision: Layer
    """From the output layer's sums to one score for each class. The first highest score wins."""
    classes: tuple[Value, ...]
    rounding: float = 1e-9
    """How far the model's own arithmetic may be from this, as a share of a score's size."""

    @cached_property
    def columns(self) -> list[str]:
        """The names of the table's columns that it takes, in the order of `inputs`."""
        return [each.column for each in self.inputs]

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of units in each layer, the output layer last."""
        return (len(self.biases), *(len(layer.biases) for layer in self.later))

    def first_sums(self, rows: pd.DataFrame) -> Floats:
        """Return the first layer's weighted sums, as rows by units."""
        sums = np.tile(self.biases, (len(rows), 1))
        for each in self.inputs:
            sums += each.effects_of(rows[each.column])
        return sums

    def sums_from(self, first_sums: Floats) -> list[Floats]:
        """Each layer's weighted sums, before any activation."""
        sums = [first_sums]
        for layer in self.later:
            sums.append(self.activation.of(sums[-1]) @ layer.weights + layer.biases)
        return sums

    def scores_from(self, first_sums: Floats) -> Floats:
        """Return the classes' scores, as rows by classes, from the first layer's sums."""
        return self.sums_from(first_sums)[-1] @ self.decision.weights + self.decision.biases

    def labels(self, rows: pd.DataFrame) -> NDArray[np.intp]:
        """Each row's class, as a position in `classes`."""
        return np.asarray(self.scores_from(self.first_sums(rows)).argmax(axis=1))


def deciding_by(outputs: int) -> Layer:
    """Return the usual decision layer: one output is the log-odds, and several are the scores."""
    weights = np.array([[0.0, 1.0]]) if outputs == 1 else np.eye(outputs)
    return Layer(weights, np.zeros(weights.shape[1]))


def place_of(label: Value, network: Network) -> int:
    """Return the position of a class among the network's, or refuse an unknown one."""
    if label not in network.classes:
        raise TrepanError(
            f'The model has no class "{value_text(label)}". Choose among {quoted(network.classes)}.'
        )
    return network.classes.index(label)


def margin_network(network: Network, label: Value) -> Network:
    """Return a network whose outputs are the margins of `label` over each of its rivals."""
    own, decision = place_of(label, network), network.decision
    weights = np.delete(decision.weights[:, [own]] - decision.weights, own, axis=1)
    biases = np.delete(decision.biases[own] - decision.biases, own)
    as_they_are = Layer(np.eye(len(biases)), np.zeros(len(biases)))
    if not network.later:
        inputs = tuple(_times(each, weights) for each in network.inputs)
        first = network.biases @ weights + biases
        return replace(network, inputs=inputs, biases=first, decision=as_they_are)
    *hidden, last = network.later
    folded = Layer(last.weights @ weights, last.biases @ weights + biases)
    return replace(network, later=(*hidden, folded), decision=as_they_are)


def tolerance_of(network: Network) -> float:
    """Return the margin below which rounding alone may decide, so that it proves nothing."""
    decision = network.decision
    size = sizes_of(network)[-1] @ np.abs(decision.weights) + np.abs(decision.biases)
    # However small the scores are, the model goes by probabilities, which round on a scale of 1.
    return 2 * network.rounding * max(float(size.max()), 1)


def sizes_of(network: Network) -> list[Floats]:
    """Return, for each layer and unit, a bound on its sum, by which its rounding is scaled."""
    sizes = [np.abs(network.biases) + sum(map(_largest_effect, network.inputs))]
    for layer in network.later:
        # No activation magnifies an error, and the S-shaped ones make their own on a scale of 1.
        size = sizes[-1] + (network.activation in (Activation.TANH, Activation.LOGISTIC))
        sizes.append(size @ np.abs(layer.weights) + np.abs(layer.biases))
    return sizes


def _largest_effect(each: ColumnEffect) -> Floats:
    largest: Floats = np.abs(each.effects).max(axis=0, initial=0)
    if not (span := each.span):
        return largest
    farthest = max(abs(span.low), abs(span.high))
    return np.maximum(largest, np.abs(span.offset) + farthest * np.abs(span.slope))


def _times(each: ColumnEffect, weights: Floats) -> ColumnEffect:
    span = each.span and replace(
        each.span, offset=each.span.offset @ weights, slope=each.span.slope @ weights
    )
    return replace(each, effects=each.effects @ weights, span=span)


def at_most(rows: pd.DataFrame, most: int, seed: int = 0) -> pd.DataFrame:
    """Return `rows`, or a random `most` of them if there are more."""
    return rows.sample(most, random_state=seed) if len(rows) > most else rows
