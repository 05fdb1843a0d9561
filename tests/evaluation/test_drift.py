"""A saved tree on a later table."""

import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from trepan import Study, TrepanError, open_project
from trepan.evaluation.drift import Shift, change_in, column_shift, repeated_rows
from trepan.evaluation.shares import Share
from trepan.tree.columns import Column, Kind
from trepan_gui.app.main import main

SMALL = {"max_feature_references": 3, "method": "plain"}
INPUTS = ["income", "age", "branch"]


def loans(seed, count=1200):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "income": random.normal(50, 10, count).round(2),
            "age": random.uniform(18, 70, count).round(1),
            "branch": random.choice(["007", "12", "A3"], count),
        }
    )
    risk = (45 - rows.income) / 3 + 4 * (rows.branch == "007") + random.logistic(size=count)
    return rows.assign(bad=np.where(risk > 0, "yes", "no"))


def psi(then, now):
    edges = [-np.inf, *np.percentile(then, range(10, 100, 10)), np.inf]
    a, b = (pd.cut(each, edges).value_counts(normalize=True).sort_index() for each in (then, now))
    return sum((y - x) * np.log(y / x) for x, y in zip(a, b, strict=True))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("drift"), loans(0)
    steps = make_column_transformer((OneHotEncoder(), ["branch"]), remainder=StandardScaler())
    model = make_pipeline(steps, LogisticRegression()).fit(rows[INPUTS], rows.bad)
    joblib.dump(model, folder / "model.joblib")
    rows.to_csv(folder / "first.csv", index=False)
    files = folder / "model.joblib", folder / "first.csv"
    with Study(*files, label="bad", trusted=True, **SMALL) as study:
        study.grow().save(folder / "work.trepan")
        yield study, folder, model


def test_the_index_is_the_textbooks_and_the_shifted_column_ranks_first(saved):
    study, _, model = saved
    first, later = loans(0), loans(1).assign(age=lambda rows: rows.age + 4)
    drift = study.on_new_rows(later)
    assert [each.name for each in drift.moved] == [drift.column_shifts[0].name] == ["age"]
    assert drift.column_shifts[0].index == pytest.approx(psi(first.age, later.age))
    scores = (pd.Series(model.predict_proba(each)[:, 1]) for each in (first, later))
    assert drift.score_shift.index == pytest.approx(psi(*scores))
    a, b = (pd.Series(study.tree.apply(t)).value_counts(normalize=True) for t in (first, later))
    assert drift.leaf_shift.index == pytest.approx(((b - a) * np.log(b / a)).sum())
    assert drift.agreement_now.count == (study.tree.predict(later) == model.predict(later)).sum()
    assert drift.has_alarm
    assert '"age"' in drift.finding


def test_chance_raises_no_alarm(saved):
    assert not saved[0].on_new_rows(loans(2)).has_alarm
    assert saved[0].on_new_rows(loans(3, 30)).column_shifts[0].index > 0.25
    assert not saved[0].on_new_rows(loans(3, 30)).has_alarm
    shift = Shift("x", ("a", "b", "c"), (50, 30, 20), (30, 40, 35))
    assert shift.p_value == pytest.approx(chi2_contingency([shift.then, shift.now]).pvalue)
    assert change_in(Share(90, 100), Share(82, 100)) == 0
    assert change_in(Share(900, 1000), Share(820, 1000)) == -1


def test_a_model_that_knows_the_first_table_by_heart_raises_no_alarm():
    first, later = (loans(seed).drop(columns="bad") for seed in (0, 1))

    def model(rows):
        guess = np.where(rows.income.isin(first.income) & rows.age.isin(first.age), 50, rows.age)
        return rows.income > guess

    drift = Study(model, first, min_sample=0, **SMALL).grow().on_new_rows(later)
    assert drift.agreement_now.value < drift.agreement_then.value - 0.1
    assert not drift.has_alarm
    assert "trained on the first table" in drift.finding


def test_a_cumulative_table_is_measured_on_its_new_rows_and_scored_whole(saved, tmp_path):
    study, first, later = saved[0], loans(0), loans(1, 400).assign(age=lambda rows: rows.age + 6)
    alone = study.on_new_rows(later)
    drift = study.on_new_rows(pd.concat([first, later]).sample(frac=1, random_state=0))
    assert (drift.column_shifts[0], drift.has_alarm) == (alone.column_shifts[0], True)
    assert drift.agreement_now == alone.agreement_now
    assert "without the 1,200 rows" in drift.finding
    drift.save_rows(tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv").model.count() == 1600
    assert "600 of its 1,000 rows" in study.on_new_rows(pd.concat([first[600:], later])).finding
    few_kinds = (each[["branch", "bad"]] for each in (first, loans(2, 3000)))
    assert not repeated_rows(*few_kinds).any()


def test_a_difference_that_nobody_can_see_makes_no_new_category(tmp_path):
    rows = pd.DataFrame({"use": ["new car", "café", "boat"] * 60, "age": range(180)})
    study = Study(lambda frame: frame.use == "new car", rows, **SMALL).grow()
    study.save(tmp_path / "work.trepan")
    later = rows.replace({"new car": "new\u00a0car", "café": "cafe\u0301"})
    later.to_csv(tmp_path / "later.csv", index=False)
    for each in (study, open_project(tmp_path / "work.trepan")):
        for table in (later, tmp_path / "later.csv"):
            drift = each.on_new_rows(table)
            assert (drift.new_categories, drift.leaf_shift.index) == ({}, 0)


def test_a_bin_says_which_of_its_ends_it_holds():
    ages = pd.Series(range(101))
    assert column_shift(Column("age", Kind.NUMBER), ages, ages).bins[1] == "over 10 to 20"


def test_a_flag_that_is_nearly_always_set_can_move():
    then, now = (pd.Series([0] * zeros + [1] * (1000 - zeros)) for zeros in (30, 400))
    shift = column_shift(Column("flag", Kind.NUMBER), then, now)
    assert (shift.then, shift.now, shift.has_moved) == ((30, 970), (400, 600), True)


def test_rows_with_a_category_that_the_model_refuses_are_left_out(saved, tmp_path):
    later = loans(1)
    later.loc[:49, "branch"], later.loc[50, "branch"] = "B9", "Ann Lee"
    drift = saved[0].on_new_rows(later)
    assert drift.new_categories == {"branch": {"B9": 50, "Ann Lee": 1}}
    assert drift.agreement_now.total == len(later) - 51
    assert "B9" in str(drift.charts)
    assert "Ann Lee" not in str(drift.charts)
    drift.save_rows(tmp_path / "rows.csv")
    scored = pd.read_csv(tmp_path / "rows.csv")
    assert (scored.model.isna().sum(), scored.tree.isna().sum()) == (51, 0)


def test_a_table_that_lacks_a_column(saved):
    study, later = saved[0], loans(1)
    with pytest.raises(TrepanError, match=r'lacks 1 column .* "income".* Add or rename it'):
        study.on_new_rows(later.drop(columns="income"))
    drift = study.on_new_rows(later.drop(columns="bad"))
    assert drift.agreement_now
    assert all(then.observed and not now.observed for then, now in drift.leaves.values())
    drift = study.on_new_rows(later.drop(columns="age"))
    assert drift.agreement_now is None
    assert all(now.observed for _, now in drift.leaves.values())
    assert 'Add "age"' in " ".join(drift.missing)


def test_the_project_alone_reads_the_table_as_the_first_and_runs_no_untrusted_code(saved, tmp_path):
    study, folder, model = saved
    later = loans(1).query("branch != 'A3'")
    path = tmp_path / "later.csv"
    written = later.iloc[:, ::-1].rename(columns=str.upper).assign(note="x")
    written.to_csv(path, index=False, sep=";", decimal=",")
    (folder / "first.csv").rename(folder / "away.csv")
    try:
        alone = open_project(folder / "work.trepan").on_new_rows(path)
        with open_project(folder / "work.trepan", trusted=True) as project:
            asked = project.on_new_rows(path)
    finally:
        (folder / "away.csv").rename(folder / "first.csv")
    whole = study.on_new_rows(later)
    assert (alone.agreement_now, alone.column_shifts) == (None, ())
    assert "The columns were not compared." in alone.finding
    assert "trusted=True" in " ".join(alone.missing)
    assert alone.leaf_shift.now == whole.leaf_shift.now
    for leaf, (_, now) in whole.leaves.items():
        assert alone.leaves[leaf][1].observed == now.observed
    assert asked.agreement_now.count == (study.tree.predict(later) == model.predict(later)).sum()


def test_a_changed_policy_shows_in_recorded_amounts_and_in_the_new_tree():
    first, later = (loans(seed).drop(columns="bad") for seed in (0, 1))
    first["limit"] = np.where(first.income > 50, 900, 300) + first.age / 10
    later["limit"] = np.where(later.age > 40, 900, 300) + later.income / 10
    study = Study(table=first, answers="limit", **SMALL).grow()
    tree, drift = study.tree.export_text(), study.on_new_rows(later)
    assert "a clear fall" in drift.finding
    new = study.regrow(drift)
    assert new.saved_agreement.value < 0 < 0.99 < new.new_agreement.value
    assert new.disagreement.value > 0.4
    assert study.tree.export_text() == tree
    assert study.take_up(new).tree.export_text() != tree


def test_the_command_saves_the_later_rows_and_can_take_up_a_new_tree(saved, tmp_path, capsys):
    study, folder, model = saved
    later, table, rows = (
        loans(4, 600).query("branch != '007'"),
        tmp_path / "l.csv",
        tmp_path / "r.csv",
    )
    later.to_csv(table, index=False)
    start = [str(folder / "work.trepan"), "--new-rows", str(table)]
    assert main([*start, "--save", str(table)]) == 1
    assert main([*start, "--save", str(rows), "--save", str(tmp_path / "r.html")]) == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.index("Does the tree still hold?") < page.index("Start at the top.")
    assert "give --trust" in capsys.readouterr().out
    assert list(pd.read_csv(rows).tree) == list(study.tree.predict(later))
    assert main([*start, "--trust", "--new-tree", "use", "--save", str(rows)]) == 0
    assert 'Lost: "branch"' in capsys.readouterr().out
    assert list(pd.read_csv(rows).model) == list(model.predict(later))


@pytest.mark.parametrize("name", ["version_1/network", "version_2/listings"])
def test_an_old_project_finds_its_own_counts_in_its_own_table(name, tmp_path):
    stored = Path(__file__).parents[1] / "project"
    with open_project(shutil.copy(stored / f"{name}.trepan", tmp_path)) as study:
        drift = study.on_new_rows(stored / "version_1" / "people.csv")
    assert drift.leaf_shift.then == drift.leaf_shift.now
    assert drift.agreement_now.total == 160
