"""What the model and a tree say of each held-back row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.evaluation.held_back import HeldBack
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids

Pair = tuple[Value, Value]
"""The model's class and the tree's."""


@dataclass(frozen=True, eq=False)
class Answers:
    """Rows go by their position among the held-back rows."""

    classes: list[Value]
    by_model: NDArray[np.intp]
    by_tree: NDArray[np.intp]
    """Both hold positions in `classes`."""
    leaves: NDArray[np.intp]

    @staticmethod
    def of(tree: Tree, held_back: HeldBack) -> "Answers":
        by_model, given = pd.factorize(held_back.model_labels)
        classes = list(dict.fromkeys((*given.tolist(), *tree.classes)))
        places = {label: place for place, label in enumerate(classes)}
        answers = np.zeros(max(tree.nodes) + 1, np.intp)
        for leaf in tree.root.leaves:
            answers[leaf.id] = places[tree.classes[leaf.label]]
        leaves = leaf_ids(tree, held_back.rows)
        return Answers(classes, by_model, answers[leaves], leaves)

    def pair(self, row: int) -> Pair:
        return self.classes[self.by_model[row]], self.classes[self.by_tree[row]]

    def rows(self, pair: Pair | None = None) -> list[int]:
        """Those in one cell of the confusion matrix, or else all on which the two disagree."""
        if pair is None:
            chosen = self.by_model != self.by_tree
        else:
            model, tree = (self.classes.index(c) if c in self.classes else -1 for c in pair)
            chosen = (self.by_model == model) & (self.by_tree == tree)
        rows: list[int] = np.flatnonzero(chosen).tolist()
        return rows
