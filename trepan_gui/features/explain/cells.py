"""One row's cells, to read and to edit, and the cell that a typed text stands for."""

import re
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import ref

import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype
from PySide6.QtCore import Qt, Signal

from trepan.cells import plain
from trepan.errors import TrepanError
from trepan.tables.profile import as_text
from trepan.tree.columns import Kind
from trepan.wording import rounded_cell
from trepan_gui.document.document import Document, Row
from trepan_gui.features.explain.state import Explainer, ExplainState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.grid import Grid, Index

# No comma, which is a decimal mark to some and a thousands mark to others.
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_MOST_OFFERED, _ROWS_LOOKED_AT, _MOST_DIGITS = 500, 20_000, 18


def text_of(cell: object) -> str:
    """Return a cell as text to edit, which is empty for an empty cell."""
    return "" if plain(cell) is None else as_text(cell)


def _common_values(cells: "pd.Series[Any]") -> list[str]:
    """Return a column's commonest values, sorted, for the user to choose from."""
    commonest = cells.iloc[:_ROWS_LOOKED_AT].value_counts().index[:_MOST_OFFERED]
    return sorted(map(text_of, commonest))


def cell_from(text: str, cells: "pd.Series[Any]", kind: Kind, name: str) -> object:
    """Return the cell that a typed text stands for in a column, or None for no text.

    Raise `TrepanError` for a category that is not in the table, since a model may ignore it.
    """
    bare = text.strip()
    if not bare:
        return None
    if kind is Kind.NUMBER or (kind is Kind.IGNORED and is_numeric_dtype(cells.dtype)):
        bare = bare.replace("−", "-")
        if not _NUMBER.fullmatch(bare) or len(bare) > 2 * _MOST_DIGITS:
            raise TrepanError(
                f'"{name}" needs a number, and "{text}" is not one. Write it as in 1234.5.'
            )
        return int(bare) if bare.isdecimal() and len(bare) <= _MOST_DIGITS else float(bare)
    if kind is Kind.IGNORED and is_string_dtype(cells.dtype):
        return text
    known = {text_of(cell): cell for cell in cells.dropna().unique()}
    for spelling in (text, bare):
        if spelling in known:
            return known[spelling]
    raise TrepanError(f'No row has "{text}" in "{name}". Choose a value from the list.')


class CellTable(Grid):
    """Lists the cells of the row that is explained. A changed cell asks the model again."""

    validated = Signal(str)
    """What is wrong with the text just typed, if anything."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__("The row's cells, which can be edited", appearance, editable=True)
        self._document = document
        self._drawn: tuple[object, ...] = ()
        self.set_row_padding(12)
        self.setSelectionBehavior(Grid.SelectionBehavior.SelectItems)
        self.stretch_columns()
        # Later, since the table is filled afresh, and Qt is still using the cell.
        self.edited.connect(self.enter, Qt.ConnectionType.QueuedConnection)
        self.clicked.connect(self._open)
        self.activated.connect(self._open)

    def show_row(self, explainer: Explainer, row: Row) -> None:
        """List the row's cells, and shade those that the user has changed."""
        names = self._document.names
        # Weakly, or the hidden page would keep an earlier table and model in memory.
        if (drawn := (ref(explainer), row, names)) == self._drawn:
            return
        self._drawn = drawn
        own, edits = explainer.cells(replace(row, edits=())), dict(row.edits)
        lines = []
        for place, (name, value) in enumerate((own | edits).items()):
            text, is_open = text_of(value), row.place is None and name not in edits
            blank = Cell("type here" if is_open else "empty", "muted", None)
            cell = Cell(text_of(rounded_cell(value))) if text else blank
            if row.place is not None and name in edits:
                tip = f"Changed from {text_of(rounded_cell(own[name])) or 'empty'}"
                cell = cell._replace(tip=tip, changed=True)
            typed = None if explainer.model.is_recorded else text
            cell = cell._replace(typed=typed, suggestions=partial(self._suggestions, place))
            lines.append((Cell(names.of_column(name), "muted"), cell))
        self.fill(("Column", "Cell"), len(lines), lambda place, column: lines[place][column])

    def _suggestions(self, place: int) -> list[str]:
        explainer = self._document.state(ExplainState).explainer
        assert explainer
        name = explainer.columns[place]
        is_category = explainer.inputs.columns[name].kind is Kind.CATEGORY
        return _common_values(explainer.table.frame[name]) if is_category else []

    def enter(self, place: int, text: str) -> None:
        """Put typed text in the cell at `place`, or emit why it cannot stand there."""
        state, names = self._document.state(ExplainState), self._document.names
        # An editor that closes late may belong to a model that is gone.
        if not (explainer := state.explainer) or self._drawn[:1] != (ref(explainer),):
            return
        name = explainer.columns[place]
        kind = explainer.inputs.columns[name].kind
        try:
            cell = cell_from(text, explainer.table.frame[name], kind, names.of_column(name))
        except TrepanError as error:
            self.validated.emit(str(error))
        else:
            self.validated.emit("")
            state.edit({name: cell})

    def _open(self, index: Index) -> None:
        is_editable = self.cells.cell(index.row(), 1).typed is not None
        if is_editable and self.state() != Grid.State.EditingState:
            self.setCurrentIndex(index.sibling(index.row(), 1))
            self.edit(self.currentIndex())
