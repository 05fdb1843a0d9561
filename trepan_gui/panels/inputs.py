"""The table, the model and the label."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from trepan_gui.actions import Actions
from trepan_gui.look.theme import NEAR, TIGHT
from trepan_gui.session import Session
from trepan_gui.state.lane import Place
from trepan_gui.steps.inputs import LoadedTable
from trepan_gui.steps.wording import counted
from trepan_gui.widgets.boxes import button, column, row, tool_button
from trepan_gui.widgets.notice import Notice
from trepan_gui.widgets.plain import Label, Line, Paragraph, plain_tip, set_role

LABEL_WIDTH = 44
_NOTES_IN_VIEW = 2
_LABEL_HELP = (
    "The column with the true classes. A network learns to predict it, and a model without "
    "column names is not given it. The tree itself learns from the model alone."
)


class InputCard(QFrame):
    def __init__(self, title: str, *actions: QAction) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.name = Line("strong", Qt.TextElideMode.ElideMiddle)
        self.facts = Paragraph(role="muted")
        self.notes = Paragraph(role="warning")
        self.buttons = [tool_button(action) for action in actions]
        self._more = button("", self._toggle_notes, "link")
        self._all_notes: Sequence[str] = ()
        self._unfolded = False
        caption = Label(title, "muted")
        caption.setMinimumWidth(LABEL_WIDTH - NEAR)
        top = row(caption, TIGHT, self.name, *self.buttons, gap=TIGHT)
        top.setStretchFactor(self.name, 1)
        layout = column(top, self.facts, self.notes, self._more, gap=2)
        layout.setContentsMargins(NEAR + 2, TIGHT, TIGHT, NEAR)
        self.notes.setContentsMargins(0, TIGHT, TIGHT, 0)
        self.setLayout(layout)

    def describe(self, name: str | None, facts: str, notes: Sequence[str] = ()) -> None:
        self.name.setText(name or "None yet")
        set_role(self.name, "strong" if name else "muted")
        self.facts.say(facts)
        self._all_notes = notes
        self._show_notes()

    def _toggle_notes(self) -> None:
        self._unfolded = not self._unfolded
        self._show_notes()

    def _show_notes(self) -> None:
        notes = self._all_notes
        self.notes.say("\n\n".join(notes if self._unfolded else notes[:_NOTES_IN_VIEW]))
        self._more.setText("Fewer" if self._unfolded else f"{len(notes) - _NOTES_IN_VIEW} more")
        self._more.setVisible(len(notes) > _NOTES_IN_VIEW)


class InputsPanel(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._listed: LoadedTable | None = None
        self.table = InputCard("Table", actions.open_table)
        self.model = InputCard("Model", actions.remove_model, actions.open_model)
        self.notices = {place: Notice(session, place) for place in (Place.TABLE, Place.MODEL)}
        self.label = QComboBox()
        self.label.setAccessibleName("Label")
        self.label.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.label.setMaxVisibleItems(20)
        self.label.addItem("None")
        self.label.activated.connect(self._choose_label)
        caption = Label("Label", "muted")
        caption.setMinimumWidth(LABEL_WIDTH - NEAR)
        label_row = row(NEAR + 3, caption, self.label)
        label_row.setStretchFactor(self.label, 1)
        self.setLayout(
            column(
                Label("Inputs", "section"),
                self.table,
                self.notices[Place.TABLE],
                self.model,
                self.notices[Place.MODEL],
                label_row,
            )
        )
        session.changed.connect(self._refresh)

    def _choose_label(self, index: int) -> None:
        self._session.choose_label(self.label.itemData(index))

    def _refresh(self) -> None:
        session = self._session
        if table := session.inputs.table:
            rows, columns = table.frame.shape
            size = f"{counted(rows, 'row')}, {counted(columns, 'column')}"
            held_back = f"{len(table.held_back):,} rows are held back"
            self.table.describe(table.name, f"{size}\n{held_back}", table.notices)
        else:
            self.table.describe(None, "The rows that the model answers for")
        self._describe_model()
        self._list_labels()

    def _describe_model(self) -> None:
        session = self._session
        loaded, waiting = session.inputs.model, session.waiting_model
        if loaded:
            columns = counted(len(loaded.model.columns), "column")
            source = "trained on" if loaded.network else "matched to"
            facts = f"{loaded.model.description} · {source} {columns}"
            self.model.describe(loaded.name, facts, loaded.notices)
        elif waiting:
            facts = (
                "Waits for a table that it fits" if session.inputs.table else "Waits for a table"
            )
            self.model.describe(waiting.name, "Opening…" if session.is_opening else facts)
        else:
            facts = "Training a network…" if session.is_training else "The classifier to explain"
            self.model.describe(None, facts)
        self.model.buttons[0].setVisible(bool(loaded or waiting))

    def _list_labels(self) -> None:
        session = self._session
        table = session.inputs.table
        if table and table is not self._listed:
            self._listed = table
            self.label.clear()
            self.label.addItem("None")
            for name in table.proposals:
                self.label.addItem(name, name)
        if not session.is_opening:
            label = session.inputs.label
            self.label.setCurrentIndex(0 if label is None else self.label.findData(label))
        self.label.setEnabled(table is not None and not session.is_opening)
        waits = "" if self.label.isEnabled() else "\nWaits for the table and the model to open."
        self.label.setToolTip(plain_tip(_LABEL_HELP + waits))
