"""The window for sequences, which has no table, model file or tree of the main window's."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow

from trepan.progress import Progress
from trepan.sequences.pairs import PairRules
from trepan_gui.features.sequences.automaton_page import AutomatonPage
from trepan_gui.features.sequences.page import SequencePage
from trepan_gui.features.sequences.pairs_page import PairsPage
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import SegmentedButtons
from trepan_gui.kit.files import FileChooser, dropped_files
from trepan_gui.kit.layouts import STRETCH, Stack, column, frame, row
from trepan_gui.kit.plot_saving import PlotSaver
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.tasks import TaskRunner
from trepan_gui.kit.theme import APART, NEAR
from trepan_gui.kit.worker import Worker


class SequenceWindow(QMainWindow):
    """Holds the two pages. It has a worker of its own, and may outlive the main window."""

    open_ones: ClassVar[list["SequenceWindow"]] = []
    """They have no parent to keep them."""

    def __init__(
        self, preferences: Preferences, appearance: Appearance, python: Path | None
    ) -> None:
        super().__init__()
        self.setWindowTitle("Sequences – Trepan")
        self.setAcceptDrops(True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.worker, self._appearance = Worker(), appearance
        chooser = FileChooser(preferences, self)
        self.automaton = AutomatonPage(self.worker, chooser, appearance)
        self.automaton.options = replace(self.automaton.options, python=python)
        self.pairs = PairsPage(self.worker, chooser, appearance)
        self._pages: tuple[SequencePage, ...] = self.automaton, self.pairs
        self.tabs, self._stack = SegmentedButtons(("Automaton", "Pairs of strings")), Stack()
        for page in self._pages:
            self._stack.addWidget(page)
            page.has_opened.connect(self._take)
        self.tabs.chosen.connect(self.turn_to)
        top = row(self.tabs, STRETCH, margins=(APART, NEAR))
        self.setCentralWidget(frame(column(top, (self._stack, 1), gap=0)))
        PlotSaver(self, chooser, self.automaton.news.setText, self._save_plot)
        menu, keys = self.menuBar().addMenu("&File"), QKeySequence.StandardKey
        menu.addAction("&Open…", keys.Open, lambda: self.page.open.click())
        menu.addAction("&Save…", keys.Save, lambda: self.page.ask_to_save())
        menu.addAction("&Cancel the work", QKeySequence("Esc"), lambda: self.page.stop())
        menu.addAction("C&lose", keys.Close, self.close)
        menu.addAction("&Quit", QKeySequence("Ctrl+Q"), QApplication.quit)
        appearance.changed.connect(self._apply_theme)
        self._apply_theme()
        self.resize(QSize(1180, 760).boundedTo(self.screen().availableSize() - QSize(0, 32)))
        self.open_ones.append(self)

    @property
    def page(self) -> SequencePage:
        """The one that is shown."""
        return self._pages[self._stack.currentIndex()]

    def turn_to(self, page: int) -> None:
        """Show the window, with the page for automata (0) or for pairs (1)."""
        self.tabs.show_chosen(page)
        self._stack.setCurrentWidget(self._pages[page])
        if not self.isVisible():
            self.show()
            self.page.open.setFocus()

    def _save_plot(self, work: Callable[[Progress], str]) -> None:
        # A runner of its own, so that it does not cancel a training.
        page = self.automaton
        TaskRunner(self.worker).run("", work, page.news.setText, handled=page.refuse)

    def _take(self, work: object) -> None:
        self.turn_to(isinstance(work, PairRules))
        self.page.take(work)

    def _apply_theme(self) -> None:
        self.setStyleSheet(self._appearance.style_sheet)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if len(dropped_files(event)) == 1:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if (path := dropped_files(event)[0]).suffix.lower() in (".onnx", ".py"):
            self.turn_to(0)
            self.automaton.open_network(path)
        else:
            self.page.open_file(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.pairs.is_unsaved:
            event.ignore()
            self.pairs.ask_to_discard(self.close)
            return
        self.pairs.stop()
        self.worker.close()
        if self in self.open_ones:
            self.open_ones.remove(self)
