"""The matching, the check on real rows, and the choice of what to explain."""

import re

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from sklearn.linear_model import LinearRegression

from trepan_gui.app.main import main
from trepan_gui.document.problems import Place

SCORES = """
import numpy as np
COLUMNS, CLASSES = ["age", "debt"], ["good", "bad"]
def predict_proba(frame):
    bad = (frame["debt"].to_numpy() + 0.5) / 25
    return np.column_stack([1 - bad, bad])
def predict(frame):
    return ["good"] * len(frame)
"""


@pytest.fixture
def nameless(files, tmp_path):
    """Takes debt and then age, by position, and answers 1 for a debt above 5."""
    rows = pd.read_csv(files.table)
    data = lightgbm.Dataset(rows[["debt", "age"]].to_numpy(float), (rows.debt > 5) * 1)
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1, "learning_rate": 1}
    lightgbm.train(settings, data, 3).save_model(tmp_path / "booster.txt")
    rows.assign(outcome=np.where(rows.debt > 5, "<late>", "on time")).to_csv("t.csv", index=False)
    return tmp_path / "booster.txt", tmp_path / "t.csv"


@pytest.fixture
def scoring(launch, files, tmp_path):
    (tmp_path / "scores.py").write_text(SCORES)
    return launch(tmp_path / "scores.py", files.table, "--trust")


def shares(bars):
    return {bar.name: bar.share.count for bar in bars.bars}


def test_the_matching_the_check_and_the_warnings_come_before_grow(launch, files, tmp_path):
    rows = pd.read_csv(files.table)
    rows.iloc[:, ::-1].to_csv(tmp_path / "reversed.csv", index=False)
    user = launch(files.model, tmp_path / "reversed.csv", "--trust")
    page = user.page("Model")
    assert page.isVisible()
    assert [user.read(page.preparation.grid, at)[:2] for at in range(2)] == [
        ["age"] * 2,
        ["debt"] * 2,
    ]
    assert shares(page.check.bars) == rows.outcome.value_counts().to_dict()
    assert not page.warnings.isVisible()

    user.press("step")
    user.pick(user.inputs.label, "outcome")
    assert "Correct on 100% of 600 rows" in page.check.accuracy.text()
    assert not user.stale
    user.pick(user.inputs.label, "home")
    user.click(user.inputs.warnings)
    assert page.warnings.isVisible()
    assert "the right label" in page.warnings.text()


def test_a_matching_by_position_is_completed_changed_and_named(launch, nameless):
    user = launch(*nameless, "--label", "outcome", "--as-is")
    page, grid = user.page("Model"), user.page("Model").preparation.grid
    assert "takes 2 columns" in page.notice.sentence.text()
    assert "preparation" in user.window.commands.grow.toolTip()
    user.choose_in_cell(grid, 0, 1, "age")
    user.choose_in_cell(grid, 1, 1, "debt")
    assert [user.read(grid, at)[1] for at in range(2)] == ["age", "debt"]
    assert "not getting the numbers" in page.decision.doubts.text()

    user.choose_in_cell(grid, 0, 1, "debt")
    assert [user.read(grid, at)[1] for at in range(2)] == ["debt", "age"]
    assert "Correct on 100%" in page.check.accuracy.text()
    user.click(page.check.suggest)
    assert [field.text() for field in page.check.names] == ["on time", "<late>"]
    assert "Correct on 100%" in page.check.accuracy.text()
    user.press("step")
    assert set(user.tree.classes) == {"on time", "<late>"}
    assert [(c.column, c.value) for c in user.conditions] == [("debt", 5)]

    user.turn_to("Model")
    user.enter(page.check.names[0], "<late>")
    assert "Two classes" in page.check.fault.text()
    user.enter(page.check.names[0], "paid")
    assert user.stale
    user.press("step")
    assert set(user.tree.classes) == {"paid", "<late>"}


def test_a_column_that_the_model_misses_can_be_chosen(launch, files, tmp_path):
    pd.read_csv(files.table).rename(columns={"age": "R&D"}).to_csv("renamed.csv", index=False)
    user = launch(files.model, "renamed.csv", "--trust", "--label", "outcome", "--as-is")
    page = user.page("Model")
    assert 'needs a column "age"' in page.notice.sentence.text()
    user.choose_in_cell(page.preparation.grid, 0, 1, "R&&D")
    assert "Correct on 100%" in page.check.accuracy.text()
    user.click(page.preparation.reset)
    assert user.document.inputs.model is None
    assert 'needs a column "age"' in page.decision.doubts.text()
    assert user.read(page.preparation.grid, 0)[:2] == ["age", "R&D"]


def test_a_model_that_does_not_fit_leaves_the_one_that_does(launch, files, script, tmp_path):
    user = launch(script(), files.table, "--trust")
    loaded = user.document.inputs
    wide = lightgbm.Dataset(np.random.default_rng(0).random((50, 40)), np.arange(50) % 2)
    lightgbm.train({"objective": "binary", "verbose": -1}, wide, 1).save_model("wide.txt")
    user.choose_file("open_model", tmp_path / "wide.txt")
    assert "takes 40 columns" in user.problem(Place.MODEL)
    assert user.document.inputs is loaded
    assert not user.page("Model").target.way.buttons[1].isEnabled()
    assert "probabilities" in user.page("Model").target.way.buttons[1].toolTip()


def test_a_cut_off_is_placed_on_the_histogram_and_explained(scoring, files):
    user, card = scoring, scoring.page("Model").target
    assert "explain a probability cut-off" in user.page("Model").warnings.text()
    assert card.scored.currentText() == "bad"
    where = QPoint(round(card.histogram.x_scale(card.histogram.width())(0.2)), 80)
    user.qtbot.mouseClick(card.histogram, Qt.LeftButton, pos=where)
    user.wait()
    assert (card.cut_offs.text(), card.way.buttons[1].isChecked()) == ("20", True)
    assert shares(card.bars)["bad: above 20%"] == (pd.read_csv(files.table).debt > 4).sum()
    user.press("step")
    assert [(c.column, c.value) for c in user.conditions] == [("debt", 4)]

    user.turn_to("Model")
    for _ in range(4):
        user.qtbot.keyClick(card.histogram, Qt.Key_Right)
    user.wait()
    assert "what to explain changed" in user.stale
    user.press("step")
    assert set(user.tree.classes) == {"bad: up to 24%", "bad: above 24%"}


def test_a_probability_is_explained_as_a_number(scoring, launch, files, tmp_path):
    user, card = scoring, scoring.page("Model").target
    user.click(card.way.buttons[3])
    user.press("step")
    assert user.document.inputs.model.quantity.name == 'Probability of "bad"'
    assert all(0 < mean < 0.5 for mean in user.tree.classes)

    words = "--trust", "--probability", "--outcome", "good"
    user = launch(tmp_path / "scores.py", files.table, *words)
    user.wait()
    card = user.page("Model").target
    assert (card.scored.currentText(), card.way.buttons[3].isChecked()) == ("good", True)


def test_a_number_is_checked_and_cut_into_bands(launch, files, tmp_path):
    rows = pd.read_csv(files.table)
    rows["cost"] = 20_000 * rows.debt - 50_000 + np.random.default_rng(0).normal(0, 9e3, len(rows))
    rows.to_csv("costs.csv", index=False)
    joblib.dump(LinearRegression().fit(rows[["age", "debt"]], rows.cost), "costs.joblib")
    user = launch(tmp_path / "costs.joblib", tmp_path / "costs.csv", "--trust", "--label", "cost")
    page = user.page("Model")
    card = page.target
    assert re.search(r'explains 9\d\.\d% of the variation in "cost"', page.title.text())
    assert len(page.check.plot.rows[0]) == len(rows)
    assert not card.way.buttons[3].isVisible()

    user.click(card.way.buttons[2])
    assert [edge % 10_000 for edge in user.document.inputs.target.edges] == [0, 0]
    user.enter(card.cut_offs, "1,500")
    assert "1500 or 1.5" in card.fault.text()
    user.enter(card.cut_offs, "-20 000; 100,000")
    where = QPoint(round(card.histogram.x_scale(card.histogram.width())(80_000)), 80)
    user.qtbot.mouseClick(card.histogram, Qt.LeftButton, pos=where)
    user.wait()
    assert card.cut_offs.text() == "−20000; 80000"
    user.press("step")
    assert "Prediction: −20,000 to 80,000" in user.tree.classes


def test_a_network_for_whole_numbers_can_give_a_number_and_is_stored(launch, files, tmp_path):
    words = [str(files.table), "--label", "debt", "--as-number", "--cut-off", "4"]
    assert main([*words, "--conditions", "1", "--save", "work.trepan"]) == 0
    user = launch(tmp_path / "work.trepan")
    assert user.document.inputs.model.classes == ("debt: up to 4", "debt: above 4")
    page = user.turn_to("Training")
    assert (page.as_number.isVisible(), page.as_number.isChecked()) == (True, True)


def test_score_bands_are_typed_and_taken_back(scoring):
    user, card = scoring, scoring.page("Model").target
    user.click(card.way.buttons[2])
    assert len(user.document.inputs.model.target.edges) == 2
    for bad in ("0", "100", "nan", "low"):
        user.enter(card.cut_offs, bad)
        assert card.fault.isVisible()
    user.enter(card.cut_offs, "28%; 7,5")
    user.press("step")
    assert set(user.tree.classes) == {"bad: up to 7.5%", "bad: 7.5% to 28%", "bad: above 28%"}
    user.turn_to("Model")
    user.click(card.way.buttons[0])
    user.press("step")
    assert user.tree.classes == ("good",)
