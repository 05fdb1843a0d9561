"""Random networks and rules over inputs that are few enough to list."""

from itertools import pairwise, product

import numpy as np
import pandas as pd

from trepan.models.weights import Layer
from trepan.network.network import Activation, ColumnEffect, Network, Span, deciding_by
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree
from trepan.tree.routing import leaf_ids

CELLS = {
    "colour": ["red", "green", "blue"],
    "vote": ["y", "n", None],
    "flag": [False, True],
    "count": [0, 1, 2, 3, 4, 5],
    "age": [-999, None, 18, 19, 20, 21],
}
COLUMNS = (
    *(Column(name, Kind.CATEGORY) for name in ("colour", "vote", "flag")),
    Column("count", Kind.NUMBER),
    Column("age", Kind.NUMBER, special_values=(-999,)),
)
EVERY_ROW = pd.DataFrame(product(*CELLS.values()), columns=list(CELLS))


def random_network(random, activation, hidden=None, outputs=None):
    hidden = [(), (4,), (5, 3), (3, 3, 3)][random.integers(4)] if hidden is None else hidden
    outputs = outputs or int(random.choice([1, 3]))
    widths = (*hidden, outputs)

    def effects(count):
        return random.normal(size=(count, widths[0])) * random.choice([0.3, 1])

    def span(low, high):
        slope = effects(1)[0] / 2
        return Span(low, high, True, -slope * (low + high) / 2, slope)

    inputs = (
        *(
            ColumnEffect(name, tuple(CELLS[name]), effects(len(CELLS[name])))
            for name in list(CELLS)[:3]
        ),
        ColumnEffect("count", (), effects(0), span(0, 5)),
        ColumnEffect("age", (-999, None), effects(2), span(18, 21)),
    )
    later = [
        Layer(random.normal(size=(a, b)), random.normal(size=b) / 3) for a, b in pairwise(widths)
    ]
    classes = ("a", "b", "c")[: max(2, outputs)]
    biases = random.normal(size=widths[0]) / 3
    return Network(
        inputs, biases, tuple(later), Activation(activation), deciding_by(outputs), classes
    )


def model_of(network):
    return lambda rows: np.array(network.classes, object)[network.labels(rows)]


def random_condition(random):
    name = list(CELLS)[random.integers(len(CELLS))]
    value, or_empty = CELLS[name][random.integers(len(CELLS[name]))], bool(random.integers(2))
    if value is None:
        return Condition(name, Comparison.IS_EMPTY if or_empty else Comparison.IS_NOT_EMPTY)
    if random.random() < 0.25:
        own = [each for each in CELLS[name] if each is not None]
        pair = tuple(own[at] for at in sorted(random.choice(len(own), 2, replace=False)))
        kinds = ["between", "outside"] if name in ("count", "age") else ["is one of", "is none of"]
        return Condition(name, Comparison(kinds[random.integers(2)]), pair, or_empty)
    comparisons = [Comparison.IS, Comparison.IS_NOT]
    if name in ("count", "age"):
        comparisons += [Comparison.AT_MOST, Comparison.ABOVE] * 2
        value += random.choice([0, 0, 0.5]).item()
    return Condition(name, comparisons[random.integers(len(comparisons))], value, or_empty)


def random_path(random):
    def test():
        conditions = tuple(random_condition(random) for _ in range(random.choice([1, 1, 2, 3, 5])))
        return MOfN(int(random.integers(len(conditions))) + 1, conditions)

    return tuple((test(), bool(random.integers(2))) for _ in range(random.integers(1, 6)))


def tree_along(path, classes, label, columns=COLUMNS):
    """Its leaf 0 lies at the end of the path, and says `label`."""

    def node(number, split=None):
        return Node(
            number, classes.index(label), 1, (1,) * len(classes), (1,) * len(classes), 0, split
        )

    root = node(0)
    for depth, (test, is_passed) in enumerate(reversed(path)):
        other = node(2 * depth + 1)
        root = node(2 * depth + 2, Split(test, *((root, other) if is_passed else (other, root))))
    return Tree(root, columns, classes)


def meets(path, rows=EVERY_ROW):
    """By the tree's own routing, which shares no code with the prover."""
    return leaf_ids(tree_along(path, ("a",), "a"), rows) == 0
