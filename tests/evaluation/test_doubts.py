from dataclasses import replace

import numpy as np
import pandas as pd

from trepan.evaluation.fidelity import doubts_about_classes, doubts_about_node
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.shares import Share
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree

LOW = Node(2, 0, 0.9, (1.0, 0.0, 0.0), (90, 0, 0), 500)
HIGH = Node(3, 1, 0.1, (0.0, 1.0, 0.0), (0, 7, 3), 50)
TEST = MOfN(1, (Condition("x", Comparison.AT_MOST, 5.0),))
ROOT = Node(1, 0, 1.0, (0.9, 0.07, 0.03), (90, 7, 3), 550, Split(TEST, LOW, HIGH))
TREE = Tree(ROOT, (Column("x", Kind.NUMBER),), ("no", "yes", "rare"))
HELD_BACK = HeldBack(
    pd.DataFrame({"x": range(10)}),
    np.array([*["no"] * 5, "yes", "yes", "yes", "rare", "rare"], object),
    np.array([*["no"] * 4, None, "no", "yes", "no", "rare", "yes"], object),
    True,
    {"yes": np.arange(10) / 10},
)


def test_each_leaf_counts_the_held_back_rows_that_arrive():
    fidelity = HELD_BACK.fidelity(TREE)
    assert [fidelity.at(node) for node in (ROOT, LOW, HIGH)] == [
        Share(7, 10),
        Share(5, 6),
        Share(2, 4),
    ]
    assert fidelity.confusion == {
        ("no", "no"): 5,
        ("yes", "no"): 1,
        ("yes", "yes"): 2,
        ("rare", "yes"): 2,
    }
    assert fidelity.by_class == {"no": Share(5, 5), "yes": Share(2, 3), "rare": Share(0, 2)}
    assert fidelity.leaves[3].labels == {"yes": 2, "no": 1, "rare": 1}
    assert round(fidelity.leaves[3].probability_sums["yes"], 9) == 3


def test_accuracy_leaves_out_the_rows_with_no_label():
    accuracy = HELD_BACK.fidelity(TREE).accuracy
    assert (accuracy.model, accuracy.tree, accuracy.baseline) == (
        Share(6, 9),
        Share(7, 9),
        Share(6, 9),
    )


def test_a_thin_leaf_a_weak_leaf_and_a_missed_class_are_named():
    fidelity = HELD_BACK.fidelity(TREE)
    assert doubts_about_node(LOW, fidelity, TREE.names) == []
    assert doubts_about_node(HIGH, fidelity, TREE.names) == [
        "It agrees with the model on only 2 of 4 held-back rows."
    ]
    thin, mixed = replace(LOW, real_counts=(9, 0, 0)), replace(LOW, real_counts=(12, 8, 0))
    assert doubts_about_node(thin, fidelity, TREE.names) == ["It rests on only 9 real rows."]
    assert doubts_about_node(mixed, fidelity, TREE.names) == [
        "It agrees with the model on only 12 of the 20 rows that it was grown from."
    ]
    assert doubts_about_classes(TREE, fidelity) == [
        'The model gives "rare" to 2 held-back rows (20.0%), and no leaf of the tree gives it.'
    ]
