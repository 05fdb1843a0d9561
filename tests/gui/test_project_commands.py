"""Projects through --save."""

import dataclasses
import shutil
from pathlib import Path

import pytest

from tests.project.comparing import run_in
from trepan import Study
from trepan.study.presentation import GraphChoices, PictureOptions, Presentation
from trepan.study.project.file import read_project
from trepan.study.target import Target
from trepan_gui.app.main import main

VERSION_1 = Path(__file__).parents[1] / "project" / "version_1"


def run(*words):
    return main([str(word) for word in words])


def test_a_project_exports_what_its_run_did_with_its_files_or_without(files, script, capsys):
    table, model = Path(shutil.copy(files.table, ".")), script()
    grown = ("--conditions", 4, "--trust", "--picture", "page=a4")
    assert (
        run(model, table, *grown, "--save", "p.trepan", "--save", "a.txt", "--save", "a.csv") == 0
    )
    headline = capsys.readouterr().out.splitlines()[0]

    assert run("p.trepan", "--save", "b.csv") == 1
    assert "--trust" in capsys.readouterr().err
    assert run("p.trepan", "--trust", "--save", table) == run("p.trepan", "--save", model) == 1
    assert capsys.readouterr().err.count("would overwrite the input") == 2
    assert run("p.trepan", "--trust", "--save", "b.csv") == 0
    assert Path("b.csv").read_bytes() == Path("a.csv").read_bytes()

    table.unlink()
    model.write_text("raise SystemExit")
    assert run("p.trepan", "--trust", "--save", "c.csv") == 1
    capsys.readouterr()
    assert run("p.trepan", "--picture", "title=Q3", "--save", "b.txt", "--save", "q.trepan") == 0
    said = capsys.readouterr()
    assert said.out.startswith(headline)
    assert "people.csv is not where" in said.err
    assert "model.py has changed" in said.err
    assert Path("b.txt").read_bytes() == Path("a.txt").read_bytes()
    copy = read_project(Path("q.trepan"))
    assert (copy.presentation.picture.page, copy.presentation.picture.title) == ("a4", "Q3")
    assert run_in(copy) == run_in(read_project(Path("p.trepan")))


def test_every_format_but_the_rows_needs_no_other_file():
    shutil.copy(VERSION_1 / "network.trepan", ".")
    names = [
        f"t.{end}"
        for end in ["png", "svg", "pdf", "html", "report.pdf", "xlsx", "sql", "py", "json", "dot"]
    ]
    assert run("network.trepan", *(word for name in names for word in ("--save", name))) == 0
    assert "Third quarter" in Path("t.svg").read_text(encoding="utf-8")
    assert "Safe &amp; sound" in Path("t.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--seed", "0"], "--seed cannot be given"),
        (["--label", "outcome"], "--label cannot be given"),
        (["--sample", "iris"], "--sample brings its own"),
        ([VERSION_1 / "people.csv"], "Open it alone"),
        (["--save", "network.trepan"], "would overwrite"),
        (["--picture", "page=slide"], "Add --save"),
        (["--picture", "page=poster", "--save", "a.png"], 'cannot be "poster"'),
    ],
)
def test_what_contradicts_a_project_is_refused(words, cause, capsys):
    shutil.copy(VERSION_1 / "network.trepan", ".")
    assert run("network.trepan", *words) == 1
    assert cause in capsys.readouterr().err


def test_no_choice_has_gained_a_field_that_a_project_would_lose():
    """Give the new field a place and a default in the schema, and then correct the count."""
    # `typed` ends at the model.
    stored = {Presentation: 8, GraphChoices: 7, PictureOptions: 7, Target: 5}
    assert {kind: len(dataclasses.fields(kind)) for kind in stored} == stored


def test_the_window_the_command_and_a_study_give_the_same_tree(launch, script, files):
    words = (script(), files.table, "--trust", "--label", "outcome", "--conditions", 6, "--seed", 4)
    user = launch(*words)
    user.press("grow")
    user.choose_file("export", Path("window.json").absolute())
    assert run(*words, "--save", "command.json") == 0
    settings = {"max_feature_references": 6, "random_state": 4}
    with Study(*words[:2], label="outcome", trusted=True, **settings) as study:
        study.grow().save("study.json")
    assert len({Path(f"{face}.json").read_bytes() for face in ("window", "command", "study")}) == 1
    assert study.summary().agreement == user.document.shown.fidelity.agreement
