"""The Network tab's diagram, a unit's rules and the chained set, on networks with known weights."""

import threading
from itertools import pairwise

import joblib
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.network.units.results import Layout, Link, Unit, UnitFacts
from trepan.tree.columns import Column, Kind
from trepan.tree.names import Names
from trepan_gui.features.network import unit_state as steps
from trepan_gui.features.network.diagram import NetworkDiagram
from trepan_gui.features.network.diagram_layout import UnitGraph, lay_out, least_width
from trepan_gui.features.network.unit_state import LinkCount, NetworkPart, UnitsState
from trepan_gui.kit.class_colours import class_colours

AGE, DEBT, NOISE = "<15.75", "a & b", "年齢 <b>" + "x" * 200
YOUNG, INDEBTED, OUTPUT = Unit(0, 0), Unit(0, 1), Unit(1, 0, True)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """The network says "<i>risky" where unit 1.1 (age ≤ 4) and unit 1.2 (debt > 5) are on."""
    folder, random = tmp_path_factory.mktemp("network"), np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 12, (400, 3)), columns=[AGE, DEBT, NOISE])
    labels = np.where((rows[AGE] <= 4) & (rows[DEBT] > 5), "<i>risky", "safe")
    network = MLPClassifier((2,), activation="tanh")
    network.partial_fit(rows, labels, classes=np.unique(labels))
    network.coefs_ = [np.array([[-8.0, 0], [0, 8], [0, 0]]), np.array([[-3.0], [-3]])]
    network.intercepts_ = [np.array([36.0, -44]), np.array([3.0])]
    assert (network.predict(rows) == labels).all()
    joblib.dump(network, folder / "network.joblib")
    joblib.dump(LogisticRegression().fit(rows, labels), folder / "linear.joblib")
    rows.to_csv(folder / "rows.csv", index=False)
    return folder


@pytest.fixture
def user(launch, known):
    return launch(known / "network.joblib", known / "rows.csv", "--trust")


def turn_to_part(user, place=0):
    user.turn_to("Network")
    page = user.page("Network")
    user.click(page.which.buttons[place])
    return page.widget_of(list(NetworkPart)[place])


def centre(part, node_id):
    box = part.diagram.plan.boxes[node_id]
    return QPoint(round(box.left + box.width / 2), round(box.middle))


def said(part):
    assert part.card.words.isVisible()
    return " ".join(QTextDocumentFragment.fromHtml(part.card.words.text()).toPlainText().split())


def test_the_diagram_and_the_rules_are_those_of_the_weights(user, tmp_path):
    document, qtbot = user.document, user.qtbot
    assert document.state(UnitsState).survey.answer is None
    part = turn_to_part(user)
    diagram = part.diagram
    assert {(link.source, link.target, link.sign) for link in diagram.plan.links} == {
        (AGE, YOUNG, -1),
        (DEBT, INDEBTED, 1),
        (YOUNG, OUTPUT, -1),
        (INDEBTED, OUTPUT, -1),
    }
    assert part.count.text() == "Shows 4 of 8 links"

    qtbot.mouseClick(diagram, Qt.LeftButton, pos=centre(part, YOUNG))
    user.wait()
    on = int((document.inputs.table.held_back_rows()[AGE] <= 4).sum())
    assert said(part).startswith(f"On in {on}.0% of 100 held-back rows")
    assert "Checklist rule On if <15.75 ≤ 4 Matches on 100% of 100 rows" in said(part)
    qtbot.keyClick(diagram, Qt.Key_Down if centre(part, YOUNG).y() < 250 else Qt.Key_Up)
    user.wait()
    assert "Plain rules On if a & b > 5" in said(part)
    qtbot.keyClick(diagram, Qt.Key_Right)
    user.wait()
    assert part.card.unit.currentText() == "output 1"
    assert all(text in said(part) for text in ("any of", "unit 1.1 is off", "unit 1.2 is off"))

    assert 'href="unit 1.2"' in part.card.words.text()
    part.card.words.linkHovered.emit("unit 1.2")
    assert diagram.hovered == INDEBTED
    part.card.words.linkActivated.emit("unit 1.2")
    assert (diagram.chosen, document.activity) == (INDEBTED, None)
    qtbot.mouseMove(diagram, centre(part, AGE))
    assert diagram.hovered == AGE
    assert diagram.graph.tip(YOUNG).endswith("− <15.75")

    document.presenter.rename(Names(columns={DEBT: "<u>debt"}))
    assert "On if <u>debt > 5" in said(part)
    user.click(part.card.keep)
    [chart] = document.presenter.presentation.charts
    assert (chart.title, chart.listing.rows[0][1]) == ("Rules for unit 1.2", "<u>debt > 5")
    part.menu.save_as(tmp_path / "network.svg")
    user.wait()
    drawing = (tmp_path / "network.svg").read_text(encoding="utf-8")
    assert all(text in drawing for text in ("&lt;u&gt;debt", "&lt;i&gt;risky", "Lowers it"))

    chained = turn_to_part(user, 1).card
    assert "Agrees with the model on 100% of 100 held-back rows" in chained.status.words.text()
    assert "not proofs" in user.page("Network").about.text()
    assert user.page("Network").title.text().endswith("on 100 of 100 held-back rows")
    user.click(chained.keep)
    assert document.presenter.presentation.charts[1].title == "The chained rule set"
    user.click_cell(chained.table, 0, 1)
    qtbot.keyClick(chained.table, Qt.Key_Return)
    assert (part.isVisible(), diagram.chosen) == (True, YOUNG)


def test_nothing_outlives_its_target_kinds_or_model(user, known):
    document = user.document
    chained = turn_to_part(user, 1).card
    document.aim(edges=(0.01, 0.5))
    user.wait()
    part = turn_to_part(user)
    bands = document.inputs.model.classes
    assert [box.node.text for box in part.diagram.plan.stacks[-1].boxes] == list(bands)
    turn_to_part(user, 1)
    assert {each.label for each in document.state(UnitsState).chain.answer.classes} <= set(bands)
    assert "%" in chained.chart.listing.rows[-1][0]

    document.change_column(Column(AGE, Kind.CATEGORY))
    user.wait()
    turn_to_part(user)
    assert [link.sign for link in part.diagram.plan.links if link.source == AGE] == [0]

    document.open_files([known / "linear.joblib"])
    user.wait()
    document.answer_trust(trusted=True)
    user.wait()
    turn_to_part(user)
    assert [stack.title for stack in part.diagram.plan.stacks] == ["Columns", "Output", "Classes"]
    assert AGE in said(part)
    document.remove_model()
    assert document.page != "Further/Network"
    assert document.state(UnitsState).survey.answer is None


def test_a_model_without_weights_has_no_tab(launch, files):
    assert not launch(files.model, files.table, "--trust").document.offers("Further/Network")


def test_the_work_stops_for_cancel_an_error_or_another_tab(user, monkeypatch):
    reading, outcome = steps.network_for, []

    def slowly(table, model, progress):
        while not outcome:
            progress("Reading", None)
            threading.Event().wait(0.005)
        if outcome[-1]:
            raise TrepanError(outcome[-1])
        return reading(table, model, progress)

    monkeypatch.setattr(steps, "network_for", slowly)
    user.turn_to("Network")
    status = user.page("Network").status
    assert "Reading" in status.words.text()
    assert not user.window.findChildren(NetworkDiagram)
    user.turn_to("Rows")
    user.wait()
    user.turn_to("Network")
    user.document.cancel()
    user.wait()
    assert status.words.text() == "This was cancelled."
    outcome.append("The weights do not give the model's answers.")
    user.click(status.again)
    assert (status.words.text(), status.isVisible()) == (outcome[0], True)
    outcome.append("")
    user.click(status.again)
    assert (
        status.isVisible(),
        user.page("Network").widget_of(NetworkPart.UNITS).diagram.isVisible(),
    ) == (False, True)


def test_the_usual_network_fits_whole_in_the_tree_s_colours(launch):
    user = launch("--sample", "iris")
    user.press("grow")
    part = turn_to_part(user)
    stacks = part.diagram.plan.stacks
    assert [(len(stack.boxes), stack.left_out) for stack in stacks] == [
        (4, 0),
        (32, 0),
        (16, 0),
        (3, 0),
    ]
    assert part.diagram.visibleRegion().boundingRect() == part.diagram.rect()
    colours = dict(zip(user.tree.classes, class_colours(user.tree), strict=True))
    assert {box.node.text: box.node.colour for box in stacks[-1].boxes} == colours
    shown = []
    for button in part.links.buttons:
        user.click(button)
        shown.append(set(part.diagram.plan.links))
    assert shown[0] < shown[1] < shown[2]
    user.pick(part.card.unit, "virginica")
    assert 'It stands for "virginica"' in said(part)


@pytest.mark.parametrize("widths", [(60, 2000, 100), (5, *[20] * 8, 3), (300, 3)])
def test_a_large_network_shows_what_matters_and_any_chosen_unit(widths):
    """Importance falls with a node's position, and the last of each layer links to the last."""
    last = len(widths) - 2
    ids = [[f"column {at}" for at in range(widths[0])]]
    ids += [[Unit(k, at, k == last) for at in range(n)] for k, n in enumerate(widths[1:])]
    layers = tuple(
        tuple(
            UnitFacts(u, 1 / (u.index + 1), Share(1, 2), u.index if u.is_output else None)
            for u in units
        )
        for units in ids[1:]
    )
    links = tuple(Link(a[at], b[at], 1, 1) for a, b in pairwise(ids) for at in (0, -1))
    layout = Layout(tuple((name, 1 / (at + 1)) for at, name in enumerate(ids[0])), layers, links)
    graph = UnitGraph(layout, tuple((at, 1000 - at) for at in range(widths[-1])), Names())
    assert len(graph.units()) == sum(widths[1:])

    def planned(chosen):
        width = max(590, least_width(graph))
        return lay_out(graph, width, 490, LinkCount.MANY, chosen, lambda text: 7 * len(text))

    plan = planned(None)
    for stack, every in zip(plan.stacks, ids, strict=True):
        assert {box.node.id for box in stack.boxes} == set(every[: len(every) - stack.left_out])
        assert all(b.middle - a.middle >= a.height for a, b in pairwise(stack.boxes))
        assert all(plan.node_at(box.left + 1, box.middle) == box.node.id for box in stack.boxes)
    assert all(b.boxes[0].left - a.boxes[0].right > 40 for a, b in pairwise(plan.stacks))
    other = planned(ids[1][-1])
    assert links[1] in other.links
    assert all(
        box.middle == plan.boxes.get(node_id, box).middle for node_id, box in other.boxes.items()
    )
