"""Saving a project in the window, and going on with it."""

import shutil
import zipfile
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from tests.project.comparing import all_in
from trepan import Study
from trepan.engine import run as engine
from trepan.study.presentation import parse_picture_options
from trepan.study.project.file import project_bytes, read_project
from trepan.study.request import Request
from trepan.tree.columns import Column, Kind
from trepan.tree.edits import KeepOut, SetThreshold, SplitLeaf
from trepan.tree.names import Names
from trepan_gui.document.commands import Command
from trepan_gui.document.problems import Place
from trepan_gui.features.inspector.threshold_editor import ThresholdEditor
from trepan_gui.features.tree.state import CurveState

SIZE = ("--conditions", 7)


@pytest.fixture
def table(files, tmp_path):
    return shutil.copy(files.table, tmp_path / "people.csv")


@pytest.fixture
def project(tmp_path):
    return tmp_path / "work.trepan"


def do(user, command, *arguments):
    command(*arguments)
    user.wait()
    assert not user.document.problems


def save(user, path):
    do(user, user.document.project.save, path)
    assert not user.document.project.is_unsaved


def trees(user):
    """Without the sums of probabilities, whose last digit follows the size of a batch."""

    def counts(fidelity):
        leaves = {at: replace(each, probability_sums={}) for at, each in fidelity.leaves.items()}
        return replace(fidelity, leaves=leaves)

    return [(p.snapshot, counts(p.fidelity), p.move) for p in user.document.timeline.points]


def press_in_banner(user, text, line=0):
    buttons = [b for each in user.banner.lines for b in each.buttons]
    user.click([b for b in buttons if b.isVisible() and b.text() == text][line])


def find(user, text, path):
    press_in_banner(user, text)
    dialog = user.dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    user.wait()


def banner(user):
    return user.banner.text()


def edit_a_little(user):
    """A step, a Polish that the run goes on from, edits, and a Polish that stays aside."""
    document = user.document
    for command in (document.step, document.polish):
        do(user, command)
    conditions = user.tree.root.split.test.conditions
    place, value = next((at, c.value) for at, c in enumerate(conditions) if c.column != "home")
    do(user, document.edit, SetThreshold(user.tree.root.id, place, value + 1))
    do(user, document.edit, KeepOut("height"))
    edited = document.shown
    do(user, document.polish)
    document.show(edited)


@pytest.mark.parametrize("model", ["file", "network"])
def test_reopening_searches_nothing_and_growth_goes_on_as_well_as_before(
    launch, script, table, project, model, monkeypatch
):
    words = (script(), table, "--trust") if model == "file" else (table,)
    first = launch(*words, "--label", "outcome", "--conditions", 12)
    edit_a_little(first)
    first.choose_file("save_project", project)
    saved = trees(first)
    assert not first.document.shown.snapshot.finished

    with monkeypatch.context() as patched:
        for name in ("start", "advance", "polish"):
            patched.delattr(engine, name)
        second = launch(project, "--trust")
    assert second.document.timeline.run.live
    assert trees(second) == saved
    assert second.document.timeline.asides
    assert (banner(second), second.stale, second.document.project.is_unsaved) == ("", "", False)
    for user in (first, second):
        user.press("grow")
    assert len(trees(second)) > len(saved)
    steps = len(saved) - 1
    assert trees(second)[:steps] == saved[:steps]
    ours, theirs = second.document.shown, first.document.shown
    assert ours.fidelity.agreement.value >= theirs.fidelity.agreement.value - 0.02
    assert (ours.snapshot.edits, ours.snapshot.kept_out) == (theirs.snapshot.edits, ("height",))
    assert (second.tree.root.pinned, second.tree.root.tests[0]) == (True, first.tree.root.tests[0])
    assert second.document.project.is_unsaved

    if model == "network":
        second.choose_file("save_model", project.with_name("network.joblib"))
        rows, again = pd.read_csv(table), joblib.load(project.with_name("network.joblib"))
        expected = first.document.inputs.model.network.probabilities(rows)
        assert np.array_equal(again.predict_proba(rows), expected)


def test_every_choice_comes_back_and_none_is_lost_while_the_files_are_away(
    launch, script, table, project, tmp_path
):
    rows = pd.read_csv(table)
    rows.iloc[:400].to_csv(table, sep=";", index=False)
    rows.iloc[400:].drop(columns="outcome").to_csv(tmp_path / "later.csv", index=False)
    first = launch(*SIZE, "--seed", 3)
    document = first.document
    request = Request(
        table, model=script(), label="outcome", trusted=True, overrides={"separator": ";"}
    )
    do(first, document.open, request)
    do(first, document.hold_back, tmp_path / "later.csv")
    do(first, document.change_column, Column("debt", Kind.NUMBER, (9.0,)))
    do(first, lambda: document.aim(names=("<15.75", "年齢 & co")))
    first.press("grow")
    document.state(CurveState).keep_run()
    document.presenter.rename(Names({"<15.75": "low"}, {"age": "Âge"}))
    document.presenter.present(
        picture=parse_picture_options(["page=slide", "title=Q3"]), total_column="debt"
    )
    document.presenter.fold(first.tree.root.id, folded=True)
    document.show_neighbour(-1)
    save(first, project)

    away = tmp_path / "away"
    away.mkdir()
    for name in ("people.csv", "later.csv", "model.py"):
        shutil.move(tmp_path / name, away)
    second = launch(project)
    assert [name in banner(second) for name in ("people.csv", "later.csv", "model.py")] == [
        True
    ] * 3
    assert second.inputs.table.facts.text() == "Not found"
    assert second.document.result.headline == document.result.headline
    assert "model and table" in second.document.waits_for(Command.POLISH)
    second.choose_file("export", tmp_path / "tree.txt")
    assert "Âge" in (tmp_path / "tree.txt").read_text(encoding="utf-8")
    (tmp_path / "elsewhere").mkdir()
    second.choose_file("save_project_as", copy := tmp_path / "elsewhere" / "copy.trepan")
    assert all_in(read_project(copy)) == all_in(read_project(project))
    assert read_project(copy).recipe.table.file.path == table

    find(second, "Find the table…", away / "people.csv")
    second.answer("Trust and open")
    again = second.document
    assert (banner(second), second.stale, dict(again.problems)) == ("", "", {})
    assert again.timeline.run.live
    assert trees(second) == trees(first)
    assert again.timeline.points.index(again.shown) == len(again.timeline.points) - 2
    assert again.presenter.presentation == document.presenter.presentation
    assert again.kept_runs == document.kept_runs != ()
    assert again.choices.settings == document.choices.settings
    assert (again.inputs.columns, again.inputs.target) == (
        document.inputs.columns,
        document.inputs.target,
    )
    assert again.project.is_unsaved
    save(second, copy)
    assert read_project(copy).run.recipe.model.file.path == away / "model.py"


def test_opening_runs_no_code_and_reading_needs_no_answer(launch, script, table, project, gate):
    model = script()
    model.write_text(f"open({str(gate)!r}, 'w').close()\n{model.read_text()}")
    first = launch(model, table, "--trust", *SIZE, "--label", "outcome")
    first.press("step")
    save(first, project)
    gate.unlink()
    stored = read_project(project)
    python = project.with_name("python")
    python.write_text(f"#!/bin/sh\ntouch {gate}.python\n")
    python.chmod(0o755)
    recipe = replace(stored.recipe, model=replace(stored.recipe.model, python=str(python)))
    project.write_bytes(project_bytes(replace(stored, recipe=recipe), project))

    user = launch(project)
    assert (user.dialog(), gate.exists(), trees(user)) == (None, False, trees(first))
    press_in_banner(user, "Open the model")
    user.answer("Do not open")
    assert (gate.exists(), trees(user)) == (False, trees(first))
    assert user.document.project.contents().recipe == stored.recipe
    press_in_banner(user, "Open the model")
    user.answer("Trust and open")
    assert gate.exists()
    assert not gate.with_suffix(".python").exists()
    assert not user.document.waits_for(Command.POLISH)


def test_a_changed_table_is_not_mixed_in_and_can_start_a_new_tree(launch, table, project):
    first = launch(table, "--label", "outcome", *SIZE)
    do(first, first.document.change_column, Column("height", Kind.IGNORED))
    first.press("step")
    save(first, project)
    pd.read_csv(table).iloc[:500].to_csv(table, index=False)

    user = launch(project)
    assert "people.csv has changed" in banner(user)
    assert (user.document.inputs.table, trees(user)) == (None, trees(first))
    press_in_banner(user, "Use it for a new tree")
    assert "table changed" in user.stale
    assert (trees(user), user.document.timeline.run.live) == (trees(first), None)
    user.press("step")
    assert user.document.shown.fidelity.agreement.total == 125
    assert "height" not in user.document.inputs.model.model.columns


def test_a_dropped_table_is_known_again_and_a_lost_held_back_one_can_be_done_without(
    launch, table, project, tmp_path
):
    pd.read_csv(table).iloc[:50].assign(height=1).to_csv(later := tmp_path / "later.csv")
    user = launch(table)
    do(user, user.document.hold_back, later)
    do(user, user.document.change_column, Column("debt", Kind.CATEGORY))
    save(user, project)
    later.unlink()
    moved = table.rename(tmp_path / "renamed.csv")
    do(user, user.document.open_files, [project])
    do(user, user.document.open_files, [moved])
    assert banner(user).startswith("The held-back table later.csv is not where")
    press_in_banner(user, "Do without")
    inputs = user.document.inputs
    assert (inputs.table.path, inputs.table.second, banner(user)) == (moved, None, "")
    assert inputs.columns["debt"].kind is Kind.CATEGORY


def test_a_tree_that_was_out_of_date_keeps_its_own_inputs(launch, table, project):
    first = launch(table, "--label", "outcome", *SIZE)
    first.press("step")
    do(first, first.document.change_column, Column("age", Kind.IGNORED))
    save(first, project)

    user = launch(project)
    assert "columns changed" in user.stale
    assert "age" not in user.document.inputs.model.model.columns
    press_in_banner(user, "Go back to them")
    assert (user.stale, banner(user), trees(user)) == ("", "", trees(first))
    do(user, user.document.edit, SplitLeaf(user.tree.root.leaves[0].id))


def test_another_engine_adopts_the_saved_trees_once_they_are_needed(launch, script, table, project):
    first = launch(script(), table, "--trust", "--label", "outcome", "--conditions", 12)
    first.press("step")
    first.press("step")
    save(first, project)
    # Another seed stands in for a later engine.
    stored = read_project(project)
    timeline = stored.run.timeline
    other = replace(timeline.run, settings=replace(timeline.run.settings, random_state=5))
    run = replace(stored.run, timeline=replace(timeline, run=other))
    choices = {**stored.choices, "random_state": 5}
    project.write_bytes(project_bytes(replace(stored, run=run, choices=choices), project))

    user = launch(project, "--trust")
    document = user.document
    assert (banner(user), trees(user), len(document.live.adopted)) == ("", trees(first), 0)
    do(user, document.presenter.select, user.tree.root.id)
    user.wait(lambda: any(each.isVisible() for each in user.window.findChildren(ThresholdEditor)))
    assert [bool(document.timeline.run.state_at(p)) for p in document.timeline.points] == [0, 0, 1]
    assert not document.project.is_unsaved
    do(user, user.document.edit, SplitLeaf(user.tree.root.leaves[0].id))
    user.press("grow")
    assert user.tree.root.split.test == first.tree.root.split.test
    assert user.tree.size > first.tree.size


def test_a_script_that_now_answers_otherwise_is_not_taken_for_the_model(
    launch, script, table, project, gate
):
    answer = f'(frame["age"] > (30 if os.path.exists({str(gate)!r}) else 50)).map(str)'
    first = launch(script(answer=answer), table, "--trust", "--label", "outcome")
    first.press("step")
    save(first, project)
    gate.touch()
    user = launch(project, "--trust")
    assert "other answers" in user.document.problems[Place.TREE].sentence
    assert (user.document.timeline.run.live, user.document.out_of_date) == (None, "model")
    user.press("step")
    assert user.conditions[0].value == 30


def test_a_cancelled_check_leaves_the_trees_and_grow_takes_it_up(launch, script, table, project):
    first = launch(script(), table, "--trust", "--label", "outcome", *SIZE)
    first.press("step")
    save(first, project)
    user = launch()
    reconnector = user.document.project.reconnector
    stop = user.document.changed.connect(lambda: reconnector.busy and user.document.cancel())
    do(user, user.document.open, Request(project=project, trusted=True))
    user.document.disconnect(stop)
    assert "have to be checked" in banner(user)
    user.click(user.banner.hide_lines)
    assert not user.banner.isVisible()
    user.press("step")
    assert (trees(user)[:-1], user.document.shown.snapshot.step) == (trees(first), 2)


def test_a_project_without_a_tree_and_the_files_that_no_save_may_replace(launch, table, project):
    first = launch(table)
    assert not first.document.project.is_unsaved
    do(first, first.document.change_column, Column("debt", Kind.CATEGORY))
    assert first.document.project.is_unsaved
    save(first, project)
    user = launch(project)
    assert (user.document.timeline, user.document.inputs.columns["debt"].kind) == (
        None,
        Kind.CATEGORY,
    )
    assert set(user.document.study().input_paths) == {table, project}

    before = table.read_bytes()
    (link := project.with_name("link.trepan")).hardlink_to(table)
    for path, cause in ((link, "overwrite the input"), (table, "ends in .trepan")):
        user.document.project.save(path)
        user.wait()
        assert cause in user.document.problems[Place.SAVING].sentence
    assert (table.read_bytes(), user.document.project.path) == (before, project)


def test_a_refused_file_leaves_what_was_open(launch, table, project):
    user = launch(table)
    save(user, project)
    (cut := project.with_name("cut.trepan")).write_bytes(project.read_bytes()[:-40])
    user.document.open_files([cut])
    user.wait()
    assert user.banner.notice.isVisible()
    assert "cut short" in user.banner.notice.sentence.text()
    assert (user.document.project.path, user.document.inputs.table.path) == (project, table)
    with zipfile.ZipFile(project) as parts:
        assert parts.namelist() == ["project.json", "rows/0/used.bits", "rows/0/held_back.bits"]


def test_unsaved_work_is_asked_about_and_looking_is_not_work(launch, script, table, project):
    user = launch(script(), table, "--trust", "--label", "outcome", asks_on_closing=True)
    window, document = user.window, user.document
    user.press("step")
    window.close()
    user.answer("Cancel")
    assert window.isVisible()
    user.choose_file("save_project", project)
    document.presenter.select(user.tree.root.id)
    document.show_neighbour(-1)
    assert not document.project.is_unsaved

    shutil.copy(project, other := project.with_name("other.trepan"))
    document.presenter.rename(Names({}, {"age": "years"}))
    for answer, path in (("Cancel", project), ("Save", other)):
        user.choose_file("open_project", other)
        user.answer(answer)
        assert document.project.path == path
    assert read_project(project).presentation.names.columns == {"age": "years"}
    assert not document.result.tree.names.columns

    document.choose("max_feature_references", 9)
    window.close()
    user.answer("Save")
    user.wait(lambda: not window.isVisible())
    assert read_project(other).choices == {"max_feature_references": 9}


def test_a_failed_save_keeps_the_window_and_discard_closes_it(launch, table, tmp_path):
    user = launch(table, asks_on_closing=True)
    (tmp_path / "gone").mkdir()
    save(user, tmp_path / "gone" / "work.trepan")
    shutil.rmtree(tmp_path / "gone")
    user.document.choose("random_state", 1)
    user.window.close()
    user.answer("Save")
    assert user.window.saving_notice.isVisible()
    user.window.close()
    assert "work.trepan" in user.dialog(QMessageBox).text()
    user.answer("Discard")
    user.wait(lambda: not user.window.isVisible())


def test_a_project_from_a_table_in_memory_can_be_read_in_the_window(launch, table, project):
    study = Study(lambda rows: rows.age > 40, pd.read_csv(table), max_feature_references=1).grow()
    study.save(project)
    user = launch(project)
    assert user.document.result.headline == study.result.headline
    assert "model and table" in user.document.waits_for(Command.POLISH)
    assert (user.document.project.is_unsaved, dict(user.document.problems)) == (False, {})
