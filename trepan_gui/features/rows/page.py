"""The table's rows as the model gets them: all, or those of a search, of filters or of a node."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from trepan.study.presentation import LitRow
from trepan.study.result import shape_text
from trepan.tree.names import gives_text
from trepan.tree.rules import rule_for, rule_text
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document, Row
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.rows.filters import FilterBar
from trepan_gui.features.rows.grid import RowsGrid
from trepan_gui.features.rows.state import Added, RowsState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import SegmentedButtons, action_button, button, enable
from trepan_gui.kit.labels import ElidedLabel, Paragraph
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.status import WAITING_FOR_WORKER, QueryStatus
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_LIGHT = "Show this row's way through the tree, and which conditions it meets (Enter)"
_EXPLAIN = "See why the model answers this row as it does, and what would change it"


class RowsPage(PageWidget):
    """Lists the rows, and lights or explains the chosen one."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(RowsState)
        self.which = SegmentedButtons(("Table", "Held back"))
        self.which.chosen.connect(self._choose_table)
        self.filters = FilterBar(self._state)

        self.narrowing, self.rule = Paragraph(role="strong"), ElidedLabel("muted")
        self.show_all = button("Show all rows", self._show_all)
        self.state = QueryStatus(self._state.rows, "The search was cancelled.")
        words = column(self.narrowing, self.rule, self.state, gap=2)
        banner = row((words, 1), self.show_all, gap=APART, margins=(NEAR + TIGHT, NEAR))
        self._banner = frame(banner, "well")

        self.scoring = QueryStatus(self._state.scoring, "Scoring was cancelled.")
        self.routing = QueryStatus(self._state.leaves, "Finding the leaves was cancelled.")
        self.grid = RowsGrid(document, appearance)
        self.filters.search.returnPressed.connect(self.grid.setFocus)
        self._light = self.grid.addAction("&Light its path", self._light_path)
        self._light.setShortcuts(QKeySequence.listFromString("Return; Enter"))
        self._light.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.light = action_button(self._light)
        self._explain = self.grid.addAction("&Explain this row", self._explain_row)
        self.explain = action_button(self._explain)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.grid.doubleClicked.connect(self._light_path)
        self.grid.selectionModel().selectionChanged.connect(self._offer_light)

        body = column(self.filters, self._banner, (self.grid, 1), self.scoring, self.routing)
        self.set_body(body, self.which, self.light, self.explain)

    def refresh(self) -> None:
        document, state = self._document, self._state
        table, rows, second = state.table, state.frame, state.wanted.in_second
        assert table
        assert rows is not None
        self.which.setVisible(table.second is not None)
        self.which.show_chosen(second)
        self.title.setText(table.second.source.path.name if table.second and second else table.name)
        earlier = table is not document.inputs.table and document.out_of_date
        about = shape_text(*rows.shape) + (", as the tree had them" if earlier else "")
        if state.scores and state.scores.quantity:
            about += f". Score: {document.names.in_sentence(state.scores.quantity.name)}"
        self.about.setText(about)
        self.grid.refresh()
        self.filters.refresh(self.grid.titles)
        self._say_narrowing(len(rows))
        self._say_scoring(len(rows))
        self._offer_light()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Find):
            # The menu's shortcut would leave for the tree.
            self.filters.search.setFocus()
            self.filters.search.selectAll()
            event.accept()
            return True
        return super().event(event)

    def _say_narrowing(self, total: int) -> None:
        state, result = self._state, self._document.result
        node, count, is_found = (
            state.narrowed_to,
            len(self.grid.places),
            state.rows.answer is not None,
        )
        is_held_up = state.rows.busy and bool(self._document.waits_for(Command.ANALYSE))
        self._banner.setVisible(state.is_narrowed or state.rows.has_stopped or is_held_up)
        self.rule.setVisible(node is not None)
        verbs = []
        if result and node:
            tree = result.tree
            name = f"leaf {node.id} ({tree.class_name(node.label)})"
            verbs.append(f"reach{'es' * (count == 1)} {f'node {node.id}' if node.split else name}")
            self.rule.setText(rule_text(rule_for(tree, node.id), tree.names))
        if state.wanted.search or state.wanted.filters:
            verbs.append(f"match{'es' * (count == 1)}")
        found = f"{count:,} of the {counted(total, 'row')} {' and '.join(verbs)}"
        self.narrowing.say(found if is_found else "Searching…" * (not state.rows.has_stopped))
        self.state.refresh(WAITING_FOR_WORKER * is_held_up)

    def _say_scoring(self, total: int) -> None:
        state, doing = self._state, ""
        if state.scores and state.scores.left:
            doing = f"{total - state.scores.left:,} of the {counted(total, 'row')} are scored."
            if state.wanted.columns & {Added.SCORE, Added.ANSWER}:
                doing += " Until all are, a filter or an order by score or answer misses some."
        self.scoring.refresh(doing)
        if state.scoring.cancelled:
            self.scoring.say(f"Scoring was cancelled. {doing}", "muted", again="Go on")
        lacks_leaves = Added.LEAF in state.wanted.columns and state.leaves.answer is None
        self.routing.refresh("Finding each row's leaf…" * lacks_leaves)

    def _choose_table(self, place: int) -> None:
        self._state.want(replace(self._state.wanted, in_second=bool(place)))

    def _show_all(self) -> None:
        self.grid.setFocus()
        self._document.presenter.view(rows_of=None)
        self._state.want(replace(self._state.wanted, search="", filters={}))

    def _offer_light(self) -> None:
        waits = "" if self.grid.selectedIndexes() else "Waits for a row: click one."
        enable(self._explain, self._document.explaining_waits(self._state.table) or waits, _EXPLAIN)
        if self._state.grown_on is None:
            waits = "Waits for a tree grown on this table: press Grow."
        enable(self._light, waits, _LIGHT)

    def _explain_row(self) -> None:
        if self.grid.place is not None:
            self._document.explain_row.emit(Row(self.grid.place, self._state.wanted.in_second))

    def _light_path(self) -> None:
        result, live, rows = self._document.result, self._document.live, self._state.grown_on
        place, is_second = self.grid.place, self._state.wanted.in_second
        if not (result and live) or place is None or rows is None:
            return
        title = f"Row {place + 1:,}" + (f" of {self.title.text()}" if is_second else "")
        is_held_back = live.table.held_back == place
        if is_second == bool(live.table.second) and is_held_back.any():
            (given,) = live.held_back.model_answers[is_held_back].tolist()
            title += f": {gives_text(given, result.tree.names)}"
        self._document.presenter.light(LitRow(title, rows.iloc[[place]]))
        self._document.turn_to_tree()
