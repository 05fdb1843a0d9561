"""Trees and rows on which an export is likely to go wrong."""

import math

import numpy as np

from tests.random_trees import CLASSES, NUMBERS, WORDS, random_tree
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree

NAMES = [
    'a "b"',
    "select",
    "it's <b>",
    "年齢",
    "x" * 200,
    "a;b -- c",
    "/* ? :x $1",
    "row",
    "a */ `b` ]",
    "\\\n{}",
]
SOME_WORDS = [*WORDS, "NULL", "nan", "3", " a", "A", "a", "%_", "'; DROP TABLE t; --", "\r\n", "😀"]
SOME_WORDS += ["á", "a ", "a\\", "*/", "${x}"]
CLASS_SETS = [CLASSES, (-1, 0, 2**60), (-2.0, 1.0, 3e9), ("1", "01", "true"), (False, True, 2)]


def problem(seed, names=NAMES, infinite=(math.inf, -math.inf)):
    """A tree, and cells on and beside each threshold, unseen categories and missing cells."""
    rng = np.random.default_rng(seed)
    drawn = rng.normal(size=8) * 10.0 ** rng.integers(-12, 18, 8)
    thresholds = [float(f"{number:.{rng.integers(1, 18)}g}") for number in drawn]
    kinds = [thresholds, [*NUMBERS, *infinite], SOME_WORDS, [True, False], [-7, 3, 2**60]]
    values = dict(zip(rng.permutation(names).tolist(), kinds, strict=False))
    cells = {}
    for name, own in values.items():
        others = {str: ["unseen"], int: [4, 2**60 + 1]}.get(type(own[0]), [])
        if isinstance(own[0], float):
            others = [math.nextafter(v, way) for v in own for way in (math.inf, -math.inf)]
        options = [*own, *own, *others, None, None]
        cells[name] = [options[at] for at in rng.integers(len(options), size=300)]
    return random_tree(seed, seed % 7, values, CLASS_SETS[seed % 5]), cells


def by_definition(tree, row):
    return tree.classes[leaf_by_definition(tree, row).label]


def leaf_by_definition(tree, row):
    def meets(condition):
        cell, value = row[condition.column], condition.value
        if cell is None:
            return condition.or_empty or condition.comparison == "is empty"
        return {
            "≤": lambda: cell <= value,
            ">": lambda: cell > value,
            "is": lambda: cell == value,
            "is not": lambda: cell != value,
            "between": lambda: value[0] < cell <= value[1],
            "outside": lambda: cell <= value[0] or cell > value[1],
            "is one of": lambda: cell in value,
            "is none of": lambda: cell not in value,
            "is empty": lambda: False,
            "is not empty": lambda: True,
        }[condition.comparison]()

    node = tree.root
    while split := node.split:
        node = split.yes if sum(map(meets, split.test.conditions)) >= split.test.m else split.no
    return node


def leaf(node_id, label):
    return Node(node_id, label, 0.5, (0.5, 0.5), (1, 1), 0)


def stump(comparison, value, classes=("no", "yes"), names=("x",)):
    test = MOfN(1, (Condition(names[0], comparison, value),))
    root = Node(1, 0, 1.0, (0.5, 0.5), (2, 2), 0, Split(test, leaf(2, 1), leaf(3, 0)))
    kind = Kind.NUMBER if isinstance(value, float) else Kind.CATEGORY
    return Tree(root, tuple(Column(name, kind) for name in names), classes)
