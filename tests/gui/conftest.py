import gc
import threading

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QLineEdit, QListView, QMenu, QMessageBox
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree
from trepan_gui.app.arguments import parse
from trepan_gui.app.launch import open_window
from trepan_gui.features.inputs.panel import InputsPanel
from trepan_gui.features.inputs.settings_panel import SettingsPanel
from trepan_gui.features.inspector.panel import InspectorPanel
from trepan_gui.features.project.banner import ProjectBanner
from trepan_gui.features.project.welcome import WelcomePage
from trepan_gui.features.tree.curve import CurvePanel
from trepan_gui.kit.log import LOG

PATIENCE = 60_000


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(tmp_path / "config"))
    yield
    for handler in LOG.handlers[:]:
        LOG.removeHandler(handler)
        handler.close()


@pytest.fixture(autouse=True)
def one_thread_for_arithmetic(monkeypatch):
    """On tables this small, more threads only wait for each other, and for long on a busy core."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Each window is collected, which would otherwise go through every library's objects too."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def nothing_leaks():
    threads, children = set(threading.enumerate()), set(psutil.Process().children())
    yield
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive(), f"{thread.name} was left running"
    assert set(psutil.Process().children()) <= children


class User:
    """Works the window with the mouse and the keyboard."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.document = qtbot, window, window.document
        self.inputs, self.settings, self.curve, self.inspector, self.welcome, self.banner = map(
            window.findChild,
            (InputsPanel, SettingsPanel, CurvePanel, InspectorPanel, WelcomePage, ProjectBanner),
        )

    def wait(self, until=None):
        until = until or (lambda: self.document.activity is None)
        self.qtbot.waitUntil(lambda: bool(until()), timeout=PATIENCE)

    def click(self, button, wait=True):
        assert button.isVisible()
        assert button.isEnabled(), button.toolTip()
        self.qtbot.mouseClick(button, Qt.LeftButton)
        if wait:
            self.wait()

    def command(self, name):
        groups = (
            self.window.commands,
            self.curve,
            self.page("Tree").canvas,
            *self.window.children(),
        )
        found = (getattr(group, name, None) for group in groups)
        return next(action for action in found if isinstance(action, QAction))

    def menu_action(self, text):
        return next(each for each in self.window.findChildren(QAction) if each.text() == text)

    def press(self, command, wait=True):
        action = self.command(command)
        self.click(self.window.tool_bar.widgetForAction(action), wait)

    def type(self, field, text):
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key_Delete)
        self.qtbot.keyClicks(field, text)

    def pick(self, combo, text):
        assert combo.isEnabled()
        assert combo.findText(text) >= 0
        combo.setCurrentIndex(combo.findText(text))
        combo.activated.emit(combo.currentIndex())
        self.wait()

    def set(self, name, text):
        field = self.settings.fields[name].widget
        (self.type if isinstance(field, QLineEdit) else self.pick)(field, text)

    def enter(self, field, text):
        assert field.isVisible()
        assert field.isEnabled(), field.toolTip()
        self.type(field, text)
        self.qtbot.keyClick(field, Qt.Key_Return)
        self.wait()

    def path_of(self, name):
        """Of the first page with this title or step. "Explain/Columns" names the second of two."""
        return next(path for path in self.document.pages if name in (path, *path.split("/")))

    def page(self, name):
        return self.window.pages.of(self.path_of(name))

    def offers(self, name):
        return self.document.offers(self.path_of(name))

    def turn_to(self, name):
        """Clicks the page's step and then the page, and returns its widget."""
        path, bar = self.path_of(name), self.window.step_bar
        for tabs, text in zip((bar.steps, bar.pages), path.split("/"), strict=True):
            shown = filter(tabs.isTabVisible, range(tabs.count()))
            (index,) = (at for at in shown if tabs.tabText(at) == text)
            self.qtbot.mouseClick(tabs, Qt.LeftButton, pos=tabs.tabRect(index).center())
        assert self.document.page == path
        return self.page(path)

    def click_cell(self, grid, row, column):
        assert grid.isVisible()
        index = grid.model().index(row, column)
        grid.scrollTo(index)
        self.qtbot.mouseClick(grid.viewport(), Qt.LeftButton, pos=grid.visualRect(index).center())

    def menu_entry(self, text):
        return next(action for action in self.dialog(QMenu).actions() if action.text() == text)

    def choose_in_cell(self, grid, row, column, text):
        self.click_cell(grid, row, column)
        menu = self.dialog(QMenu)
        menu.setActiveAction(self.menu_entry(text))
        self.qtbot.keyClick(menu, Qt.Key_Return)
        self.wait()

    @staticmethod
    def read(grid, row):
        model = grid.model()
        return [model.index(row, column).data() for column in range(model.columnCount())]

    def problem(self, place):
        notice = self.inputs.notices[place]
        return notice.sentence.text() if notice.isVisible() else ""

    def choose_file(self, command, path):
        self.command(command).trigger()
        dialog = self.dialog(QFileDialog)
        # Typing would do this. A selected file counts for more than the name in the box.
        dialog.findChild(QListView, "listView").clearSelection()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    def dialog(self, kind=QMessageBox):
        return next((d for d in self.window.findChildren(kind) if d.isVisible()), None)

    def answer(self, text):
        self.click(next(button for button in self.dialog().buttons() if button.text() == text))

    @property
    def tree(self):
        return self.document.shown.snapshot.tree

    @property
    def conditions(self):
        return [condition for test in self.tree.root.tests for condition in test.conditions]

    @property
    def stale(self):
        """What the tree's page says about being out of date."""
        self.turn_to("Tree")
        return self.page("Tree").stale.text() if self.page("Tree").stale.isVisible() else ""


def never_ask(window):
    """It then closes at once, as after "Discard", and leaves no draft."""
    window.commands.may_close = lambda: window.document.project.give_up() or True


@pytest.fixture
def launch(qtbot, qapp, nothing_leaks):
    windows = []

    def launch(*words, asks_on_closing=False):
        windows.append(open_window(qapp, parse([str(word) for word in words])))
        if not asks_on_closing:
            never_ask(windows[-1])
        windows[-1].resize(1280, 720)
        user = User(qtbot, windows[-1])
        user.wait()
        return user

    yield launch
    for window in windows:
        never_ask(window)
        window.close()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.DeferredDelete)
    gc.collect()


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A table, and a model of it that says "risky" on at least 2 of 3 signs."""

    class Files:
        folder = tmp_path_factory.mktemp("inputs")
        table, other_table = folder / "people.csv", folder / "cars.csv"
        model = folder / "risk.joblib"

    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "age": random.integers(18, 80, 600),
            "debt": random.integers(0, 10, 600),
            "home": random.choice(["rented", "owned"], 600),
            "height": random.integers(150, 200, 600),
        }
    )
    signs = (rows.age <= 40) * 1 + (rows.debt > 5) + (rows.home == "rented")
    outcome = np.where(signs >= 2, "risky", "safe")
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0)).fit(rows, outcome)
    joblib.dump(model, Files.model)
    rows.assign(outcome=outcome).to_csv(Files.table, index=False)
    rows.iloc[:, 1:].set_axis(["seats", "make", "length"], axis=1).to_csv(
        Files.other_table, index=False
    )
    return Files


@pytest.fixture
def script(tmp_path):
    """Writes a model of the table in `files`. It starts faster than one from scikit-learn."""

    def script(first="pass", answer='(frame["age"] % 7 + frame["debt"] > 7).map(str)'):
        path = tmp_path / "model.py"
        body = f"def predict(frame):\n    {first}\n    return {answer}\n"
        path.write_text(f"import os, time\n\n{body}", encoding="utf-8")
        return path

    return script


@pytest.fixture
def gate(tmp_path):
    """A file whose presence changes what a test's model does."""
    return tmp_path / "gate"


@pytest.fixture
def random_tree():
    def random_tree(seed, tests, names=("age", "income"), classes=("a", "b"), chain=False):
        random = np.random.default_rng(seed)
        ids = iter(range(1, 2 * tests + 2))

        def condition():
            return Condition(names[random.integers(len(names))], Comparison.ABOVE, 7)

        def node(tests):
            own_id, split = next(ids), None
            counts = random.integers(1, 50, len(classes))
            if tests:
                left = 0 if chain else int(random.integers(tests))
                conditions = tuple(condition() for _ in range(random.choice([1, 1, 2, 4, 10])))
                test = MOfN(int(random.integers(len(conditions))) + 1, conditions)
                split = Split(test, node(left), node(tests - 1 - left))
                counts = np.add(split.yes.real_counts, split.no.real_counts)
            shares = tuple((counts / counts.sum()).tolist())
            return Node(own_id, int(counts.argmax()), 0.5, shares, tuple(counts.tolist()), 0, split)

        return Tree(node(tests), tuple(Column(name, Kind.NUMBER) for name in names), tuple(classes))

    return random_tree
