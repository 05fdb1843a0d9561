"""What the window offers while nothing is loaded."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from trepan.installation import RESOURCES
from trepan.samples import SAMPLE_DESCRIPTIONS, SAMPLE_NAMES, SAMPLE_TITLES
from trepan.study.request import Request
from trepan_gui.document.actions import TABLE_FILES, Actions, Section
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import ANSWERS_PAGE
from trepan_gui.features.project.actions import ProjectCommands
from trepan_gui.features.project.recent import RecentFiles
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import action_button, button
from trepan_gui.kit.labels import Label, Paragraph, menu_text, plain_tip
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import APART, NEAR, TIGHT, WIDE

_WIDTH = 640
_RECENT_SHOWN = 4


class WelcomePage(QWidget):
    """The first page: ways to open files, samples and recent work."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document = document
        logo = QLabel()
        logo.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(56, 56))
        promise = (
            "Trepan grows a small tree that answers as it does, and shows how often it agrees."
        )
        words = column(
            Label("See what your model does", "title"), Paragraph(promise, "muted"), gap=2
        )
        heading = row(logo, (words, 1), gap=APART)

        invitation = Label("Drop a model and its table here, or their folder", "headline")
        no_model = "No model file? Explain a table's column of decisions or scores…"
        self.answers = button(no_model, partial(self._open_answers, actions), "link")
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            STRETCH,
            button("Open a table…", actions.open_table.trigger, "primary"),
            button("Open a model…", actions.open_model.trigger),
            button("Open a project…", actions.group(ProjectCommands).open_project.trigger),
            STRETCH,
        )
        alone = row(STRETCH, self.answers, STRETCH)
        drop = frame(column(invitation, NEAR, buttons, alone, margins=(WIDE, WIDE)), "drop")

        self.samples = {name: self._sample(name) for name in SAMPLE_NAMES}
        grid = QGridLayout()
        grid.setSpacing(NEAR)
        for place, sample in enumerate(self.samples.values()):
            grid.addWidget(sample, *divmod(place, 2))
        self.recent = RecentLinks(document.state(RecentFiles))
        self.others = [action_button(each, "link") for each in actions.sections[Section.FIRST_PAGE]]
        grid.addLayout(column(STRETCH, *self.others, STRETCH), *divmod(len(self.samples), 2))
        private = Label("Your files stay on this computer.", "muted")
        private.setAlignment(Qt.AlignmentFlag.AlignCenter)
        content = frame(
            column(
                heading,
                NEAR,
                drop,
                self.recent,
                NEAR,
                Label("Or try a sample", "section"),
                grid,
                NEAR,
                private,
            )
        )
        content.setMaximumWidth(_WIDTH)
        centred = row(STRETCH, (content, 100), STRETCH)
        self.setLayout(column(STRETCH, centred, STRETCH, margins=(WIDE, NEAR)))

    def _open_answers(self, actions: Actions) -> None:
        def take(path: Path) -> None:
            self._document.open(Request(table=path, page=ANSWERS_PAGE))

        actions.dialogs.ask_to_open("Open a table that holds the answers", TABLE_FILES, take)

    def _sample(self, name: str) -> QPushButton:
        card = button("", partial(self._document.open, Request(sample=name)), "sample")
        card.setAccessibleName(SAMPLE_TITLES[name])
        card.setAccessibleDescription(SAMPLE_DESCRIPTIONS[name])
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        title = Label(SAMPLE_TITLES[name], "strong")
        about = Paragraph(SAMPLE_DESCRIPTIONS[name], "muted")
        card.setLayout(column(title, about, STRETCH, gap=TIGHT, margins=(APART, NEAR + TIGHT)))
        card.setMinimumHeight(3 * card.fontMetrics().lineSpacing() + 2 * APART + TIGHT)
        return card


class RecentLinks(QWidget):
    """Links to recent work. They take no room until something has been opened."""

    def __init__(self, recent: RecentFiles) -> None:
        super().__init__()
        self._recent = recent
        self.links = [button("", partial(self._open, at), "link") for at in range(_RECENT_SHOWN)]
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for place, link in enumerate(self.links):
            grid.addWidget(link, *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
        self.setLayout(column(NEAR, Label("Go on with", "section"), grid, gap=TIGHT))
        recent.changed.connect(self._refresh)
        self._refresh()

    def _open(self, place: int) -> None:
        self._recent.open(self._recent.entries[place])

    def _refresh(self) -> None:
        entries = self._recent.entries
        if self.parent() or not entries:
            self.setVisible(bool(entries))
        for link in self.links[len(entries) :]:
            link.hide()
        for link, entry in zip(self.links, entries, strict=False):
            room = _WIDTH // 2 - WIDE
            title = self.fontMetrics().elidedText(entry.title, Qt.TextElideMode.ElideMiddle, room)
            link.setText(menu_text(title))
            link.setToolTip(plain_tip(entry.places))
            link.show()
