"""Puts the panels, the pages and the actions together."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QMenu,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from trepan_gui.actions import Actions
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import APART
from trepan_gui.pages.columns import ColumnsPage
from trepan_gui.pages.model.page import ModelPage
from trepan_gui.pages.rows import RowsPage
from trepan_gui.pages.training import TrainingPage
from trepan_gui.pages.tree import TreePage
from trepan_gui.pages.welcome import WelcomePage
from trepan_gui.panels.activity import ActivityPanel
from trepan_gui.panels.curve import CurvePanel
from trepan_gui.panels.inputs import InputsPanel
from trepan_gui.panels.settings import SettingsPanel
from trepan_gui.session import Session
from trepan_gui.state.view import View
from trepan_gui.widgets.boxes import STRETCH, column, frame, rule
from trepan_gui.widgets.plain import set_role

_FIRST_SIZE, _TITLE_BAR = QSize(1440, 900), QSize(0, 32)
_SIDE_WIDTH, _CURVE_HEIGHT = 310, 168


class Window(QMainWindow):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self.session = session
        self.commands = commands = Actions(session, appearance, self)
        self.inputs = InputsPanel(session, commands)
        self.settings = SettingsPanel(session)
        self.curve = CurvePanel(session, appearance)
        self.activity = ActivityPanel(session)
        self.welcome = WelcomePage(session, commands)
        self.tree = TreePage(session, commands, appearance)
        self.columns = ColumnsPage(session, appearance)
        self.rows = RowsPage(session, appearance)
        self.model = ModelPage(session, commands, appearance)
        self.training = TrainingPage(session, commands, appearance)
        pages = (self.tree, self.columns, self.rows, self.model, self.training)
        self._tabbed: dict[View, QWidget] = dict(zip(View, pages, strict=True))

        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - _TITLE_BAR))
        self.setCentralWidget(
            _splitter(Qt.Orientation.Horizontal, self._side(), self._centre(), _SIDE_WIDTH, 0)
        )
        self._add_menus()
        self._add_tool_bar()
        self.setAcceptDrops(True)
        self.setFocus()
        session.changed.connect(self._refresh)
        session.changed.emit()

    def _side(self) -> QWidget:
        side = QScrollArea(widgetResizable=True)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setMinimumWidth(_SIDE_WIDTH - 30)
        panels = (self.inputs, rule(), self.settings, STRETCH)
        side.setWidget(frame(column(*panels, gap=APART, margins=(APART, APART - 4))))
        return side

    def _centre(self) -> QWidget:
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for view in View:
            self.tabs.addTab(view.value)
        self.tabs.currentChanged.connect(self._choose_tab)
        self._pages = QStackedWidget()
        for page in (self.welcome, *self._tabbed.values()):
            self._pages.addWidget(page)
        tabbed = frame(column(self.tabs, self._pages, gap=0), "paper")
        tabbed.setMinimumHeight(280)
        return _splitter(Qt.Orientation.Vertical, tabbed, self.curve, _CURVE_HEIGHT, 1)

    def _add_menus(self) -> None:
        commands = self.commands
        file = self.menuBar().addMenu("&File")
        file.addActions([commands.open_table, commands.open_model])
        file.addMenu("Open s&ample").addActions(commands.samples)
        file.addSeparator()
        file.addActions([commands.open_with_options, commands.read_again])
        file.addActions([commands.hold_back, commands.choose_python])
        file.addSeparator()
        file.addActions([commands.save_image, commands.copy])
        file.addMenu("&PNG scale").addActions(commands.png_scales)
        file.addActions([commands.export, commands.save_model])
        file.addSeparator()
        file.addAction(commands.quit)
        self._run_actions = [
            *(commands.grow, commands.step, commands.pause, commands.polish, commands.restart)
        ]
        self.menuBar().addMenu("&Run").addActions([*self._run_actions, commands.cancel])
        view = self.menuBar().addMenu("&View")
        view.addActions(list(commands.views.values()))
        view.addSeparator()
        view.addActions([commands.zoom_in, commands.zoom_out, commands.fit])
        view.addSeparator()
        view.addActions([commands.earlier, commands.later])
        view.addSeparator()
        view.addMenu("&Theme").addActions(commands.schemes)
        for menu in self.menuBar().findChildren(QMenu):
            menu.setToolTipsVisible(True)

    def _add_tool_bar(self) -> None:
        self.tool_bar = bar = self.addToolBar("Run")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        bar.setIconSize(QSize(20, 16))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.addActions(self._run_actions)
        bar.addWidget(self.activity)
        bar.addActions([self.commands.copy, self.commands.save_image])
        set_role(bar.widgetForAction(self.commands.grow), "primary")

    def _choose_tab(self, index: int) -> None:
        self.session.turn_to(list(View)[index])

    def _refresh(self) -> None:
        session = self.session
        table = session.inputs.table
        # Qt takes a single "[*]" for its mark of unsaved changes.
        self.setWindowTitle(
            f"{table.name} – Trepan".replace("[*]", "[*][*]") if table else "Trepan"
        )
        self.tabs.blockSignals(True)
        for index, view in enumerate(View):
            if self.tabs.isTabVisible(index) != session.offers(view):
                self.tabs.setTabVisible(index, session.offers(view))
        self.tabs.setCurrentIndex(list(View).index(session.view))
        self.tabs.blockSignals(False)
        self.tabs.setVisible(table is not None)
        self._turn_to(self._tabbed[session.view] if table else self.welcome)
        self.curve.setVisible(bool(session.timeline) and session.view is View.TREE)

    def _turn_to(self, page: QWidget) -> None:
        if page is not self._pages.currentWidget():
            # Qt would hand a hidden page's focus to the first field of the next.
            if self._pages.isAncestorOf(self.focusWidget() or self):
                self.setFocus()
            self._pages.setCurrentWidget(page)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.curve.isVisible():
            self.curve.keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # Accepting a "move" would have some file managers delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.session.open_files(_files(event))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()
        self.session.close()


def _files(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def _splitter(
    direction: Qt.Orientation, first: QWidget, second: QWidget, size: int, fixed: int
) -> QSplitter:
    """The part at index `fixed` starts at `size`, and the other takes all further room."""
    splitter = QSplitter(direction, handleWidth=1)
    for index, part in enumerate((first, second)):
        splitter.addWidget(part)
        splitter.setStretchFactor(index, index != fixed)
        splitter.setCollapsible(index, index == fixed)
    splitter.setSizes([size, size])
    return splitter
