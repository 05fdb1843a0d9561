"""The list of features, the five steps that hold their pages, and File ▸ New."""

import sys
from pkgutil import resolve_name
from types import SimpleNamespace

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from trepan.study.request import Request
from trepan_gui.app import features
from trepan_gui.document.feature import Feature, Page, Step


def titles(tabs):
    shown = filter(tabs.isTabVisible, range(tabs.count())) if tabs.isVisible() else ()
    return [tabs.tabText(at) for at in shown]


def click_step(user, step):
    tabs = user.window.step_bar.steps
    user.qtbot.mouseClick(tabs, Qt.LeftButton, pos=tabs.tabRect(list(Step).index(step)).center())
    user.wait()


def test_every_page_names_a_widget_and_has_a_path_of_its_own():
    pages = [page for feature in features.load_features() for page in feature.pages]
    assert all(issubclass(resolve_name(page.widget), QWidget) for page in pages)
    assert len({page.path for page in pages}) == len(pages)


def test_a_new_page_is_one_folder_and_one_line(launch, files, monkeypatch):
    monkeypatch.setattr(features, "FEATURES", [*features.FEATURES, "tests.gui.class_counts"])
    user = launch(files.table)
    assert not user.offers("Class counts")
    user.document.open(Request(model=files.model, trusted=True))
    user.wait()
    assert not user.window.findChild(QWidget, "Explain/Class counts")
    page = user.turn_to("Class counts")
    user.wait()
    counts = pd.read_csv(files.table).outcome.value_counts()
    assert page.lines.text().splitlines() == [f"{name}: {rows}" for name, rows in counts.items()]
    user.document.remove_model()
    assert user.document.page == "Tree/Diagram"


def test_a_step_takes_any_number_of_pages(launch, files, monkeypatch):
    widget = "trepan_gui.features.report.page:ReportPage"
    pages = tuple(Page(Step.FURTHER, f"Page number {n}", widget) for n in range(30))
    monkeypatch.setitem(sys.modules, "many", SimpleNamespace(FEATURE=Feature(pages=pages)))
    monkeypatch.setattr(features, "FEATURES", [*features.FEATURES, "many"])
    user = launch(files.table)
    user.document.turn_to(pages[-1].path)
    user.wait(user.page(pages[-1].path).isVisible)
    bar = user.window.step_bar
    assert len(titles(bar.pages)) == 1 + 30
    user.wait(lambda: bar.pages.rect().contains(bar.pages.tabRect(bar.pages.currentIndex())))
    assert user.window.width() == 1280


def test_the_window_works_without_the_optional_features(launch, files, monkeypatch, tmp_path):
    needed = ("rows", "inputs", "model", "tree", "inspector", "project", "exports")
    monkeypatch.setattr(features, "FEATURES", [f"trepan_gui.features.{name}" for name in needed])
    user = launch(files.model, files.table, "--trust", "--conditions", 2)
    user.press("grow")
    user.document.presenter.select(user.tree.root.leaves[0].id)
    assert user.inspector.isVisible()
    assert titles(user.window.step_bar.steps) == ["Inputs", "Tree"]
    rows = user.turn_to("Rows")
    user.click_cell(rows.grid, 0, 0)
    assert (rows.light.isEnabled(), rows.explain.isEnabled()) == (True, False)
    user.choose_file("save_project", tmp_path / "work.trepan")
    assert not user.document.project.is_unsaved


def test_only_steps_and_pages_that_apply_are_shown_and_each_step_remembers(launch, files):
    user = launch()
    bar = user.window.step_bar
    assert not bar.isVisible()
    user.document.open_files([files.table])
    user.wait()
    assert (titles(bar.steps), titles(bar.pages)) == (["Inputs", "Tree", "Further"], [])
    click_step(user, Step.INPUTS)
    assert titles(bar.pages) == ["Rows", "Columns", "Answers", "Training"]
    user.document.open(Request(model=files.model, trusted=True))
    user.wait()
    user.press("step")
    offered = {}
    for step in Step:
        click_step(user, step)
        offered[step] = titles(bar.pages)
    assert offered == {
        "Inputs": ["Rows", "Columns", "Model"],
        "Tree": ["Diagram", "Rules"],
        "Check": [
            *("Agreement", "Stability", "Performance", "Second model", "Later table"),
            *("Groups", "Fairer network"),
        ],
        "Explain": ["Columns", "One row", "Segments"],
        "Further": ["Readable models", "Bayesian network"],
    }
    user.turn_to("Stability")
    click_step(user, Step.INPUTS)
    assert user.document.page == "Inputs/Model"
    click_step(user, Step.CHECK)
    assert user.document.page == "Check/Stability"


@pytest.mark.parametrize("answer", ["Discard", "Save"])
def test_new_asks_about_unsaved_work_and_leaves_nothing_loaded(launch, files, tmp_path, answer):
    user = launch(files.model, files.table, "--trust", "--conditions", 2)
    document, host = user.document, user.document.inputs.host
    user.press("grow")
    user.command("keep_run").trigger()
    user.turn_to("Rules")
    user.command("new").trigger()
    user.answer("Cancel")
    assert document.shown

    user.command("new").trigger()
    user.answer(answer)
    if answer == "Save":
        dialog = user.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "work.trepan"))
        dialog.accept()
        user.wait()
    assert (tmp_path / "work.trepan").exists() == (answer == "Save")
    assert user.welcome.isVisible()
    assert user.window.windowTitle() == "Trepan"
    assert not any((document.inputs.table, document.inputs.host, document.timeline))
    assert not any((document.kept_runs, document.choices.values, document.problems))
    assert not any((document.project.path, document.project.is_unsaved, user.banner.text()))
    assert host.has_stopped

    document.open_files([files.other_table])
    user.wait()
    assert not any((document.inputs.host, user.banner.text()))
    document.told.emit("The other seeds are grown.")
    user.command("new").trigger()
    user.wait()
    assert user.window.activity.text.text() == ""
    assert not user.dialog()
    assert user.welcome.isVisible()
