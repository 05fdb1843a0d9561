"""The panel that names the table, the held-back rows, the model and the label."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from trepan.samples import SAMPLE_TITLES
from trepan.study.model import LoadedModel, network_name
from trepan.study.project.contents import ModelRecipe
from trepan.study.project.locating import Role
from trepan.study.result import shape_text
from trepan.study.table import LoadedTable
from trepan.tree.conditions import Value
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import ANSWERS_PAGE, MODEL_PAGE
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice
from trepan_gui.features.inputs.actions import InputCommands
from trepan_gui.features.inputs.label import LABEL_HELP, OUTCOME_HELP
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Choice, Picker, button, enable, tool_button
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph, set_role
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import NEAR, TIGHT

_CAPTION_WIDTH = 36


class InputCard(QFrame):
    """One input's name, facts and notes, with the buttons that change it."""

    def __init__(self, title: str, *actions: QAction, last: QWidget | None = None) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.name = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle)
        self.facts = Paragraph(role="muted")
        self.notes = Notes(1)
        self.buttons = [tool_button(action) for action in actions]
        self.caption = Label(title, "muted")
        self.caption.setMinimumWidth(_CAPTION_WIDTH)
        top = row(self.caption, NEAR, (self.name, 1), *self.buttons, gap=0)
        layout = column(top, self.facts, self.notes, last or 0, gap=2)
        layout.setContentsMargins(NEAR + 2, TIGHT, TIGHT, NEAR)
        self.notes.setContentsMargins(0, TIGHT, TIGHT, 0)
        self.setLayout(layout)

    def describe(self, name: str | None, facts: str, notes: tuple[str, ...] = ()) -> None:
        """Show an input's name, or "None yet", over its facts and notes."""
        self.name.setText(name or "None yet")
        set_role(self.name, "strong" if name else "muted")
        self.facts.say(facts)
        self.notes.say(notes)


class InputsPanel(QWidget):
    """The cards of the table, the held-back rows and the model, and the choice of label."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document = document
        self._listed: object = None
        own = actions.group(InputCommands)
        self.table = InputCard("Table", own.read_again, actions.open_table)
        self.held_back = InputCard(
            "Held back", own.remove_held_back, own.read_held_back_again, own.hold_back
        )
        self.warnings = button("", self._show_warnings, "warning link")
        self.model = InputCard("Model", own.remove_model, actions.open_model, last=self.warnings)
        places = (Place.TABLE, Place.HELD_BACK, Place.MODEL)
        self.notices = {place: Notice(document, place, actions.choose_python) for place in places}
        self.label = Choice("Label")
        self.label.addItem("None")
        self.label.activated.connect(self._choose_label)
        caption = Label("Label", "muted")
        caption.setMinimumWidth(_CAPTION_WIDTH)
        label_row = row(NEAR + 3, caption, (self.label, 1))
        self.outcome = Picker("Outcome of interest", self._choose_outcome)
        self.outcome.setMinimumWidth(0)
        enable(self.outcome, "", OUTCOME_HELP)
        about = Label("Outcome of interest", "muted")
        self._outcome_row = frame(row(NEAR + 3, about, (self.outcome, 1)))
        cards = zip((self.table, self.held_back, self.model), self.notices.values(), strict=True)
        parts = [part for pair in cards for part in pair]
        self.setLayout(column(Label("Inputs", "section"), *parts, label_row, self._outcome_row))
        document.work_changed.connect(self._refresh)

    def _show_warnings(self) -> None:
        self._document.turn_to(ANSWERS_PAGE if self._document.inputs.answers else MODEL_PAGE)

    def _choose_label(self, index: int) -> None:
        document, label = self._document, self.label.itemData(index)
        if label is None and document.inputs.label is not None:
            document.presenter.present(declined_label=document.inputs.label)
        document.choose_label(label)

    def _choose_outcome(self, outcome: Value) -> None:
        self._document.presenter.present(rated_class=outcome)

    def _refresh(self) -> None:
        table = self._document.inputs.table
        self.table.buttons[0].setVisible(bool(table and table.path))
        if table:
            self.table.describe(table.name, shape_text(*table.frame.shape), table.notices)
            self._describe_held_back(table)
        elif awaited := self._document.project.restorer.recipe.table:
            name = SAMPLE_TITLES[awaited] if isinstance(awaited, str) else awaited.file.name
            self.table.describe(name, self._why_absent(Role.TABLE))
        else:
            self.table.describe(None, "The rows that the model answers for")
        if second := None if table else self._document.project.restorer.recipe.held_back:
            self.held_back.describe(second.file.name, self._why_absent(Role.HELD_BACK))
            for only_when_loaded in self.held_back.buttons[:2]:
                only_when_loaded.hide()
        self.held_back.setVisible(bool(table or second))
        self._describe_model()
        self._list_labels()
        self._list_outcomes()

    def _why_absent(self, role: Role) -> str:
        finding = self._document.project.restorer.findings.get(role)
        if finding and finding.fault:
            return "Not the file that was saved" if finding.found else "Not found"
        if self._document.is_opening:
            return "Opening…"
        waits = role is not Role.TABLE and not self._document.inputs.table
        return "Waits for the table" if waits else "Not opened"

    def _describe_held_back(self, table: LoadedTable) -> None:
        rows, second = counted(len(table.held_back), "row"), table.second
        repeats = tuple(filter(None, [table.split.note]))
        if second:
            some = len(table.held_back) < len(second.frame)
            facts = f"{rows} of its {len(second.frame):,}" if some else f"All its {rows}"
            self.held_back.describe(
                second.source.path.name, facts, (*repeats, *second.source.notices)
            )
        else:
            self.held_back.describe(rows, "Drawn from the table, to judge the tree", repeats)
        for only_for_a_file in self.held_back.buttons[:2]:
            only_for_a_file.setVisible(second is not None)

    def _describe_model(self) -> None:
        document, inputs = self._document, self._document.inputs
        loaded, waiting = inputs.model, document.waiting_model
        answers = document.project.restorer.recipe.answers
        self.model.caption.setText("Answers" if answers else "Model")
        if loaded:
            other = inputs.against and inputs.against.model
            against = f"\nAgainst {other.name}" if other else ""
            self.model.describe(loaded.name, _model_facts(loaded) + against)
        elif answers:
            self.model.describe(answers.column, "Waits for the table")
        elif inputs.host:
            self.model.describe(inputs.host.path.name, "Its preparation is not settled yet")
        elif waiting:
            facts = "Not opened" if inputs.table else "Waits for a table"
            self.model.describe(waiting.name, "Opening…" if document.is_opening else facts)
        elif (awaited := document.project.restorer.recipe.model) and not document.is_training:
            name = (
                awaited.file.name
                if isinstance(awaited, ModelRecipe)
                else network_name(awaited.predicts, awaited.weights.remedy)
            )
            self.model.describe(name, self._why_absent(Role.MODEL))
        else:
            facts = "Training a network…" if document.is_training else "The model to explain"
            self.model.describe(None, facts)
        self.model.buttons[0].setVisible(bool(loaded or inputs.host or waiting))
        self.warnings.setText(f"{counted(len(inputs.warnings), 'warning')} ›")
        self.warnings.setVisible(bool(inputs.warnings))

    def _list_labels(self) -> None:
        document = self._document
        table = document.inputs.table
        if table and table.source is not self._listed:
            self._listed = table.source
            self.label.clear()
            self.label.addItem("None")
            for name in table.proposals:
                self.label.addItem(name, name)
        if not table:
            # A project's label is known without its table.
            self._listed, label = None, document.project.restorer.recipe.label
            if (self.label.count(), self.label.itemText(0)) != (1, label or "None"):
                self.label.clear()
                self.label.addItem(label or "None")
        elif not document.is_adjusting:
            label = document.inputs.label
            self.label.setCurrentIndex(0 if label is None else self.label.findData(label))
        enable(self.label, document.waits_for(Command.ADJUST), LABEL_HELP)

    def _list_outcomes(self) -> None:
        document, inputs = self._document, self._document.inputs
        # Until there is a label, the banner or the Rules page offers the choice.
        outcomes = {} if inputs.label is None else inputs.rated_outcomes
        self._outcome_row.setVisible(bool(outcomes))
        chosen = document.presenter.presentation.rated_class
        if chosen not in outcomes:
            result = document.current_result
            chosen = result.rules.rated_class if result else next(iter(outcomes), None)
        own = document.names.classes
        self.outcome.offer([(own.get(v, text), v) for v, text in outcomes.items()], chosen)


def _model_facts(loaded: LoadedModel) -> str:
    if recorded := loaded.recorded:
        cut = f", cut at {loaded.bands.text}" if loaded.bands else ""
        return f"Recorded, with no model{cut}\n{counted(len(recorded.left_out), 'column')} left out"
    source = "trained on" if loaded.network else "matched to"
    facts = f"{loaded.model.description} · {source} {counted(len(loaded.model.columns), 'column')}"
    if loaded.bands or loaded.target.probability:
        facts += f"\nIts {loaded.target_text}"
    return facts
