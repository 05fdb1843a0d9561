"""Marked cells and a marked user are planted, and every file that is written is searched."""

import json
import os
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtCore import qInstallMessageHandler, qWarning
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from tests.project.comparing import run_in
from trepan.models.loading import load_model
from trepan.models.reconstruction import prepare
from trepan.study import exports, growth
from trepan.study.project.archive import checked, json_bytes
from trepan.study.project.file import project_bytes, read_project
from trepan.study.project.pointers import followed, pointer_to, stored_path
from trepan.study.project.schema_inputs import PreparationRecord
from trepan.tree.columns import Column, Kind
from trepan_gui.app import system
from trepan_gui.app.main import main
from trepan_gui.document import recovery
from trepan_gui.document.chart_card import KeepButton
from trepan_gui.kit.log import LOG, log_path, start_log

CELL, USER = "zqcell", "zquser"
ENDINGS = [*(ending for ending in exports.FORMATS if ending != ".csv"), ".trepan"]
VERSION_1 = Path(__file__).parents[1] / "project" / "version_1"
on_posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes.")


def unpacked(path):
    content = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content += b"".join(map(archive.read, archive.namelist()))
    # A PDF's title is in UTF-16.
    text = content.replace(b"\0", b"").decode(errors="replace")
    if path.suffix == ".pdf":
        text += "".join(page.extract_text() for page in PdfReader(path).pages)
    return text


def leaks(*paths):
    texts = {path.name: unpacked(path) for path in paths}
    places = (
        (name, text, text.find(mark)) for name, text in texts.items() for mark in (CELL, USER)
    )
    return {name: text[max(0, at - 80) : at + 40] for name, text, at in places if at >= 0}


def run(*words):
    return main([str(word) for word in words])


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "people" / USER).mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.fixture
def shared(tmp_path):
    (folder := tmp_path / "shared").mkdir()
    return folder


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "email": [f"{CELL}{number}@example.com" for number in range(240)],
            "debt": random.integers(0, 10, 240),
            "home": random.choice(["owned", "rented"], 240),
        }
    )
    return rows.assign(outcome=np.where(rows.debt > 5, "risky", "safe"))


@pytest.fixture
def table(rows, home):
    """With a title, a footer, stray words, unseen categories and people in the label."""
    spoilt = rows.astype(object)
    spoilt.loc[3, "home"] = f"{CELL} castle"
    spoilt.loc[10:29, "outcome"] = rows.email[10:30]
    spoilt.loc[5, "email"] = f"{CELL}@elsewhere.org"
    spoilt["fee"] = [f"{CELL} unpaid" if number % 4 else number for number in range(240)]
    return write_with_title_and_footer(spoilt, home / "clients.csv")


def write_with_title_and_footer(rows, path):
    text = f"Clients of {CELL}\n\n{rows.to_csv(index=False)}\nPrinted by {CELL}\n"
    path.write_text(text, encoding="utf-8", newline="")
    return path


def encoder_model(rows):
    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((encoder, ["email", "home"]), ("passthrough", ["debt"]))
    early = rows[:100].drop(columns="outcome")
    return make_pipeline(columns, DecisionTreeClassifier()).fit(early, rows.outcome[:100])


def dummies_model(rows):
    inputs = pd.get_dummies(rows[:100].drop(columns="outcome"))
    return DecisionTreeClassifier().fit(inputs, rows.outcome[:100])


@pytest.mark.parametrize("make", [encoder_model, None])
def test_no_file_holds_a_planted_cell_or_the_users_name(qapp, make, rows, table, shared, capsys):
    words = ["--label", "outcome"]
    if make:
        joblib.dump(make(rows), path := table.with_name("risk.joblib"))
        words += [path, "--trust"]
    else:
        # A network holds its classes and categories, so nothing is planted among those.
        write_with_title_and_footer(rows, table)
    targets = [shared / f"out{ending}" for ending in ENDINGS]
    saves = (word for target in targets for word in ("--save", target))
    assert run(table, *words, "--conditions", 1, *saves) == 0
    assert CELL in capsys.readouterr().err
    assert leaks(*targets, log_path()) == {}

    for name in ("out.html", "out.report.pdf", "out.xlsx", "out.trepan"):
        text = " ".join(unpacked(shared / name).split())
        assert "clients.csv" in text
        assert "may quote" not in text
        assert "that are no class" in text or not make
    assert run(shared / "out.trepan", "--trust", "--save", "again.csv") == 0


@pytest.mark.parametrize("flag", ["--against", "--new-rows"])
def test_nor_does_a_second_model_or_a_later_table(qapp, flag, rows, table, shared):
    first, second, later = (table.with_name(name) for name in ("old.py", "new.py", "later.csv"))
    for path, debt in ((first, 5), (second, 3)):
        path.write_text(f"predict = lambda f: ['risky' if d > {debt} else 'safe' for d in f.debt]")
    rows = rows.assign(debt=rows.debt + 2, email=rows.email + ".uk", fee=1)
    rows.loc[:29, "home"] = rows.loc[20:49, "outcome"] = rows.email
    rows.to_csv(later, index=False)
    targets = [shared / f"out{ending}" for ending in (".trepan", ".html", ".pptx", ".xlsx")]
    words = [flag, second] if flag == "--against" else [flag, later, "--new-tree", "compare"]
    words += [word for target in targets for word in ("--save", target)]
    assert run(table, first, "--trust", "--label", "outcome", "--conditions", 1, *words) == 0
    assert leaks(*targets) == {}


def add_results(user):
    user.wait()
    for button in user.window.findChildren(KeepButton):
        if button.isVisible() and button.isEnabled() and not button.is_kept:
            user.click(button)


def test_the_window_reopens_its_files_and_keeps_a_private_draft(
    launch, rows, table, shared, home, monkeypatch
):
    monkeypatch.setattr(recovery, "MILLISECONDS_TO_DRAFT", 0)
    joblib.dump(dummies_model(rows), model := home / "risk.joblib")
    (python := home / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o700)
    own = ("--python", python) if os.name == "posix" else ()
    first = launch(model, table, "--trust", "--label", "outcome", "--conditions", 1, *own)
    assert any(CELL in warning for warning in first.document.inputs.warnings)
    first.press("step")
    for page in ("Explain/Columns", "Readable models", "Segments"):
        first.turn_to(page)
        add_results(first)
    assert len(first.document.presenter.presentation.charts) >= 5
    first.document.save(report := shared / "report.html")
    first.wait()
    first.wait(lambda: any(log_path().parent.glob("recovery/*.trepan")))
    assert leaks(*log_path().parent.glob("recovery/*.trepan")) == {}
    first.choose_file("save_project", project := shared / "work.trepan")
    assert leaks(project, report) == {}

    reader = launch(project)
    assert reader.document.inputs.table.path == table
    banner = reader.banner.text().replace("\u200b", "")
    assert not own or f"the Python at {python}." in banner
    again = launch(project, "--trust")
    assert str(again.document.inputs.preparation) == str(first.document.inputs.preparation)
    assert again.document.timeline.run.live

    # A colleague saves it too, and its owner still finds everything.
    with monkeypatch.context() as patched:
        patched.setenv("XDG_STATE_HOME", str(shared / "colleague"))
        assert read_project(project).recipe.table.file.path is None
        project.write_bytes(project_bytes(read_project(project), project))
    recipe = read_project(project).recipe
    assert (recipe.table.file.path, recipe.model.python) == (table, str(python) if own else "")


@pytest.mark.parametrize(
    ("project", "file", "stored"),
    [
        (f"people/{USER}/work", f"people/{USER}/data/t.csv", "../data/t.csv"),
        ("shared/work", "shared/data/t.csv", "../data/t.csv"),
        ("shared", f"shared/{USER}/t.csv", f"{USER}/t.csv"),
        ("shared", f"people/{USER}/data/t.csv", None),
        ("people", f"people/{USER}/t.csv", None),
        ("shared", f"media/{USER}/stick/t.csv", None),
        ("shared", "home/colleague/t.csv", None),
    ],
)
def test_a_path_is_relative_unless_it_names_a_user(home, tmp_path, project, file, stored):
    pointer, folder = pointer_to(tmp_path / file, ""), tmp_path / project
    found = stored_path(pointer, folder)
    assert found == stored or (not stored and found.split("/")[1:] == ["t.csv"] and found[0] == "@")
    assert (followed(found, folder), stored_path(pointer, folder)) == (pointer.path, found)


def test_no_error_text_reaches_the_log(table, script, monkeypatch, capsys):
    model = script('print(frame.email); raise ValueError(frame["email"].iloc[0])')
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(model, table, "--trust", "--save", "t.txt") == 1
    assert "Traceback" in capsys.readouterr().err

    def fail(inputs, *_):
        try:
            raise KeyError(inputs.table.frame.email[0])
        except KeyError as error:
            raise RuntimeError(str(error)) from error

    monkeypatch.setattr(growth, "begin", fail)
    assert run(table, "--label", "home", "--save", "t.txt") == 1
    earlier = qInstallMessageHandler(system._take_qt_message)
    qWarning(f"QFont::setFamily: cannot show {CELL}")
    qInstallMessageHandler(earlier)
    assert leaks(log_path()) == {}
    for words in ("RuntimeError", "caused by KeyError", "in fail", "QFont::setFamily"):
        assert words in log_path().read_text(encoding="utf-8")


def test_a_saved_encoders_many_values_are_read_again_and_not_stored(rows):
    rows["email"] = [f"{CELL}{number % 70:02}" for number in rows.index]
    rows = rows[["email", "debt", "outcome"]]
    encoder = OneHotEncoder(sparse_output=False).fit(rows[["email"]].to_numpy())
    inputs = np.column_stack([encoder.transform(rows[["email"]].to_numpy()), rows.debt])
    joblib.dump(DecisionTreeClassifier().fit(inputs, rows.outcome), "model.joblib")
    joblib.dump(encoder, "encoder.joblib")
    companions = [Path("encoder.joblib")]
    with closing(load_model("model.joblib", trusted=True, companions=companions)) as loaded:
        first = prepare(loaded, rows, "outcome").accepted()
        assert first.one_hot_sizes(60) == {"email": 70}
        stored = json_bytes(PreparationRecord.of(first.storable)).decode()
        assert CELL not in stored + str(first.lines)
        earlier = checked(json.loads(stored), PreparationRecord, "preparation").value()
        assert prepare(loaded, rows, "outcome", earlier=earlier) == first
        assert earlier.needs("encoder.joblib")


def test_a_warning_that_nobody_has_marked_stays_out():
    provenance = read_project(VERSION_1 / "network.trepan").run.timeline.run.provenance
    (warning,) = replace(provenance, warnings=(f"A new notice about {CELL}.",)).warnings
    assert (CELL in warning, "left out" in warning) == (False, True)


def test_an_older_project_opens_and_passes_on_no_cell_and_no_path(shared, home):
    warnings = [
        f'The model never saw "{CELL}", "b" in "x" and 7 more in "email" (9 rows). {CELL}',
        f'The model has no input for "{CELL}" in "email". That is right. It knows "{CELL}".',
        f'No row has "{CELL}" in "email", so the model is always given 0 for that.',
        f'"outcome" holds "{CELL}", and the model\'s classes are "a" and "b". Check that.',
        f'The model knows its classes only by number, and "outcome" holds "{CELL}". Name them.',
        'More than one input is given "debt". Check the matching.',
    ]
    with zipfile.ZipFile(VERSION_1 / "model_file.trepan") as old:
        parts = {name: old.read(name) for name in old.namelist()}
    data = json.loads(parts["project.json"])
    data["run"]["provenance"]["warnings"] = warnings
    data["inputs"]["model"]["python"] = python = str(home / "env" / "python")
    with zipfile.ZipFile("old.trepan", "w") as archive:
        for name, content in (parts | {"project.json": json.dumps(data)}).items():
            archive.writestr(name, content)

    targets = [shared / "new.trepan", shared / "new.xlsx"]
    assert run("old.trepan", "--save", targets[0], "--save", targets[1]) == 0
    assert leaks(*targets) == {}
    old, new = read_project(Path("old.trepan")), read_project(targets[0])
    assert (run_in(old), old.recipe.model.python, new.recipe.model.python) == (
        run_in(new),
        python,
        python,
    )
    kept = new.run.timeline.run.provenance.warnings
    assert (len(kept), kept[-1], '"email" (9 rows)' in kept[0]) == (6, warnings[-1], True)


@on_posix
def test_private_state_is_the_users_alone_also_where_an_earlier_release_left_it(
    launch, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(recovery, "MILLISECONDS_TO_DRAFT", 0)
    state, config = log_path().parent, tmp_path / "config" / "trepan-gui"
    for old in (
        log_path(),
        state / "trepan.log.1",
        state / "recovery" / "a.json",
        config / "a.ini",
    ):
        old.parent.mkdir(parents=True, exist_ok=True)
        old.write_text("old")
    start_log()
    LOG.handlers[0].doRollover()
    user = launch(files.table)
    user.document.change_column(Column("debt", Kind.CATEGORY))
    user.wait(lambda: any(state.glob("recovery/*.trepan")))
    assert (config / "preferences.ini").stat().st_size
    paths = [state, config, *state.rglob("*"), *config.rglob("*")]
    assert [path.name for path in paths if path.stat().st_mode & 0o077] == []
