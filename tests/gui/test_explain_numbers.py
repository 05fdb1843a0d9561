"""The Columns, One row and Groups pages, for a number and for a column of answers."""

import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QComboBox
from sklearn.linear_model import LinearRegression

from tests.gui.test_explain_tab import said, turn_to, type_cell
from trepan import open_project
from trepan_gui.features.explain.state import Method


@pytest.fixture
def flats():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"area": random.integers(30, 130, 400), "lift": random.integers(0, 2, 400)})
    return rows.assign(price=3000.0 * rows["area"] + 20_000 * rows["lift"])


def test_a_price_is_explained_in_its_own_units_and_kept(launch, flats, tmp_path):
    table, model = tmp_path / "flats.csv", tmp_path / "price.joblib"
    joblib.dump(LinearRegression().fit(flats[["area", "lift"]], flats["price"]), model)
    flats.assign(price=flats["price"] - 5000 * flats["lift"]).to_csv(table, index=False)
    user = launch(model, table, "--trust", "--label", "price")
    user.press("grow")
    columns = turn_to(user, "Explain/Columns")
    assert columns.title.text() == 'The model leans most on "area" and "lift"'
    assert not columns.label.isVisible()
    for area, price, _ in columns.dependence.chart.curves.points:
        assert price == pytest.approx(3000 * area + 20_000 * flats["lift"].mean())
    user.click(columns.dependence.keep)

    row = turn_to(user, "One row")
    user.enter(row.number, "1")
    user.wait()
    type_cell(user, row.cells, 0, str(flats["area"][0] + 10))
    changed = f"{flats['price'][0] + 30_000:,.0f}"
    assert row.title.text().startswith(f"Row 1, changed: the model gives {changed}, up 30,000")
    assert row.cards[Method.SHAPLEY].chart.bars[-1].figure == changed
    assert row.cards[Method.LIME].isVisible()
    assert not row.cards[Method.ANCHOR].isVisible()
    assert not row.changes.isVisible()

    groups = turn_to(user, "Groups")
    user.pick(groups.column, "lift")
    means, moves, _, errors, *_ = (card.chart for card in groups.cards.shown)
    held_back = flats.iloc[user.document.inputs.table.held_back]
    assert [b.end for b in means.bars] == pytest.approx(held_back.groupby("lift")["price"].mean())
    assert [bar.end for bar in moves.bars] == pytest.approx([20_000, 20_000])
    assert [bar.end for bar in errors.bars] == pytest.approx([0, 5000], abs=1e-6)

    user.document.save(tmp_path / "flats.trepan")
    user.wait()
    assert open_project(tmp_path / "flats.trepan").result.presentation.charts == (
        columns.dependence.chart,
    )


def test_recorded_answers_are_compared_by_group_and_never_asked(launch, flats, tmp_path):
    flats = flats.assign(price=flats["price"].mask(flats.index < 9), sold=flats.index % 2)
    flats.to_csv(tmp_path / "flats.csv", index=False)
    user = launch(tmp_path / "flats.csv", "--answers", "price", "--label", "sold")
    for title in ("Explain/Columns", "One row"):
        page = turn_to(user, title)
        assert "a column of answers cannot be" in page.about.text()
        assert not any(each.isVisible() for each in page.findChildren(QComboBox))
    user.press("grow")
    turn_to(user, "One row")
    for number, words in ((1, "has no answer"), (20, f"gives {flats['price'][19]:,.0f}")):
        user.enter(page.number, str(number))
        user.wait()
        assert page.title.text().startswith(f"Row {number}: the record {words}")
        assert [part for part, _ in page.summary.chart.listing.rows] == ["Path in the tree"]
    groups = turn_to(user, "Groups")
    user.pick(groups.column, "lift")
    assert groups.title.text().startswith("The record gives on average")
    means, flips, stand_ins, *_ = groups.cards.shown
    held_back = flats.iloc[user.document.inputs.table.held_back]
    expected = held_back.groupby("lift")["price"].mean()
    assert [bar.end for bar in means.chart.bars] == pytest.approx(expected)
    assert "model" not in said(means)
    assert "no model to ask" in said(flips)
    assert not stand_ins.chart.bars
