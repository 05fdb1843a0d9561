"""The grid of a table's rows, after the model's score, its answer and the leaf."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from trepan.tables.finding import Places
from trepan_gui.document.document import Document
from trepan_gui.features.rows.state import Added, Key, RowsState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell, FrameCells
from trepan_gui.kit.grid import Grid, Header
from trepan_gui.kit.theme import WIDE

_ROWS_IN_VIEW = 60


class RowsGrid(Grid):
    """Lists the state's rows under the table's own numbers. A click on a title sorts them."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__("Rows of the table", appearance, of_rows=True)
        self._document, self._state = document, document.state(RowsState)
        self.titles: Mapping[Key, str] = {}
        self.places: range | Places = range(0)
        """The position in the table of each row that is listed."""
        self._searched = ""
        self._keys: list[Key] = []
        self._frame: object = None
        self._fitted: object = None
        self._state.in_view = self._in_view
        self.cells.row_title = lambda at: f"{self.places[at] + 1:,}"
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self.sort_by)

    @property
    def place(self) -> int | None:
        """The position in the table of the row that is selected, if any."""
        return next((int(self.places[index.row()]) for index in self.selectedIndexes()), None)

    def refresh(self) -> None:
        """List the rows that were last found, and keep the user's row selected if it is there."""
        state, frame = self._state, self._state.frame
        assert frame is not None
        if frame is not self._frame:
            self.fill((), 0, self.cells.source)
            self._frame, self.places, self._fitted = frame, range(0), None
            widest = self.fontMetrics().horizontalAdvance(f"{len(frame):,}")
            self.verticalHeader().setFixedWidth(widest + WIDE)
        chosen, column, before = self.place, max(self.currentIndex().column(), 0), self.places
        if not state.rows.question:
            self.places = before if _is_all(before, len(frame)) else range(len(frame))
        elif state.rows.answer is not None:
            self.places = state.rows.answer
        source = self._document.names.source.capitalize()
        names = dict(zip(Added, (f"{source}'s score", f"{source}'s answer", "Leaf"), strict=True))
        added, own = {key: names[key] for key in state.added}, FrameCells(frame)
        taken = {title.casefold() for title in added.values()}
        self.titles = added | {n: n + " (table)" * (n.casefold() in taken) for n in own.titles}
        self._keys = list(self.titles)

        def cell(at: int, column: int) -> Cell:
            place, key = int(self.places[at]), self._keys[column]
            return (
                own(place, column - len(added)) if isinstance(key, str) else self._added(place, key)
            )

        self.fill(list(self.titles.values()), len(self.places), cell)
        # The answers' widths are known once the first have come.
        fitted = (
            self._keys,
            state.scores and state.scores.left < len(frame),
            state.leaves.answer is None,
        )
        if len(self.places) and fitted != self._fitted:
            self._fitted = fitted
            self.fit_columns()
        if self.places is not before:
            self.selectionModel().clear()
            self.scrollToTop()
            if state.wanted.search not in ("", self._searched) and len(self.places):
                # The best match is then one click from its path and its reasons.
                chosen = int(self.places[0])
            self._searched = state.wanted.search
        if chosen is not None and self.place is None:
            is_all = isinstance(self.places, range)
            for at in [chosen] if is_all else np.flatnonzero(np.equal(self.places, chosen)):
                self.setAutoScroll(False)
                self.setCurrentIndex(self.cells.index(int(at), min(column, len(self._keys) - 1)))
                self.setAutoScroll(True)
        self.horizontalHeader().viewport().update()
        self.verticalHeader().viewport().update()

    def sort_by(self, column: int) -> None:
        key, wanted = self._keys[column], self._state.wanted
        falling = key is not Added.LEAF and self._state.cells(key).dtype.kind in "iuf"
        after = {(key, falling): (key, not falling), (key, not falling): None}
        sorting = after.get(wanted.sorting, (key, falling)) if wanted.sorting else (key, falling)
        self._state.want(replace(wanted, sorting=sorting))

    def header(self, section: int, *, across: bool) -> Header:
        header, sorting = super().header(section, across=across), self._state.wanted.sorting
        if not across:
            return header
        text = header.text
        if sorting and sorting[0] == self._keys[section]:
            arrow = "↓" if sorting[1] else "↑"
            # On the side that is never cut off.
            is_right = header.alignment & Qt.AlignmentFlag.AlignRight
            text = f"{text} {arrow}" if is_right else f"{arrow} {text}"
        return Header(text, f"{header.tip}\nClick to sort.", header.alignment)

    def _in_view(self) -> range | Places:
        found, top = self._state.rows.answer, max(self.rowAt(0), 0)
        if found is not None and found is not self.places:
            return found[:_ROWS_IN_VIEW]
        return self.places[top : top + _ROWS_IN_VIEW]

    def _added(self, place: int, key: Added) -> Cell:
        scores, leaves, result = (
            self._state.scores,
            self._state.leaves.answer,
            self._document.result,
        )
        is_score, text = key is Added.SCORE, ""
        if key is Added.LEAF and result and leaves is not None:
            leaf = result.tree.nodes[leaves[place]]
            text = f"{leaf.id} ({result.tree.class_name(leaf.label)})"
        elif key is Added.LEAF or not scores or scores.waiting[place]:
            return Cell("…", "disabled", "Not known yet", is_score)
        elif is_score and scores.quantity and not np.isnan(scores.numbers[place]):
            text = scores.quantity.text(scores.numbers[place])
        elif not is_score and scores.codes[place] >= 0:
            text = self._document.names.of_class(scores.classes[scores.codes[place]])
        return Cell(text or "empty", "accent" if text else "disabled", right=is_score)


def _is_all(places: range | Places, count: int) -> bool:
    return isinstance(places, range) and len(places) == count
