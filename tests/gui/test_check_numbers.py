"""Check, Segments and the scored rows for a number, against figures worked out from the table."""

from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from trepan.tree.routing import leaf_ids, predict
from trepan_gui.kit.cells import width_of


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"size": random.lognormal(4, 0.5, 400), "age": random.uniform(0, 50, 400)})
    rows = rows.round(2).assign(price=lambda t: 3 * t["size"] - t.age + random.normal(0, 30, 400))
    model = LinearRegression().fit(rows[["size", "age"]], rows.price)
    joblib.dump(model, "price.joblib")
    rows.to_csv("homes.csv", index=False)
    return rows.assign(model=model.predict(rows[["size", "age"]]))


@pytest.fixture
def user(launch, rows):
    user = launch(
        "price.joblib", "homes.csv", "--trust", "--as-is", "--label", "price", "--conditions", 3
    )
    user.document.choose("min_sample", 50)
    user.press("grow")
    rows["tree"], rows["leaf"] = predict(user.tree, rows), leaf_ids(user.tree, rows)
    rows["error"] = rows.tree - rows.model
    return user


def lines(user, grid):
    return [user.read(grid, row) for row in range(grid.model().rowCount())]


def number(text):
    return float(text.replace("−", "-"))


def test_agreement_lists_the_largest_errors_and_lights_their_paths(user, rows, qtbot):
    page, document = user.turn_to("Agreement"), user.document
    held = rows.iloc[document.inputs.table.held_back].sort_values("error", key=lambda e: -abs(e))
    assert page.title.text().startswith(f"Typically {np.sqrt((held.error**2).mean()):.1f} (")
    assert not page.matrix.isVisible()
    explained = [r2_score(held.price, held[who]) for who in ("model", "tree")]
    assert [bar.share.value for bar in page.accuracy.bars.bars] == pytest.approx(explained)

    listed = lines(user, page.rows.grid)
    assert [int(line[0]) - 1 for line in listed] == held.index.tolist()
    figures = np.array([[*map(number, line[1:5])] for line in listed])
    assert figures == pytest.approx(held[["model", "tree", "error", "leaf"]].to_numpy(), abs=0.06)
    leaves = held.groupby("leaf")
    errors = leaves.error.agg(lambda e: np.sqrt((e**2).mean())).sort_values(ascending=False)
    assert page.leaves.ids == errors.index.tolist()
    shown = [number(line[3]) for line in lines(user, page.leaves)]
    assert shown == pytest.approx(errors.tolist(), abs=0.06)
    marks = np.c_[leaves.tree.first(), leaves.model.mean(), leaves.model.std(ddof=0)]
    assert np.array(sorted(page.plot.leaves)) == pytest.approx(marks[marks[:, 0].argsort()])

    user.click_cell(page.leaves, 1, 0)
    in_leaf = held[held.leaf == errors.index[1]]
    assert [int(line[0]) - 1 for line in lines(user, page.rows.grid)] == in_leaf.index.tolist()
    user.click_cell(page.rows.grid, 0, 1)
    assert page.rows.row_title.text().startswith(f"Row {in_leaf.index[0] + 1}: the model gives")
    assert list(document.result.lit_path)[-1] == errors.index[1]
    user.pick(page.rows.which, "All leaves: 100 rows")
    assert page.leaves.selected_row is None

    highest, (x, y) = held.loc[held.model.idxmax()], page.plot.scales(page.plot.size())
    dot = QPoint(round(x(highest.tree)), round(y(highest.model)))
    qtbot.mouseClick(page.plot, Qt.LeftButton, pos=dot)
    assert page.rows.grid.selected_row == held.index.get_loc(highest.name)
    page.plot.saving.save_as(Path("plot.svg"))
    user.wait()
    assert "Model against tree" in Path("plot.svg").read_text(encoding="utf-8")

    grid = page.leaves
    cells = ((at, grid.cells.cell(row, at)) for row in range(len(errors)) for at in range(4))
    assert all(width_of(cell, grid.fontMetrics()) <= grid.columnWidth(at) for at, cell in cells)

    before = lines(user, page.leaves), page.plot.leaves
    bare = document.timeline.mapped(None, lambda point: replace(point, state=None))
    document._growing.take_up(bare, bare.points[document.timeline.points.index(document.shown)])
    document.announce()
    assert (lines(user, page.leaves), page.plot.leaves) == before
    assert page.plot.item_at(dot) is None
    assert not page.rows.grid.isVisible()


def test_only_pages_with_a_meaning_are_offered_and_they_work(user, rows):
    document = user.document
    assert not user.offers("Readable models")
    assert not user.offers("Network")
    document.presenter.select(user.tree.root.leaves[0].id)
    assert user.inspector.isVisible()
    assert not any(section.isVisible() for section in user.inspector.leaf_sections)

    page = user.turn_to("Stability")
    user.pick(page.seeds, "2")
    user.click(page.start)
    assert page.title.text().startswith("Variation explained under 2 other seeds: ")
    held = rows.iloc[document.inputs.table.held_back]
    assert page.spread.bars[0].share.value == pytest.approx(r2_score(held.model, held.tree))

    page = user.turn_to("Segments")
    user.wait(lambda: page._state.measuring.answer is not None)
    means = held.model.groupby(page._state.finding.answer.held_back).mean()
    assert [bar.end for bar in page.profiles.answers.chart.bars] == pytest.approx(means.tolist())

    document.save(Path("scored.csv"))
    user.wait()
    scored, added = pd.read_csv("scored.csv"), ["model", "tree", "leaf"]
    assert scored.columns.tolist() == ["size", "age", "price", *added]
    assert scored[added].to_numpy() == pytest.approx(rows[added].to_numpy())


def test_readable_classifiers_learn_the_bands_of_the_label(launch, rows):
    words = ("--trust", "--as-is", "--label", "price", "--cut-off", 150)
    user = launch("price.joblib", "homes.csv", *words)
    page = user.turn_to("Readable models")
    user.wait()
    held = rows.iloc[user.document.inputs.table.held_back]
    assert page._state.scored.by_label
    model, *others = page._state.scored.found.entries
    assert model.share.count == ((held.model > 150) == (held.price > 150)).sum()
    assert min(each.share.value for each in others) > 0.7


@pytest.mark.parametrize("column", ["model", "decision"])
def test_recorded_answers_are_checked_as_a_record(launch, rows, column):
    rows["decision"] = (rows.model > 150).astype("Int64")
    rows.loc[:4, column] = None
    rows[["size", "age", column]].to_csv("decided.csv", index=False)
    user = launch("decided.csv", "--answers", column, "--conditions", 2)
    user.press("grow")
    page = user.turn_to("Agreement")
    assert "the record" in page.title.text()
    assert page.rows.grid.cells.titles[:3] == ["Row", "Record", "Tree"]
    assert not user.offers("Stability")
    assert not user.offers("Readable models")
    assert "needs a model that can be asked" in user.command("check_stability").toolTip()

    user.document.save(Path("scored.csv"))
    user.wait()
    scored = pd.read_csv("scored.csv")
    assert scored.model.tolist() == pytest.approx(rows[column].astype(float).tolist(), nan_ok=True)
    assert scored.leaf.tolist() == leaf_ids(user.tree, rows).tolist()
