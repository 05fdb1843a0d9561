"""The import dialog, the rows, and a second table."""

import threading
import zipfile
from itertools import product

import joblib
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from PySide6.QtCore import Qt
from sklearn.dummy import DummyClassifier

from trepan.study.request import Request, request_for
from trepan.tables import reading
from trepan.tree.columns import Kind
from trepan_gui.app.arguments import parse
from trepan_gui.document.problems import Place
from trepan_gui.features.inputs.import_dialog import ImportDialog

UNCLEAR = "region;amount\n" + "north;1,250\nsouth;2,500\n" * 5


@pytest.fixture
def written(tmp_path):
    def written(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding=encoding)
        return path

    return written


def with_options(launch, path):
    user = launch()
    user.choose_file("open_with_options", path)
    return user, user.dialog(ImportDialog)


def test_a_clean_file_asks_nothing_and_a_notice_is_shown(launch, files, written):
    user = launch(written("People in March\n\n" + files.table.read_text()))
    assert user.dialog(ImportDialog) is None
    assert user.document.inputs.table.frame.shape == (600, 5)
    assert "People in March" in user.inputs.table.notes.text()


def test_a_row_that_may_be_a_total_asks_and_the_project_remembers(launch, written, tmp_path):
    user = launch(written("firm,staff\n" + "Shell,90\nEni,33\nBP,70\n" * 9 + "Total,100\n"))
    dialog = user.dialog(ImportDialog)
    assert "Line 29" in dialog.doubts.text()
    user.pick(dialog.options["unclear_rows"], "Keep")
    user.click(dialog.read)
    user.document.save(tmp_path / "a.trepan")
    user.wait()
    assert len(launch(tmp_path / "a.trepan").document.inputs.table.frame) == 28


def test_a_zip_with_several_tables_asks_which_and_the_project_remembers(launch, files, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "both.zip", "w") as archive:
        for table in (files.other_table, files.table):
            archive.write(table, table.name)
    user = launch(path)
    dialog = user.dialog(ImportDialog)
    assert "holds several files" in dialog.doubts.text()
    user.pick(dialog.options["sheet"], "people.csv")
    user.click(dialog.read)
    user.document.save(tmp_path / "a.trepan")
    user.wait()
    assert launch(tmp_path / "a.trepan").document.inputs.table.frame.shape == (600, 5)


def test_tables_are_told_from_models_with_the_same_ending(tmp_path):
    rows = pd.DataFrame({"a": [1, 2]})
    pyreadstat.write_sav(rows, tmp_path / "rows.sav")
    joblib.dump(DummyClassifier(), tmp_path / "model.sav")
    joblib.dump(DummyClassifier(), tmp_path / "model.pkl.gz")
    rows.to_csv(tmp_path / "rows.csv.gz")
    rows.to_json(tmp_path / "labelled.json", orient="records")
    rows.to_json(tmp_path / "lines.json", orient="records", lines=True)
    (tmp_path / "model.json").write_text('{"learner": {"trees": [{"id": 0},\n{"id": 1}]}}')
    tables = ("rows.sav", "rows.csv.gz", "labelled.json", "lines.json")
    for table, model in product(tables, ("model.sav", "model.pkl.gz", "model.json")):
        table, model = tmp_path / table, tmp_path / model
        assert request_for([table, model]) == Request(table=table, model=model)
        assert parse([str(table)]).request == Request(table=table)


def test_a_doubt_opens_the_dialog_and_the_preview_follows_the_answer(launch, written):
    user = launch(written(UNCLEAR))
    dialog = user.dialog(ImportDialog)
    assert '"1,250"' in dialog.doubts.text()
    assert (dialog.read.isEnabled(), "Waits" in dialog.read.toolTip()) == (False, True)
    assert not dialog.options["sheet"].isEnabled()
    user.pick(dialog.options["decimal"], "Point")
    assert user.read(dialog.grid, 1) == ["north", "1250"]
    user.pick(dialog.options["decimal"], "Comma")
    assert user.read(dialog.grid, 1) == ["north", "1.25"]
    user.click(dialog.read)
    assert user.document.inputs.table.frame.amount.tolist()[:2] == [1.25, 2.5]


def test_a_model_waits_for_the_answer_about_its_table(launch, written, script):
    user = launch(script(answer='frame["amount"] > 2'), written(UNCLEAR), "--trust")
    user.pick(user.dialog(ImportDialog).options["decimal"], "Comma")
    user.click(user.dialog(ImportDialog).read)
    assert dict(user.document.inputs.model.check.class_counts) == {False: 5, True: 5}


def test_cancelling_the_dialog_leaves_what_was_loaded_and_says_why(launch, files, written):
    user = launch(files.table)
    loaded = user.document.inputs
    user.choose_file("open_table", written(UNCLEAR))
    user.qtbot.keyClick(user.dialog(ImportDialog), Qt.Key_Escape)
    assert (user.document.inputs, user.document.is_opening) == (loaded, False)
    assert '"1,250"' in user.problem(Place.TABLE)


def test_each_override_reaches_the_table(launch, written):
    rows = "".join(f"Köln:{n % 2}:{'NA' if n % 3 else 'none'}\n" for n in range(12))
    user, dialog = with_options(launch, written(f"a:b:c\ntown:code:zone\n{rows}", "cp850"))
    user.pick(dialog.options["encoding"], "UTF-8")
    assert "not utf-8" in dialog.doubts.text()
    user.pick(dialog.options["encoding"], "Western (DOS)")
    user.pick(dialog.options["separator"], "Colon")
    user.pick(dialog.options["header_row"], "Row 2")
    user.choose_in_cell(dialog.grid, 0, 1, "Category")
    assert user.read(dialog.grid, 0)[1] == "Category"
    # Still being typed when the button is pressed.
    user.type(dialog.marks, "none")
    user.click(dialog.read)

    table = user.document.inputs.table
    assert list(table.frame.columns) == ["town", "code", "zone"]
    assert table.frame.town[0] == "Köln"
    assert table.frame.zone.fillna("gap").tolist()[:3] == ["gap", "NA", "NA"]
    assert user.document.inputs.columns["code"].kind is Kind.CATEGORY

    user.click(user.inputs.table.buttons[0])
    assert user.dialog(ImportDialog).options["header_row"].currentText() == "Row 2"


def test_a_workbooks_sheet_is_chosen(launch, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"a": range(9), "b": range(9)}).to_excel(book, sheet_name="2023", index=False)
        pd.DataFrame({"c": range(5), "d": range(5)}).to_excel(book, sheet_name="R&D", index=False)
    user, dialog = with_options(launch, tmp_path / "book.xlsx")
    assert not dialog.options["separator"].isEnabled()
    user.pick(dialog.options["sheet"], "R&D")
    user.click(dialog.read)
    assert list(user.document.inputs.table.frame.columns) == ["c", "d"]


def test_reading_again_keeps_the_choices_about_columns(launch, files):
    user = launch(files.table)
    user.pick(user.inputs.label, "outcome")
    user.turn_to("Columns")
    user.choose_in_cell(user.page("Columns").grid, 3, 1, "Ignored")
    user.click(user.inputs.table.buttons[0])
    dialog = user.dialog(ImportDialog)
    assert user.read(dialog.grid, 0)[3] == "Ignored"
    user.type(dialog.marks, "owned")
    user.click(dialog.read)
    inputs = user.document.inputs
    assert inputs.table.frame.home.hasnans
    assert (inputs.label, inputs.columns["height"].kind) == ("outcome", Kind.IGNORED)


def test_reading_shows_progress_and_can_be_cancelled(launch, files, monkeypatch):
    def endless(path, options, progress):
        while True:
            progress("Reading cars.csv", 0.5)
            threading.Event().wait(0.01)

    user = launch(files.table)
    loaded, activity = user.document.inputs, user.window.activity
    monkeypatch.setattr(reading, "load_table", endless)
    user.document.open(Request(table=files.other_table))
    user.wait(lambda: activity.bar.value() == 500)
    assert activity.text.text() == "Reading cars.csv…"
    user.click(activity.cancel)
    assert user.document.inputs is loaded


def test_the_last_of_a_million_rows_is_one_key_away(launch, tmp_path):
    numbers = np.arange(1_000_000)
    frame = pd.DataFrame({"n": numbers * 2, "half": np.where(numbers % 2, np.nan, 0.5)})
    frame.to_parquet(tmp_path / "long.parquet")
    user = launch(tmp_path / "long.parquet")
    user.turn_to("Rows")
    grid = user.page("Rows").grid
    user.click_cell(grid, 0, 0)
    user.qtbot.keyClick(grid, Qt.Key_End, Qt.ControlModifier)
    grid.grab()
    assert grid.rowAt(0) > 999_900
    assert user.read(grid, grid.currentIndex().row()) == ["1999998", "empty"]


def test_a_second_table_is_held_back_and_never_learnt_from(launch, files, script, tmp_path):
    second = pd.read_csv(files.table).head(40).assign(height=1)
    second.iloc[:, ::-1].drop(columns="outcome").to_csv(tmp_path / "later.csv", index=False)
    user = launch(script(), files.table, "--trust", "--label", "outcome")
    user.press("step")
    for bad, cause in ((files.other_table, '"age"'), (files.table, "the very rows")):
        user.choose_file("hold_back", bad)
        assert cause in user.problem(Place.HELD_BACK)
        assert not user.stale

    user.choose_file("hold_back", tmp_path / "later.csv")
    assert "first table too" not in user.inputs.held_back.notes.text()
    assert "held-back rows changed" in user.stale
    user.press("step")
    assert "of 40 held-back rows" in user.page("Tree").headline.text()
    assert user.tree.root.real_rows == 600
    user.turn_to("Rows")
    user.click(user.page("Rows").which.buttons[1])
    assert user.read(user.page("Rows").grid, 39)[-2] == "1"

    user.click(user.inputs.held_back.buttons[0])
    user.press("step")
    assert "of 150 held-back rows" in user.page("Tree").headline.text()


def test_a_network_is_trained_again_when_its_rows_become_held_back(launch, files, tmp_path):
    pd.read_csv(files.table).head(40).to_csv(tmp_path / "later.csv", index=False)
    user = launch(files.table, "--label", "outcome")
    first = user.document.inputs.model.network.losses
    user.choose_file("hold_back", tmp_path / "later.csv")
    assert "the tree does not learn from them" in user.inputs.held_back.notes.text()
    assert user.document.inputs.table.used.min() == 40
    assert user.document.inputs.model.network.losses != first
    user.click(user.inputs.held_back.buttons[0])
    assert user.document.inputs.model.network.losses == first
