import math
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from tests.problems import (
    METHODS,
    columns_tested,
    first_state,
    mixed_model,
    mixed_table,
    normal_table,
    slanted,
)
from trepan.engine import run
from trepan.engine.steering.adopting import adopted, pinned_part, reopened
from trepan.engine.steering.editing import (
    column_splits_at,
    edited,
    fidelity_with_threshold,
    rounding_of,
    runner_ups_at,
)
from trepan.engine.steering.rounding import rounder_than
from trepan.errors import TrepanError
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.edits import (
    CutBack,
    KeepOut,
    LetIn,
    RoundThresholds,
    SetThreshold,
    SplitLeaf,
    SplitOn,
    Unpin,
    UseTest,
)
from trepan.tree.routing import leaf_ids, predict
from trepan.tree.snapshots import Event

ROWS = normal_table(400)


def grown(model=slanted, rows=ROWS, steps=None, **settings):
    settings = {"max_feature_references": 10, "max_literals": 1, "polish": False, **settings}
    state, oracle = first_state(model, rows, **settings)
    states = list(run.steps(state, oracle))
    return states[-1 if steps is None else steps], oracle


def to_the_end(state, oracle):
    return list(run.steps(state, oracle))[-1]


def tree_of(state):
    return state.snapshot.tree


def pins(tree):
    """Each pinned node by its way, with its own test and those above it."""
    return {
        tree.turns[node.id]: (
            node.split and node.split.test,
            [above.split.test for above, _ in tree.path_to(node.id)],
        )
        for node in tree.root.walk()
        if node.pinned
    }


def test_a_leaf_is_split_out_of_turn_and_past_the_size_limit():
    state, oracle = grown()
    leaf = min(tree_of(state).root.leaves, key=lambda leaf: leaf.fidelity)
    after = edited(state, SplitLeaf(leaf.id), oracle)
    assert (state.snapshot.size, after.snapshot.size) == (10, 11)
    assert tree_of(after).nodes[leaf.id].pinned
    assert (after.snapshot.event, after.snapshot.newest) == (Event.EDIT, leaf.id)
    assert after.snapshot.edits == (f"Split leaf {leaf.id} by hand.",)


def test_a_leaf_on_which_the_model_never_varies_cannot_be_split():
    state, oracle = grown(lambda rows: rows["x0"] > 0)
    with pytest.raises(TrepanError, match="nothing to split"):
        edited(state, SplitLeaf(2), oracle)


def test_a_subtree_that_is_cut_back_stays_a_leaf_while_the_rest_takes_its_room():
    state, oracle = grown(polish=True)
    fork = next(n for n in tree_of(state).root.walk() if all(each.split for each in n.children))
    side = max(fork.children, key=lambda child: child.size)
    way = tree_of(state).turns[side.id]
    cut = edited(state, CutBack(side.id), oracle)
    end = to_the_end(cut, oracle)
    assert cut.snapshot.size == state.snapshot.size - side.size
    assert end.snapshot.event is Event.POLISH
    assert not tree_of(end).node_at(way).split
    assert end.snapshot.size > cut.snapshot.size

    freed = to_the_end(edited(cut, Unpin(side.id), oracle), oracle)
    assert not pins(tree_of(freed))
    assert freed.snapshot.estimated_fidelity > end.snapshot.estimated_fidelity


def test_a_round_threshold_costs_what_was_foretold_and_outlasts_polish():
    state, oracle = grown(polish=True)
    edit = SetThreshold(1, 0, 0.75)
    after = edited(state, edit, oracle)
    agreeing = int((predict(tree_of(after), ROWS) == slanted(ROWS)).sum())
    assert fidelity_with_threshold(state, edit) == pytest.approx(agreeing / len(ROWS))
    assert agreeing == after.snapshot.real_rows_agreeing
    assert agreeing < state.snapshot.real_rows_agreeing
    assert f"Lost {state.snapshot.real_rows_agreeing - agreeing} of the 400" in after.snapshot.story
    end = to_the_end(after, oracle)
    assert tree_of(end).root.split.test.conditions[0].value == 0.75
    assert end.snapshot.real_rows_agreeing > agreeing


@pytest.mark.parametrize("method", ["recommended", "faithful", "paper"])
def test_a_split_on_each_column_costs_what_was_foretold(method):
    rows = mixed_table()
    state, oracle = grown(mixed_model, rows, steps=2, method=method)
    state = edited(state, KeepOut("debts"), oracle)
    for node in (tree_of(state).root, tree_of(state).root.leaves[-1]):
        splits = column_splits_at(state, node.id, oracle)
        gains = [split.gain for split in splits.values() if split]
        assert splits.keys() == set(rows) - {"debts"}
        assert len(gains) > 2
        assert gains == sorted(gains, reverse=True)
        for name, split in list(splits.items())[: len(gains)]:
            after = tree_of(edited(state, SplitOn(node.id, name), oracle))
            new = after.nodes[node.id]
            assert (new.tests, new.tested_columns, new.size) == ([split.test], [name], 1)
            assert new.pinned
            assert (predict(after, rows) == mixed_model(rows)).mean() == pytest.approx(
                split.fidelity
            )
    with pytest.raises(TrepanError, match='"debts" is kept out'):
        edited(state, SplitOn(1, "debts"), oracle)


def test_a_split_on_a_column_takes_its_best_threshold_and_needs_a_column_that_varies():
    rows = pd.DataFrame({"age": np.arange(400) % 80, "same": 1, "blank": np.nan})
    state, oracle = grown(lambda rows: rows["age"] > 40, rows, steps=0)
    assert str(tree_of(edited(state, SplitOn(1, "age"), oracle)).root.split.test) == "age ≤ 40"
    splits = column_splits_at(state, 1, oracle)
    assert (splits["same"], splits["blank"]) == (None, None)
    with pytest.raises(TrepanError, match='No condition on "same" tells'):
        edited(state, SplitOn(1, "same"), oracle)


@pytest.mark.parametrize(
    ("number", "rounder"),
    [
        (3240.0, [3000, 3500, 3200, 3300, 3250]),
        (-0.0098, [-0.01, -0.009, -0.0095]),
        (13.0, [15]),
        *[(number, []) for number in (0.0, 7.0, 3500.0, 1e300, math.inf)],
    ],
)
def test_rounder_numbers_come_roundest_first(number, rounder):
    assert list(rounder_than(number)) == rounder


@pytest.mark.parametrize("method", ["faithful", "paper"])
def test_rounding_costs_what_was_foretold_pins_nothing_and_leaves_nothing_to_round(method):
    state, oracle = grown(method=method, max_literals=3)
    foretold, before = rounding_of(state), tree_of(state)
    after = edited(state, RoundThresholds(), oracle)
    tree, pairs = (
        tree_of(after),
        zip(before.root.conditions, tree_of(after).root.conditions, strict=True),
    )
    assert [pair for pair in pairs if pair[0] != pair[1]] == [each[1:] for each in foretold.changes]
    assert all(len(str(new)) <= len(str(old)) for _, old, new in foretold.changes)
    assert (predict(tree, ROWS) == slanted(ROWS)).mean() == pytest.approx(foretold.fidelity)
    assert (leaf_ids(tree, ROWS) != leaf_ids(before, ROWS)).mean() < 0.04
    assert after.snapshot.story.startswith(f"Rounded {len(foretold.changes)} thresholds. ")
    assert not pins(tree)
    with pytest.raises(TrepanError, match="Nothing is left to round"):
        edited(after, RoundThresholds(), oracle)


def test_either_end_of_a_range_can_be_moved_or_rounded():
    rows = pd.DataFrame({"age": np.arange(1000) / 10})
    state, oracle = grown(lambda rows: rows["age"].between(30, 45), rows, steps=0)
    test = MOfN(1, (Condition("age", Comparison.BETWEEN, (29.8, 45.2)),))
    state = edited(state, UseTest(1, test), oracle)
    for edit, ends, story in [
        (SetThreshold(1, 0, 33), (33, 45.2), "from 29.8 to 33."),
        (SetThreshold(1, 0, 44), (29.8, 44), "from 45.2 to 44."),
        (SetThreshold(1, 0, 44, end=0), (44, 45.2), "from 29.8 to 44."),
        (RoundThresholds(), (30, 45), "Rounded 2 thresholds."),
    ]:
        after = edited(state, edit, oracle).snapshot
        assert after.tree.root.conditions[0].value == ends
        assert story in after.story
        agreeing = predict(after.tree, rows) == rows["age"].between(30, 45)
        assert after.real_rows_agreeing == agreeing.sum()
    for threshold, cause in [(20, "the lower first"), (29.85, "No row used has 29.8 <")]:
        with pytest.raises(TrepanError, match=cause):
            edited(state, SetThreshold(1, 0, threshold, end=1), oracle)


def test_rounding_does_not_take_the_last_rows_from_a_leaf():
    rows = pd.DataFrame({"x": np.arange(2000)})
    state, oracle = grown(lambda rows: rows["x"].between(999, 1002), rows, steps=0, min_leaf_rows=1)
    for node, threshold in ((1, 1002.0), (2, 998.0)):
        test = MOfN(1, (Condition("x", Comparison.AT_MOST, threshold),))
        state = edited(state, UseTest(node, test), oracle)
    tree = tree_of(edited(state, RoundThresholds(), oracle))
    assert [each.value for each in tree.root.conditions] == [1000, 990]


@pytest.mark.parametrize(("crowded", "rounded"), [(1, 30_000), (50, 32_000)])
def test_rounding_stops_short_of_many_rows(crowded, rounded):
    incomes = [*range(1000, 29_000, 100), *[31_000] * crowded, *range(33_000, 60_000, 100)]
    state, oracle = grown(lambda rows: rows["x"] > 32_417, pd.DataFrame({"x": incomes}), steps=0)
    test = MOfN(1, (Condition("x", Comparison.ABOVE, 32_417.0),))
    after = edited(edited(state, UseTest(1, test), oracle), RoundThresholds(), oracle)
    assert tree_of(after).root.conditions[0].value == rounded


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (SetThreshold(1, 0, 99.0), "leaves all rows used on one side"),
        (SetThreshold(1, 0, float("nan")), "leaves all rows used on one side"),
        (SetThreshold(1, 3, 0.0), "has no threshold"),
        (SetThreshold(1, 0, 0.0, end=1), "has no end 1"),
        (SplitOn(1, "shoe size"), 'no column "shoe size"'),
        (SplitLeaf(1), "has a test"),
        (CutBack(999), "no node 999"),
        (Unpin(1), "not pinned"),
        (KeepOut("shoe size"), 'no column "shoe size"'),
        (LetIn("x0"), "not kept out"),
        (
            UseTest(1, MOfN(1, (Condition("x0", Comparison.IS, "red"),))),
            'compares the number column "x0" with text',
        ),
        (UseTest(1, MOfN(2, (Condition("x0", Comparison.ABOVE, 0.0),))), "2 of 1"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused_with_the_cause(edit, cause):
    state, oracle = grown(steps=2)
    with pytest.raises(TrepanError, match=cause):
        edited(state, edit, oracle)


def test_the_runner_ups_are_the_next_best_columns_in_order():
    state, oracle = grown(steps=1)
    contest = runner_ups_at(state, 1, oracle)
    ranked = [contest.present, *contest.runner_ups]
    # The model weighs x0 by 1, x1 by 0.8 and x2 by 0.6, and does not heed x3.
    assert [rated.test.conditions[0].column for rated in ranked] == ["x0", "x1", "x2"]
    assert 1 > ranked[0].gain > ranked[1].gain > ranked[2].gain > 0
    end = to_the_end(edited(state, UseTest(1, ranked[2].test), oracle), oracle)
    assert tree_of(run.polish(end, oracle)).root.split.test == ranked[2].test


@pytest.mark.parametrize("method", METHODS)
def test_a_column_that_is_kept_out_still_reaches_the_model(method):
    state, oracle = grown(method=method, polish=True, max_literals=3)
    assert "x1" in columns_tested(tree_of(state).root)
    states = list(run.steps(edited(state, KeepOut("x1"), oracle), oracle))
    assert all("x1" not in columns_tested(tree_of(each).root) for each in states)
    assert states[-1].snapshot.size
    assert states[-1].snapshot.kept_out == ("x1",)
    let_in = edited(states[0], LetIn("x1"), oracle)
    assert "x1" in columns_tested(tree_of(to_the_end(let_in, oracle)).root)


def test_the_first_leaf_in_line_is_the_one_that_is_split_next():
    state, oracle = first_state(slanted, ROWS, max_literals=1, prune=False, polish=False)
    for _ in range(8):
        first, state = state.snapshot.waiting[0], run.advance(state, oracle)
        assert state.snapshot.newest == first
    assert to_the_end(state, oracle).snapshot.waiting == ()


def test_a_step_names_a_leaf_that_the_user_could_see():
    states = list(run.steps(*first_state(slanted, ROWS, max_literals=1, polish=False)))
    splits = [pair for pair in pairwise(states) if pair[1].snapshot.event is Event.SPLIT]
    named = [
        re.match(r"Split (a part of )?leaf (\d+)", after.snapshot.story) for _, after in splits
    ]
    assert any(found[1] for found in named)
    for (before, _), found in zip(splits, named, strict=True):
        assert int(found[2]) in [leaf.id for leaf in tree_of(before).root.leaves]


def test_a_small_polished_tree_grows_on():
    state, oracle = grown(steps=3)
    small = run.polish(state, oracle)
    end = to_the_end(reopened(small, oracle), oracle)
    assert end.snapshot.size == 10
    assert tree_of(end).root.split.test == tree_of(small).root.split.test
    assert len(tree_of(end).nodes) == len(list(tree_of(end).root.walk()))


def test_a_run_with_other_settings_takes_over_the_pins():
    state, oracle = grown()
    inner = next(node for node in list(tree_of(state).root.walk())[1:] if node.split)
    state = edited(edited(state, CutBack(inner.id), oracle), KeepOut("x3"), oracle)
    fresh, oracle = first_state(slanted, ROWS, max_feature_references=20, random_state=5)
    end = to_the_end(adopted(fresh, pinned_part(state.snapshot), oracle), oracle)
    assert pins(tree_of(end)) == pins(tree_of(state))
    assert (end.snapshot.kept_out, end.snapshot.edits) == (("x3",), state.snapshot.edits)
    assert pinned_part(fresh.snapshot) is None


def test_a_tree_that_tests_what_the_rows_lack_is_not_taken_over():
    state, _ = grown()
    fresh, oracle = first_state(slanted, ROWS + 100)
    with pytest.raises(TrepanError, match="earlier tree cannot be kept"):
        adopted(fresh, state.snapshot, oracle)


def random_edit(state, oracle, rng):
    tree = tree_of(state)
    node = list(tree.nodes.values())[rng.integers(len(tree.nodes))]
    if rng.random() < 0.1:
        return KeepOut(str(rng.choice(["age", "home", "insured"])))
    if not node.split:
        return SplitLeaf(node.id)
    choice = rng.integers(4)
    if choice == 0:
        return CutBack(node.id)
    if choice == 1 and (others := runner_ups_at(state, node.id, oracle).runner_ups):
        return UseTest(node.id, others[-1].test)
    place = int(rng.integers(len(node.split.test.conditions)))
    old = node.split.test.conditions[place].value
    return SetThreshold(node.id, place, old * rng.uniform(0.4, 1.8) if type(old) is float else 0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_any_edits_keep_the_figures_true_and_the_pins_in_place(method, seed):
    rng, rows = np.random.default_rng(seed), mixed_table(seed=seed)
    answers, made = mixed_model(rows), 0
    state, oracle = grown(
        mixed_model, rows, method=method, max_literals=3, validation_fraction=0.0, polish=True
    )
    for _ in range(8):
        try:
            edit = random_edit(state, oracle, rng)
            after = edited(state, edit, oracle)
        except TrepanError:
            continue
        made += 1
        again = edited(state, edit, oracle).snapshot
        assert replace(again, queries=0) == replace(after.snapshot, queries=0)
        if isinstance(edit, SetThreshold):
            foretold = fidelity_with_threshold(state, edit)
            assert foretold == pytest.approx(after.snapshot.tree.root.real_fidelity)
        state = to_the_end(after, oracle) if rng.random() < 0.5 else after
        tree = tree_of(state)
        assert pins(tree) == pins(tree_of(after))
        assert tree.size <= max(10, after.snapshot.size)
        assert len(tree.nodes) == len(list(tree.root.walk()))
        assert not columns_tested(tree.root) & set(state.snapshot.kept_out)
        assert tree.root.real_rows_agreeing == (predict(tree, rows) == answers).sum()
        arrived = leaf_ids(tree, rows)
        assert all(leaf.real_rows == (arrived == leaf.id).sum() for leaf in tree.root.leaves)
    assert len(state.snapshot.edits) == made >= 2
