"""What holds for every control on every tab."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QTableView, QToolBar

from trepan_gui.state.view import View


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


@pytest.mark.parametrize("words", [(), ("--sample", "iris")])
def test_a_control_is_reached_by_keyboard_or_says_what_it_waits_for(launch, words):
    user = launch(*words)
    user.click(user.window.settings.unfold)
    if words:
        user.press("grow")
        user.session.presenting.select(1)
    for view in filter(user.session.offers, View):
        user.window.commands.views[view].trigger()
        user.wait()
        stops = tab_stops(user)
        for stop in stops:
            named = stop.accessibleName() or (isinstance(stop, QAbstractButton) and stop.text())
            assert named, (view, stop)
        window = user.window
        parts = (window.inputs, window.settings, window.tabs, window.curve, window.inspector)
        order = [at for stop in stops for at, part in enumerate(parts) if part.isAncestorOf(stop)]
        assert order == sorted(order), view
        for control in controls(user.window):
            if not control.isEnabled():
                assert control.toolTip(), (view, control)
            elif isinstance(control.parent(), QToolBar):
                assert not control.defaultAction().shortcut().isEmpty()
            elif control.property("role") != "segment":
                assert control in stops, (view, control)
        assert user.window.minimumSizeHint().width() <= 1280
        assert user.window.minimumSizeHint().height() <= 690


def test_an_arrow_key_chooses_what_to_explain(launch):
    user = launch("--sample", "iris")
    user.turn_to("Model")
    own_label = user.window.pages.model.target.way.buttons[0]
    user.window.activateWindow()
    own_label.setFocus()
    user.wait(own_label.hasFocus)
    user.qtbot.keyClick(own_label, Qt.Key_Right)
    user.wait()
    assert len(user.session.inputs.model.target.edges) == 1
