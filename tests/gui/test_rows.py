import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from sklearn.linear_model import LinearRegression, LogisticRegression

from trepan.tree.routing import leaf_ids


@pytest.fixture
def rows(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "customer": [f"C-{number}" for number in random.permutation(300)],
            "age": random.integers(18, 80, 300),
            "debt": random.integers(0, 10, 300),
            "Leaf": random.choice(["oak", "ash"], 300),
        }
    )
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return rows


def listed(page):
    model = page.grid.model()
    return [int(model.headerData(at, Qt.Vertical)) - 1 for at in range(model.rowCount())]


def add_filter(user, page, column, comparison, value):
    user.pick(page.filters.column, column)
    user.pick(page.filters.comparison, comparison)
    user.type(page.filters.value, value)
    user.click(page.filters.add)


def click_title(user, page, column):
    header = page.grid.horizontalHeader()
    at = QPoint(header.sectionViewportPosition(column) + 20, 8)
    user.qtbot.mouseClick(header.viewport(), Qt.LeftButton, pos=at)
    user.wait()


def test_a_customer_is_found_sorted_filtered_and_lit(launch, rows, tmp_path):
    inputs = rows[["age", "debt"]]
    model = LogisticRegression(C=0.01).fit(inputs, np.where(rows.debt * 7 > rows.age, "bad", "ok"))
    joblib.dump(model, tmp_path / "risk.joblib")
    user = launch(tmp_path / "risk.joblib", tmp_path / "rows.csv", "--trust")
    user.document.choose("max_feature_references", 2)
    user.press("grow")
    page, scores = user.turn_to("Rows"), model.predict_proba(inputs)[:, 0]
    user.wait()
    titles = ["Model's score", "Model's answer", "Leaf", "customer", "age", "debt", "Leaf (table)"]
    assert page.grid.cells.titles == titles

    page.grid.setFocus()
    user.qtbot.keyClick(page.grid, Qt.Key_F, Qt.ControlModifier)
    assert (user.document.page, page.focusWidget()) == ("Inputs/Rows", page.filters.search)
    user.enter(page.filters.search, "c-12 ")
    (place,), leaves = np.flatnonzero(rows.customer == "C-12"), leaf_ids(user.tree, rows)
    assert (listed(page)[0], page.narrowing.text()) == (place, "11 of the 300 rows match")
    score, answer, leaf, *_ = user.read(page.grid, 0)
    assert (score, answer) == (f"{scores[place]:.1%}", model.predict(inputs)[place])
    assert leaf.startswith(f"{leaves[place]} (")

    assert page.grid.place == place
    user.click(page.show_all)
    click_title(user, page, 0)
    assert listed(page) == np.argsort(-scores, kind="stable").tolist()
    user.click(page.light)
    assert user.document.result.viewing.lit_row.cells.customer.tolist() == ["C-12"]
    user.turn_to("Rows")

    add_filter(user, page, "Model's score", "≥", "8")
    assert "such as 8%" in page.filters.fault.text()
    add_filter(user, page, "Model's score", "≥", "8%")
    add_filter(user, page, "Leaf (table)", "is", "OAK")
    add_filter(user, page, "Leaf", "is not", str(leaves[0]))
    passing = (scores >= 0.08) & (rows.Leaf == "oak")
    assert sorted(listed(page)) == np.flatnonzero(passing & (leaves != leaves[0])).tolist()
    user.click(page.filters.buttons[2])
    node = user.tree.nodes[leaves[scores.argmax()]]
    user.document.presenter.select(node.id)
    user.document.show_rows()
    user.wait()
    assert sorted(listed(page)) == np.flatnonzero(passing & (leaves == node.id)).tolist()
    user.click_cell(page.grid, 1, 0)
    explained = []
    user.document.explain_row.disconnect()
    user.document.explain_row.connect(explained.append)
    user.click(page.explain)
    assert explained[0].place == listed(page)[1]


def test_rows_are_searched_while_a_slow_model_scores_them(launch, rows, tmp_path, script, gate):
    slow = script(f"time.sleep(0.02 * len(frame) * os.path.exists({str(gate)!r}))")
    user = launch(slow, tmp_path / "rows.csv", "--trust")
    gate.touch()
    page = user.turn_to("Rows")
    user.type(page.filters.search, rows.customer[299])
    user.wait(lambda: listed(page)[:1] == [299] and user.read(page.grid, 0)[0] != "…")
    assert user.read(page.grid, 0)[0] == str(rows.age[299] % 7 + rows.debt[299] > 7)
    user.document.cancel()
    user.wait()
    assert "Scoring was cancelled" in page.scoring.words.text()
    user.click(page.show_all)
    add_filter(user, page, "Model's answer", "is", "true")
    assert "misses some" in page.scoring.words.text()
    gate.unlink()
    user.click(page.scoring.again)
    assert listed(page) == np.flatnonzero(rows.age % 7 + rows.debt > 7).tolist()
    assert not page.scoring.isVisible()


def test_recorded_answers_are_listed_in_both_tables(launch, rows, tmp_path):
    rows["decision"] = np.where(rows.debt > 5, "no", "yes")
    rows.loc[::7, "decision"] = None
    rows.iloc[:200].to_csv(tmp_path / "rows.csv", index=False)
    rows.iloc[200:].to_csv(tmp_path / "later.csv", index=False)
    user = launch(tmp_path / "rows.csv", "--answers", "decision")
    user.choose_file("hold_back", tmp_path / "later.csv")
    page = user.turn_to("Rows")
    user.pick(page.filters.column, "Record's answer")
    user.pick(page.filters.comparison, "is empty")
    user.click(page.filters.add)
    assert listed(page) == list(range(0, 200, 7))
    user.click(page.which.buttons[1])
    assert listed(page) == list(range(3, 100, 7))


def test_a_number_is_the_score_and_its_bands_sort_in_their_order(launch, rows, tmp_path):
    numbers = rows.age - 5 * rows.debt
    joblib.dump(LinearRegression().fit(rows[["age", "debt"]], numbers), tmp_path / "sum.joblib")
    user = launch(tmp_path / "sum.joblib", tmp_path / "rows.csv", "--trust")
    page = user.turn_to("Rows")
    add_filter(user, page, "Model's score", "≤", "-0,5")
    assert page.grid.cells.titles[:2] == ["Model's score", "customer"]
    assert listed(page) == np.flatnonzero(numbers < 0).tolist()
    user.document.aim(edges=(5.5, 30.5))
    user.wait()
    user.turn_to("Rows")
    click_title(user, page, 1)
    assert listed(page) == np.argsort(np.searchsorted((5.5, 30.5), numbers), kind="stable").tolist()
