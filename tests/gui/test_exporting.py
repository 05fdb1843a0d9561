"""The report and the exports, from the window and through --save."""

import io
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pptx import Presentation
from pypdf import PdfReader
from PySide6.QtWidgets import QFileDialog

from tests.export.engines import DUCKDB
from tests.export.pages import Page
from trepan.export.loading import load_tree
from trepan.study import exports, scored_rows
from trepan.study.exports import EXPORTS
from trepan.tree.names import Names
from trepan_gui.app.main import main
from trepan_gui.document import saving
from trepan_gui.features.exports.actions import ExportCommands


@pytest.fixture
def user(launch, files, script):
    model = script(
        answer='((frame["age"] <= 40) & (frame["debt"] > 3)).map({True: "<1", False: "b"})'
    )
    user = launch(model, files.table, "--trust", "--conditions", "4")
    user.press("grow")
    return user


def pdf_text(path):
    pages = PdfReader(io.BytesIO(Path(path).read_bytes())).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def problem(user):
    notice = user.window.saving_notice
    return notice.sentence.text() if notice.isVisible() else ""


def accept_as_offered(user, action):
    action.trigger()
    dialog = user.dialog(QFileDialog)
    path = Path(dialog.selectedFiles()[0])
    dialog.accept()
    user.wait()
    return path


def test_each_menu_entry_saves_its_format(user, files, tmp_path):
    user.document.preferences.folder = tmp_path
    user.document.presenter.present(total_column="debt")
    saved = {
        e: accept_as_offered(user, user.window.findChild(ExportCommands).formats[e])
        for e in EXPORTS
    }
    assert all(path.name.endswith(e) and path.stat().st_size for e, path in saved.items())
    table, rows = pd.read_csv(files.table), pd.read_csv(saved[".csv"])
    assert load_tree(saved[".json"]).predict(table).tolist() == rows.tree.tolist()
    query = f"SELECT {saved['.leaf.sql'].read_text('utf-8')} FROM t"
    assert DUCKDB.from_df(table).query("t", query).df().iloc[:, 0].tolist() == rows.leaf.tolist()
    rules = pd.read_excel(saved[".xlsx"], engine="calamine").set_index("Leaf")
    assert rules["Total of debt"].to_dict() == rows.groupby("leaf").debt.sum().to_dict()


def test_the_report_is_saved_as_a_page_and_as_a_pdf(user, tmp_path):
    user.document.preferences.folder = tmp_path
    user.document.presenter.rename(Names({"<1": "Young debtor"}, {"age": "Years"}))
    page = Page(accept_as_offered(user, user.command("save_report")).read_text("utf-8"))
    page.check_it_runs_and_fetches_nothing()

    user.command("save_report").trigger()
    dialog = user.dialog(QFileDialog)
    assert [name.rpartition("*")[2] for name in dialog.nameFilters()] == [".html)", ".pdf)"]
    dialog.reject()
    user.choose_file("save_report", tmp_path / "paper.pdf")
    run = user.document.timeline.run
    for text in (page.text, pdf_text("paper.pdf")):
        assert f"of {len(run.live.table.held_back)} held-back rows" in text
        assert run.provenance.table.sha256 in text
        assert "Young debtor Class <1 Years Column age" in text
        assert text.index("Years ≤ 40") < text.index("Each path through the tree")


def test_the_slides_are_saved_from_the_menu(user, tmp_path):
    user.document.preferences.folder = tmp_path
    user.document.presenter.rename(Names(columns={"age": "Years"}))
    path = accept_as_offered(user, user.command("save_slides"))
    assert path.suffix == ".pptx"
    shapes = (shape for slide in Presentation(path).slides for shape in slide.shapes)
    assert any("Years" in shape.text for shape in shapes if shape.name.startswith("Node"))


def test_without_the_model_and_table_only_the_scored_rows_wait(user, tmp_path):
    document, timeline = user.document, user.document.timeline
    document.presenter.present(total_column="debt")
    alone = timeline.mapped(None, lambda point: replace(point, state=None))
    document._growing.take_up(alone, alone.latest)
    document.announce()
    told = []
    document.told.connect(told.append)
    for ending in (EXPORTS.keys() | exports.REPORTS.keys()) - {".csv"}:
        document.save(tmp_path / f"alone{ending}")
        user.wait()
        assert (tmp_path / f"alone{ending}").stat().st_size
    assert sum('The totals of "debt" are left out' in sentence for sentence in told) == 4

    entry = user.window.findChild(ExportCommands).formats[".csv"]
    assert not entry.isEnabled()
    assert "model and table" in entry.toolTip()
    user.choose_file("export", tmp_path / "rows.csv")
    assert "need the model and the table" in problem(user)
    assert not (tmp_path / "rows.csv").exists()


def test_a_report_that_is_cancelled_while_it_is_drawn_leaves_the_earlier_file(
    user, tmp_path, monkeypatch
):
    monkeypatch.setattr(saving, "_SECONDS_OF_DRAWING", 0)
    path = tmp_path / "a.report.pdf"
    path.write_bytes(b"earlier")
    document = user.document

    def cancel_once_drawing():
        if document.activity and "pages" in document.activity[0]:
            document.cancel()

    document.worker.progressed.connect(cancel_once_drawing)
    document.save(path)
    user.wait()
    assert (path.read_bytes(), problem(user)) == (b"earlier", "")
    document.worker.progressed.disconnect(cancel_once_drawing)
    monkeypatch.setattr(saving, "_SECONDS_OF_DRAWING", 1)
    document.save(path)
    user.wait()
    assert "Page 1 of" in pdf_text(path)


def test_save_writes_the_report_and_tells_it_from_the_picture(files, script, capsys, monkeypatch):
    monkeypatch.setattr(scored_rows, "_ROWS_A_BLOCK", 170)
    names = ["a.html", "a.REPORT.pdf", "report.pdf", "a.xlsx", "a.json", "a.csv"]
    words = [script(), files.table, "--trust", "--conditions", "3"]
    assert main([*map(str, words), *(word for name in names for word in ("--save", name))]) == 0
    assert "For the report, end the name in .report.pdf" in capsys.readouterr().out
    assert "does not tell you" in Page(Path("a.html").read_text("utf-8")).text
    assert "does not tell you" in pdf_text("a.REPORT.pdf")
    assert "does not tell you" not in pdf_text("report.pdf")
    rows = pd.read_csv("a.csv")
    assert rows.model.tolist() == (rows.age % 7 + rows.debt > 7).tolist()
    assert load_tree("a.json").apply(rows).tolist() == rows.leaf.tolist()
    assert set(pd.read_excel("a.xlsx", engine="calamine").Leaf) == set(rows.leaf)


def test_the_sql_dialect_is_chosen_in_the_menu_and_remembered(user, launch, tmp_path):
    (mysql,) = (
        a
        for a in user.window.findChild(ExportCommands).dialect_menu.actions()
        if "MySQL" in a.text()
    )
    mysql.trigger()
    user.choose_file("export", tmp_path / "tree.sql")
    assert "CAST(`age` AS DOUBLE) <= 40" in (tmp_path / "tree.sql").read_text("utf-8")
    later = launch().window.findChild(ExportCommands).dialect_menu.actions()
    assert [action.text() for action in later if action.isChecked()] == [mysql.text()]


def test_a_padded_files_code_is_right_and_needs_no_table_to_come_out_again(files, script, capsys):
    table = Path("padded.csv")
    table.write_text(files.table.read_text().replace(",", ", ").replace("owned", "?"))
    model = script(
        answer='(~frame["home"].isin(["rented", " rented"]) & (frame["age"] > 40)).astype(int)'
    )
    saves = [word for ending in ("sql", "py", "json") for word in ("--save", f"a.{ending}")]
    words = [str(model), str(table), "--trust", "--conditions", "3", "--save", "a.trepan"]
    assert main([*words, *saves, "--sql", "spark"]) == 0
    assert "Saved a.sql. It is for Spark." in capsys.readouterr().out
    raw = pd.read_csv(table)
    expected = (raw[" home"] == " ?") & (raw["age"] > 40)
    assert load_tree("a.json").predict(raw).tolist() == expected.tolist()
    table.unlink()
    assert main(["a.trepan", *(word.replace("a.", "b.") for word in saves), "--sql", "spark"]) == 0
    for ending in ("sql", "py", "json"):
        assert Path(f"b.{ending}").read_bytes() == Path(f"a.{ending}").read_bytes()


@pytest.mark.parametrize(
    ("dialect", "name", "cause"),
    [("access", "a.sql", "no SQL dialect"), ("mysql", "a.py", "Add --save FILE.sql")],
)
def test_a_dialect_that_cannot_be_used_is_refused_at_once(dialect, name, cause, capsys):
    assert main(["--sample", "iris", "--sql", dialect, "--save", name])
    assert cause in capsys.readouterr().err
