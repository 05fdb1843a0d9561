"""The largest trees that the default settings allow, with long names and every figure."""

import itertools

from trepan.evaluation.fidelity import ClassFidelity, Tally
from trepan.evaluation.shares import Share
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree

NUMBERS = (
    Condition("max_length_rectangularity", Comparison.AT_MOST, 128.5),
    Condition("total_sulfur_dioxide", Comparison.ABOVE, 0.9925),
)
CATEGORIES = (
    Condition("marital_status", Comparison.IS, "Married-civ-spouse"),
    Condition("capital_gain", Comparison.ABOVE, 7000),
    Condition("occupation", Comparison.IS, "Exec-managerial, Prof-specialty, Tech-support"),
    Condition("hours_per_week", Comparison.AT_MOST, 40),
)
# The conditions in each test, and how many of a node's n tests lie on its "yes" side.
SHAPES = {
    "bushy": ([1] * 16, lambda n: n // 2),
    "deep": ([1] * 16, lambda n: 8 if n == 16 else 1 if n == 8 else 0),
    "pairs": ([2] * 8, lambda n: n // 2),
    "checklists": ([3, 3, 3, 3, 3, 1], lambda n: n // 2),
}


def worst_tree(shape, conditions, classes=("No", "Yes")):
    """It has 16 conditions, and at most 8 on a path."""
    lengths, on_yes = SHAPES[shape]
    ids, sizes, pool = itertools.count(1), iter(lengths), itertools.cycle(conditions)

    def node(tests):
        own, split = next(ids), None
        counts = (1800, 200) if own % 2 else (200, 1800)
        if tests:
            listed = tuple(itertools.islice(pool, next(sizes)))
            test, left = MOfN(min(2, len(listed)), listed), on_yes(tests)
            split = Split(test, node(left), node(tests - 1 - left))
            counts = tuple(map(sum, zip(split.yes.real_counts, split.no.real_counts, strict=True)))
        return Node(own, 1 - own % 2, 0.5, (0.5, 0.5), counts, 0, split)

    columns = tuple(Column(each.column, Kind.NUMBER) for each in conditions)
    return Tree(node(len(lengths)), columns, classes)


def measured(tree):
    """Each leaf has 1,000 held-back rows with labels and scores. Every third leaf is weak."""
    tallies = {}
    for place, leaf in enumerate(tree.root.leaves):
        own, other = tree.classes[leaf.label], tree.classes[leaf.label - 1]
        agreeing, scores = 950 if place % 3 else 600, dict.fromkeys(tree.classes, 0.0)
        model, labels = {own: agreeing, other: 1000 - agreeing}, {own: 876, other: 124}
        tallies[leaf.id] = Tally(own, model, labels, scores | {own: 812.0, other: 188.0})
    rows = 1000 * len(tallies)
    agreement = Share(sum(each.agreeing for each in tallies.values()), rows)
    return ClassFidelity(agreement, tree.classes[0], Share(rows // 2, rows), tallies)
