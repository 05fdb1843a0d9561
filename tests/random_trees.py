"""Random trees over awkward names, and rows that probe their edges."""

import itertools

import numpy as np
import pandas as pd

from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree

NUMBERS = [-3.5, 0.0, 1e-7, 0.1, 32_000.0, 1e22]
WORDS = ["O'Brien", 'say "hi"', "<15.75", "a\\b", "two\nlines", "東京", "", "=1+1", "&lt;"]
VALUES = {'body "mass"': NUMBERS, "select": NUMBERS, "it's <b>": WORDS, "保険": [True, False]}
CLASSES = ("<15.75", "it's", '"x" \\N')


def _columns(values):
    return tuple(
        Column(name, Kind.NUMBER if isinstance(own[0], float) else Kind.CATEGORY)
        for name, own in values.items()
    )


COLUMNS = _columns(VALUES)


def random_tree(seed, depth=3, values=VALUES, classes=CLASSES):
    """A column whose values are floats is a number column. There are three classes."""
    rng, ids = np.random.default_rng(seed), itertools.count(1)
    columns = _columns(values)

    def pick(options):
        return options[rng.integers(len(options))]

    def condition():
        column = pick(columns)
        if rng.random() < 0.15:
            return Condition(column.name, pick([Comparison.IS_EMPTY, Comparison.IS_NOT_EMPTY]))
        comparisons = [Comparison.IS, Comparison.IS_NOT]
        comparisons += [Comparison.AT_MOST, Comparison.ABOVE] * 2 * (column.kind is Kind.NUMBER)
        own, or_empty = values[column.name], pick([0, 1]) > 0
        if len(own) < 2 or rng.random() < 0.7:
            return Condition(column.name, pick(comparisons), pick(own), or_empty)
        some = [own[at] for at in rng.permutation(len(own))[: rng.integers(2, 5)]]
        if column.kind is Kind.NUMBER:
            comparisons, some = [Comparison.BETWEEN, Comparison.OUTSIDE], sorted(some[:2])
        else:
            comparisons = [Comparison.IS_ONE_OF, Comparison.IS_NONE_OF]
        return Condition(column.name, pick(comparisons), tuple(some), or_empty)

    def node(depth):
        node_id, split = next(ids), None
        if depth:
            conditions = tuple(condition() for _ in range(rng.integers(1, 5)))
            test = MOfN(int(rng.integers(len(conditions))) + 1, conditions)
            split = Split(test, node(rng.integers(depth)), node(depth - 1))
        return Node(node_id, int(rng.integers(3)), 1.0, (0.5, 0.25, 0.25), (2, 1, 1), 0, split)

    return Tree(node(depth), columns, classes)


def random_rows(seed, count=200):
    """Cells on and beside each threshold, unseen categories, and missing cells."""
    rng = np.random.default_rng(seed)
    beside = [*NUMBERS, *np.nextafter(NUMBERS, np.inf).tolist(), None]
    options = [beside, beside, [*WORDS, "unseen", None], [True, False, None]]
    rows = [[cells[rng.integers(len(cells))] for cells in options] for _ in range(count)]
    return rows, pd.DataFrame(rows, columns=list(VALUES))
