"""What holds for every control on every page."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QTableView,
    QToolBar,
)

from trepan_gui.features.network import unit_state as units
from trepan_gui.features.network.unit_state import UnitsState


def controls(window):
    kinds = (QAbstractButton, QComboBox, QLineEdit, QTableView)
    found = [control for kind in kinds for control in window.findChildren(kind)]
    return [
        c for c in found if c.isVisible() and not isinstance(c.parent(), (QComboBox, QTableView))
    ]


def tab_stops(user):
    stops = []
    user.window.setFocus()
    while True:
        user.window.focusNextChild()
        if user.window.focusWidget() in stops:
            return stops
        stops.append(user.window.focusWidget())


def least_width(window):
    # A change of size climbs one layout at each turn of the event loop.
    for _ in range(20):
        QApplication.processEvents()
    return window.minimumSizeHint().width()


def each_page(user):
    """Turns to every page, and to each part of the one that has parts."""
    document = user.document
    for page in filter(document.offers, document.pages):
        document.turn_to(page)
        for part in units.NetworkPart if page == "Further/Network" else [None]:
            if part:
                document.state(UnitsState).turn_to(part)
            user.wait()
            yield page, part


@pytest.mark.parametrize("words", [(), ("--sample", "iris")])
def test_a_control_is_reached_by_keyboard_or_says_what_it_waits_for(launch, words):
    user = launch(*words)
    user.click(user.settings.unfold)
    if words:
        user.press("grow")
        user.document.presenter.select(1)
    narrowest = least_width(user.window)
    for view in each_page(user):
        stops = tab_stops(user)
        for stop in stops:
            named = stop.accessibleName() or (isinstance(stop, QAbstractButton) and stop.text())
            assert named, (view, stop)
        parts = (user.inputs, user.settings, user.window.step_bar, user.curve, user.inspector)
        order = [at for stop in stops for at, part in enumerate(parts) if part.isAncestorOf(stop)]
        assert order == sorted(order), view
        for control in controls(user.window):
            if not control.isEnabled():
                assert control.toolTip(), (view, control)
            elif isinstance(control.parent(), QToolBar):
                assert not control.defaultAction().shortcut().isEmpty()
            elif control.focusPolicy() == Qt.NoFocus and control.parent() in stops:
                # A plot's corner button shows under the pointer. Keys have the plot's own menu.
                assert control.parent().actions()
            elif control.property("role") != "segment":
                assert control in stops, (view, control, control.parent())
        assert least_width(user.window) <= 1280
        assert user.window.minimumSizeHint().height() <= 690
    user.document.turn_to("Tree/Diagram")
    assert least_width(user.window) == narrowest
    if words:
        bar = user.window.step_bar
        assert user.inspector.isVisible()
        assert all(bar.steps.isTabVisible(at) for at in range(5))
        assert bar.steps.rect().contains(bar.steps.tabRect(4))
        assert not any(arrow.isVisible() for arrow in bar.findChildren(QAbstractButton))


def test_an_arrow_key_chooses_what_to_explain(launch):
    user = launch("--sample", "iris")
    user.turn_to("Model")
    own_label = user.page("Model").target.way.buttons[0]
    user.window.activateWindow()
    own_label.setFocus()
    user.wait(own_label.hasFocus)
    user.qtbot.keyClick(own_label, Qt.Key_Right)
    user.wait()
    assert len(user.document.inputs.model.target.edges) == 1
