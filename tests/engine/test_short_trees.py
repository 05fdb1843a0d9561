"""The short methods: their limits, their conditions, their curve, and a rare class."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from tests.problems import (
    Recorder,
    first_state,
    mixed_model,
    mixed_table,
    normal_table,
    slanted,
    states_of,
)
from trepan import Trepan, TrepanError
from trepan.engine.curve import sizes_up_to
from trepan.engine.levels import significant_digits
from trepan.tree.conditions import Comparison, Condition
from trepan.tree.routing import meets, passes

JOBS = list("abcdefgh")


def applicants(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "score": rng.integers(300, 850, rows),
            "income": rng.lognormal(10.4, 0.5, rows).round(2),
            "age": rng.integers(18, 80, rows),
            "job": rng.choice(JOBS, rows),
            "senior": rng.integers(2, size=rows),
        }
    )


def smooth(rows):
    job = rows["job"].map(dict(zip(JOBS, [1, -1, 0.9, 0, 1.1, -0.8, 0.1, -1], strict=True)))
    middle_aged = 1 - ((rows["age"] - 48) / 18) ** 2
    return (rows["score"] - 575) / 170 + np.log(rows["income"] / 33_000) + job + middle_aged > 0


def fitted(model, rows, **settings):
    return Trepan(model, **{"min_sample": 200, "random_state": 0, **settings}).fit(rows)


def longest_rule(node):
    if not node.split:
        return 0
    return len(node.split.test.conditions) + max(map(longest_rule, node.children))


@pytest.fixture(scope="module", params=["recommended", "plain"])
def curve(request):
    last = states_of(smooth, applicants(), method=request.param, min_sample=200)[-1]
    return last, [state.snapshot for state in last.sizes]


def test_the_curve_has_a_better_tree_at_nearly_every_size(curve):
    _, snapshots = curve
    sizes = [each.size for each in snapshots]
    assert sizes == sorted(set(sizes))
    assert set(range(9)) <= set(sizes) <= set(range(17))
    assert all(a.estimated_fidelity < b.estimated_fidelity for a, b in pairwise(snapshots))


def test_the_automatic_size_is_where_conditions_stop_gaining_a_hundredth(curve):
    last, snapshots = curve
    price = 0.01 * (1 - snapshots[0].estimated_fidelity)
    assert last.snapshot is max(snapshots, key=lambda s: s.estimated_fidelity - price * s.size)
    assert [each for each in snapshots if each.is_suggested] == [last.snapshot]
    assert last.snapshot.size < snapshots[-1].size


def test_every_tree_keeps_to_the_limits(curve):
    last, snapshots = curve
    widest = {"recommended": 3, "plain": 1}[last.setup.settings.method]
    for root in (each.tree.root for each in snapshots):
        assert longest_rule(root) <= 8
        assert all(leaf.real_rows >= 1500 // 200 for leaf in root.leaves)
        for test in root.tests:
            assert len({c.column for c in test.conditions}) == len(test.conditions) <= widest
            assert all(len(c.values) <= 5 for c in test.conditions)


def test_thresholds_are_round(curve):
    ends = [end for s in curve[1] for c in s.tree.root.conditions for end in c.thresholds]
    digits = significant_digits(np.array(ends))
    assert digits.max() <= 3
    assert np.mean(digits <= 2) > 0.8


def test_no_condition_or_part_of_one_is_settled_by_its_path(curve):
    rows = applicants(20_000, seed=1)

    def check(tree, node, arriving):
        if not node.split:
            return
        for condition in node.split.test.conditions:
            column = next(each for each in tree.columns if each.name == condition.column)
            parts = [Condition(column.name, Comparison.AT_MOST, t) for t in condition.thresholds]
            parts += [Condition(column.name, Comparison.IS, value) for value in condition.named]
            for part in (condition, *parts):
                assert 0 < meets(part, column, arriving).mean() < 1, (str(condition), tree.size)
        passed = passes(node.split.test, tree.columns, arriving)
        check(tree, node.split.yes, arriving[passed])
        check(tree, node.split.no, arriving[~passed])

    for snapshot in curve[1]:
        check(snapshot.tree, snapshot.tree.root, rows)


@pytest.mark.parametrize(
    ("rule", "wording"),
    [
        (lambda r: r["age"].between(31, 45), "30 < age ≤ 45"),
        (lambda r: r["job"].isin(["a", "c", "e"]), "job is one of a, c, e"),
        (lambda r: ~r["job"].isin(["b", "h"]), "job is one of b, h"),
        (lambda r: r["children"] == 2, "children is 2"),
        (lambda r: r["children"] > 0, "children is 0"),
        (lambda r: r["term"] == 36, "30 < term ≤ 40"),
        (lambda r: r["senior"] > 0, "senior is 0"),
        (lambda r: r["score"] >= 600, "score ≤ 599"),
        (lambda r: r["income"] > 31_500, "income ≤ 31,500"),
    ],
)
def test_a_rule_of_one_condition_is_found_in_its_own_words(rule, wording):
    rows = applicants().assign(children=np.arange(1500) % 5, term=12 + np.arange(1500) % 4 * 12)
    tree = fitted(rule, rows)
    assert [str(each) for each in tree.root_.conditions] == [wording]
    assert tree.fidelity(rows) == 1


def test_a_checklist_has_no_double_negative():
    rows = applicants()
    rows["internet"] = rows.pop("job").map(
        dict(zip(JOBS, ["No", "DSL", "Fibre"] * 3, strict=False))
    )
    rows["phone"] = rows["internet"].to_numpy()[::-1]
    tree = fitted(lambda r: (r["internet"] != "No") & (r["phone"] == "No"), rows)
    assert tree.fidelity(rows) == 1
    assert tree.n_feature_references_ == 2
    assert "is one of DSL, Fibre" in tree.export_text()
    assert "is not" not in tree.export_text()


def test_a_category_that_repeats_another_column_is_named_by_that_column():
    rows = applicants()
    is_offline = rows["job"] < "c"
    rows["backup"] = np.where(is_offline, "No internet service", rows["senior"].astype(str))
    rows["internet"] = np.where(is_offline, "None", np.where(rows["job"] < "f", "DSL", "Fibre"))
    rows = rows[["age", "backup", "internet"]]

    def model(r):
        return (r["backup"].str.startswith("No") | (r["internet"] == "None")) & (r["age"] > 40)

    def heeds_backup_alone(r):
        return r["backup"].str.startswith("No") & (r["age"] > 40)

    assert set(fitted(model, rows).at_size(2).root_.tested_columns) == {"age", "internet"}
    assert set(fitted(heeds_backup_alone, rows).root_.tested_columns) == {"age", "backup"}


def test_a_range_or_a_list_can_take_in_empty_cells():
    rows = applicants()
    rows[["age", "job"]] = rows[["age", "job"]].mask(
        np.random.default_rng(1).random((1500, 2)) < 0.1
    )

    def rule(r):
        has_job = r["job"].isin(["a", "c"]) | r["job"].isna()
        return has_job & (r["age"].between(31, 45) | r["age"].isna())

    tree = fitted(rule, rows)
    assert tree.n_feature_references_ == 2
    assert tree.fidelity(rows) == 1


def test_the_engine_counts_the_rows_that_the_printed_tree_routes(curve):
    rows = applicants()
    for snapshot in curve[1]:
        root = snapshot.tree.root
        if root.split:
            passed = passes(root.split.test, snapshot.tree.columns, rows)
            assert passed.sum() == root.split.yes.real_rows


@pytest.mark.parametrize("method", ["recommended", "plain", "faithful", "paper", "thesis"])
def test_the_rule_length_and_the_leaf_rows_hold_at_every_step(method):
    limits = {"max_rule_length": 3, "min_leaf_rows": 40, "max_feature_references": 8}
    states = states_of(mixed_model, mixed_table(), method=method, **limits)
    for state in (*states, *states[-1].sizes):
        root = state.snapshot.tree.root
        assert longest_rule(root) <= 3
        assert min(leaf.real_rows for leaf in root.leaves) >= 40
    assert len(states[-2].snapshot.tree.root.leaves) >= 2


def test_a_size_that_is_given_is_a_limit_under_which_idle_conditions_are_left_out():
    rows = applicants()
    assert fitted(smooth, rows, max_feature_references=5).n_feature_references_ == 5
    simple = fitted(lambda r: (r["age"] > 40) & (r["senior"] == 1), rows, max_feature_references=12)
    assert simple.n_feature_references_ == 2


def test_wide_tests_do_not_use_up_the_rule_length_of_a_large_tree():
    tree = fitted(lambda r: r.sum(axis=1) > 0, normal_table(600, 6), max_feature_references=30)
    assert tree.n_feature_references_ > 17  # the most that tests of three conditions allow
    assert longest_rule(tree.root_) <= 8


def test_without_polish_the_size_is_still_automatic():
    *_, grown, last = states_of(smooth, applicants(), polish=False, min_sample=200)
    assert 3 <= last.snapshot.size < grown.snapshot.size


def test_a_large_limit_has_few_sizes_above_thirty():
    assert sizes_up_to(16) == list(range(17))
    assert sizes_up_to(60)[30:] == [30, 36, 44, 53, 60]
    assert len(sizes_up_to(1000)) < 55


@pytest.mark.parametrize("method", ["recommended", "faithful", "paper"])
def test_at_size_gives_a_fitted_copy_without_asking_the_model(method):
    rows, model = normal_table(), Recorder(slanted)
    tree = fitted(model, rows, method=method, max_feature_references=12, max_literals=2)
    before, asked = tree.export_text(), len(model.batches)
    smaller = [tree.at_size(size) for size in (0, 2, 6, 99)]
    assert (tree.export_text(), len(model.batches)) == (before, asked)
    assert all(t.n_feature_references_ <= n for t, n in zip(smaller, (0, 2, 6, 12), strict=True))
    agreements = [each.fidelity(rows) for each in smaller]
    assert agreements[0] < agreements[1] < agreements[3]
    assert smaller[1].at_size(6).export_text() == smaller[2].export_text()
    assert pickle.loads(pickle.dumps(tree)).at_size(2).export_sql() == smaller[1].export_sql()


@pytest.mark.parametrize("size", [-1, 2.5, "4", None, True])
def test_at_size_refuses_what_is_no_size(size):
    tree = fitted(slanted, normal_table(), max_feature_references=2)
    with pytest.raises(TrepanError, match="whole number of conditions"):
        tree.at_size(size)


def test_at_size_keeps_the_edits():
    rows = applicants()
    tree = fitted(smooth, rows, max_feature_references=6)
    tree.steer(rows).keep_out("job").split_on(1, "age").grow()
    for size in (1, 3, 6):
        root = tree.at_size(size).root_
        assert [each.column for each in root.split.test.conditions] == ["age"]
        assert "job" not in root.tested_columns
    with pytest.raises(TrepanError, match="holds your edits has 1 condition"):
        tree.at_size(0)


def test_a_rare_class_is_found_more_often_when_it_is_weighed():
    rows, unseen = normal_table(2000, 6), normal_table(20_000, 6, seed=1)

    def is_top(r):
        return r.sum(axis=1) > 4.6

    def found(**settings):
        tree = fitted(is_top, rows, max_feature_references=5, **settings)
        return tree.predict(unseen[is_top(unseen)]).mean()

    assert found() > 2 * found(weigh_rare_classes=False) > 0


def test_a_leaf_reports_the_shares_of_its_rows_whatever_their_weights():
    rows = normal_table(2000)
    state, _ = first_state(lambda r: r["x0"] + r["x1"] > 2.66, rows)
    assert state.setup.source.block.objective.class_weights is not None
    assert state.snapshot.tree.root.class_shares[1] == pytest.approx(0.03, abs=0.01)


def test_weighing_leaves_a_balanced_table_alone():
    rows = mixed_table()
    trees = [fitted(mixed_model, rows, weigh_rare_classes=on) for on in (True, False)]
    assert trees[0].export_text() == trees[1].export_text()
