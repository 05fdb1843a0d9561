from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.problems import normal_table, slanted, states_of
from tests.random_trees import random_tree
from trepan.evaluation.curves import suggested
from trepan.evaluation.fidelity import ClassFidelity, Tally, headline
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.shares import Share, percent
from trepan.tree.names import Names


@pytest.mark.parametrize(("count", "total"), [(0, 10), (10, 10), (1, 3), (1176, 1250)])
def test_the_interval_is_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert Share(count, total).interval == pytest.approx(tuple(expected))


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0%", "<0.1%", "99.9%", "100%"]


def fidelity_of(**leaves):
    """Each keyword is a leaf's class, with the model's classes on the rows that arrive there."""
    tallies = {at: Tally(*leaf, {}, {}) for at, leaf in enumerate(leaves.items())}
    total = sum(tally.rows for tally in tallies.values())
    agreeing = sum(tally.agreeing for tally in tallies.values())
    commonest = sum(tally.model.get("approve", 0) for tally in tallies.values())
    return ClassFidelity(Share(agreeing, total), "approve", Share(commonest, total), tallies)


def test_the_headline_gives_the_count_the_interval_and_the_baseline():
    tree = random_tree(0, depth=0)
    labels = np.array([tree.classes[tree.root.label]] * 500 + ["other"] * 750, object)
    fidelity = HeldBack(pd.DataFrame(index=range(1250)), labels).fidelity(tree)
    assert headline(fidelity, Names()) == (
        "Agrees with the model on 40.0% of 1,250 held-back rows (37.3–42.7). "
        'Always "other": 60.0% (57.3–62.7).'
    )


def test_the_headline_says_how_much_of_a_rare_class_is_found():
    fidelity = fidelity_of(
        approve={"approve": 2258, "decline": 58}, decline={"approve": 17, "decline": 167}
    )
    assert headline(fidelity, Names()) == (
        "Agrees with the model on 97.0% of 2,500 held-back rows (96.3–97.6). "
        'Finds 167 of the 225 rows to which the model gives "decline" (74.2%, 68.1–79.5); '
        "167 of the 184 that it names are right (90.8%, 85.7–94.2). "
        'Always "approve": 91.0% (89.8–92.1).'
    )


def test_of_several_rare_classes_the_headline_takes_the_one_most_missed():
    fidelity = fidelity_of(approve={"approve": 900, "refer": 40, "fraud": 1}, fraud={"fraud": 9})
    assert (
        fidelity.error_text(Names())
        == 'Finds none of the 40 rows to which the model gives "refer".'
    )


def test_the_suggested_tree_is_the_smallest_within_noise_of_the_best():
    states = states_of(slanted, normal_table(400), max_literals=1, prune=False, polish=False)
    trees = {state.snapshot.tree.outline: state.snapshot for state in states}.values()
    # On 400 rows, the interval of 90% starts at 86.7%.
    curve = [0.5, 0.8, 0.86, 0.87, 0.9, 0.895]
    snapshots = [replace(s, estimated_fidelity=f) for s, f in zip(trees, curve, strict=False)]
    assert len(snapshots) == len(curve)
    assert suggested(snapshots) is snapshots[3]


def test_a_split_that_changes_no_answer_leaves_the_suggestion():
    states = states_of(slanted, normal_table(400), max_literals=1, polish=False)
    stump, larger = states[1].snapshot, states[-1].snapshot
    snapshots = [replace(stump, estimated_fidelity=0.87), replace(larger, estimated_fidelity=0.9)]
    idle = replace(larger, step=larger.step + 1, estimated_fidelity=0.91)
    assert suggested([*snapshots, idle]) is suggested(snapshots) is snapshots[0]
