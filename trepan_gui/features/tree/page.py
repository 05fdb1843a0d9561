"""The Tree page: the tree under its headline, or what is still needed to grow one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from trepan.study.result import size_text
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import ANSWERS_PAGE, MODEL_PAGE, TRAINING_PAGE
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice
from trepan_gui.features.tree.canvas_panel import CanvasPanel
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button
from trepan_gui.kit.labels import Paragraph, plain_tip
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_HEADLINE_HELP = (
    "The held-back rows had no part in growing the tree. The brackets hold the 95% interval."
)
_NUMBERS_HELP = (
    " The share explained is R²: 100% if the tree gives every number exactly, 0% for always giving "
    "the mean, and less if it does worse. The typical error is the root mean square."
)


class TreePage(QWidget):
    """The tree under its agreement with the model, or the next thing to do."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document = document
        self.notice = Notice(document, Place.TREE, actions.choose_python)
        self.stale = Paragraph(role="warning")
        self._stale_frame = frame(row(self.stale, margins=(NEAR, TIGHT + 2)), "warning box")
        self.headline = Paragraph(role="headline")
        self.errors = Paragraph()
        self.baseline = Paragraph(role="muted")
        self.edited = Paragraph(role="warning")
        self.canvas = CanvasPanel(document, actions, appearance)
        self.view = self.canvas.view
        self.next_step = NextStep(document, actions)

        words = column(self.headline, self.errors, self.baseline, self.edited, gap=2)
        head = column(self.notice, self._stale_frame, words)
        head.setContentsMargins(APART, NEAR, APART, TIGHT)
        self.setLayout(column(head, (self.canvas, 1), (self.next_step, 1), gap=0))
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        result, change = self._document.result, self._document.out_of_date
        self.next_step.setVisible(not result)
        for part in (self.canvas, self.headline, self.baseline):
            part.setVisible(bool(result))
        self._stale_frame.setVisible(bool(change))
        self.edited.say(result.caveats if result else "")
        if not result:
            self.errors.say("")
            return
        provenance, point = result.timeline.run.provenance, result.point
        files = f" ({provenance.model.name}, {provenance.table.name})"
        source = files if change in ("table", "model") else ""
        self.stale.setText(
            f"Out of date: this tree was grown before the {change} changed{source}. "
            "Grow starts a new one."
        )
        fidelity, names = point.fidelity, result.tree.names
        self.headline.setText(fidelity.agreement_text(names))
        for part in (self.headline, self.errors):
            part.setToolTip(plain_tip(_HEADLINE_HELP + (_NUMBERS_HELP if names.quantity else "")))
        self.errors.say(fidelity.error_text(names))
        size = size_text(result.tree) + (", refined." if point.polished else ".")
        remark = names.in_sentence(point.snapshot.remark)
        self.baseline.setText(f"{fidelity.baseline_text(names)} {size} {remark}".strip())


class NextStep(QWidget):
    """Stands in for the tree until there is one."""

    def __init__(self, document: Document, actions: Actions) -> None:
        super().__init__()
        self._document = document
        self.title, self._advice = Paragraph(role="title"), Paragraph(role="muted")
        for label in (self.title, self._advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grow = button("Grow the tree", document.grow, "primary")
        self.open_model = button("Open a model…", actions.open_model.trigger, "primary")
        self.answers = button("Explain a column…", partial(document.turn_to, ANSWERS_PAGE))
        self.train = button("Train a network…", partial(document.turn_to, TRAINING_PAGE))
        self.match = button(
            "Show the preparation", partial(document.turn_to, MODEL_PAGE), "primary"
        )
        self._offers = self.open_model, self.answers, self.train
        buttons = row(STRETCH, self.grow, *self._offers, self.match, STRETCH)
        self.setLayout(
            column(
                STRETCH, self.title, self._advice, NEAR, buttons, STRETCH, margins=(APART, APART)
            )
        )
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        document = self._document
        if document.shown:
            return
        busy = document.is_opening or document.is_training or document.is_growing
        waits, model = document.waits_for(Command.GROW), document.inputs.model
        host = document.inputs.host
        if busy:
            title, advice = "One moment", "The tree will appear here."
        elif document.inputs.against:
            title = "Nothing changed" if document.inputs.no_change else "Two models"
            advice = waits or "The tree will tell who the second model treats otherwise."
        elif model and model.is_recorded:
            title = "Ready to grow"
            advice = waits or f'The tree learns from the real rows, and their "{model.name}".'
        elif model:
            title = "Ready to grow"
            advice = waits or "The tree learns by asking the model about real and made-up rows."
        elif host:
            title = "Now the preparation"
            advice = "It is not settled how the table's columns become the model's inputs."
        else:
            title = "Now the model"
            advice = (
                "Open the model to explain. If the table holds its decisions or scores, explain "
                "that column. With neither, train a network on this table."
            )
        self.title.setText(title)
        self._advice.setText(advice)
        self.grow.setVisible(not waits)
        for offer in self._offers:
            offer.setVisible(not (busy or model or host))
        self.match.setVisible(bool(host) and not (busy or model))
