"""Sends a table's rows down a tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Condition, MOfN, Value
from trepan.tree.nodes import Tree


def leaf_ids(tree: Tree, rows: pd.DataFrame) -> NDArray[np.intp]:
    """The id of the leaf at which each row arrives."""
    cells = _Cells(tree.root.conditions, tree.columns, rows)
    arrived = np.empty(len(rows), np.intp)
    waiting = [(tree.root, np.arange(len(rows)))]
    while waiting:
        node, here = waiting.pop()
        if node.split:
            passed = cells.pass_test(node.split.test, here)
            waiting += [(node.split.yes, here[passed]), (node.split.no, here[~passed])]
        else:
            arrived[here] = node.id
    return arrived


def predict(tree: Tree, rows: pd.DataFrame) -> NDArray[Any]:
    """The tree's class or number for each row."""
    return answers_at(tree, leaf_ids(tree, rows))


def answers_at(tree: Tree, leaves: NDArray[np.intp]) -> NDArray[Any]:
    """The class or number of each of these leaves, which go by their ids."""
    labels = np.zeros(max(tree.nodes) + 1, np.intp)
    labels[list(tree.nodes)] = [node.label for node in tree.nodes.values()]
    return class_array(tree.classes)[labels[leaves]]


def fidelity_of(tree: Tree, own: NDArray[Any], model: NDArray[Any]) -> float:
    """Return the share of a tree's classes that are the model's, or of its variance explained."""
    if not tree.root.scatter:
        return float(np.mean(own == model))
    if np.ptp(model) == 0:
        return float(np.allclose(own, model, rtol=1e-3, atol=0))
    return float(1 - np.mean(np.square(own - model)) / model.var())


def class_shares(tree: Tree, rows: pd.DataFrame) -> NDArray[np.float64]:
    """For each row, the shares of the model's classes at its leaf."""
    shares = np.zeros((max(tree.nodes) + 1, len(tree.classes)))
    shares[list(tree.nodes)] = [node.class_shares for node in tree.nodes.values()]
    return shares[leaf_ids(tree, rows)]


def conditions_met(tree: Tree, row: pd.DataFrame) -> dict[int, tuple[bool, ...]]:
    """For each node on the path of one row, whether the row meets each of its conditions."""
    cells, only = _Cells(tree.root.conditions, tree.columns, row), np.zeros(1, np.intp)
    met, node = {}, tree.root
    while node.split:
        test = node.split.test
        met[node.id] = tuple(bool(cells.meet(each, only)[0]) for each in test.conditions)
        node = node.split.yes if sum(met[node.id]) >= test.m else node.split.no
    return {**met, node.id: ()}


def passes(test: MOfN, columns: Sequence[Column], rows: pd.DataFrame) -> NDArray[np.bool_]:
    """Return whether each row passes one test, just as it would in a tree with these columns."""
    return _Cells(test.conditions, columns, rows).pass_test(test, np.arange(len(rows)))


def meets(condition: Condition, column: Column, rows: pd.DataFrame) -> NDArray[np.bool_]:
    """Return whether each row meets one condition on this column."""
    return passes(MOfN(1, (condition,)), [column], rows)


def class_array(classes: Sequence[Value]) -> NDArray[Any]:
    """Return classes as an array: of objects if any is text, so that numbers stay numbers."""
    has_text = any(isinstance(label, str) for label in classes)
    return np.array(classes, dtype=object if has_text else None)


class _Cells:
    """The tested columns of a table, each converted once."""

    def __init__(
        self, conditions: Sequence[Condition], columns: Sequence[Column], rows: pd.DataFrame
    ) -> None:
        self._values: dict[str, NDArray[np.float64]] = {}
        self._codes: dict[str, dict[object, int]] = {}
        kinds = {column.name: column.kind for column in columns}
        for condition in conditions:
            name = condition.column
            if name not in rows.columns:
                raise TrepanError(
                    f'The tree tests the column "{name}", and these rows have none. '
                    "Give rows with the columns that the tree was grown on."
                )
            if name not in self._values and kinds[name] is Kind.NUMBER:
                self._values[name] = _numbers(name, rows[name])
            elif name not in self._values:
                codes, categories = pd.factorize(rows[name])
                self._values[name] = np.where(codes < 0, np.nan, codes)
                self._codes[name] = {value: code for code, value in enumerate(categories.tolist())}
            self._check_comparable(condition)

    def _check_comparable(self, condition: Condition) -> None:
        """The text "3" would otherwise pass as an unseen category where the tree knows 3."""
        categories = self._codes.get(condition.column)
        if not categories or not condition.named:
            return
        is_text = {isinstance(value, str) for value in condition.named}
        if not any(isinstance(category, str) in is_text for category in categories):
            wants_text = True in is_text
            wanted, found = ("text", "numbers") if wants_text else ("numbers or booleans", "text")
            raise TrepanError(
                f'The tree was grown on {wanted} in the column "{condition.column}", and these '
                f"rows hold {found} there. Convert the column."
            )

    def pass_test(self, test: MOfN, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        met = np.zeros(len(rows), np.int16)
        for condition in test.conditions:
            met += self.meet(condition, rows)
        return met >= test.m

    def meet(self, condition: Condition, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        cells = self._values[condition.column][rows]
        if span := condition.span:
            low, high = span
            met = cells <= high if low is None else (cells > low) & (cells <= high)
        else:
            codes, met = self._codes.get(condition.column), np.zeros(len(rows), bool)
            for value in condition.named:
                met |= cells == (value if codes is None else codes.get(value, -1))
        met ^= condition.comparison.is_negation
        return np.where(np.isnan(cells), condition.holds_when_empty, met)


def _numbers(name: str, cells: "pd.Series[Any]") -> NDArray[np.float64]:
    try:
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise TrepanError(
            f'The tree compares the column "{name}" with numbers, and these rows hold something '
            f"else there ({error}). Correct the cell, or leave it empty."
        ) from error
