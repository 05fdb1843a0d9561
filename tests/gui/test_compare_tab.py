import joblib
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from trepan.readable import MixedNaiveBayes, SparsePerceptron, comparison
from trepan.readable.results import Contender
from trepan.tree.edits import CutBack
from trepan.tree.names import Names
from trepan_gui.features.readable.state import ComparisonState

MODEL, TREE, DIRECT, PERCEPTRON, BAYES = range(5)


def comparing(user):
    user.turn_to("Readable models")
    user.wait()
    return user.page("Readable models")


def listed(reader):
    assert reader.lines.isVisible()
    return reader.lines.listing.rows


@pytest.fixture
def user(launch, files):
    return launch(files.model, files.table, "--trust", "--label", "outcome", "--conditions", 3)


@pytest.fixture
def fits(monkeypatch):
    counted, fit = [], comparison.fixed_entries
    monkeypatch.setattr(comparison, "fixed_entries", lambda *a: counted.append(1) or fit(*a))
    return counted


def test_the_table_holds_what_each_scores_on_the_held_back_rows(user, files):
    page = comparing(user)
    part, table = page, user.document.inputs.table
    assert user.read(part.table, TREE)[1] == "not grown yet"
    assert "may have been trained on these rows" in part.caution.text()
    frame = pd.read_csv(files.table)
    labels = frame.pop("outcome")
    used, unseen = table.used, table.held_back
    for row, classifier in (
        (MODEL, joblib.load(files.model)),
        (PERCEPTRON, SparsePerceptron().fit(frame.iloc[used], labels.iloc[used])),
        (BAYES, MixedNaiveBayes().fit(frame.iloc[used], labels.iloc[used])),
    ):
        correct = (classifier.predict(frame.iloc[unseen]) == labels.iloc[unseen]).sum()
        assert user.read(part.table, row)[3] == str(correct)

    user.press("grow")
    comparing(user)
    # One test of three conditions is the whole concept, and three single ones cannot be.
    assert user.read(part.table, TREE)[1:] == ["3 conditions", "100% (97.5–100)", "150", "level"]
    assert user.read(part.table, DIRECT)[4].endswith("behind")
    assert "luck alone" in page.about.text() or "no lead" in page.about.text()
    user.document.edit(CutBack(user.tree.root.id))
    user.wait()
    comparing(user)
    assert [user.read(part.table, row)[1] for row in (TREE, DIRECT)] == ["0 conditions"] * 2
    assert "edited by hand" in part.caution.text()


def test_each_is_read_saved_and_added_to_the_report(user, qtbot, tmp_path):
    user.document.presenter.rename(Names({"risky": "<15.75"}, {"age": "a & 年齢"}))
    part = comparing(user)
    reader = part.reader
    user.click(part.keep)
    user.click_cell(part.table, MODEL, 0)
    assert [row[0] for row in listed(reader)] == [
        "Direct tree",
        "Scorecard",
        "Naive Bayes",
        "Bayesian network",
    ]
    user.click(reader.keep)
    qtbot.keyClick(part.table, Qt.Key_Down)
    assert reader.grow.isVisible()
    qtbot.keyClick(part.plot, Qt.Key_Right)
    viewer = reader.direct_tree
    assert viewer.isVisible()
    assert "The label says:" in viewer.view.scene.story(viewer.tree.root.id)
    assert viewer.tree.root.id == 1
    viewer.saving.save_as(tmp_path / "tree.svg")
    zoom = viewer.view.zoom
    qtbot.keyClick(viewer.view, Qt.Key_Minus, Qt.ControlModifier)
    assert viewer.view.zoom < zoom
    for key in (Qt.Key_Down, Qt.Key_Space):
        qtbot.keyClick(viewer.view, key)
    assert len(viewer.view.arrangement.nodes) == 1
    user.click(reader.form.buttons[1])
    assert sum(int(row[2].split()[-1]) for row in listed(reader)) == 450
    user.click(reader.keep)
    qtbot.mouseClick(
        part.plot, Qt.LeftButton, pos=part.plot.plan.points[Contender.PERCEPTRON].toPoint()
    )
    assert "a & 年齢 ≤ 40" in [row[0] for row in listed(reader)]
    user.click(reader.keep)
    user.click_cell(part.table, BAYES, 2)
    user.pick(reader.label, "<15.75")
    assert {bar.label: bar.end for bar in reader.bars.chart.bars}["home is rented"] > 0
    user.click(reader.keep)

    kept = user.document.presenter.presentation.charts
    assert len({chart.title for chart in kept}) == 5
    assert "may have been trained" in kept[0].sentence
    part.plot.saving.save_as(tmp_path / "plot.svg")
    user.wait()
    assert "Naive Bayes" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert "&lt;15.75" in (tmp_path / "tree.svg").read_text(encoding="utf-8")


def test_it_fits_once_only_in_view_and_again_after_a_change(user, fits):
    user.press("grow")
    assert not fits
    part = comparing(user)
    user.turn_to("Tree")
    user.document.show(user.document.timeline.points[0])
    assert user.document.state(ComparisonState).scored is None
    comparing(user)
    assert (len(fits), user.read(part.table, TREE)[1]) == (1, "0 conditions")

    user.document.choose_label(None)
    user.wait()
    assert user.read(part.table, MODEL)[2] == "100% by definition"
    assert "fitted to the model's answers" in part.notes.text()
    assert not part.caution.isVisible()
    user.document.choose_label("outcome")
    user.wait()
    user.document.aim(edges=(0.5,))
    user.wait()
    assert user.read(part.table, TREE)[1] == "out of date"
    assert "A score band is neither correct nor wrong" in part.notes.text()


def test_a_network_trained_here_has_a_size_and_no_caution_and_cancel_holds(launch):
    user = launch("--sample", "iris")
    user.document.turn_to("Further/Readable models")
    user.document.cancel()
    user.wait()
    part = user.page("Readable models")
    assert part.status.words.text() == "The comparison was cancelled."
    user.click(part.status.again)
    network = user.document.inputs.model.network.pipeline[-1]
    weights = sum(each.size for each in (*network.coefs_, *network.intercepts_))
    assert user.read(part.table, MODEL)[1] == f"{weights:,} weights"
    assert not part.caution.isVisible()
    user.click_cell(part.table, PERCEPTRON, 0)
    user.pick(part.reader.label, "setosa")
    assert {row[0] for row in listed(part.reader)} == {"setosa"}


def test_the_caution_knows_of_a_second_table(user, files, tmp_path):
    pd.read_csv(files.table).head(100).to_csv(tmp_path / "later.csv", index=False)
    user.document.hold_back(tmp_path / "later.csv")
    user.wait()
    part = comparing(user)
    assert user.read(part.table, MODEL)[3] == "100"
    assert "trained on the rows of later.csv" in part.caution.text()
