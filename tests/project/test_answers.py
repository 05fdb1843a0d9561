"""A column of answers in place of a model, through `Study`."""

import numpy as np
import pandas as pd
import pytest

from trepan import Study, TrepanError, open_project
from trepan.engine.labeller import Labeller
from trepan.engine.settings import METHODS
from trepan.progress import unwatched
from trepan.study import growth
from trepan.tree.edits import SplitOn
from trepan_gui.app.arguments import parse
from trepan_gui.app.batch import save_all

INPUTS = ["income", "debt", "home"]
LEAKS = {
    "x1": "By itself it tells",
    "x2": "By itself it tells",
    "x3": "filled only",
    "x4": "It is 0",
    "defaulted": "known only later",
}


def loans(count=600):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "income": rng.integers(10, 99, count),
            "debt": rng.integers(0, 60, count),
            "home": rng.choice(["rented", "owned"], count),
        }
    )
    declined = (rows.income <= 40) | (rows.debt > 50)
    return rows.assign(
        x1=(declined + rng.random(count)).round(3) * 400,
        x2=np.where(declined, "D", "A"),
        x3=np.where(declined & (rng.random(count) < 0.6), "R1", None),
        x4=np.where(declined, 0, rng.integers(1, 900, count)),
        defaulted=rng.choice(["yes", "no"], count),
        decision=np.where(declined, "Declined", "Approved"),
    )


def columns_tested(study):
    return {c.column for test in study.result.tree.root.tests for c in test.conditions}


def provenance(study):
    return study.result.timeline.run.provenance


def test_leaks_are_left_out_with_their_reasons_and_the_rule_is_found():
    study = Study(table=loans(), answers="decision").grow()
    reasons = dict(provenance(study).left_out)
    assert list(reasons) == list(LEAKS)
    assert all(LEAKS[name] in reason for name, reason in reasons.items())
    assert columns_tested(study) == {"income", "debt"}
    assert study.summary().agreement.value > 0.98
    assert "let_in=['x1']" in study.summary().text
    assert (study.tree.predict(loans()[INPUTS]) == loans().decision).mean() > 0.98


def test_a_rule_of_one_column_is_found_once_it_is_let_in():
    rows = loans()[INPUTS].assign(decision=lambda rows: rows.income > 40)
    assert "rests on it, let it in" in Study(table=rows, answers="decision").grow().summary().text
    study = Study(table=rows, answers="decision", let_in="income").grow()
    assert columns_tested(study) == {"income"}
    assert '"income", let in' in provenance(study).warnings[0]


def test_no_tree_is_grown_while_every_column_is_left_out():
    with pytest.raises(TrepanError, match=r'away: "x1"\. Let in'):
        Study(table=loans()[["x1", "decision"]], answers="decision").grow()


def test_a_strong_column_stays_and_a_label_goes():
    rows = loans()[INPUTS].assign(decision=lambda rows: (rows.income > 40) | (rows.debt < 4))
    study = Study(table=rows, answers="decision", label="home").grow()
    assert [name for name, _ in provenance(study).left_out] == ["home"]


@pytest.mark.parametrize("given", [{"answers": "decision"}, {"answers": "x1", "cut_off": 400}])
@pytest.mark.parametrize("values", [(0, 1), ("no", "yes")])
def test_a_later_outcome_is_rated_and_not_taken_for_the_right_answer(given, values):
    rows = loans().assign(defaulted=lambda rows: np.take(values, rows.income < 30))
    study = Study(table=rows, label="defaulted", **given).grow()
    assert study.summary().accuracy is None
    assert study.result.rules.rated_class == values[1]
    assert study.result.rules.has_observed


def test_a_score_in_points_has_no_error_against_an_outcome():
    rows = loans().assign(defaulted=lambda rows: (rows.income < 30) * 1)
    study = Study(table=rows, answers="x1", label="defaulted").grow()
    assert study.summary().accuracy is None
    assert 0 < study.result.rules.label_mean < 1


def test_held_back_rows_have_no_say_in_what_leaks():
    rows = loans()[[*INPUTS, "x1", "decision"]]
    held_back = Study(table=rows, answers="decision").grow().result.opened.table.held_back
    rows.loc[held_back, "x1"] = np.random.default_rng(0).random(len(held_back)) * 800
    assert "x1" in dict(provenance(Study(table=rows, answers="decision").grow()).left_out)


@pytest.mark.parametrize("method", METHODS)
def test_no_row_is_made_up_by_any_method_or_after_reopening(method, tmp_path, monkeypatch):
    own = Labeller.made_up_labels

    def none_made_up(labeller, rows):
        assert not len(rows)
        return own(labeller, rows)

    monkeypatch.setattr(Labeller, "made_up_labels", none_made_up)
    loans().to_csv(tmp_path / "t.csv", index=False)
    first = Study(table=tmp_path / "t.csv", answers="decision", let_in="defaulted", method=method)
    first.grow().save(tmp_path / "p.trepan")
    study = open_project(tmp_path / "p.trepan").grow()
    assert provenance(study) == provenance(first)
    run, point = study.result.timeline.run, study.result.point
    edited = growth.edited(run, point, SplitOn(1, "home"), unwatched)
    assert growth.polished(run, edited, unwatched).snapshot.tree.root.made_up_rows == 0
    assert study.summary().agreement.value > 0.95


def test_a_project_keeps_its_leaks_whatever_a_new_search_would_find(tmp_path, monkeypatch):
    loans().to_csv(tmp_path / "t.csv", index=False)
    first = Study(table=tmp_path / "t.csv", answers="decision", let_in="defaulted").grow()
    first.save(tmp_path / "p.trepan")
    monkeypatch.setattr("trepan.models.leaks.find_leaks", lambda *_: {"income": "A new sign."})
    study = open_project(tmp_path / "p.trepan").grow()
    assert study.result.opened.model.recorded.leaks == first.result.opened.model.recorded.leaks


def test_equal_rows_keep_their_own_answers():
    rows = pd.DataFrame({"a": [0, 1] * 200, "d": ["x", "x", "x", "y", "y", "y", "x", "y"] * 50})
    assert 0.6 < Study(table=rows, answers="d").grow().summary().agreement.value < 0.9


def test_unanswered_rows_are_counted_left_out_and_still_scored(tmp_path):
    rows = loans()[INPUTS].assign(score=lambda rows: rows.income / 7 + rows.debt / 9)
    rows.loc[:29, "score"] = [np.nan, np.inf, -np.inf] * 10
    study = Study(table=rows, answers="score").grow()
    assert "empty or infinite in 30 of the 600 rows" in study.summary().text
    assert study.result.point.snapshot.real_rows + study.summary().agreement.total <= 570
    study.save(tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert scored.iloc[:, 4].isna().sum() == 30
    assert scored.tree.notna().all()


def test_answers_as_people_save_them_give_the_clean_tree(tmp_path):
    rows = loans()[[*INPUTS, "decision"]].assign(score=lambda rows: (rows.income + rows.debt) / 8)
    untidy = rows.assign(
        decision=rows.decision + np.resize(["", " "], len(rows)),
        score=rows.score.astype(str).str.replace(".", ","),
    )
    for answers, other, cut in (("decision", "score", None), ("score", "decision", 10)):
        tables = rows.drop(columns=other), untidy.drop(columns=other), tmp_path / "u.csv"
        tables[1].to_csv(tables[2], sep=";", index=False)
        studies = (Study(table=each, answers=answers, cut_off=cut).grow() for each in tables)
        assert len({each.tree.export_text() for each in studies}) == 1


def test_few_numbers_are_decisions_unless_the_user_says_otherwise():
    rows = loans()[INPUTS].assign(grade=lambda rows: (rows.income + rows.debt) // 50 / 2)
    assert provenance(Study(table=rows, answers="grade").grow()).quantity is None
    study = Study(table=rows, answers="grade", answers_are="numbers").grow()
    assert provenance(study).quantity.name == "grade"


@pytest.mark.parametrize(
    ("given", "sentence"),
    [
        ({"answers": "decison"}, 'no column "decison".*closest is "decision"'),
        ({"answers": "decision", "let_in": ["nope"]}, 'no column "nope" to let in'),
        ({"answers": "same"}, "the same answer in every row"),
        ({"answers": "none"}, "holds no answers"),
        ({"answers": "ref"}, "It is an identifier"),
        ({"answers": "id"}, "It is an identifier"),
        ({"answers": "id", "cut_off": 5}, "It is an identifier"),
        ({"answers": "decision", "cut_off": 0.5}, "holds words"),
        ({"answers": "x1", "answers_are": "decisions"}, "too many for decisions"),
        ({"answers": "decision", "label": "decision"}, "cannot be the label too"),
        ({"answers": "decision", "model": len}, "either a model or a column"),
        ({"answers": "decision", "min_sample": 100}, "needs a model that can be asked"),
        ({"answers": "decision", "probability": True}, "no probabilities"),
        ({"label": "decision", "let_in": "x1"}, "Give answers"),
    ],
)
def test_bad_input_gets_a_sentence(given, sentence):
    rows = loans().assign(same="a", none=np.nan, id=np.arange(600) * 3)
    with pytest.raises(TrepanError, match=sentence):
        Study(table=rows.assign(ref="L" + rows.id.astype(str)), **given)


def test_the_command_line_names_its_own_options(tmp_path, capsys):
    loans().to_csv(table := tmp_path / "t.csv", index=False)
    words = [str(table), "--save", str(tmp_path / "t.txt"), "--let-in", "x2"]
    save_all(parse([*words, "--answers", "decision"]))
    assert '--let-in "x1"' in capsys.readouterr().err
    assert "x2" in (tmp_path / "t.txt").read_text(encoding="utf-8")
    with pytest.raises(TrepanError, match="Add --answers"):
        parse(words)
