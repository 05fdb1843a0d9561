"""The menus and the tool bar, with the line on it that says what is being done."""

from functools import partial

from PySide6.QtCore import QCoreApplication, QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QProgressBar, QSizePolicy, QToolBar, QWidget

from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.document import Document
from trepan_gui.kit.appearance import SCHEMES, Appearance
from trepan_gui.kit.controls import button
from trepan_gui.kit.labels import ElidedLabel, set_role
from trepan_gui.kit.layouts import row
from trepan_gui.kit.theme import APART

_NEWS_MILLISECONDS_A_LETTER = 250
_STEPS = 1000


class ActivityPanel(QWidget):
    """Says what is being done and how far it is, or the latest news."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._news = ""
        self._news_timer = QTimer(self, singleShot=True)
        self._news_timer.timeout.connect(self._forget_news)
        self.text = ElidedLabel("muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedWidth(96)
        self.cancel = button("Cancel", document.cancel, "link")
        self.cancel.setToolTip("Stop the work, and end a model that does not answer (Esc)")
        self.setLayout(row(self.bar, (self.text, 1), self.cancel, margins=(APART, 0)))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        document.changed.connect(self._refresh)
        document.progressed.connect(self._refresh)
        document.told.connect(self._take_news)

    def _take_news(self, news: str) -> None:
        self._news = news
        self._news_timer.start(_NEWS_MILLISECONDS_A_LETTER * len(news))
        self._refresh()

    def _forget_news(self) -> None:
        self._news = ""
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        activity = document.activity
        self.bar.setVisible(activity is not None)
        self.cancel.setVisible(activity is not None)
        if activity is None:
            self.text.setText(self._news)
            return
        doing, share_done = activity
        # Between two links of a chain, the last words stay, or they would flicker.
        if self._news or doing:
            self.text.setText(" ".join(filter(None, (self._news, doing and f"{doing}…"))))
        self.bar.setRange(0, 0 if share_done is None else _STEPS)
        self.bar.setValue(round((share_done or 0) * _STEPS))


# A line separates the groups of a menu.
_MENUS = {
    "&File": (
        [Section.NEW, Section.OPEN, Section.OPEN_PROJECT],
        [Section.READING],
        [Section.SAVE_PROJECT],
        [Section.PICTURES, Section.EXPORTS, Section.SAVE_MODEL],
        [Section.QUIT],
    ),
    "&Edit": ([Section.UNDO], [Section.STEERING], [Section.NAMING]),
    "&Run": ([Section.RUN], [Section.CHECKING]),
    "&View": (
        [Section.STEPS],
        [Section.ZOOM],
        [Section.FINDING],
        [Section.TIMELINE],
        [Section.THEME],
    ),
    "&Help": ([Section.HELP],),
}


def add_menus(window: QMainWindow, commands: Actions, appearance: Appearance) -> None:
    """Add Quit and the themes to the features' actions, and build the menu bar from them all."""
    leave = commands.add("&Quit", QCoreApplication.quit, "Ctrl+Q", sections=[Section.QUIT])
    leave.setMenuRole(QAction.MenuRole.QuitRole)
    themes = QMenu("&Theme", window, toolTipsVisible=True)
    themes.addActions(
        commands.one_of(
            (f"&{scheme}", scheme == appearance.scheme, partial(appearance.choose, scheme))
            for scheme in SCHEMES
        )
    )
    commands.sections[Section.THEME].append(themes.menuAction())
    for title, groups in _MENUS.items():
        menu = QMenu(title, window, toolTipsVisible=True)
        for group in groups:
            if not menu.isEmpty():
                menu.addSeparator()
            menu.addActions([action for section in group for action in commands.sections[section]])
        window.menuBar().addMenu(menu)


def add_tool_bar(window: QMainWindow, commands: Actions, activity: QWidget) -> QToolBar:
    """Add the bar with the run's commands, the `activity`, and what features have put there."""
    bar = window.addToolBar("Run")
    bar.setObjectName("Run")
    bar.setMovable(False)
    bar.toggleViewAction().setVisible(False)
    bar.setIconSize(QSize(20, 16))
    bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    bar.addActions(commands.run)
    bar.addWidget(activity)
    bar.addActions(commands.sections[Section.TOOL_BAR])
    set_role(bar.widgetForAction(commands.grow), "primary")
    return bar
