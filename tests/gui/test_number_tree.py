"""A tree of numbers on the Tree step: its leaves, curve, inspector, rules and pictures."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QGuiApplication
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.gui.drawn import svg_texts
from tests.gui.steering import select
from trepan import TrepanRegressor
from trepan.evaluation.curves import suggested
from trepan.evaluation.number_fidelity import NumberTally
from trepan.study.presentation import Direction, PictureOptions
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.edits import UseTest
from trepan.tree.names import Quantity
from trepan.tree.routing import leaf_ids, predict
from trepan_gui.canvas.pictures import picture_file, tree_diagram
from trepan_gui.features.inspector.dialogs import SplitOnDialog
from trepan_gui.features.tree.actions import RenamingDialog
from trepan_gui.kit.class_colours import ColourScale, colour_scale

_RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {"area": _RANDOM.integers(20, 200, 400), "home": _RANDOM.choice(["flat", "house"], 400)}
)


def price(rows):
    return 10.0 * rows["area"] + 700 * (rows["home"] == "house") - 600


PAID = price(ROWS) + _RANDOM.normal(0, 30, 400)


@pytest.fixture
def user(launch, tmp_path):
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    model = make_pipeline(encoder, LinearRegression()).fit(ROWS, price(ROWS))
    joblib.dump(model, tmp_path / "price.joblib")
    ROWS.assign(paid=PAID).to_csv(tmp_path / "homes.csv", index=False)
    user = launch("price.joblib", "homes.csv", "--trust", "--label", "paid")
    for _ in range(3):
        user.press("step")
    return user


def test_leaves_give_their_mean_spread_and_observed_mean_on_one_scale(user):
    result, table = user.document.result, user.document.inputs.table
    tree, number = result.tree, result.tree.names.of_number
    used, held_back = ROWS.iloc[table.used], ROWS.iloc[table.held_back]
    drawn = " ".join(svg_texts(picture_file(result, ".svg", 1)[0]))
    on_slide = [
        run.text for box in tree_diagram(result, 900, 420).boxes for r in box.lines for run in r
    ]
    page = user.turn_to("Rules")
    user.click(page.copy)
    titles, *lines = (line.split("\t") for line in QGuiApplication.clipboard().text().splitlines())
    assert len(lines) > 2
    for row, line in zip(result.rules.rows, lines, strict=True):
        own, seen = (rows[leaf_ids(tree, rows) == row.leaf] for rows in (used, held_back))
        spread, error = (np.sqrt(((price(rows) - row.answer) ** 2).mean()) for rows in (own, seen))
        observed = PAID[seen.index].mean()
        assert row.figures["Observed"] == f"{number(observed)} on {len(seen)} rows"
        assert any(text.endswith(number(row.answer)) for text in on_slide)
        assert all(text in drawn for text in (row.title, number(spread), number(observed)))
        copied = [float(cell) for cell in (*line[3:5], *line[-4:])]
        wanted = [row.answer, spread, error, len(seen), observed, len(seen)]
        assert copied == pytest.approx(wanted, rel=1e-3)
    assert titles[3:5] == ["paid", "Give or take"]
    assert not page.rated.isVisible()
    page.grid.sort_by(2)
    means = [row.answer for row in page.grid.rules]
    assert means in (sorted(means), sorted(means, reverse=True))

    scale = colour_scale(tree)
    assert scale == pytest.approx(price(used).quantile([0.02, 0.98]).tolist(), abs=60)
    assert f"paid: ≤ {number(scale.low)}" in drawn
    sideways = replace(result.presentation, picture=PictureOptions(direction=Direction.RIGHT))
    cells = svg_texts(picture_file(replace(result, presentation=sideways), ".svg", 1)[0])
    assert {"paid", "Give or take", *map(number, means)} <= set(cells)
    user.document.show_neighbour(-2)
    assert user.document.result.tree.size < tree.size
    assert colour_scale(user.document.result.tree) == scale

    user.command("rename").trigger()
    dialog = user.dialog(RenamingDialog)
    assert dialog.list.view.model().rowCount() == len(table.columns) + 1
    dialog.list.view.edited.emit(0, "Asking price")
    dialog.rename.click()
    user.wait()
    assert b"Asking price" in picture_file(user.document.result, ".svg", 1)[0]
    assert user.document.names.quantity.name == "Asking price"


def test_the_inspector_charts_the_mean_and_foretells_the_typical_error(user):
    user.document.edit(UseTest(1, MOfN(1, (Condition("area", Comparison.AT_MOST, 110.0),))))
    user.wait()
    used = ROWS.iloc[user.document.inputs.table.used]
    (card,) = select(user, user.tree.root).conditions.cards.shown
    bins = card.chart.bins
    means = price(used).groupby(pd.cut(used["area"], bins.edges), observed=True).mean()
    assert [each.mean for each in bins.counts if sum(each)] == pytest.approx([*means], abs=0.5)
    assert ", mean " in card.chart.tip_at(QPointF(100, 20))
    assert not card.chart.grab().isNull()

    def error():
        return np.sqrt(((predict(user.tree, used).astype(float) - price(used)) ** 2).mean())

    before = error()
    user.type(card.editor.field, "60")
    promised = card.editor.cost.text()
    user.click(card.editor.apply)
    assert f"would go from {before:.0f} to about " in promised
    assert float(promised.split()[-1][:-1]) == pytest.approx(error(), rel=0.01)
    assert error() > 1.1 * before

    user.click(user.inspector.split_on)
    dialog = user.dialog(SplitOnDialog)
    user.wait(dialog.apply.isEnabled)
    promised = user.read(dialog.list, 0)[-1]
    user.click(dialog.apply)
    assert promised == f"{error():.0f}"

    # The panel leaves the curve's key too little room beside its title.
    assert user.curve.title.text() == "Variation explained by size"
    assert user.curve.key_below.isVisible()
    assert user.curve.key_below.keys[-1].text == "95% interval"

    result, leaf = user.document.result, user.tree.root.leaves[0]
    leaves = {**result.point.fidelity.leaves, leaf.id: NumberTally()}
    point = replace(result.point, fidelity=replace(result.point.fidelity, leaves=leaves))
    untested, summary = replace(result, point=point), user.inspector.summary
    summary.show_node(untested, leaf)
    assert untested.rules.by_leaf[leaf.id].weak
    assert summary.agreement.text().endswith(f"give or take {leaf.spread:.0f}.")


def test_the_scale_grows_lighter_all_the_way_so_that_it_reads_in_grey():
    scale = ColourScale(-5, 5)
    colours = [QColor(scale.colour(number)) for number in range(-5, 6)]
    greys = [0.299 * each.red() + 0.587 * each.green() + 0.114 * each.blue() for each in colours]
    assert greys == sorted(greys)
    assert scale.colour(99) == scale.colour(5)


def test_a_rare_amount_still_has_a_scale():
    quantity = Quantity.of(np.array([0.0] * 199 + [8.0]))
    assert (quantity.low, quantity.high) == (0, 8)


def test_a_regressor_is_drawn_in_a_notebook(qapp):
    regressor = TrepanRegressor(price, min_sample=50, max_feature_references=2, random_state=0)
    picture = regressor.fit(ROWS)._repr_mimebundle_()["image/svg+xml"]
    texts = svg_texts(picture.encode())
    for mean in set(regressor.predict(ROWS)):
        assert f"Prediction: {mean:,.0f}".replace("-", "−") in texts

    # The first tree's mean, which made-up rows move, can explain a little less than nothing.
    first = replace(regressor._snapshot, is_suggested=False, estimated_fidelity=-0.01)
    assert suggested([first]) is first
