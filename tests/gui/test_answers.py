"""A column of answers in the window."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from tests.project.test_answers import INPUTS, loans
from trepan.models.recorded import NEEDS_QUESTIONS
from trepan.study.request import Request
from trepan_gui.document.problems import Place


@pytest.fixture
def table(tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


def test_the_first_page_leads_to_a_tree_of_a_column(launch, table):
    user = launch()
    user.click(user.welcome.answers)
    dialog = user.dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(table))
    dialog.accept()
    user.wait()
    page = user.page("Answers")
    user.click(page.likely)
    assert "decisions, to be explained by 3 columns, with 5 left out" in page.title.text()
    user.click(page.grow)
    assert {each.column for each in user.conditions} == {"income", "debt"}

    user.turn_to("Answers")
    user.click(page.leaks.shown[1].toggle)
    assert "choice of columns" in user.stale
    user.turn_to("Answers")
    user.click(page.leaks.shown[1].toggle)
    assert not user.stale
    user.pick(user.inputs.label, "defaulted")
    assert not user.stale
    assert user.document.result.rules.has_observed


def test_what_needs_questions_says_why_until_a_model_comes(launch, files):
    user = launch(files.table, "--answers", "outcome")
    field = user.settings.fields["min_sample"].widget
    assert not field.isEnabled()
    assert "column of answers" in field.toolTip()
    assert user.document.explaining_waits(user.document.inputs.table) == NEEDS_QUESTIONS
    assert not any(map(user.offers, ("Model", "Training", "Network")))
    user.document.open(Request(model=files.model, trusted=True))
    user.wait()
    assert field.isEnabled()
    assert not user.document.explaining_waits(user.document.inputs.table)
    assert user.document.choices.settings.min_sample


def test_a_bad_column_leaves_the_table_open_and_the_choice_as_it_was(launch, table):
    user = launch(table, "--answers", "decison", "--label", "defaulted")
    page = user.page("Answers")
    assert 'The closest is "decision"' in page.notice.sentence.text()
    assert not user.document.inputs.model
    user.pick(page.column, "decision")
    user.click(page.kind.buttons[1])
    assert "holds words" in page.notice.sentence.text()
    assert page.kind.buttons[0].isChecked()


def test_a_held_back_table_needs_the_answers_and_not_the_leaks(launch, table, tmp_path):
    user, later = launch(table, "--answers", "decision"), loans(200)
    later.drop(columns="decision").to_csv(tmp_path / "later.csv", index=False)
    user.choose_file("hold_back", tmp_path / "later.csv")
    assert 'lacks 1 column of the first table: "decision"' in user.problem(Place.HELD_BACK)
    later.loc[:9, "decision"] = None
    later.drop(columns=["x1", "x2"]).to_csv(tmp_path / "later.csv", index=False)
    user.choose_file("hold_back", tmp_path / "later.csv")
    assert "10 of the 200 held-back rows" in user.document.inputs.warnings[0]
    user.press("grow")
    assert 150 < user.document.shown.fidelity.agreement.total <= 190


def test_the_tree_scores_a_table_that_has_no_answers_yet(launch, table, tmp_path):
    user = launch(table, "--answers", "decision")
    user.press("grow")
    loans(50)[INPUTS].to_csv(tmp_path / "new.csv", index=False)
    user.choose_file("open_table", tmp_path / "new.csv")
    user.document.save(tmp_path / "scored.csv")
    user.wait()
    assert (pd.read_csv(tmp_path / "scored.csv").tree == loans(50).decision).mean() > 0.9


def test_a_project_reopens_with_its_column_and_goes_on(launch, table, tmp_path):
    user = launch(table, "--answers", "x1", "--cut-off", "400", "--let-in", "defaulted")
    user.press("step")
    user.document.save(tmp_path / "work.trepan")
    user.wait()
    again = launch(tmp_path / "work.trepan")
    assert again.document.inputs.answers == user.document.inputs.answers
    assert not again.stale
    for each in (user, again):
        each.press("grow")
    assert again.conditions == user.conditions != []
    again.document.remove_model()
    again.wait()
    assert not again.document.inputs.model
    again.document.choose_answers(user.document.inputs.answers)
    again.document.aim(edges=(400.0,))
    again.wait()
    assert not again.stale


def test_an_outcome_in_words_is_proposed_for_a_score_only_once_it_is_cut(launch, table):
    user = launch(table, "--answers", "x1")
    assert user.document.inputs.label_proposal is None
    user.document.aim(edges=(400.0,))
    user.wait()
    assert user.document.inputs.label_proposal.column == "defaulted"


def test_a_lit_row_gives_the_records_answer(launch, table):
    user = launch(table, "--answers", "decision")
    user.click(user.page("Answers").grow)
    page, live = user.turn_to("Rows"), user.document.live
    place = int(live.table.held_back[0])
    user.click_cell(page.grid, place, 0)
    user.click(page.light)
    given = live.table.frame["decision"].iloc[place]
    title = user.document.result.viewing.lit_row.title
    assert title == f'Row {place + 1}: the record gives "{given}"'
