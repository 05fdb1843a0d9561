"""The scored CSV: whose rows it has, how it spells them, and what it adds."""

import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from trepan.progress import unwatched
from trepan.study import scored_rows
from trepan.study.exports import WITH_REASONS
from trepan.study.request import Request
from trepan.study.table import read_table
from trepan_gui.app.main import main
from trepan_gui.features.exports.actions import ExportCommands

UNTIDY = [
    "age;debt;price;code;flag;note",
    *["30;1;250,10;007;true; a ", "41;7;1;012;TRUE;NA", "52; 2;NA;3;false;-", "63;9;-1,5;4;False;"]
    * 10,
]


def save(*words):
    return main([*map(str, words), "--trust", "--conditions=1", "--save", "scored.csv"])


def exported(user):
    """The file's rows and what the window said, or None and the refusal."""
    told, path = [], Path("scored.csv")
    path.unlink(missing_ok=True)
    user.document.told.connect(told.append)
    user.document.save(path)
    user.wait()
    if path.exists():
        return pd.read_csv(path), told[-1]
    return None, user.window.saving_notice.sentence.text()


@pytest.fixture
def user(launch, files):
    Path("first.csv").write_bytes(files.table.read_bytes())
    user = launch(files.model, Path("first.csv").absolute(), "--trust", "--conditions=3")
    user.press("grow")
    return user


def test_the_cells_are_written_as_the_file_has_them(script, capsys):
    lines = [*UNTIDY, "70;3;2,00;5;true;=1+1"]
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("other.csv", "a,b\n1,2\n")
        archive.writestr(
            "t.csv", "\n".join(["Loans in March", "", *lines, "", "Source: our books"])
        )
    assert save(script(), "t.zip") != 0
    assert "--sheet" in capsys.readouterr().err
    assert save(script(), "t.zip", "--sheet", "t.csv") == 0
    header, *rows = Path("scored.csv").read_text("utf-8-sig").splitlines()
    assert header == f"{lines[0]};model;tree;leaf"
    assert [row.rsplit(";", 3)[0] for row in rows] == [*lines[1:-1], "70;3;2,00;5;true;'=1+1"]
    assert "before 1 cell that" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "marks"),
    [
        ("1,2.5", (",", ".")),
        ("1\t2.5", (",", ".")),
        ("1\t2,5", (";", ",")),
        ("1;2,5", (";", ",")),
        ("1;2", (",", ".")),
        ("1;2.5", (",", ".")),
    ],
)
def test_the_separator_and_decimal_mark_suit_the_table(rows, marks):
    Path("t.csv").write_text(f"a{rows[1]}b\n" + f"{rows}\n" * 9)
    assert scored_rows._csv_marks(read_table(Path("t.csv"), {}, unwatched).source.options) == marks


def test_whole_numbers_with_gaps_stay_whole_from_a_typed_file():
    pd.DataFrame({"n": pd.array([1, None] * 4), "x": [0.5, 1] * 4}).to_parquet("t.parquet")
    cells = scored_rows._cells(read_table(Path("t.parquet"), {}, unwatched), unwatched)
    assert cells.to_csv(index=False).split()[:3] == ["n,x", "1,0.5", ",1.0"]


def test_each_class_has_its_probability_under_bands_too(launch, monkeypatch):
    user = launch("--sample", "iris", "--conditions=2")
    model, table = user.document.inputs.model.estimator, user.document.inputs.table.frame
    user.document.aim(edges=(0.1, 0.6), scored=1)
    user.wait()
    user.press("grow")
    rows, _ = exported(user)
    names = [f"probability of {name}" for name in model.classes]
    assert list(rows)[-6:] == ["model", "tree", "leaf", *names]
    assert np.allclose(rows[names], model.probabilities(table[model.columns]))
    assert rows.model.str.endswith("above 60%").equals(rows[names[1]] > 0.6)
    monkeypatch.setattr(scored_rows, "_MOST_PROBABILITY_COLUMNS", 2)
    assert list(exported(user)[0])[-2:] == ["leaf", names[1]]


def test_the_open_table_is_scored_and_a_changed_file_is_refused(user, files):
    second = pd.read_csv(files.table).drop(columns="outcome").iloc[::-7].assign(extra="x")
    second.to_csv("second.csv", index=False)
    user.document.presenter.present(total_column="debt")
    user.document.open(Request(table=Path("second.csv").absolute()))
    user.wait()
    rows, notice = exported(user)
    assert rows[list(second)].equals(second.reset_index(drop=True))
    assert rows.model.tolist() == joblib.load(files.model).predict(second).tolist()
    assert "rows of second.csv, scored with the tree from first.csv" in notice

    told = []
    user.document.told.connect(told.append)
    user.document.save(Path("rules.xlsx"))
    user.wait()
    assert "totals and other figures are of first.csv" in told[-1]

    second.iloc[::-1].to_csv("second.csv", index=False)
    rows, refusal = exported(user)
    assert rows is None
    assert "second.csv, which has changed" in refusal
    Path("second.csv").unlink()
    assert "There is no file" in exported(user)[1]


def test_a_table_that_does_not_suit_the_tree_is_refused(user, files):
    user.document.remove_model()
    user.document.open(Request(table=files.other_table))
    user.wait()
    rows, refusal = exported(user)
    assert rows is None
    assert "cars.csv cannot be scored with this tree" in refusal
    assert 'lacks 4 columns of the first table: "age"' in refusal


def test_a_second_table_is_read_with_the_kinds_of_the_first(launch, script):
    pd.DataFrame({"code": ["250.10", "401.9", "V57", "E800"] * 40}).to_csv("a.csv", index=False)
    Path("b.csv").write_text("code\n" + "250.10\n401.9\n" * 20)
    model = script(answer='frame["code"] == "250.10"')
    user = launch(model, Path("a.csv").absolute(), "--trust", "--conditions=1")
    user.press("grow")
    user.document.open(Request(table=Path("b.csv").absolute()))
    user.wait()
    rows, _ = exported(user)
    assert rows.model.tolist() == rows.tree.tolist() == [True, False] * 20


def test_a_second_table_in_other_units_is_refused(launch, files):
    rows = pd.read_csv(files.table).drop(columns="home")
    numbers = rows.drop(columns="outcome")
    scaled = (numbers - numbers.mean()) / numbers.std(ddof=0)
    joblib.dump(DecisionTreeClassifier(random_state=0).fit(scaled, rows.outcome), "m.joblib")
    rows.to_csv("raw.csv", index=False)
    scaled.assign(outcome=rows.outcome).to_csv("scaled.csv", index=False)
    user = launch("m.joblib", "raw.csv", "--trust", "--accept-guess", "--conditions=1")
    user.press("grow")
    user.document.open(Request(table=Path("scaled.csv").absolute()))
    user.wait()
    assert "in other units" in exported(user)[1]


def test_the_window_and_the_command_give_the_same_reasons(user, files, capsys):
    user.window.findChild(ExportCommands)._save_as(WITH_REASONS, Path("window.csv"))
    user.wait()
    assert save(files.model, files.table, "--row-number=2", "--save=a.html", "--reasons") == 0
    assert "Row 2: the model says" in capsys.readouterr().out
    assert "Nearest change" in Path("a.html").read_text("utf-8")
    window, command = (pd.read_csv(n).filter(like="reason") for n in ("window.csv", "scored.csv"))
    assert window.shape == (600, 3)
    assert window.equals(command)
