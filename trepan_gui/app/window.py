"""The main window, which puts together what the features declare."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QScrollArea, QSplitter, QWidget

from trepan.progress import Progress
from trepan_gui.app.menus import ActivityPanel, add_menus, add_tool_bar
from trepan_gui.app.pages import PageStack, StepBar
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.document.feature import Area, Feature, Step
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.files import dropped_files
from trepan_gui.kit.layouts import STRETCH, column, frame, order_as_laid_out, rule
from trepan_gui.kit.plot_saving import PlotSaver
from trepan_gui.kit.theme import APART

_FIRST_SIZE, _TITLE_BAR = QSize(1440, 900), QSize(0, 32)
_SIDE_WIDTH, _RIGHT_WIDTH, _BELOW_HEIGHT = 310, 310, 168


class Window(QMainWindow):
    """Shows a document through the pages, panels and commands of `features`."""

    def __init__(
        self, document: Document, appearance: Appearance, features: Sequence[Feature]
    ) -> None:
        super().__init__()
        self.document, self._appearance = document, appearance
        appearance.changed.connect(self._apply_theme)
        pages = [
            page for step in Step for each in features for page in each.pages if page.step is step
        ]
        document.pages = {page.path: page.applies for page in pages}
        for feature in features:
            document.leaf_sections += map(resolve_name, feature.leaf_sections)
            for name in feature.states:
                document.state(resolve_name(name))
        self.commands = commands = Actions(document, appearance, self)
        for name in (name for feature in features for name in feature.commands):
            resolve_name(name)(document, commands, appearance)
        PlotSaver(self, commands.dialogs, document.told.emit, self._save_plot)
        self.activity = ActivityPanel(document)
        self._panels = {
            panel: self._make(panel.widget) for each in features for panel in each.panels
        }
        self.step_bar = StepBar(document, commands, pages)
        self.pages = PageStack(document, pages, self._make)
        for welcome in self._panels_in(Area.WELCOME):
            self.pages.addWidget(welcome)

        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - _TITLE_BAR))
        self._splitters: list[QSplitter] = []
        side, centre = self._side(), self._centre()
        self._whole = self._split("side", [side, centre], centre, _SIDE_WIDTH)
        self.setCentralWidget(self._whole)
        self._restore_shape()
        add_menus(self, commands, appearance)
        self.tool_bar = add_tool_bar(self, commands, self.activity)
        # Last, or each move of a widget into a layout would apply it to all that it holds again.
        self._apply_theme()
        self.setAcceptDrops(True)
        self.setFocus()
        document.changed.connect(self._refresh)
        document.announce()

    def _make(self, name: str) -> QWidget:
        widget: QWidget = resolve_name(name)(self.document, self.commands, self._appearance)
        return widget

    def _save_plot(self, work: Callable[[Progress], str]) -> None:
        # A runner of its own, so that a second plot does not cancel the first.
        self.document.runner().run(Place.SAVING, work, self.document.told.emit)
        self.document.announce()

    def _panels_in(self, area: Area) -> list[QWidget]:
        return [widget for panel, widget in self._panels.items() if panel.area is area]

    def _side(self) -> QWidget:
        side = QScrollArea(widgetResizable=True)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setMinimumWidth(_SIDE_WIDTH - 30)
        first, *others = self._panels_in(Area.SIDE)
        panels = (first, *(part for panel in others for part in (rule(), panel)), STRETCH)
        side.setWidget(frame(column(*panels, gap=APART, margins=(APART, APART - 4))))
        return side

    def _centre(self) -> QWidget:
        self.saving_notice = Notice(self.document, Place.SAVING, self.commands.choose_python)
        notices = column(self.saving_notice, margins=(APART, 0))
        above = self._panels_in(Area.ABOVE)
        paper = frame(column(*above, self.step_bar, notices, self.pages, gap=0), "paper")
        paper.setMinimumHeight(280)
        parts = [paper, *self._panels_in(Area.BELOW)]
        centre = self._split("curve", parts, paper, _BELOW_HEIGHT, Qt.Orientation.Vertical)
        parts = [centre, *self._panels_in(Area.RIGHT)]
        return self._split("inspector", parts, centre, _RIGHT_WIDTH)

    def _split(
        self,
        name: str,
        parts: Sequence[QWidget],
        main: QWidget,
        size: int,
        direction: Qt.Orientation = Qt.Orientation.Horizontal,
    ) -> QSplitter:
        """Each part starts at `size`, and `main` takes all further room."""
        splitter = QSplitter(direction, handleWidth=1, childrenCollapsible=False)
        splitter.setObjectName(name)
        for index, part in enumerate(parts):
            splitter.addWidget(part)
            splitter.setStretchFactor(index, part is main)
        splitter.setSizes([size] * len(parts))
        self._splitters.append(splitter)
        return splitter

    def _apply_theme(self) -> None:
        self.setStyleSheet(self._appearance.style_sheet)

    def _restore_shape(self) -> None:
        preferences = self.document.preferences
        self.restoreGeometry(preferences.shape_of("window"))
        for splitter in self._splitters:
            splitter.restoreState(preferences.shape_of(splitter.objectName()))

    def _keep_shape(self) -> None:
        preferences = self.document.preferences
        preferences.keep_shape("window", self.saveGeometry())
        for splitter in self._splitters:
            preferences.keep_shape(splitter.objectName(), splitter.saveState())

    def _refresh(self) -> None:
        document = self.document
        title = document.project.title
        # Qt takes a single "[*]" for its mark of unsaved changes.
        self.setWindowTitle(f"{title.replace('[*]', '[*][*]')}[*] – Trepan" if title else "Trepan")
        self.setWindowModified(bool(title) and document.project.is_unsaved)
        self.step_bar.refresh()
        # The Tree page is always on offer.
        is_empty, welcome = len(self.step_bar.offered) == 1, self._panels_in(Area.WELCOME)
        self.step_bar.setVisible(not is_empty)
        self._turn_to(welcome[0] if is_empty and welcome else self.pages.of(document.page))
        for panel, widget in self._panels.items():
            if panel.shown:
                widget.setVisible(panel.shown(document))

    def _turn_to(self, page: QWidget) -> None:
        if page is not self.pages.currentWidget():
            # Qt would hand a hidden page's focus to the first field of the next.
            if self.pages.isAncestorOf(self.focusWidget() or self):
                self.setFocus()
            self.pages.setCurrentWidget(page)

    def focusNextPrevChild(self, next: bool) -> bool:
        # Now, since pages add controls as their content changes.
        order_as_laid_out(self._whole)
        return super().focusNextPrevChild(next)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        for panel in filter(QWidget.isVisible, self._panels_in(Area.BELOW)):
            panel.keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # Accepting a "move" would have some file managers delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.document.open_files(dropped_files(event))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.commands.may_close():
            self._keep_shape()
            self.hide()
            self.document.close()
        else:
            event.ignore()
