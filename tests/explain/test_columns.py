import numpy as np
import pandas as pd
import pytest
from sklearn import inspection
from sklearn.ensemble import RandomForestClassifier

from tests.explain.made import Scored, applicants, normal_rows, stump, two_of_three
from trepan.explain import partial_dependence, permutation_importance
from trepan.explain.dependence import dependence
from trepan.explain.importance import importance
from trepan.explain.subject import Subject
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.names import Names


def test_a_column_that_the_model_ignores_scores_zero():
    found = permutation_importance(two_of_three, applicants(), random_state=0)
    assert list(found.index) == ["income", "late", "home", "noise"]
    assert found.loc["noise"].tolist() == [0, 0]
    assert (found["value"].drop("noise") > 0.1).all()


def test_the_share_of_answers_that_change_is_that_of_the_whole_table_within_its_error():
    rows = normal_rows(20_000, 2)
    share = (rows["x0"] > 1).mean()
    covered = []
    for seed in range(50):
        found = permutation_importance(
            lambda r: r["x0"] > 1, rows, random_state=seed, max_queries=900
        )
        value, error = found.loc["x0"]
        covered.append(abs(value - 2 * share * (1 - share)) <= error)
    assert np.mean(covered) >= 0.9


def test_with_labels_it_is_the_accuracy_lost_as_in_scikit_learn():
    rows = normal_rows(1000, 3)
    labels = rows["x0"] + rows["x1"] / 2 + normal_rows(1000, 1, seed=1)["x0"] / 2 > 0
    model = RandomForestClassifier(10, max_depth=4, random_state=0).fit(rows, labels)
    theirs = inspection.permutation_importance(model, rows, labels, n_repeats=10, random_state=0)
    ours = permutation_importance(model, rows, labels=labels, random_state=0)
    assert ours["value"].to_numpy() == pytest.approx(theirs.importances_mean, abs=0.02)


def test_rows_without_a_label_are_left_out_and_the_trees_columns_are_marked():
    rows = applicants(400)
    labels = pd.Series(two_of_three(rows)).mask(rows.index < 100)
    tree = stump(MOfN(1, (Condition("late", Comparison.ABOVE, 1),)), rows)
    found = importance(Subject(two_of_three, rows), labels=labels, tree=tree, seed=0)
    assert found.rows_used == 300
    assert [each.column for each in found.columns if each.in_tree] == ["late"]
    assert "on 300 rows, shuffling it lowers the share correct by" in found.sentence(Names())


def test_partial_dependence_and_single_curves_equal_scikit_learns():
    rows = normal_rows(80, 3)
    labels = np.digitize(rows["x0"] * rows["x1"] + rows["x2"], [-0.5, 0.5])
    model = RandomForestClassifier(5, random_state=0).fit(rows, labels)
    ours = partial_dependence(model, rows, "x0", target=2, random_state=0)
    theirs = inspection.partial_dependence(
        model, rows, ["x0"], custom_values={"x0": ours.index.to_numpy()}, kind="both"
    )
    assert ours["value"].to_numpy() == pytest.approx(theirs["average"][2])
    assert sorted(ours.attrs["individual"]) == sorted(map(tuple, theirs["individual"][2].tolist()))


def test_an_interaction_has_a_flat_mean_and_curves_that_cross():
    rows = normal_rows(100, 2).assign(x1=[1.0, -1.0] * 50)
    model = Scored(lambda r: 0.5 + r["x0"] * np.sign(r["x1"]) / 10)
    found = dependence(Subject(model, rows), "x0", target="yes", seed=0)
    assert [point.value for point in found.curve] == pytest.approx([0.5] * len(found.curve))
    assert {curve[-1] > curve[0] for curve in found.individual} == {True, False}
    assert "which the average hides" in found.sentence(Names())


def test_special_values_and_empty_cells_are_bars_beside_the_curve():
    rows = pd.DataFrame({"x": [1.0, 2, 3, -999, -999, None]})
    tree = stump(MOfN(1, (Condition("x", Comparison.AT_MOST, 2.5),)), rows)
    subject = Subject(Scored(lambda r: r["x"].isna()), rows, [Column("x", Kind.NUMBER, (-999,))])
    found = dependence(subject, "x", target="yes", tree=tree)
    assert [point.cell for point in found.curve] == [1, 2, 3]
    assert [(point.cell, point.value) for point in found.bars] == [(-999, 0), (None, 1)]
    assert found.thresholds == (2.5,)


def test_of_many_categories_the_commonest_get_bars_and_the_rest_are_counted():
    rows = pd.DataFrame({"town": ["big"] * 50 + [f"t{n}" for n in range(99)]})
    found = dependence(Subject(lambda r: r["town"] == "big", rows), "town", target=True)
    assert (found.bars[0].cell, found.bars[0].value, found.values_left_out) == ("big", 1, 70)
    assert "70 rarer values went untried" in found.sentence(Names())
