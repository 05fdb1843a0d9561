"""From Groups to a fairer network, and on to its tree, its project and its file."""

import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from trepan import open_project
from trepan.explain.results import Group
from trepan.readable import remedies
from trepan.study.fairness import FairerNetworks, ScoredModel
from trepan.study.request import Request
from trepan.tree.columns import Column, Kind
from trepan.tree.names import Names


@pytest.fixture
def hiring(tmp_path, monkeypatch):
    monkeypatch.setattr(remedies, "STEPS", 200)
    random, count = np.random.default_rng(0), 1200
    sex = random.choice(["f", "m"], count)
    rows = pd.DataFrame({"sex": sex, "skill": random.integers(12, size=count)})
    rows["pay"] = random.integers(8, size=count) + 5 * (sex == "m")
    rows["hired"] = np.where(rows.skill + rows.pay + random.normal(size=count) > 12, "yes", "no")
    rows.to_csv(tmp_path / "hiring.csv", index=False)
    model = "def predict(f):\n    return (f.skill + f.pay > 12).map({True: 'yes', False: 'no'})\n"
    (tmp_path / "model.py").write_text(model)
    return tmp_path / "model.py", tmp_path / "hiring.csv", "--trust", "--conditions", 3


def trained(user, favourable="yes"):
    groups = user.turn_to("Groups")
    assert not groups.mend.isEnabled()
    user.pick(groups.column, "sex")
    user.pick(groups.label, favourable)
    user.click(groups.mend)
    assert user.document.page == "Check/Fairer network"
    return user.page("Fairer network")


def test_a_point_becomes_the_second_model_and_a_file(launch, hiring, tmp_path):
    user = launch(*hiring, "--label", "hired")
    page = trained(user)
    trade_off, errors, before, after = (card.chart for card in page.cards)
    names, ratios = zip(
        *((row[0], float(row[1][:4])) for row in trade_off.listing.rows), strict=True
    )
    assert names[:2] == ("model.py", "Column left out")
    assert max(ratios[:2]) < 0.55 < 0.75 < ratios[names.index("Strength 1")]
    assert "one meaning of fair" in page.about.text()
    assert {row[0] for row in errors.listing.rows} == {"sex is f", "sex is m"}
    gaps = [np.abs(np.subtract(*(s.points for s in c.plot.series))).max() for c in (before, after)]
    assert gaps[1] < gaps[0] / 2

    user.qtbot.keyClick(page.cards[0].view, Qt.Key_Left)
    assert page.title.text().startswith("Strength 0.3 takes the ratio")
    user.click(page.save)
    user.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit").setText(
        str(tmp_path / "n.joblib")
    )
    user.dialog(QFileDialog).accept()
    user.wait()
    assert b"trepan" not in (tmp_path / "n.joblib").read_bytes()

    user.click(page.compare)
    user.click(user.page("Second model").grow)
    assert "no → yes" in user.tree.classes
    rows, second = pd.read_csv(hiring[1]), user.document.inputs.against.model
    assert (joblib.load(tmp_path / "n.joblib").predict(rows) == second.model.predict(rows)).all()
    user.document.save(tmp_path / "work.trepan")
    user.wait()
    again = launch(tmp_path / "work.trepan", "--trust")
    assert again.document.live.model.second.name == "Fairer network (sex: uniformity 0.3)"


def test_as_the_model_it_keeps_its_held_back_rows_and_is_never_retrained_plain(
    launch, hiring, tmp_path
):
    user = launch(*hiring, "--label", "hired")
    document, page = user.document, trained(user)
    held_back, finding = document.inputs.table.held_back, page.title.text()
    user.click(page.explain)
    user.press("grow")
    assert user.turn_to("Fairer network").title.text() == finding
    assert not page.explain.isEnabled()
    document.save(tmp_path / "work.trepan")
    user.wait()
    with open_project(tmp_path / "work.trepan") as study:
        assert min(each.value for each in study.groups("sex", "yes").ratios.values()) > 0.75
    again = launch(tmp_path / "work.trepan").document
    assert again.inputs.model.name == "Fairer network (sex: uniformity 1)"
    assert (again.inputs.table.held_back == held_back).all()

    document.change_column(Column("skill", Kind.CATEGORY))
    user.wait()
    assert document.inputs.model is None
    assert "has been removed" in user.window.activity.text.text()


def test_explaining_it_keeps_the_favourable_answer_and_leaves_no_second_model(launch, hiring):
    hiring[0].write_text("def predict(f):\n    return (f.skill + f.pay > 12) * 1\n")
    rows = pd.read_csv(hiring[1])
    rows.replace({"hired": {"no": "p", "yes": "q"}}).to_csv(hiring[1], index=False)
    user = launch(*hiring, "--label", "hired")
    page = trained(user, "1")
    finding = page.title.text()
    user.click(page.compare)
    user.click(user.turn_to("Fairer network").explain)
    assert user.document.inputs.explained.is_fairer
    assert user.turn_to("Fairer network").title.text() == finding


def test_as_the_second_model_it_is_removed_with_its_table(launch, hiring, files):
    user = launch(*hiring, "--label", "hired")
    user.click(trained(user).compare)
    user.document.remove_model()
    user.document.open(Request(table=files.table, label="outcome"))
    user.wait()
    assert user.document.inputs.model.name == "Network for outcome"
    assert user.document.inputs.against is None


@pytest.mark.parametrize(
    ("approved", "ending"),
    [(50, "no fairer"), (55, "may be chance"), (80, "for 15.0 points of accuracy")],
)
def test_a_gain_within_the_models_interval_is_not_sold(approved, ending):
    place = np.arange(200)
    halves = [(Group((), ()), rows) for rows in (place < 100, place >= 100)]
    own, network = (
        ScoredModel("It", (place < first) | (place >= 120), {}) for first in (50, approved)
    )
    found = FairerNetworks(None, "", own, (network,), own.answers, {"sex": halves}, {}, "")
    assert found.finding(network, True, Names()).endswith(ending)
    lavish = ScoredModel("It", place >= 0, {})
    assert found.finding(lavish, True, Names()).endswith("by giving everyone one answer")
    sentence = found.charts(network, True, Names())[0].sentence
    assert f"65.0% of all rows get before, and {(approved + 80) / 2}% after" in sentence
    assert ("behind before any remedy" in sentence) == (approved == 80)


def test_without_a_label_or_after_cancel_it_says_so(launch, hiring):
    user = launch(*hiring)
    page = trained(user)
    assert "learns from the label" in page.status.words.text()
    user.pick(user.inputs.label, "hired")
    user.click(page.train, wait=False)
    user.click(page.status.again)
    assert not page.cards[0].isVisible()
    assert page.train.isEnabled()
