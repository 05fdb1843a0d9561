"""An ordinary decision tree, grown from the labels alone to a given number of conditions."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import Floats, Indices
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.readable.base import ColumnSelection, TableClassifier, TrainingSet
from trepan.readable.entropy import Cut, best_cut
from trepan.tree import routing
from trepan.tree.columns import Column
from trepan.tree.conditions import Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree

MOST_CONDITIONS = 10_000
_DEEPEST = 60
# A split that changes no answer is free, so growth needs another end.
_SPLITS_FOR_A_CONDITION, _SPARE_SPLITS = 5, 20


class DirectTree(TableClassifier):
    """An ordinary decision tree of at most `conditions` conditions, as a classifier.

    It splits by entropy, always at the leaf that gains most. As in a tree that Trepan shows, a
    split that changes no answer is neither kept nor counted.
    """

    def __init__(
        self,
        conditions: int = 30,
        *,
        columns: Sequence[Column] | None = None,
        categorical_features: ColumnSelection = None,
    ) -> None:
        self.conditions = conditions
        self.columns = columns
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, progress: Progress = unwatched) -> Self:
        """Grow `tree_` from the table `X` and its labels `y`, and return self."""
        budget = whole_number("conditions", self.conditions, 0, MOST_CONDITIONS)
        training = self._training_set(X, y, progress)
        root = _node(_Grower(training, budget, progress).grown(), count(1), len(training.labels))
        self.tree_ = Tree(root, training.encoding.columns, training.classes)
        self.n_conditions_ = self.tree_.size
        self._remember(X, training)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each row of `X`."""
        return self._routed(X, lambda rows: routing.predict(self.tree_, rows))

    def predict_proba(self, X: Any) -> Floats:
        """Return the shares of `classes_` at the leaf of each row of `X`."""
        return self._routed(X, lambda rows: routing.class_shares(self.tree_, rows))

    def apply(self, X: Any) -> Indices:
        """Return the number of the leaf of each row of `X`."""
        return self._routed(X, lambda rows: routing.leaf_ids(self.tree_, rows))


@dataclass(eq=False)
class _Branch:
    counts: Indices
    above: tuple["_Branch", ...]
    split: tuple[Condition, "_Branch", "_Branch"] | None = None
    parts_classes: bool = False
    """The leaves below it give more than one class."""


class _Grower:
    def __init__(self, training: TrainingSet, budget: int, progress: Progress) -> None:
        self._encoding, self._labels = training.encoding, training.labels
        self._class_count = len(training.classes)
        self._budget, self._size, self._progress = budget, 0, progress
        self._waiting: list[tuple[float, int, Cut, _Branch, Indices]] = []
        self._arrivals = count()

    def grown(self) -> _Branch:
        everything = np.arange(len(self._labels))
        root = self._branch(everything, ())
        self._queue(root, everything)
        for _ in range(self._budget * _SPLITS_FOR_A_CONDITION + _SPARE_SPLITS):
            if not self._waiting or self._size == self._budget:
                break
            self._split(*heapq.heappop(self._waiting)[2:])
        return root

    def _branch(self, rows: Indices, above: tuple[_Branch, ...]) -> _Branch:
        return _Branch(np.bincount(self._labels[rows], minlength=self._class_count), above)

    def _split(self, cut: Cut, leaf: _Branch, rows: Indices) -> None:
        literal, condition = cut.worded(self._encoding)
        levels = self._encoding.levels[literal.column]
        met = levels.holds(literal, self._encoding.real[literal.column, rows])
        way = (*leaf.above, leaf)
        yes, no = self._branch(rows[met], way), self._branch(rows[~met], way)
        if yes.counts.argmax() != no.counts.argmax():
            newly = [branch for branch in way if not branch.parts_classes]
            if self._size + len(newly) > self._budget:
                return
            self._size += len(newly)
            for branch in newly:
                branch.parts_classes = True
        leaf.split = (condition, yes, no)
        self._queue(yes, rows[met])
        self._queue(no, rows[~met])

    def _queue(self, leaf: _Branch, rows: Indices) -> None:
        cost = 1 + sum(not branch.parts_classes for branch in leaf.above)
        affordable = self._size + cost <= self._budget and len(leaf.above) < _DEEPEST
        if np.count_nonzero(leaf.counts) < 2 or not affordable:
            return
        labels, cuts = self._labels[rows], []
        for at, levels in enumerate(self._encoding.levels):
            self._progress("Growing the direct tree", self._size / self._budget)
            cuts.append(best_cut(at, levels, self._encoding.real[at, rows], labels))
        if best := max(filter(None, cuts), key=lambda cut: cut.gain, default=None):
            heapq.heappush(self._waiting, (-best.gain, next(self._arrivals), best, leaf, rows))


def _node(branch: _Branch, numbers: Iterator[int], row_count: int) -> Node:
    number, here, split = next(numbers), int(branch.counts.sum()), None
    if branch.split and branch.parts_classes:
        condition, yes, no = branch.split
        below = _node(yes, numbers, row_count), _node(no, numbers, row_count)
        split = Split(MOfN(1, (condition,)), *below)
    shares, counts = (branch.counts / here).tolist(), branch.counts.tolist()
    label = int(branch.counts.argmax())
    return Node(number, label, here / row_count, tuple(shares), tuple(counts), 0, split)
