"""Growing, pausing, polishing and walking the curve."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog

from trepan.evaluation.curves import suggested
from trepan.export.text import tree_text
from trepan.tree.names import Names
from trepan.tree.routing import predict
from trepan_gui.app.main import main
from trepan_gui.features.exports.picture_dialog import PictureDialog

# Lets the first rows through, and then holds the run for as long as the file "gate" exists.
GATE = 'while os.path.exists({gate!r}): open({gate!r} + "-reached", "w").close(); time.sleep(0.01)'


@pytest.fixture
def user(launch, files, script, gate):
    model = script(GATE.format(gate=str(gate)))
    return launch(model, files.table, "--trust", "--label", "outcome", "--conditions", 10)


def hold_the_run(user, gate):
    gate.touch()
    user.press("grow", wait=False)
    user.wait(gate.with_name("gate-reached").exists)


def test_from_a_sample_to_saved_pictures(launch, tmp_path):
    user = launch()
    window = user.window
    assert not window.commands.grow.isEnabled()
    assert "Waits for a table" in window.commands.grow.toolTip()
    user.click(user.welcome.samples["iris"])
    user.click(user.page("Training").grow)

    assert user.page("Tree").isVisible()
    assert "of 37 held-back rows" in user.page("Tree").headline.text()
    assert user.document.shown.fidelity.agreement.value > 0.85
    assert len(user.curve.plot.points) > 2
    for place, name in enumerate(("tree.png", "tree.svg", "tree.pdf")):
        user.press("save_image")
        user.click(user.dialog(PictureDialog).format.buttons[place])
        user.click(user.dialog(PictureDialog).save)
        assert user.dialog(QFileDialog).selectedFiles() == [str(tmp_path / name)]
        user.dialog(QFileDialog).accept()
        user.wait()
    assert window.activity.text.text() == "Saved tree.pdf."
    assert "virginica" in (tmp_path / "tree.svg").read_text(encoding="utf-8")
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")

    saved = QImage(str(tmp_path / "tree.png"))
    user.press("save_image")
    dialog = user.dialog(PictureDialog)
    for choice in (dialog.format.buttons[0], dialog.scale.buttons[0]):
        user.click(choice)
    dialog.reject()
    user.menu_action("&Dark").trigger()
    user.press("copy")
    copied = QGuiApplication.clipboard().image()
    assert copied.size() * 2 == saved.size()
    assert copied.pixelColor(0, 0).name() == "#ffffff"
    assert user.page("Tree").view.grab().toImage().pixelColor(2, 2).lightness() < 50
    QGuiApplication.clipboard().clear()


def test_the_headline_counts_only_held_back_rows(user, files):
    user.press("grow")
    table = pd.read_csv(files.table)
    held = table.iloc[user.document.inputs.table.held_back]
    answers = (held.age % 7 + held.debt > 7).map(str)
    agreeing = (predict(user.tree, held) == answers).mean()
    assert f"{agreeing:.1%} of 150 held-back rows" in user.page("Tree").headline.text()
    assert user.tree.root.real_rows == 450


def test_a_paused_and_stepped_run_ends_in_the_tree_of_the_command_line(user, gate, files, tmp_path):
    user.set("random_state", "3")
    hold_the_run(user, gate)
    user.press("pause", wait=False)
    gate.unlink()
    user.wait()
    assert user.document.timeline is None

    user.press("step")
    user.press("step")
    assert user.document.shown.snapshot.step == 2
    user.press("grow", wait=False)
    user.press("pause")
    assert user.document.shown.snapshot.step == 2
    user.press("polish")
    user.press("grow")
    assert not user.window.commands.grow.isEnabled()
    user.choose_file("export", tmp_path / "window.txt")

    words = [tmp_path / "model.py", files.table, "--trust", "--label", "outcome"]
    assert main([*map(str, words), "--conditions", "10", "--seed", "3", "--save", "cli.txt"]) == 0
    assert (tmp_path / "window.txt").read_bytes() == (tmp_path / "cli.txt").read_bytes()


def test_closing_in_the_middle_of_a_run_ends_the_worker_and_the_model(user, gate):
    hold_the_run(user, gate)
    assert user.document.is_growing
    user.window.close()
    assert user.document.activity is None


def test_the_curve_is_a_timeline_and_polish_and_save_act_on_the_tree_shown(user, qtbot, tmp_path):
    user.press("grow")
    curve, document = user.curve, user.document
    steps = document.timeline.steps
    assert steps[-1].polished
    assert not user.window.commands.polish.isEnabled()

    qtbot.mouseClick(curve.plot, Qt.LeftButton, pos=curve.plot.position_of(steps[0]).toPoint())
    assert document.shown is steps[0]
    qtbot.keyClick(curve, Qt.Key_Right)
    assert document.shown is steps[1]
    assert steps[1].snapshot.story in curve.story.text()
    assert user.page("Tree").headline.text() == steps[1].fidelity.agreement_text(Names())
    user.choose_file("export", tmp_path / "early.txt")
    saved = (tmp_path / "early.txt").read_text(encoding="utf-8")
    assert saved.strip() == tree_text(steps[1].snapshot.tree).strip()

    user.press("polish")
    assert document.shown.origin is steps[1]
    assert document.timeline.steps == steps
    best = suggested([point.snapshot for point in document.timeline.points])
    assert curve.plot.star[0] == best.size
    user.click(curve.suggestion)
    assert document.shown.snapshot is best


def test_a_changed_setting_marks_the_tree_and_loses_nothing(user):
    user.press("step")
    tree, stale = user.tree, user.page("Tree").stale
    user.set("max_feature_references", "4")
    assert stale.isVisible()
    assert user.tree is tree
    user.set("max_feature_references", "10")
    assert not stale.isVisible()

    user.set("max_feature_references", "4")
    user.press("grow")
    assert not stale.isVisible()
    assert 0 < user.tree.size <= 4
    user.press("restart")
    assert (user.tree.size, len(user.document.timeline.points)) == (0, 1)


def test_a_tree_whose_model_was_removed_still_scores_its_rows(user, tmp_path):
    user.press("step")
    user.click(user.inputs.model.buttons[0])
    assert "model changed" in user.page("Tree").stale.text()
    user.choose_file("export", tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows.model.tolist() == (rows.age % 7 + rows.debt > 7).tolist()
    assert set(rows.leaf) <= {leaf.id for leaf in user.tree.root.leaves}


def test_the_window_does_not_save_over_its_table(user, files):
    user.press("step")
    before = files.table.read_bytes()
    user.document.save(files.table)
    user.wait()
    assert "would overwrite" in user.window.saving_notice.sentence.text()
    assert files.table.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "method"), [("Paper (1995)", "paper"), ("Thesis (1996)", "thesis")]
)
def test_the_published_methods_run(user, name, method):
    user.set("method", name)
    user.set("min_sample", "300")
    user.press("grow")
    assert user.document.timeline.run.settings.method == method
    assert user.document.timeline.finished
    assert user.tree.size > 0


def test_the_budget_of_questions_is_kept(user):
    user.set("max_queries", "700")
    user.press("grow")
    assert user.tree.size > 0
    assert user.document.shown.snapshot.queries <= 700


def test_a_model_with_one_answer_gives_one_leaf_and_a_remark(launch, files, script):
    user = launch(script(answer='["<b>yes"] * len(frame)'), files.table, "--trust")
    user.press("grow")
    assert user.tree.size == 0
    assert user.document.shown.snapshot.remark
    assert user.document.shown.snapshot.remark in user.page("Tree").baseline.text()
    assert 'Always "<b>yes"' in user.page("Tree").baseline.text()
