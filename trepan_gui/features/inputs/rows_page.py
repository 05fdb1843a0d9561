"""The table's rows as the model gets them: all of them, or those that reach a node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from trepan.study.presentation import LitRow
from trepan.study.result import shape_text
from trepan.study.table import LoadedTable
from trepan.tree.names import gives_text
from trepan.tree.rules import rule_for, rule_text
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document, Row
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.inputs.state import RowsState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import FrameCells
from trepan_gui.kit.controls import SegmentedButtons, action_button, button, enable
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import ElidedLabel, Paragraph
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.status import QueryStatus
from trepan_gui.kit.theme import APART, NEAR, TIGHT

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

_LIGHT = "Show this row's way through the tree, and which conditions it meets (Enter)"
_EXPLAIN = "See why the model answers this row as it does, and what would change it"


class RowsPage(PageWidget):
    """Lists the rows, and lights or explains the chosen one."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(RowsState)
        self._frame: pd.DataFrame | None = None
        self._places: Sequence[int] | NDArray[np.intp] = ()
        """The position in the frame of each row that is listed."""
        self._found: object = None
        self.which = SegmentedButtons(("Table", "Held back"))
        self.which.show_chosen(0)
        self.which.chosen.connect(self.refresh)

        self.narrowing, self.rule = Paragraph(role="strong"), ElidedLabel("muted")
        self.show_all = button("Show all rows", self._show_all)
        self.state = QueryStatus(self._state.rows, "The search was cancelled.")
        words = column(self.narrowing, self.rule, self.state, gap=2)
        banner = row((words, 1), self.show_all, gap=APART, margins=(NEAR + TIGHT, NEAR))
        self._banner = frame(banner, "well")

        self.grid = Grid("Rows of the table", appearance, of_rows=True)
        self.grid.cells.row_title = self._row_title
        self._light = self.grid.addAction("&Light its path", self._light_path)
        self._light.setShortcuts(QKeySequence.listFromString("Return; Enter"))
        self._light.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.light = action_button(self._light)
        self._explain = self.grid.addAction("&Explain this row", self._explain_row)
        self.explain = action_button(self._explain)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.grid.doubleClicked.connect(self._light_path)
        self.grid.selectionModel().selectionChanged.connect(self._offer_light)

        self.set_body(column(self._banner, self.grid), self.which, self.light, self.explain)

    @property
    def _is_second(self) -> bool:
        return not self.which.isHidden() and self.which.buttons[1].isChecked()

    def refresh(self) -> None:
        document = self._document
        table, node = document.inputs.table, self._state.narrowed_to
        assert table
        if node and self._document.live:
            table = self._document.live.table
        self.which.setVisible(table.second is not None)
        name, rows = self._part_of(table)
        self.title.setText(name)
        earlier = node and table is not document.inputs.table and document.out_of_date
        self.about.setText(shape_text(*rows.shape) + (", as the tree had them" if earlier else ""))
        answer = self._state.rows.answer
        found = answer[self._is_second] if answer else () if node else None
        if rows is not self._frame or found is not self._found:
            self._found = found
            self._list(rows, range(len(rows)) if found is None else found)
        self._say_narrowing(len(rows))
        self._offer_light()

    def _part_of(self, table: LoadedTable) -> tuple[str, pd.DataFrame]:
        if table.second and self._is_second:
            return table.second.source.path.name, table.second.frame
        return table.name, table.frame

    def _list(self, rows: pd.DataFrame, places: Sequence[int] | NDArray[np.intp]) -> None:
        cells = FrameCells(rows)
        # By way of no rows, so that the selection and the row numbers of the old list go too.
        self.grid.fill((), 0, cells)
        self._frame, self._places = rows, places
        self.grid.fill(cells.titles, len(places), lambda at, column: cells(places[at], column))
        self.grid.fit_columns()

    def _row_title(self, at: int) -> str:
        return f"{self._places[at] + 1:,}" if at < len(self._places) else ""

    def _say_narrowing(self, total: int) -> None:
        result = self._document.result
        node = self._state.narrowed_to
        self._banner.setVisible(bool(result and node))
        if not (result and node):
            return
        tree, count = result.tree, len(self._places)
        name = (
            f"node {node.id}" if node.split else f"leaf {node.id} ({tree.class_name(node.label)})"
        )
        reach = "reaches" if count == 1 else "reach"
        self.narrowing.setText(
            f"{count:,} of the {counted(total, 'row')} {reach} {name}"
            if self._state.rows.answer
            else f"The rows that reach {name}"
        )
        self.rule.setText(rule_text(rule_for(tree, node.id), tree.names))
        self.state.refresh("" if self._state.rows.answer else "Searching…")

    def _show_all(self) -> None:
        self.grid.setFocus()
        self._document.presenter.view(rows_of=None)

    def _grown_on(self) -> pd.DataFrame | None:
        """The rows that are listed, with the kinds that they had when the tree was grown."""
        document = self._document
        live, table = self._document.live, document.inputs.table
        if not (live and table and (self._state.has_run_table or self._state.narrowed_to)):
            return None
        same_second = table.files[1] is live.table.files[1]
        fits = self._state.narrowed_to or same_second or not self._is_second
        return self._part_of(live.table)[1] if fits else None

    def _offer_light(self) -> None:
        waits = "" if self.grid.selectedIndexes() else "Waits for a row: click one."
        document = self._document
        live = self._document.live if self._state.narrowed_to else None
        to_explain = document.explaining_waits(live.table if live else document.inputs.table)
        enable(self._explain, to_explain or waits, _EXPLAIN)
        if self._grown_on() is None:
            waits = "Waits for a tree grown on this table: press Grow."
        enable(self._light, waits, _LIGHT)

    def _explain_row(self) -> None:
        for index in self.grid.selectedIndexes()[:1]:
            self._document.explain_row.emit(Row(int(self._places[index.row()]), self._is_second))

    def _light_path(self) -> None:
        result, live, rows = self._document.result, self._document.live, self._grown_on()
        if not (result and live and self.grid.selectedIndexes()) or rows is None:
            return
        place = int(self._places[self.grid.selectedIndexes()[0].row()])
        title = f"Row {place + 1:,}" + (f" of {self.title.text()}" if self._is_second else "")
        is_held_back = live.table.held_back == place
        if self._is_second == bool(live.table.second) and is_held_back.any():
            (given,) = live.held_back.model_answers[is_held_back].tolist()
            title += f": {gives_text(given, result.tree.names)}"
        self._document.presenter.light(LitRow(title, rows.iloc[[place]]))
        self._document.turn_to_tree()
