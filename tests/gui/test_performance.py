"""The Performance page."""

import joblib
import pandas as pd
from PySide6.QtCore import QPoint, Qt
from sklearn.naive_bayes import GaussianNB

from trepan.evaluation.shares import share_text
from trepan_gui.kit.chart_view import plot_scales


def test_a_cut_off_is_dragged_and_then_explained(launch, files, qtbot, tmp_path):
    rows = pd.read_csv(files.table)
    joblib.dump(GaussianNB().fit(rows[["age", "debt"]], rows.outcome), tmp_path / "m.joblib")
    user = launch(tmp_path / "m.joblib", files.table, "--trust", "--conditions", "2")
    page, document = user.turn_to("Performance"), user.document
    assert "needs a label" in page.about.text()
    assert not page.explain.isVisible()
    document.choose_label(document.inputs.label_proposal.column)
    user.wait(lambda: "Gini" in page.title.text())

    card = page.cards[1]
    x, _ = plot_scales(card.chart, card.chart.plot, card.view.width())
    qtbot.mouseClick(card.view, Qt.MouseButton.LeftButton, pos=QPoint(round(x(0.4)), 100))
    dragged = page.found.below.rows
    assert 0.38 < dragged.value < 0.42
    assert f"{share_text(dragged)}, which would be approved" in card.status.words.text()
    qtbot.keyClick(card.view, Qt.Key.Key_Right)
    assert dragged.count < page.found.below.rows.count < dragged.count + 10
    user.pick(page.approved, "Above the cut-off")
    assert f"{share_text(page.found.above.rows)}, which would" in card.status.words.text()

    cut_off, below = page.found.cut_off, page.found.below.rows
    user.click(page.explain)
    user.wait(lambda: bool(document.timeline and document.timeline.finished))
    model = document.live.model
    assert (model.target.edges, model.scored_class) == ((cut_off,), "risky")
    assert (document.live.held_back.model_answers == model.classes[0]).sum() == below.count
    user.turn_to("Performance")
    user.wait(lambda: bool(page.found))
    assert page.found.tree.gini.value > 0
