"""The window for sequences, and its command line."""

import csv
import gc
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox

from trepan.sequences.samples import binary_strings, in_words
from trepan_gui.app import sequences
from trepan_gui.app.main import main
from trepan_gui.features.sequences.window import SequenceWindow

COUNTER = """START = [1.0] + [0.0] * {last}
def step(state, symbol):
    return state[-1:] + state[:-1] if symbol == "1" else state
def output(state):
    return "yes" if state[0] else "no"
"""


class Visitor:
    """Works the window for sequences."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.wait()

    def wait(self):
        window = self.window
        self.qtbot.waitUntil(
            lambda: not (window.worker.jobs or window.pairs.is_learning), timeout=60_000
        )

    def click(self, button):
        assert button.isVisible()
        assert button.isEnabled(), button.toolTip()
        self.qtbot.mouseClick(button, Qt.LeftButton)
        self.wait()

    def dialog(self, kind):
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def choose_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()


@pytest.fixture
def visit(qtbot, qapp, nothing_leaks):
    yield lambda *words: Visitor(qtbot, sequences.open_window(sequences.parse([*map(str, words)])))
    for window in SequenceWindow.open_ones[:]:
        window.pairs.is_unsaved = False
        window.close()
    qapp.sendPostedEvents(None, QEvent.DeferredDelete)
    gc.collect()


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def test_it_opens_from_the_first_page_and_outlives_the_main_window(launch, visit):
    user = launch()
    user.click(user.welcome.others[1])
    (window,) = SequenceWindow.open_ones
    assert window.pairs.isVisible()
    user.window.close()
    assert window.isVisible()
    assert not gc.isenabled()


def test_the_main_window_imports_none_of_it():
    code = (
        "import sys; from trepan_gui.app import launch, main; import pkgutil\n"
        "[pkgutil.resolve_name(c) for f in launch.load_features() for c in f.commands]\n"
        "print([m for m in sys.modules if 'sequence' in m])"
    )
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert eval(found) == ["trepan_gui.features.sequences", "trepan_gui.features.sequences.actions"]


def test_the_customers_rule_is_found_tried_saved_and_reopened(visit, tmp_path):
    user = visit("--automaton", "--sample", "customers")
    page = user.window.automaton
    page.extract.click()
    user.qtbot.waitUntil(lambda: len(page.loss.losses) > 1, timeout=60_000)
    assert page.loss.isVisible()
    user.wait()
    assert page.title.text().startswith("An automaton of 3 states agrees with the network on 100%")
    assert "empty sequence" in page.story.text()
    user.qtbot.keyClicks(page.typed, "complain, buy complain")
    assert '"left"' in page.story.text()
    user.click(page.rewind)
    user.click(page.onward)
    assert (page.view.path, '"stayed"' in page.story.text()) == ([0, 1], True)
    user.qtbot.keyClicks(page.typed, " sue")
    assert page.story.text().startswith('The symbol "sue" was never seen')

    for name in ("a.json", "a.svg"):
        user.click(page.save_button)
        user.choose_file(tmp_path / name)
    assert ">complain<" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    again = visit("--pairs", tmp_path / "a.json").window
    assert again.page.report == page.report
    assert again.automaton.view.isVisible()


def test_a_script_runs_once_trusted_and_a_large_automaton_is_not_drawn(visit, tmp_path):
    script = tmp_path / "net.py"
    script.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n" + COUNTER.format(last=29))
    table = write_rows(tmp_path / "t.csv", [["string"], *(["1" * n + "0"] for n in range(90))])
    user = visit("--automaton", table, "--network", script)
    page, box = user.window.automaton, user.dialog(QMessageBox)
    assert (page.options.network, (tmp_path / "ran").exists()) == (None, False)
    user.click(next(each for each in box.buttons() if each.text() == "Trust and open"))
    user.click(page.extract)
    assert "too large to draw" in page.warning.text()
    assert not page.view.isVisible()
    page.save(script)
    user.wait()
    assert "overwrite the input" in page.error.text()


def test_pairs_are_learnt_in_view_added_to_and_used(visit, tmp_path):
    pairs = [(n, in_words(n)) for n in range(1, 100)]
    user = visit("--pairs", write_rows(tmp_path / "a.csv", [("n", "words"), *pairs[:16]]))
    page = user.window.pairs
    user.click(page.step)
    assert page.log.cells.cell(0, 2).text == "Became an atom"
    page.learn.click()
    page.pause.click()
    assert len(page.waiting) == 15
    user.click(page.learn)
    assert [page.log.cells.cell(at, 2).text for at in (13, 15)] == [
        "Made a template",
        "Widened a set",
    ]
    user.qtbot.keyClicks(page.typed, "79")
    assert page.story.toPlainText() == "Not known. No rule gives it."

    user.click(page.open)
    user.choose_file(write_rows(tmp_path / "b.csv", [("n", "words"), *pairs[16:71]]))
    user.click(page.learn)
    assert page.story.toPlainText().startswith("79 → seventy-nine, by <x><y> → <x>ty-<y>\n    x: 7")
    (item,) = page.tree.findItems("<x><y> → <x>ty-<y>", Qt.MatchExactly)
    item.setExpanded(True)
    page.tree.setCurrentItem(item)
    assert item.child(0).text(0) == "x may be 6 or 7"
    assert len(page.generated.listing.rows) == 18

    user.click(page.fill)
    user.choose_file(write_rows(tmp_path / "c.csv", [("n", "note"), (78, "=1+1"), (99, "")]))
    user.dialog(QDialog).accept()
    user.choose_file(tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert written == ["n,note,translation", "78,'=1+1,seventy-eight", "99,,"]
    assert "Translated 1 of 2 rows" in page.news.text()

    user.click(page.open)
    user.choose_file(write_rows(tmp_path / "d.csv", [("n", "words"), (80, "eighty"), (4, "vier")]))
    assert '"4" gives "four", and in pair 2 it gives "vier"' in page.error.text()
    assert not page.learn.isEnabled()


def test_unsaved_rules_are_not_lost_without_a_question(visit, tmp_path):
    def answer(text):
        user.click(next(b for b in user.dialog(QMessageBox).buttons() if b.text() == text))

    user = visit("--pairs", "--sample", "dates")
    page, saved = user.window.pairs, tmp_path / "r.txt"
    user.click(page.step)
    page.save(saved)
    user.wait()
    assert not page.is_unsaved
    user.click(page.step)
    page.save(tmp_path / "absent" / "r.txt")
    user.wait()
    assert (page.error.isVisible(), page.news.text()) == (True, "")
    assert not user.window.close()
    answer("Cancel")
    for choice, count in (("Cancel", 2), ("Discard", 1)):
        page.open_file(saved)
        user.wait()
        answer(choice)
        assert len(page.rules.rules_) == count
    assert user.window.close()


def test_the_page_says_what_a_later_table_does_and_lists_no_overruled_pair(visit, tmp_path):
    pairs = [*((n, in_words(n)) for n in range(1, 72)), (75, "three quarters")]
    user = visit("--pairs", "--sample", "numbers")
    page = user.window.pairs
    user.click(page.step)
    page.open_file(write_rows(tmp_path / "a.csv", pairs))
    user.wait()
    assert page.news.text() == "Not learnt from the earlier table: 1,499 pairs."
    assert "New pairs add to these rules" in page.about.text()
    assert (page.has_header.isChecked(), len(page.waiting)) == (False, 72)
    for count in (71, 72):
        page.has_header.click()
        user.wait()
        assert len(page.waiting) == count
    user.click(page.learn)
    page.tree.setCurrentItem(page.tree.findItems("<x><y> → <x>ty-<y>", Qt.MatchExactly)[0])
    assert {"74", "75"} & {row[0] for row in page.generated.listing.rows} == {"74"}


def test_quit_closes_every_window():
    code = (
        "from PySide6.QtCore import QTimer; from PySide6.QtGui import QAction\n"
        "from trepan_gui.app import arguments, launch, system\n"
        "app = system.start_qt(screen=False); main = launch.open_window(app, arguments.parse([]))\n"
        "named = {each.text(): each.trigger for each in main.findChildren(QAction)}\n"
        "named['New rules from pairs of strin&gs…'](); QTimer.singleShot(0, named['&Quit'])\n"
        "app.exec(); print([w for w in app.topLevelWidgets() if w.isVisible()])"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert ran.stdout.strip() == "[]"


@pytest.mark.parametrize("name", ["r.txt", "r.json"])
def test_saved_rules_are_sent_to_their_own_window_and_take_no_columns(name, capsys):
    assert main(["--pairs", "--sample", "dates", "--save", name]) == 0
    table = write_rows(Path("t.csv"), [("a", "b"), *((n, n % 2) for n in range(99))])
    assert main([name, *[str(table)] * (name == "r.json"), "--label", "b", "--save", "a.txt"]) == 1
    assert "with --automaton or --pairs" in capsys.readouterr().err
    assert main(["--pairs", name, "--from", "date", "--try", "1"]) == 1
    assert "--from does nothing" in capsys.readouterr().err
    assert main(["--pairs", str(table), "--sheet", "A", "--try", "1"]) == 1
    assert "t.csv takes no --sheet" in capsys.readouterr().err


def test_both_run_from_the_command_line(qapp, tmp_path, capsys):
    (tmp_path / "net.py").write_text(COUNTER.format(last=2))
    write_rows(tmp_path / "t.csv", [["string"], *([each] for each in binary_strings(6)[1:])])
    words = ["--automaton", "t.csv", "--network", "net.py", "--try", "0111"]
    assert main(words) == 1
    assert "--trust" in capsys.readouterr().err
    assert main([*words, "--trust", *(f"--save=a.{e}" for e in ("png", "dot", "json", "py"))]) == 0
    assert "0111: yes, by the states 0 → 0 → 1 → 2 → 0" in capsys.readouterr().out
    assert QImage("a.png").width() > 1000
    assert main(["--automaton", "a.json", "--save", "b.dot"]) == 0
    assert (tmp_path / "b.dot").read_bytes() == (tmp_path / "a.dot").read_bytes()

    assert main(["--pairs", "--sample", "dates", "--save", "r.txt", "--save", "r.json"]) == 0
    write_rows(tmp_path / "d.csv", [["day"], ["Oct 23"]])
    for saved in ("r.txt", "r.json"):
        assert main(["--pairs", saved, "--fill", "d.csv", "day", "--save", "out.csv"]) == 0
        assert "Oct 23,the 23rd of October" in (tmp_path / "out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "sentence"),
    [
        ("--automaton --save a.png", "needs a table"),
        ("--automaton --sample prices --save a.xlsx", "End its name in .json"),
        ("--automaton --sample prices --series cost --try A", 'no column "cost"'),
        ("--automaton --sample prices --series price --case day", "together"),
        ("--automaton --sample prices --states 0", "above 0"),
        ("--pairs --sample dates --save a.csv", "--fill"),
        ("--pairs --sample dates --sheet A --try 1", "--sheet does nothing without a table's"),
        ("--automaton --sample prices --symbols a,b", "--symbols does nothing without --network"),
        ("--pairs absent.csv --try 1", "cannot be opened"),
    ],
)
def test_mistakes_on_the_command_line_get_a_sentence(words, sentence, capsys):
    assert main(words.split()) == 1
    assert sentence in capsys.readouterr().err
