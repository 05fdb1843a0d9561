"""The Second model page: what changed, over the second model's own cut-off and preparation."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction

from trepan_gui.document.actions import MODEL_FILES, Actions, FileDialogs
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice, PageWidget
from trepan_gui.features.model.page import CheckCard, TargetCard
from trepan_gui.features.model.preparation import PreparationCard, PreparationChoice
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.labels import ElidedLabel
from trepan_gui.kit.layouts import STRETCH, column, frame, row, scrolling
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import NEAR, TIGHT

_QUESTION = "What does a second model change?"
_ABOUT = (
    "Open a new version or a rival. Trepan counts the rows that it treats otherwise, and grows a "
    "small tree of who they are."
)


class SecondModelPage(PageWidget):
    """Opens a second model, shows how many rows it treats otherwise, and grows their tree."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        second, dialogs = document.second, FileDialogs(document.second, actions.window)
        self._ask_to_open = dialogs.ask_to_open
        self._go_on: Callable[[], None] = second.compare_again
        python = QAction(self)
        python.triggered.connect(second.python_wanted)
        self.open = button("Open a second model…", dialogs.open_model, "primary")
        self.go_on = button("", lambda: self._go_on(), "primary")
        self.grow = button("Grow the tree of changes", document.grow, "primary")
        self.to_tree = button("Show the tree", document.turn_to_tree, "primary")
        self.name = ElidedLabel("section")
        self.other = button("Open another…", dialogs.open_model)
        self.add = button("Add files…", dialogs.add_companions)
        self.python = button("Python…", python.trigger)
        self.remove = button("Remove", document.remove_second)
        self._own = frame(row((self.name, 1), self.other, self.add, self.python, self.remove))
        self.notices = [Notice(second, at, python) for at in (Place.MODEL, Place.MATCHING)]
        self.decision = PreparationChoice(second, appearance, dialogs.add_companions)
        self.warnings = Notes(4, box=(NEAR + TIGHT, NEAR))
        self.card = ChartCard(document, appearance, second.compare_again)
        self.check, self.target = CheckCard(second, appearance), TargetCard(second, appearance)
        self.preparation = PreparationCard(second, appearance)
        self._cards = frame(row(*((column(c, STRETCH), 1) for c in (self.check, self.target))))
        above = *self.notices, self.decision, self.warnings, self.card
        body = scrolling(*above, self._own, self._cards, self.preparation)
        self.set_body(column(body), self.open, self.go_on, self.grow, self.to_tree)

    def refresh(self) -> None:
        document, second = self._document, self._document.second
        inputs, own = document.inputs, second.inputs
        path = own.host.path if own.host else second.waiting_model
        name = own.model.name if own.model else path.name if path else ""
        if changes := inputs.comparison and inputs.comparison.changes:
            shown = document.presenter.presentation
            changes = changes.shown_with(shown.rated_class, shown.names.classes)
            self.set_head(_QUESTION, changes.headline, changes.source)
            self.card.show_chart(changes.charts[0])
            self.card.status.say(changes.detail or "There is no tree to draw.")
        state, step = ("", "") if changes else self._lack(name)
        if not changes:
            self.set_head(_QUESTION, "", state)
        # A project's own counts can be read before its second model is opened.
        stored = (
            document.result.subject.changes if document.result and second.is_awaited() else None
        )
        if stored:
            self.set_head(_QUESTION, stored.headline, f"As saved. {state}")
            self.card.show_chart(stored.charts[0], stored.source)
            self.card.status.say(stored.detail)
        self.card.setVisible(bool(changes or stored))
        self.go_on.setText(step)
        self.go_on.setVisible(bool(step))
        self.open.setVisible(not second.is_wanted)
        grown = bool(document.timeline and document.timeline.finished and not document.out_of_date)
        self.to_tree.setVisible(bool(changes) and grown)
        self.grow.setVisible(bool(changes) and not (grown or inputs.no_change))
        enable(self.grow, document.waits_for(Command.GROW), "Tell who is treated otherwise")
        for each in (self.open, self.other, self.add, self.python):
            enable(each, document.waits_for(Command.ADJUST))
        for each in (self.add, self.python):
            each.setVisible(path is not None)
        self.name.setText(f"The second model{name and ': '}{name}")
        self._own.setVisible(second.is_wanted)
        self.warnings.say(inputs.comparison_warnings)
        self._cards.setVisible(own.model is not None)
        self.preparation.setVisible(own.preparation is not None)

    def _lack(self, name: str) -> tuple[str, str]:
        """Why nothing is compared, and the text of any button that goes on."""
        document, second = self._document, self._document.second
        restorer = document.project.restorer.second
        if not second.is_wanted:
            return _ABOUT, ""
        if waits := document.waits_for(Command.ANALYSE):
            return waits, ""
        if not document.inputs.model:
            return "Waits for the first model.", ""
        if restorer and second.is_awaited():
            self._go_on = restorer.go_on
            for found in (each for each in restorer.findings.values() if each.fault):
                find, title = partial(restorer.find, found.role), f"Find {found.saved.name}"
                self._go_on = partial(self._ask_to_open, title, MODEL_FILES, find)
                return found.fault, "Find it…"
            return "The project's second model has not been opened.", "Open it"
        if second.problems or not second.inputs.model:
            return f"{name or 'It'} cannot be compared yet. See below.", ""
        self._go_on = second.compare_again
        return f"{name} has not been compared yet.", "Compare"
