"""The one table view, with its model and delegate. A feature gives it titles and `Cell`s."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QItemSelection,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QFontMetrics, QGuiApplication, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLineEdit,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from trepan.charts import FIGURE
from trepan_gui.kit import layouts
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell, field_area, paint_cell, width_of
from trepan_gui.kit.labels import menu_text, plain_tip, spreadsheet_text
from trepan_gui.kit.theme import WIDE, tint

Index = QModelIndex | QPersistentModelIndex
CellSource = Callable[[int, int], Cell]

_Role = Qt.ItemDataRole
_HEADER_ROLES = (_Role.DisplayRole.value, _Role.ToolTipRole.value, _Role.TextAlignmentRole.value)
_MENU_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2)
_NARROWEST, _WIDEST = 56, 240
_TITLE_PADDING = 16
_COLUMNS_MEASURED, _ROWS_MEASURED = 100, 30
# Looking for a typed letter goes through every row.
_MOST_ROWS_SEARCHED = 5000


class Header(NamedTuple):
    """The title of a column or a row."""

    text: str
    tip: str = ""
    alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignCenter


class GridModel(QAbstractTableModel):
    """Asks `source` for each cell as it is needed. `places` are the source's rows, as shown."""

    def __init__(self, grid: "Grid", *, editable: bool) -> None:
        super().__init__(grid)
        self._grid, self._editable = grid, editable
        self.titles: Sequence[str] = ()
        self.places: Sequence[int] = range(0)
        self.source: CellSource = lambda row, column: Cell()
        self.row_title: Callable[[int], str] = lambda row: f"{row + 1:,}"

    @property
    def rows(self) -> int:
        """How many rows are shown."""
        return len(self.places)

    def cell(self, row: int, column: int) -> Cell:
        """Return the cell in this row as shown, after sorting and narrowing."""
        return self.source(self.places[row], column)

    def cell_at(self, index: Index) -> Cell:
        """Return the cell at a Qt index, or an empty one if the index is not valid."""
        return self.cell(index.row(), index.column()) if index.isValid() else Cell()

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else self.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.titles)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.cell_at(index).text
        if role == _Role.AccessibleTextRole:
            return self.cell_at(index).spoken or None
        if role == _Role.ToolTipRole and (cell := self.cell_at(index)).tip is not None:
            return plain_tip(cell.tip or cell.text)
        if role == _Role.CheckStateRole and (ticked := self.cell_at(index).ticked) is not None:
            return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
        return None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        """Emit the grid's `toggled` or `edited`. The owner of the cells makes the change."""
        if role == _Role.CheckStateRole:
            self._grid.toggled.emit(self.places[index.row()])
        elif value != self.cell_at(index).typed:
            self._grid.edited.emit(self.places[index.row()], value)
        self._grid.viewport().update()
        return True

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        if self._editable:
            cell = self.cell_at(index)
            if cell.ticked is not None:
                flags |= Qt.ItemFlag.ItemIsUserCheckable
            if cell.typed is not None:
                flags |= Qt.ItemFlag.ItemIsEditable
        return flags

    def headerData(self, section: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        across = side == Qt.Orientation.Horizontal
        if role not in _HEADER_ROLES or section >= (len(self.titles) if across else self.rows):
            return None
        text, tip, alignment = self._grid.header(section, across=across)
        return (text, plain_tip(tip), alignment.value)[_HEADER_ROLES.index(role)]


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, area = self._grid.appearance.theme, option.rect
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        strength = self._grid.highlight(index.row(), is_selected=is_selected)
        painter.save()
        painter.fillRect(area, QColor(tint(theme.paper, theme.accent, strength)))
        rule = QColor(tint(theme.paper, theme.line, self._grid.rule_strength))
        painter.fillRect(area.left(), area.bottom(), area.width(), 1, rule)
        painter.setFont(option.font)
        painter.setPen(QColor(theme.text))
        self._grid.paint_cell(painter, area, index.row(), index.column())
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        cells, label = self._grid.cells, index.sibling(index.row(), 0).data()
        cell = cells.cell_at(index)
        editor: QWidget
        if suggestions := cell.suggestions():
            editor = box = QComboBox(parent, editable=True)
            box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            if completer := box.completer():
                completer.setCaseSensitivity(Qt.CaseSensitivity.CaseSensitive)
            box.addItems(suggestions)
            box.activated.connect(lambda _: self.commitData.emit(box))
        else:
            editor = field = QLineEdit(parent)
            if cell.boxed:
                field.setPlaceholderText(label)
                field.textEdited.connect(lambda: self.commitData.emit(field))
                field.returnPressed.connect(self._grid.opened)
        editor.setAccessibleName(f"{cells.titles[index.column()]}: {label}")
        return editor

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        is_boxed = self._grid.cells.cell_at(index).boxed
        editor.setGeometry(field_area(option.rect) if is_boxed else option.rect)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        text = self._grid.cells.cell_at(index).typed or ""
        if isinstance(editor, QComboBox):
            editor.setCurrentIndex(editor.findText(text))
        _field(editor).setText(text)
        _field(editor).selectAll()

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        model.setData(index, _field(editor).text())


def _field(editor: QWidget) -> QLineEdit:
    field = editor.lineEdit() if isinstance(editor, QComboBox) else editor
    assert isinstance(field, QLineEdit)
    return field


class Grid(QTableView):
    """A table of any length, which asks only for the cells that are in view.

    A subclass may give its own `header`, `highlight` and `paint_cell`. Signals count rows as the
    source does, however they are sorted or narrowed.
    """

    chosen = Signal(int, int, str)
    """The row and the column of a cell, and which of its choices the user has made."""
    edited = Signal(int, str)
    """A row, and the text that was typed in it."""
    toggled = Signal(int)
    row_selected = Signal(int)
    opened = Signal()

    rule_strength = 0.5
    """How dark the line under each row is."""

    def __init__(
        self,
        name: str,
        appearance: Appearance,
        *,
        of_rows: bool = False,
        editable: bool = False,
        opens: bool = False,
    ) -> None:
        """`of_rows` is for a table's own rows, which are numbered. Otherwise it is a list.

        An `editable` grid heeds `Cell.ticked` and `Cell.typed`. One that `opens` emits
        `row_selected`, and `opened` at Enter or a double click.
        """
        super().__init__()
        self.appearance, self._opens, self._count = appearance, opens, 0
        self.sorting: tuple[str, bool] | None = None
        """The title of the column that sorts the rows, and whether they fall."""
        self.cells = GridModel(self, editable=editable)
        self.setModel(self.cells)
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        if not of_rows:
            self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        across, down = self.horizontalHeader(), self.verticalHeader()
        for header in (across, down):
            header.setSectionsClickable(False)
            header.setHighlightSections(False)
        across.setStretchLastSection(not of_rows)
        down.setVisible(of_rows)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.set_row_padding(14 if of_rows else 18)
        self.clicked.connect(self._offer_choices)
        if opens:
            self.doubleClicked.connect(self.opened)

    @property
    def selected_row(self) -> int | None:
        """The first selected row as the source counts them, or None."""
        rows = self.selectionModel().selectedRows()
        return self.cells.places[rows[0].row()] if rows else None

    def fill(self, titles: Sequence[str], rows: int, cell: CellSource) -> None:
        """Show `cell(row, column)`. While the shape stays, so do selection and place in view."""
        self._count = rows
        title, falling = self.sorting or ("", False)
        places: Sequence[int] = range(rows)
        if self.sorting and title in titles:
            keyed = [(cell(row, titles.index(title)).key, row) for row in places]
            known = [(key, row) for key, row in keyed if key is not None]
            known.sort(key=lambda pair: pair[0], reverse=falling)
            places = [row for _, row in known] + [row for key, row in keyed if key is None]
        self._show(titles, places, cell)

    def show_only(self, rows: Sequence[int]) -> None:
        """Narrow the grid to these rows, until it is filled again."""
        self._show(self.cells.titles, rows, self.cells.source)

    def sort_by(self, column: int) -> None:
        """Sort by a column, then the other way, and then not at all. Figures fall at first."""
        cells = self.cells
        title, falling = cells.titles[column], self._is_right(column)
        first, second, now = (title, falling), (title, not falling), self.sorting
        self.sorting = second if now == first else None if now == second else first
        self.fill(cells.titles, self._count, cells.source)
        self.horizontalHeader().viewport().update()
        self.scrollToTop()

    def copy_rows(self) -> None:
        """Copy the selected rows, or else all, under their titles, for a spreadsheet."""
        cells, columns = self.cells, range(len(self.cells.titles))
        rows = sorted(index.row() for index in self.selectionModel().selectedRows())
        lines = ([cells.cell(row, at).text for at in columns] for row in rows or range(cells.rows))
        text = "\n".join("\t".join(map(_for_spreadsheet, line)) for line in (cells.titles, *lines))
        QGuiApplication.clipboard().setText(text)

    def set_row_padding(self, pixels: int) -> None:
        """Make every row this many pixels taller than a line of text."""
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + pixels)

    def stretch_columns(self) -> None:
        """Share the width equally among the columns."""
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def prepare_for_tall_rows(self) -> None:
        """Scroll by the pixel, and leave the columns' widths to the subclass that wraps text."""
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(20)
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def header(self, section: int, *, across: bool) -> Header:
        """Return the title of a column, or else of a row."""
        sides = Qt.AlignmentFlag
        if not across:
            return Header(self.cells.row_title(section), "", sides.AlignRight | sides.AlignVCenter)
        # Qt's own shortening forgets the style sheet's padding, and so cuts letters off.
        title, room = self.cells.titles[section], self.columnWidth(section) - _TITLE_PADDING
        metrics = bold_metrics(self.horizontalHeader().font())
        short = metrics.elidedText(title.replace("\n", " "), Qt.TextElideMode.ElideRight, room)
        side = sides.AlignRight if self._is_right(section) else sides.AlignLeft
        return Header(short, title, side | sides.AlignVCenter)

    def highlight(self, row: int, *, is_selected: bool) -> float:
        """Return how much of the accent colour lies behind a cell."""
        return (0.14 if self.hasFocus() else 0.06) if is_selected else 0

    def paint_cell(self, painter: QPainter, area: QRect, row: int, column: int) -> None:
        """Paint a cell's content in `area`, whose background is painted already."""
        paint_cell(painter, area, self.cells.cell(row, column), self.appearance.theme)

    def fit_columns(self) -> None:
        """Give each column the width that a sample of its cells needs."""
        cells, metrics = self.cells, self.fontMetrics()
        # From the whole length, since a column that counts up is widest at its end.
        rows = range(0, cells.rows, cells.rows // _ROWS_MEASURED + 1)
        for column, title in enumerate(cells.titles[:_COLUMNS_MEASURED]):
            widths = [width_of(cells.cell(row, column), metrics) for row in rows]
            widest = max([metrics.horizontalAdvance(title) * 11 // 10 + WIDE, *widths, _NARROWEST])
            self.setColumnWidth(column, min(widest, _WIDEST))

    def keyboardSearch(self, search: str) -> None:
        if self.cells.rows <= _MOST_ROWS_SEARCHED:
            super().keyboardSearch(search)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._opens and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.selectRow(max(self.currentIndex().row(), 0))
            self.opened.emit()
        elif event.key() not in _MENU_KEYS or not any(
            map(self._offer_choices, self._current_cells())
        ):
            super().keyPressEvent(event)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self._opens and (row := self.selected_row) is not None:
            self.row_selected.emit(row)

    def _show(self, titles: Sequence[str], places: Sequence[int], cell: CellSource) -> None:
        cells = self.cells
        if (titles, places) != (cells.titles, cells.places):
            cells.beginResetModel()
            cells.titles, cells.places, cells.source = titles, places, cell
            cells.endResetModel()
            return
        cells.source = cell
        if self.state() == QTableView.State.EditingState:
            # The editor would otherwise hand back the text of the cell that was there.
            cells.dataChanged.emit(self.currentIndex(), self.currentIndex())
        self.viewport().update()

    def _is_right(self, column: int) -> bool:
        return bool(self.cells.rows) and self.cells.cell(0, column).right

    def _current_cells(self) -> list[QModelIndex]:
        current = self.currentIndex()
        if self.selectionBehavior() == QTableView.SelectionBehavior.SelectRows:
            return [current.siblingAtColumn(at) for at in range(len(self.cells.titles))]
        return [current]

    def _offer_choices(self, index: QModelIndex) -> bool:
        cell = self.cells.cell_at(index)
        if not cell.choices:
            return False
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for choice, waits in cell.choices().items():
            action = menu.addAction(menu_text(choice))
            action.setEnabled(not waits)
            action.setToolTip(plain_tip(waits or choice))
            action.triggered.connect(partial(self._choose, index.row(), index.column(), choice))
            if choice == cell.text:
                menu.setActiveAction(action)
        area = self.visualRect(index)
        menu.setMinimumWidth(area.width())
        menu.popup(self.viewport().mapToGlobal(area.bottomLeft()))
        return True

    def _choose(self, row: int, column: int, choice: str, *_: object) -> None:
        self.chosen.emit(self.cells.places[row], column, choice)


class FilteredGrid(QWidget):
    """An editable grid under a field that narrows it to the rows whose first cell has the text."""

    def __init__(
        self, name: str, titles: Sequence[str], rows: int, cell: CellSource, appearance: Appearance
    ) -> None:
        super().__init__()
        self._names = [cell(row, 0).text.casefold() for row in range(rows)]
        self.filter = QLineEdit(placeholderText="Find a name", clearButtonEnabled=True)
        self.filter.setAccessibleName("Find a name")
        self.filter.textChanged.connect(self._narrow)
        self.view = Grid(name, appearance, editable=True)
        self.view.stretch_columns()
        self.view.set_row_padding(16)
        self.view.fill(titles, rows, cell)
        framed = layouts.frame(layouts.column(self.view, margins=(2, 2)), "outline")
        self.setLayout(layouts.column(self.filter, framed))

    def _narrow(self, text: str) -> None:
        self.view.show_only(
            [row for row, name in enumerate(self._names) if text.casefold() in name]
        )


def bold_metrics(font: QFont) -> QFontMetrics:
    """Return the metrics of a font in bold, as the columns' titles have it."""
    bold = QFont(font)
    bold.setBold(True)
    return QFontMetrics(bold)


def _for_spreadsheet(text: str) -> str:
    """A spreadsheet takes only the hyphen for a minus sign."""
    return text.replace("−", "-") if FIGURE.fullmatch(text) else spreadsheet_text(text)
