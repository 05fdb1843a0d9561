from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.problems import normal_table, slanted, states_of
from tests.random_trees import random_tree
from trepan import TrepanError
from trepan.evaluation.held_back import HeldBack, hold_back
from trepan.evaluation.shares import Share, percent
from trepan.evaluation.suggestion import suggested


@pytest.mark.parametrize(("count", "total"), [(0, 10), (10, 10), (1, 3), (1176, 1250)])
def test_the_interval_is_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert Share(count, total).interval == pytest.approx(tuple(expected))


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0%", "<0.1%", "99.9%", "100%"]


def test_a_quarter_is_held_back_and_no_row_is_on_both_sides():
    used, held = hold_back(1000)
    assert len(held) == 250
    assert sorted([*used, *held]) == list(range(1000))
    with pytest.raises(TrepanError, match="3 rows"):
        hold_back(3)


def test_the_headline_gives_the_count_the_interval_and_the_baseline():
    tree = random_tree(0, depth=0)
    labels = np.array([tree.classes[tree.root.label]] * 250 + ["other"] * 1000, object)
    assert HeldBack(pd.DataFrame(index=range(1250)), labels).fidelity(tree).headline == (
        "Agrees with the model on 20.0% of 1,250 held-back rows (17.9–22.3). "
        'Always "other": 80.0% (77.7–82.1).'
    )


def test_the_suggested_tree_is_the_smallest_within_noise_of_the_best():
    states = states_of(slanted, normal_table(400), max_literals=1, prune=False, polish=False)
    # On 400 rows, the interval of 90% starts at 86.7%.
    curve = [0.5, 0.8, 0.86, 0.87, 0.9, 0.895]
    snapshots = [
        replace(s.snapshot, estimated_fidelity=f) for s, f in zip(states, curve, strict=False)
    ]
    assert suggested(snapshots) is snapshots[3]
