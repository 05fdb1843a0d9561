"""The row of steps and pages, and the stack of pages under it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QTabBar, QWidget

from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.document import Document
from trepan_gui.document.feature import Page, Step
from trepan_gui.document.inputs import TREE_PAGE
from trepan_gui.kit.layouts import Stack, frame, row
from trepan_gui.kit.theme import APART, NEAR


class PageStack(Stack):
    """Holds the pages. Most are made on first use, so that the window opens sooner."""

    def __init__(
        self, document: Document, pages: Sequence[Page], make: Callable[[str], QWidget]
    ) -> None:
        """`make` turns the name of a page's class into the widget."""
        super().__init__()
        self._document, self._make = document, make
        self._classes = {page.path: page.widget for page in pages}
        self._made: dict[str, QWidget] = {}
        for page in pages:
            if page.built_after == 0:
                self._add(page.path)
            elif page.built_after:
                QTimer.singleShot(page.built_after, self, partial(self.of, page.path))

    def of(self, path: str) -> QWidget:
        """Return the widget of the page with this path."""
        if path not in self._made:
            self._add(path)
            # A new page has yet to hear what the document holds.
            self._document.announce()
        return self._made[path]

    def _add(self, path: str) -> None:
        self._made[path] = widget = self._make(self._classes[path])
        widget.setObjectName(path)
        self.addWidget(widget)


class StepBar(QWidget):
    """The steps that have a page on offer, and beside them the pages of the present step."""

    def __init__(self, document: Document, actions: Actions, pages: Sequence[Page]) -> None:
        super().__init__()
        self._document, self._pages = document, pages
        self._last_shown: dict[Step, Page] = {}
        self.steps = _tab_bar("Steps", list(Step))
        # The steps keep their room, and a long row of pages scrolls.
        self.steps.setUsesScrollButtons(False)
        self.steps.currentChanged.connect(lambda at: self._turn_to_step(list(Step)[at]))
        self.pages = _tab_bar("Pages of this step", [page.title for page in pages])
        self.pages.setProperty("role", "pages")
        self.pages.currentChanged.connect(lambda at: document.turn_to(pages[at].path))
        self._divider = frame(row(), "rule")
        self._divider.setFixedSize(1, APART)
        self.setLayout(row(self.steps, APART, self._divider, NEAR, (self.pages, 1), gap=0))

        add = partial(actions.add, sections=[Section.STEPS])
        self._entries = [
            add(step, partial(self._turn_to_step, step), f"Ctrl+{number}")
            for number, step in enumerate(Step, 1)
        ]
        add("Next page", partial(self._move, 1), "Ctrl+PgDown", self._moving_waits)
        add("Previous page", partial(self._move, -1), "Ctrl+PgUp", self._moving_waits)

    @property
    def offered(self) -> list[Page]:
        """The pages that apply, in the order of the steps."""
        return [page for page in self._pages if page.applies(self._document)]

    def refresh(self) -> None:
        """Show the steps and pages that apply, and mark the document's present page."""
        offered = self.offered
        shown = next(page for page in self._pages if page.path == self._document.page)
        self._last_shown[shown.step] = shown
        steps = [any(page.step is step for page in offered) for step in Step]
        _show_tabs(self.steps, steps, list(Step).index(shown.step))
        pages = [page.step is shown.step and page in offered for page in self._pages]
        _show_tabs(self.pages, pages, self._pages.index(shown))
        for part in (self._divider, self.pages):
            part.setVisible(sum(pages) > 1 or shown.path != TREE_PAGE)
        for entry, has_pages in zip(self._entries, steps, strict=True):
            entry.setVisible(has_pages)

    def _turn_to_step(self, step: Step) -> None:
        if pages := [page for page in self.offered if page.step is step]:
            last = self._last_shown.get(step)
            self._document.turn_to((last if last in pages else pages[0]).path)

    def _moving_waits(self) -> str:
        return "" if len(self.offered) > 1 else "Waits for a table: open one, or try a sample."

    def _move(self, offset: int) -> None:
        paths = [page.path for page in self.offered]
        self._document.turn_to(paths[(paths.index(self._document.page) + offset) % len(paths)])


def _tab_bar(name: str, titles: Sequence[str]) -> QTabBar:
    bar = QTabBar(drawBase=False, expanding=False)
    bar.setAccessibleName(name)
    for title in titles:
        bar.addTab(title)
    return bar


def _show_tabs(bar: QTabBar, visible: Sequence[bool], current: int) -> None:
    with QSignalBlocker(bar):
        for at, is_visible in enumerate(visible):
            if bar.isTabVisible(at) != is_visible:
                bar.setTabVisible(at, is_visible)
                bar.updateGeometry()
        bar.setCurrentIndex(current)
