"""Choosing the label and the outcome of interest, and the banner that proposes both."""

from PySide6.QtWidgets import QWidget

from trepan.errors import TrepanError
from trepan.study.labels import outcome_named
from trepan.tree.conditions import Value
from trepan.wording import excerpt
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.problems import Place
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import APART, NEAR, TIGHT

LABEL_HELP = (
    "The column with what really happened. With it, each leaf shows its observed rate or mean. A "
    "network learns to predict it, and a model without column names is not given it. The tree "
    "itself learns from the model alone."
)
OUTCOME_HELP = "The class whose mean score, observed rate and lift each leaf shows."
_PICKER_WIDTH = 160


class OutcomeState:
    """Takes up the command line's outcome, and keeps the outcome when classes are renamed."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._model: tuple[object, list[Value]] = None, []
        document.work_changed.connect(self._follow)

    def _follow(self) -> None:
        document, model = self._document, self._document.inputs.model
        if not model:
            return
        (source, before), outcome = self._model, document.presenter.presentation.rated_class
        classes = [value for value, _ in model.check.class_counts]
        self._model = (model.name, model.own_classes), classes
        if source == self._model[0] and outcome in before and len(before) == len(classes):
            outcome = classes[before.index(outcome)]
        if (asked := document.asked_outcome) is not None and not document.is_opening:
            document.asked_outcome = None
            try:
                outcome = outcome_named(asked, document.inputs.outcomes)
                document.aim(scored=model.target_for(outcome).scored)
            except TrepanError as error:
                document.problems.report(Place.TABLE, error)
        document.presenter.present(rated_class=outcome)


class LabelBanner(QWidget):
    """Proposes a label and an outcome over the pages, until the user has answered."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document = document
        self.sentence = Paragraph()
        self.label = Picker("Proposed label", self._take_label, _PICKER_WIDTH)
        self.outcome = Picker("Proposed outcome of interest", self._take, _PICKER_WIDTH)
        self.confirm = button("Confirm", self._confirm)
        self.decline = button("No label", self._decline, "link")
        for picker, purpose in ((self.label, LABEL_HELP), (self.outcome, OUTCOME_HELP)):
            picker.setMinimumWidth(_PICKER_WIDTH // 2)
            enable(picker, "", purpose)
        self._outcome_caption = Label("Outcome of interest", "strong")
        self._controls = frame(
            row(
                *(Label("Label", "strong"), (self.label, 9), TIGHT),
                *(self._outcome_caption, (self.outcome, 9), TIGHT),
                *(self.confirm, TIGHT, self.decline, STRETCH),
            )
        )
        box = column(self.sentence, self._controls, gap=TIGHT, margins=(NEAR + 2, TIGHT + 2))
        self.setLayout(column(frame(box, "proposal box"), margins=(APART, TIGHT)))
        document.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        is_waiting = document.is_opening or document.project.restorer.is_waiting
        proposal = None if is_waiting else inputs.label_proposal
        if proposal and proposal.column == document.presenter.presentation.declined_label:
            proposal = None
        self.setVisible(proposal is not None)
        if proposal:
            question = f"Does {excerpt(proposal.column)} hold what really happened?"
            self.sentence.say(f"{question} {proposal.reason}")
            self.label.offer([(name, name) for name in inputs.columns], proposal.column)
            self.outcome.offer([(text, v) for v, text in inputs.outcomes.items()], self._outcome)
            for part in (self._outcome_caption, self.outcome):
                part.setVisible(bool(inputs.rated_outcomes))
            # A new label would pause a run.
            enable(self._controls, document.waits_for(Command.ANALYSE))

    @property
    def _outcome(self) -> Value | None:
        outcomes = self._document.inputs.outcomes
        chosen = self._document.presenter.presentation.rated_class
        return chosen if chosen in outcomes else next(iter(outcomes), None)

    def _confirm(self) -> None:
        self._take(self._outcome)

    def _take(self, outcome: Value | None) -> None:
        if proposal := self._document.inputs.label_proposal:
            self._document.presenter.present(rated_class=outcome)
            self._take_label(proposal.column)

    def _take_label(self, label: str) -> None:
        # Qt would hand the focus of a control that goes on to a setting.
        self.window().setFocus()
        self._document.choose_label(label)

    def _decline(self) -> None:
        if proposal := self._document.inputs.label_proposal:
            self.window().setFocus()
            self._document.presenter.present(declined_label=proposal.column)
