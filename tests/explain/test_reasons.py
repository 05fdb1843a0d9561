"""A row's explanation and the scored rows' reasons, on models whose contributions are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from trepan import Study, TrepanError
from trepan.explain.changes import fewest_changes
from trepan.explain.reasons import Reasons
from trepan.explain.subject import Subject
from trepan.progress import Cancelled, unwatched
from trepan.study import exports, one_row
from trepan.tree.columns import Column, Kind

WEIGHTS = pd.Series({"=debt": 3.0, "age": -2.0, "loans": 1.0, "height": 0.0})
INPUTS = list(WEIGHTS.index)
QUICK = {"method": "plain", "max_feature_references": 1}


@pytest.fixture(scope="module")
def rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)).round(3), columns=INPUTS)
    return frame.assign(customer_id=[f"C{7000 + at}" for at in range(300)], branch="North")


@pytest.fixture(scope="module")
def linear(rows):
    return LinearRegression().fit(rows[INPUTS], rows[INPUTS] @ WEIGHTS)


@pytest.fixture(scope="module")
def logistic(rows):
    return LogisticRegression().fit(rows[INPUTS], np.where(rows[INPUTS] @ WEIGHTS > 2, "no", "yes"))


@pytest.fixture(scope="module")
def study(rows, logistic):
    return Study(logistic, rows, **QUICK).grow()


def scored(study, folder, reasons=3):
    study.save(folder / "rows.csv", reasons=reasons)
    return pd.read_csv(folder / "rows.csv").fillna("")


def estimates(finder, rows, target=None):
    found = finder.estimates(rows, target, 0, lambda _: None)
    return np.array([[value for _, _, value in parts] for parts in found])


def test_a_linear_model_gets_its_known_contributions(rows, linear, tmp_path):
    known = (rows[INPUTS] - rows[INPUTS].mean()) * WEIGHTS
    assert np.abs(estimates(Reasons(Subject(linear, rows), 0), rows) - known).max(axis=None) < 0.1
    study = Study(linear, rows, **QUICK).grow()
    first = scored(study, tmp_path)["reason 1"]
    named = first.str.split().str[0].str.lstrip("'")
    assert (named == known.abs().idxmax(axis=1)).mean() > 0.97
    assert first.str.contains("raises").tolist() == [known[n][at] > 0 for at, n in named.items()]
    assert first.str.startswith("'=debt").any()
    assert not first.str.startswith("=").any()
    found = study.explain_row("C7005")
    assert {r.column: r.value for r in found.reasons} == pytest.approx(dict(known.iloc[5, :3]))
    assert "Nearest change" not in repr(found)


def test_a_rows_reasons_owe_nothing_to_the_other_rows(rows, logistic):
    among_all = estimates(Reasons(Subject(logistic, rows), 0), rows, "no")
    alone = estimates(Reasons(Subject(logistic, rows), 0), rows.iloc[[200, 7]], "no")
    assert alone == pytest.approx(among_all[[200, 7]], abs=1e-12)


def test_an_ignored_column_keeps_the_rows_own_cell(rows):
    subject = Subject(
        lambda r: r["age"] * r["loans"], rows[["age", "loans"]], [Column("loans", Kind.IGNORED)]
    )
    subject.model.detect_number(subject.table, lambda _: None, even_if_whole=True)
    known = (rows["age"] - rows["age"].mean()) * rows["loans"]
    assert estimates(Reasons(subject, 0), rows)[:, 0] == pytest.approx(known, abs=0.1)


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("n", 190, "higher than 9 in 10 rows"),
        ("n", 179, "higher than 8 in 10 rows"),
        ("n", 105, "near the middle of the rows"),
        ("mostly", 3, "higher than 99 in 100 rows with a value"),
        ("n", 0, "lower than 99 in 100 rows"),
        ("mostly", 0, "as in about 95 in 100 rows"),
        ("mostly", None, "as in about 5 in 100 rows"),
        ("home", "own", "as in about 5 in 10 rows"),
        ("home", "boat", "as in fewer than 1 in 100 rows"),
    ],
)
def test_a_cells_standing_is_true(column, cell, words):
    table = pd.DataFrame(
        {"n": range(200), "mostly": [0] * 190 + [np.nan] * 10, "home": ["own", "rent"] * 100}
    )
    assert Reasons(Subject(len, table), 0)._standing(column, cell) == words


def test_the_change_turns_the_model_also_where_the_tree_answers_otherwise(
    rows, logistic, study, tmp_path
):
    table = scored(study, tmp_path)
    assert all(
        f'raises the probability of "{m}"' in r
        for m, r in table[["model", "reason 1"]].to_numpy()
        if r
    )
    for place in (*table.query("model != tree").index[:2], *table.query("model == tree").index[:2]):
        found, own = study.explain_row(number=place + 1), table.iloc[place]
        assert repr(found).startswith(
            f"Row {place + 1} (customer_id C{7000 + place}): the model says"
        )
        assert ("but the tree says" in repr(found)) == (own["model"] != own["tree"])
        assert (found.answer, found.leaf) == (own["model"], own["leaf"])
        assert found.score == pytest.approx(own[f"probability of {found.answer}"])
        values = {reason.column: reason.value for reason in found.reasons}
        assert values[own["reason 1"].lstrip("'").split()[0]] > max(values.values()) - 0.03
        changed = rows.iloc[[place]][INPUTS].assign(**found.nearest_change)
        assert logistic.predict(changed)[0] != found.answer


def test_two_changes_that_the_tree_does_not_show_are_found(rows, study):
    def both(frame):
        return np.where((frame["loans"] > 0.5) & (frame["height"] > 0.5), "no", "yes")

    row, tree = dict.fromkeys(INPUTS, 0.0), study.result.tree
    flip = fewest_changes(Subject(both, rows[INPUTS]), row, tree, beyond_tree=True, seed=0).flips[0]
    nearest = {name: rows[name][rows[name] > 0.5].min() for name in ("loans", "height")}
    assert {change.column: change.new for change in flip.changes} == nearest


def test_a_bands_reasons_push_the_score_towards_it(rows, logistic, tmp_path):
    study = Study(logistic, rows, cut_off=0.3, **QUICK).grow()
    table = scored(study, tmp_path, 1)
    given = table[table["reason 1"] != ""]
    assert given["reason 1"].str.contains("raises").equals(given["probability of yes"] > 0.3)
    found = study.explain_row(number=1)
    assert found.score == pytest.approx(table["probability of yes"][0])
    assert 'with a probability of "yes" of ' in found.finding()


def test_recorded_answers_have_only_a_path(rows, tmp_path):
    table = rows.assign(said=np.where(rows["age"] + rows["loans"] > 0, "a", "b"))
    study = Study(table=table, answers="said", max_feature_references=1).grow()
    found = study.explain_row(rows["age"][3], column="age")
    assert f'C7003): the record says "{table["said"][3]}"' in found.finding()
    assert [part for part, _ in found.lines] == ["Path in the tree"]
    with pytest.raises(TrepanError, match="can have no reasons"):
        scored(study, tmp_path)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"value": 5}, "No row"),
        ({"value": "North"}, "300 rows"),
        ({"value": "North", "column": "branch"}, "in 300 rows"),
        ({"value": "branch=South"}, "in 0 rows"),
        ({"value": 1, "column": "nope"}, "no column"),
        ({"number": 0}, "from 1 to 300"),
        ({"value": "C7001", "number": 2}, "either"),
    ],
)
def test_a_row_that_is_not_one_is_refused(study, asked, words):
    with pytest.raises(TrepanError, match=words):
        study.explain_row(**asked)


def test_reasons_can_be_refused_and_cancelled(study, tmp_path, monkeypatch):
    def cancel(activity, _):
        if "reasons" in activity:
            raise Cancelled

    with pytest.raises(Cancelled):
        exports.exported(study.result, ".csv", cancel, reasons=1)
    with pytest.raises(TrepanError, match="up to 10"):
        scored(study, tmp_path, 11)
    with pytest.raises(TrepanError, match=r"ends in \.csv"):
        study.save(tmp_path / "tree.txt", reasons=3)
    monkeypatch.setattr(one_row, "_MOST_ROWS", 299)
    with pytest.raises(TrepanError, match="at most 299 rows"):
        exports.exported(study.result, ".csv", unwatched, reasons=1)
