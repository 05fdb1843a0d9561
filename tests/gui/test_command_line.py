import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import pytest
from PySide6.QtGui import QGuiApplication, QImage

from trepan import open_project
from trepan.study import growth
from trepan.study.exports import FORMATS
from trepan.study.project.file import read_project
from trepan.study.target import Target
from trepan_gui.app import system
from trepan_gui.app.launch import FaultReporter
from trepan_gui.app.main import main
from trepan_gui.document.problems import Place
from trepan_gui.kit.log import log_path, start_log

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Other systems bring what Qt needs.")


def python(*words, **environment):
    """A process of its own, with no screen."""
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    kept = {name: value for name, value in os.environ.items() if name not in screens}
    kept["PYTHONPATH"] = str(Path(__file__).parents[2])
    command = [sys.executable, *map(str, words)]
    return subprocess.run(
        command,
        env=kept | environment,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )


def test_every_format_is_saved_without_a_screen(files, tmp_path):
    saves = [word for suffix in FORMATS for word in ("--save", f"tree{suffix}")]
    words = (files.model, files.table, "--trust", *saves)
    done = python("-m", "trepan_gui", *words, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr.count("\n")) == (0, 1)
    assert done.stderr.endswith('give --label "outcome" --outcome "risky".\n')
    assert "of 150 held-back rows" in done.stdout
    assert all((tmp_path / f"tree{suffix}").stat().st_size for suffix in FORMATS)
    assert QImage("tree.png").width() > 800
    assert "at least 2 of" in (tmp_path / "tree.txt").read_text(encoding="utf-8")
    rows, table = pd.read_csv("tree.csv"), pd.read_csv(files.table)
    added = ["model", "tree", "leaf", "probability of risky", "probability of safe"]
    assert list(rows.columns) == [*table.columns, *added]
    assert rows.model.tolist() == table.outcome.tolist()


def test_a_sample_gives_the_same_tree_in_the_window_and_with_save(launch, tmp_path):
    assert main(["--sample", "wine", "--seed", "5", "--save", "a.txt"]) == 0
    user = launch("--sample", "wine")
    user.set("random_state", "5")
    user.press("grow")
    user.choose_file("export", tmp_path / "b.txt")
    assert (tmp_path / "a.txt").read_bytes() == (tmp_path / "b.txt").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("MODEL TABLE --save t.txt", "--trust"),
        ("MODEL TABLE --trust --save t.txt --save t.gif", "t.gif does not end in"),
        ("MODEL TABLE --trust --save TABLE", "would overwrite the input people.csv"),
        ("MODEL TABLE --trust --save no/t.txt", "no folder no"),
        ("MODEL TABLE --trust --python no-such-python --save t.txt", "no-such-python"),
        ("MODEL OTHER --trust --save t.txt", '"age"'),
        ("TABLE TABLE --save t.txt", "looks like a table"),
        ("absent.csv --label y --save t.txt", "absent.csv cannot be opened"),
        ("TABLE --save t.txt", '--label "outcome"'),
        ("TABLE --label outcome --outcome Risk --save t.txt", 'among "risky" and "safe"'),
        ("TABLE --label outcom --save t.txt", 'The closest is "outcome"'),
        ("MODEL --save t.txt", "needs a table"),
        ("TABLE --sample iris", "files or a sample"),
        ("--sample tulips", "tulips"),
        ("--sample iris --conditions 0", "--conditions must be a whole number from 1"),
        ("--sample iris --seed x", "--seed must be"),
        ("--sample iris --cut-off 8 --save t.txt", "For 8 per cent, write 0.08 or 8%"),
        ("--sample iris --cut-off 0.08,0.2", "each of several by itself"),
        ("--sample iris --cut-off 100% --save t.txt", "above 0 and below 1"),
        ("--sample iris --cut-off nan", "is a number"),
        ("--sample iris --cut-off 1,500 --save t.txt", "could be 1500 or 1.5"),
        ("--sample iris --cut-off 0.1 --probability", "Ask for one of them"),
        ("TABLE --cut-off 0.1", "there is no model"),
        ("PROJECT --cut-off 0.1", "--cut-off cannot be given with it"),
        ("--colour red", "--colour"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(files, capsys, tmp_path, words, cause):
    names = {"MODEL": files.model, "TABLE": files.table, "OTHER": files.other_table}
    names["PROJECT"] = tmp_path / "work.trepan"
    names["PROJECT"].touch()
    assert main([str(names.get(word, word)) for word in words.split()]) == 1
    printed = capsys.readouterr()
    assert cause in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert not (tmp_path / "t.txt").exists()


def test_cut_offs_give_the_same_bands_with_and_without_the_window(launch, files, tmp_path):
    words = [str(files.model), "--trust", "--cut-off", "60%", "--cut-off", "0,08"]
    assert main([*words, str(files.table), "--save", "work.trepan"]) == 0
    bands = {"safe: up to 8%", "safe: above 60%"}
    assert bands <= set(open_project("work.trepan").result.tree.classes)
    # The model waits for its table.
    user = launch(*words)
    user.choose_file("open_table", files.table)
    target = read_project(tmp_path / "work.trepan").recipe.target
    assert user.document.inputs.target == target == Target(edges=(0.08, 0.6), scored=1)


def test_a_cut_off_is_on_a_trained_networks_last_class(launch):
    model = launch("--sample", "iris", "--cut-off", "0.3").document.inputs.model
    assert model.classes == ("virginica: up to 30%", "virginica: above 30%")


def test_a_cut_off_is_refused_for_a_model_without_probabilities(launch, files, script, capsys):
    words = [str(script()), str(files.table), "--trust", "--cut-off", "0.1"]
    assert main([*words, "--save", "t.txt"]) == 1
    assert "model.py gives no probabilities" in capsys.readouterr().err
    notice = launch(*words).page("Model").notice.sentence
    assert notice.isVisible()
    assert "model.py gives no probabilities" in notice.text()


def test_notices_go_to_stderr_and_a_doubt_points_to_the_window(files, script, tmp_path, capsys):
    titled, unclear = tmp_path / "titled.csv", tmp_path / "unclear.csv"
    titled.write_text("People in March\n\n" + files.table.read_text())
    assert (
        main([str(script(answer='["a"] * len(frame)')), "titled.csv", "--trust", "--save", "t.txt"])
        == 0
    )
    printed = capsys.readouterr()
    assert "People in March" in printed.err
    assert 'gives "a" for every row' in printed.err
    assert "Note" not in printed.out

    unclear.write_text("y;amount\n" + "a;1,250\nb;2,500\n" * 5)
    assert main(["unclear.csv", "--label", "y", "--save", "u.txt"]) == 1
    assert "the window shows the rows" in capsys.readouterr().err


def test_only_the_command_line_names_the_python_option(launch, files, tmp_path, capsys):
    (tmp_path / "model.py").write_text("import house_rules\ndef predict(frame): ...\n")
    words = ["model.py", str(files.table), "--trust"]
    assert main([*words, "--save", "t.txt"]) == 1
    assert capsys.readouterr().err.endswith("add --python PATH.\n")
    sentence = launch(*words).problem(Place.MODEL)
    assert "choose the Python that the model was made with" in sentence
    assert "--python" not in sentence


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(monkeypatch, capsys):
    # No folder is closed to an administrator, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert main(["--sample", "iris", "--save", "t.txt"]) == 1
    assert capsys.readouterr().err.startswith("You may not write in")


def test_too_many_rows_for_reasons_are_refused_before_the_tree_grows(files, monkeypatch, capsys):
    monkeypatch.setattr("trepan.study.one_row._MOST_ROWS", 500)
    monkeypatch.setattr(growth, "begin", lambda *_: 1 / 0)
    assert main([str(files.model), str(files.table), "--trust", "--save=t.csv", "--reasons"]) == 1
    assert "at most 500 rows can be given reasons" in capsys.readouterr().err


@on_linux
def test_a_reader_that_has_left_is_no_fault(monkeypatch, capsys):
    monkeypatch.setattr("trepan_gui.app.main.save_all", lambda _: ["A finding."])
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w", encoding="utf-8") as pipe, redirect_stdout(pipe):
        assert main(["--sample", "iris", "--save", "t.txt"]) == 0
    assert not capsys.readouterr().err


def test_an_input_is_known_under_another_name(files, script, tmp_path, capsys):
    (tmp_path / "alias.py").hardlink_to(script())
    assert main(["model.py", str(files.table), "--trust", "--save", "alias.py"]) == 1
    assert "would overwrite the input model.py" in capsys.readouterr().err


def test_the_first_window_waits_for_no_heavy_library():
    done = python(
        "-c",
        "import sys; from trepan_gui.app.main import parse, start_qt;"
        "from trepan_gui.app.launch import open_window;"
        "window = open_window(start_qt(screen=False), parse([])); window.grab(); window.close();"
        "print({'pandas', 'sklearn', 'scipy'} & set(sys.modules))",
    )
    assert (done.returncode, done.stdout.strip()) == (0, "set()")


@on_linux
@pytest.mark.parametrize(
    ("environment", "cause"),
    [({}, "There is no screen"), ({"QT_QPA_PLATFORM": "absent"}, "cannot be reached")],
)
def test_no_screen_is_a_sentence_and_not_an_abort(environment, cause):
    done = python("-m", "trepan_gui", **environment)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


@on_linux
def test_no_font_is_a_sentence(tmp_path):
    folders = f"<dir>{tmp_path}</dir><cachedir>{tmp_path}</cachedir>"
    (tmp_path / "fonts.conf").write_text(f"<fontconfig>{folders}</fontconfig>")
    words = ("--sample", "iris", "--save", "t.png")
    done = python("-m", "trepan_gui", *words, FONTCONFIG_FILE=str(tmp_path / "fonts.conf"))
    assert done.returncode == 1
    assert "apt install fonts-liberation" in done.stderr


@on_linux
def test_a_missing_library_is_named_by_its_package(monkeypatch, capsys):
    monkeypatch.setitem(system.BASIC_LIBRARIES, "libabsent.so.9", "libabsent9")
    assert main(["--sample", "iris", "--save", "t.png"]) == 1
    assert capsys.readouterr().err.endswith("sudo apt install libabsent9\n")


def test_an_unexpected_fault_is_logged_without_a_traceback_on_stderr(monkeypatch, capsys):
    monkeypatch.setattr(growth, "begin", lambda *_: 1 / 0)
    assert main(["--sample", "iris", "--save", "t.txt"]) == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert "ZeroDivisionError" in log_path().read_text(encoding="utf-8")


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_fault_on_the_worker_gives_a_dialog_and_the_window_goes_on(
    launch, monkeypatch
):
    start_log()
    user = launch("--sample", "iris")
    monkeypatch.setattr(sys, "excepthook", FaultReporter(user.window).report)
    with monkeypatch.context() as broken:
        broken.setattr(growth, "next_step", lambda *_: 1 / 0)
        user.press("step")
    user.answer("Copy details")
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()
    assert "ZeroDivisionError" in log_path().read_text(encoding="utf-8")
    user.press("step")
    assert user.tree.size > 0
