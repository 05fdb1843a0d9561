"""Widgets that follow the document: a page, a section of the inspector, and an error's notice."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QLayout, QMessageBox, QPlainTextEdit, QWidget

from trepan.study.result import Result
from trepan.tree.nodes import Node
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import InputDocument
from trepan_gui.document.problems import Place
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button
from trepan_gui.kit.labels import Paragraph, message_box
from trepan_gui.kit.layouts import STRETCH, column, page_head, row
from trepan_gui.kit.tasks import Problem
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_NARROW_PLACES = (Place.TABLE, Place.HELD_BACK, Place.MODEL)


class PageWidget(QWidget):
    """A page under a headline and a sentence, which is redrawn only while it is shown.

    A subclass builds its widgets, passes them to `set_body`, and fills them in `refresh`.
    """

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._appearance = document, appearance
        self.title, self.about = Paragraph(role="headline"), Paragraph(role="muted")
        document.changed.connect(self._follow)
        appearance.changed.connect(self._follow)

    def set_body(self, body: QLayout, *controls: QWidget) -> None:
        """Lay `body` out under the headline, and `controls` beside it."""
        layout = column(
            page_head(self.title, self.about, *controls), (body, 1), margins=(APART, NEAR)
        )
        self.setLayout(layout)

    def set_head(self, question: str, finding: str, about: str = "") -> None:
        """Head the page with its finding, or with its question while `finding` is empty."""
        self.title.setText(finding or question)
        self.about.setText(f"{question} {about}".strip() if finding else about)

    def refresh(self) -> None:
        """Show what the document holds now."""
        raise NotImplementedError

    def let_go(self) -> None:
        """Drop what would keep an earlier table or model in memory. It is called hidden, too."""

    def _follow(self) -> None:
        self.let_go()
        # The window names each page's widget by its path.
        if self._document.page == self.objectName():
            self.refresh()


class LeafSection(QWidget):
    """What a feature adds to the inspector while a leaf is selected."""

    answered = Signal()
    """It has something new to show, which the inspector scrolls to if it has the focus."""

    def show_leaf(self, result: Result, leaf: Node) -> None:
        """Show what the feature knows of the selected leaf. It is called at every change."""
        raise NotImplementedError


class Notice(QFrame):
    """Shows the error at one place, with the ways out, and takes no room while there is none."""

    def __init__(self, document: InputDocument, place: str, python: QAction | None = None) -> None:
        """`python` lets the user choose one, where the error can be a model's."""
        super().__init__()
        self.setProperty("role", "error box")
        self.sentence = Paragraph(role="error", selectable=True)
        self._details = QPlainTextEdit(readOnly=True)
        self._details.setAccessibleName("Details of the error")
        self._details.setFixedHeight(120)
        self._unfold = button("Details", self._toggle_details, "link")
        self.reload = button("Reload", document.reload_model)
        self.reload.setToolTip("Start the model again. The tree so far stays.")
        self.python = button("Choose Python…", lambda: python.trigger() if python else None)
        self.set_up = button("Set up a Python for this model", self._ask_to_set_up, "primary")
        dismiss = button("Dismiss", partial(document.dismiss, place), "link")
        links = row(self.reload, self.python, self._unfold, gap=NEAR + TIGHT)
        if place in _NARROW_PLACES:
            words = column(self.sentence, self.set_up, row(links, STRETCH, dismiss))
        else:
            words = row((self.sentence, 1), self.set_up, links, dismiss, gap=NEAR + TIGHT)
        self.setLayout(column(words, self._details, gap=TIGHT, margins=(NEAR + 2, NEAR)))
        self._problem: Problem | None = None
        self._document, self._place = document, place
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        problem = self._document.problems.get(self._place)
        if problem and problem is not self._problem:
            self.sentence.setText(problem.sentence)
            self._details.setPlainText(problem.details)
            self._details.hide()
            self.reload.setVisible(problem.model_stopped)
            self.python.setVisible(problem.needs_other_python)
            self.set_up.setVisible(bool(problem.python_on_offer))
            self._unfold.setVisible(bool(problem.details))
        self._problem = problem
        if not problem and self.isAncestorOf(self.window().focusWidget() or self.window()):
            # Qt would hand the focus on to a setting, where the next key could change it.
            self.window().setFocus()
        self.setVisible(problem is not None)

    def _ask_to_set_up(self) -> None:
        assert self._problem
        box = message_box(
            self.window(),
            "Set up a Python?",
            f"Trepan will download {self._problem.python_on_offer}.\n\n"
            "It is kept for this model and others like it, and changes nothing else on this "
            "computer. The dialog Model's Python lists and removes it.\n\n"
            "Your table and the model's content are not sent anywhere.",
        )
        download = box.addButton("Download and set up", QMessageBox.ButtonRole.AcceptRole)
        download.clicked.connect(self._document.set_up_python)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.open()

    def _toggle_details(self) -> None:
        self._details.setVisible(self._details.isHidden())
