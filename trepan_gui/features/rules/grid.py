"""The table of rules: its columns, what each shows and sorts by, and the grid that paints them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QResizeEvent, QTextOption

from trepan.evaluation.number_fidelity import NumberTally
from trepan.evaluation.rule_table import RuleRow, RuleTable
from trepan.evaluation.shares import FEW_HELD_BACK, Share, percent
from trepan.tree.bands import band_places
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.nodes import Node, Tree
from trepan.wording import counted
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.checklist import ChecklistLine, checklist, height_of, paint_items
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.figures import Shape
from trepan_gui.kit.grid import Grid, Header, bold_metrics
from trepan_gui.kit.labels import spreadsheet_text
from trepan_gui.kit.layouts import keep_scroll_room
from trepan_gui.kit.theme import NEAR, TIGHT

_NONE, _HELD_BACK = "–", "(held back)"


class RuleEntry(NamedTuple):
    """What one cell of the table of rules shows, sorts by and copies."""

    lines: tuple[str, ...]
    """The figure, and under it what it rests on."""
    key: float | str | None
    """None sorts last."""
    copied: tuple[str, ...]


class RuleColumn(NamedTuple):
    """A column of the table of rules."""

    title: str
    source: str
    """A second line for the title: which rows the figure is from."""
    meaning: str
    entry: Callable[[RuleRow], RuleEntry]
    copied: tuple[str, ...]
    """The titles on the clipboard, where a count and an interval get cells of their own."""


LEAF, RULE, CLASS = range(3)


def rule_columns(
    table: RuleTable, names: Names, total_column: str | None, totals: Mapping[int, float] | None
) -> list[RuleColumn]:
    """Return the columns that this table has figures for."""
    rated, source, quantity = table.rated_name, names.source, names.quantity
    answer = "Mean" if quantity else "Class"
    columns = [
        RuleColumn("Leaf", "", "The leaf's ID in the tree", _leaf, ("Leaf",)),
        RuleColumn(
            "Rule", "", "The path to the leaf, and its warnings", _rule, ("Rule", "Warnings")
        ),
        RuleColumn(
            *(answer, "", "The leaf's answer", _class(table.rows)),
            (quantity.name, "Give or take") if quantity else (answer,),
        ),
        _share_column(
            *("Share", "(rows used)", "The share of the real rows used that arrive at the leaf"),
            "Share of real rows used",
            lambda row: row.share,
        ),
    ]
    if quantity:
        meaning = f"The leaf's typical distance from the {source} on held-back rows"
        columns.append(
            _number_column("Typical error", meaning, lambda t: (t.error, t.rows), Names.of_error)
        )
    else:
        agrees = f"with the {source} on held-back rows"
        meaning = f"How often the leaf agrees {agrees}"
        columns.append(
            _share_column("Agrees", _HELD_BACK, meaning, f"Agrees {agrees}", lambda r: r.fidelity)
        )
    if table.label_mean is not None:
        meaning = "The label's mean on held-back rows"
        columns.append(
            _number_column("Observed", meaning, lambda t: (t.observed, t.labelled), Names.of_number)
        )
    if table.has_probabilities:
        meaning = f'The model\'s mean probability of "{rated}" on held-back rows'
        columns.append(RuleColumn("Mean score", _HELD_BACK, meaning, _probability, (meaning,)))
    if table.has_observed:
        meaning = f'How often the label is "{rated}" on held-back rows'
        columns.append(
            _share_column("Observed", _HELD_BACK, meaning, meaning, lambda row: row.observed)
        )
        meaning = f'Lift: the observed rate of "{rated}" over that of all held-back rows'
        columns.append(RuleColumn("Lift", "", meaning, _lift, (meaning,)))
    if total_column is not None:
        meaning = f'Total of "{names.of_column(total_column)}" on all rows of the table'
        columns.append(RuleColumn("Total", "(all rows)", meaning, _total(totals), (meaning,)))
    return columns


def as_text(rows: Sequence[RuleRow], columns: Sequence[RuleColumn]) -> str:
    """Return the table with tabs between the cells, as a spreadsheet takes it."""
    lines = [[spreadsheet_text(title) for column in columns for title in column.copied]]
    lines += [[cell for column in columns for cell in column.entry(row).copied] for row in rows]
    return "".join("\t".join(line) + "\n" for line in lines)


def _leaf(row: RuleRow) -> RuleEntry:
    return RuleEntry((str(row.leaf),), row.leaf, (str(row.leaf),))


def _rule(row: RuleRow) -> RuleEntry:
    copied = (spreadsheet_text(row.text), " ".join(row.doubts))
    return RuleEntry((row.text, *row.doubts), row.text.casefold(), copied)


def _class(rows: Sequence[RuleRow]) -> Callable[[RuleRow], RuleEntry]:
    """Score bands sort from the lowest up, and classes that are numbers as numbers."""
    answers = list(dict.fromkeys(row.answer for row in rows))
    places = band_places([*map(str, answers)])
    if not any(isinstance(answer, str) for answer in answers):
        places = [*map(float, answers)]
    keys = dict(zip(answers, places, strict=True)) if places else {}

    def entry(row: RuleRow) -> RuleEntry:
        if row.spread is not None:
            lines = row.class_name, "give or take", row.figures["Give or take"]
            return RuleEntry(lines, keys[row.answer], _plain(float(row.answer), row.spread))
        name = row.title
        return RuleEntry((name,), keys.get(row.answer, name.casefold()), (spreadsheet_text(name),))

    return entry


def _share_column(
    title: str, source: str, meaning: str, copied: str, of: Callable[[RuleRow], Share | None]
) -> RuleColumn:
    def entry(row: RuleRow) -> RuleEntry:
        if (share := of(row)) is None:
            return RuleEntry((_NONE,), None, ("",) * 4)
        value, interval = percent(share.value), share.interval_text
        count = f"{share.count:,} of {share.total:,}"
        lines = (
            (value, count, interval)
            if share.total >= FEW_HELD_BACK
            else (count, "few rows", interval)
        )
        return RuleEntry(lines, share.value, (value, str(share.count), str(share.total), interval))

    return RuleColumn(title, source, meaning, entry, (copied, "Rows", "Of", "95% interval"))


def _number_column(
    title: str,
    meaning: str,
    of: Callable[[NumberTally], tuple[float | None, int]],
    text: Callable[[Names, float], str],
) -> RuleColumn:
    """`of` gives the figure, and the rows that it rests on."""

    def entry(row: RuleRow) -> RuleEntry:
        number, rows = of(row.held_back or NumberTally())
        if number is None:
            return RuleEntry((_NONE,), None, ("", ""))
        lines = text(row.tree.names, number), counted(rows, "row")
        return RuleEntry(lines, number, _plain(number, rows))

    return RuleColumn(title, _HELD_BACK, meaning, entry, (meaning, "Rows"))


def _plain(*numbers: float) -> tuple[str, ...]:
    """Without the marks and the minus sign that would make them text in a spreadsheet."""
    return tuple(f"{number:.10g}" for number in numbers)


def _probability(row: RuleRow) -> RuleEntry:
    if row.mean_probability is None or row.fidelity is None:
        return RuleEntry((_NONE,), None, ("",))
    value = percent(row.mean_probability)
    return RuleEntry((value, counted(row.fidelity.total, "row")), row.mean_probability, (value,))


def _lift(row: RuleRow) -> RuleEntry:
    if row.lift is None:
        return RuleEntry((_NONE,), None, ("",))
    return RuleEntry((row.figures["Lift"],), row.lift, (f"{row.lift:.2f}",))


def _doubts(row: RuleRow) -> list[ChecklistLine]:
    return [ChecklistLine(" ".join(["Weak.", *row.doubts]))] if row.weak else []


def _total(totals: Mapping[int, float] | None) -> Callable[[RuleRow], RuleEntry]:
    amounts = list((totals or {}).values())
    largest, whole = max(map(abs, amounts), default=0), sum(amounts)
    decimals = 0 if largest >= 100_000 or all(each.is_integer() for each in amounts) else 2
    form = f",.{decimals}f" if 1 <= largest < 1e15 else ".4g"
    has_parts = whole > 0 and min(amounts) >= 0

    def entry(row: RuleRow) -> RuleEntry:
        if totals is None:
            return RuleEntry(("…",), None, ("",))
        total = totals[row.leaf]
        part = (f"{percent(total / whole)} of all",) if has_parts else ()
        return RuleEntry((format(total, form), *part), total, (f"{total:.15g}",))

    return entry


_PADDING, _SWATCH = TIGHT + 2, 16
_NARROWEST_RULE, _WIDEST_CLASS, _CLASS_LINES = 220, 130, 3


class RuleGrid(Grid):
    """Lists a tree's rules with their figures, and follows the tree's selection."""

    picked = Signal(int)
    """The user has selected this leaf."""

    rule_strength = 1

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Rules", appearance, opens=True)
        self.columns: Sequence[RuleColumn] = ()
        self.marked: frozenset[int] = frozenset()
        """The leaves under the selected node."""
        self._rules: Sequence[RuleRow] = ()
        self._checklists: Mapping[int, Sequence[ChecklistLine]] = {}
        self._colours: Mapping[Value, str] = {}
        self._selected: Node | None = None
        self.prepare_for_tall_rows()
        # A bar that came and went would change the rule's width, and so its own need to be there.
        keep_scroll_room(self)
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self.sort_by)
        self.row_selected.connect(self._report)

    @property
    def rules(self) -> list[RuleRow]:
        """In the order in which they are shown."""
        return [self._rules[place] for place in self.cells.places]

    @property
    def selected_rule(self) -> RuleRow | None:
        """That of the selected line, if any."""
        return None if (row := self.selected_row) is None else self._rules[row]

    def show_rules(
        self, tree: Tree, rules: Sequence[RuleRow], columns: Sequence[RuleColumn]
    ) -> None:
        """List these rules of a tree, and keep the user's place."""

        def cell(row: int, column: int) -> Cell:
            lines, key, _ = columns[column].entry(rules[row])
            return Cell(
                "\n".join(lines), "", "" if column == CLASS else None, column > CLASS, key=key
            )

        scrolled = self.verticalScrollBar().value()
        self._rules, self.columns = rules, columns
        self._checklists = {rule.leaf: checklist(rule.rule, tree.names) for rule in rules}
        self._colours = dict(zip(tree.classes, class_colours(tree), strict=True))
        self.fill([column.title for column in columns], len(rules), cell)
        self._fit()
        self.verticalScrollBar().setValue(scrolled)

    def sort_by(self, column: int) -> None:
        super().sort_by(column)
        self._fit()

    def show_selection(self, node: Node | None, *, scroll: bool = True) -> None:
        """Mark the leaves at and below a node."""
        self._selected = node
        self.marked = frozenset(leaf.id for leaf in node.leaves) if node else frozenset()
        rows = [row for row, rule in enumerate(self.rules) if rule.leaf in self.marked]
        self.setAutoScroll(False)
        with QSignalBlocker(self):
            if node and rows and not node.split:
                self.selectRow(rows[0])
            else:
                self.clearSelection()
        self.setAutoScroll(True)
        if rows and scroll:
            self.scrollTo(self.cells.index(rows[0], max(self.columnAt(0), 0)))
        self.viewport().update()

    def header(self, section: int, *, across: bool) -> Header:
        if not across or section >= len(self.columns):
            return Header("")
        column, (title, falling) = self.columns[section], self.sorting or ("", False)
        arrow = "" if title != column.title else " ↓" if falling else " ↑"
        text, tip = f"{column.title}{arrow}\n{column.source}", f"{column.meaning}. Click to sort."
        return Header(text, tip, _side(section) | Qt.AlignmentFlag.AlignTop)

    def highlight(self, row: int, *, is_selected: bool) -> float:
        if is_selected:
            return 0.16 if self.hasFocus() else 0.1
        return 0.06 * (self._rules[self.cells.places[row]].leaf in self.marked)

    def paint_cell(self, painter: QPainter, area: QRect, row: int, column: int) -> None:
        theme, rule = self.appearance.theme, self._rules[self.cells.places[row]]
        inner = area.adjusted(NEAR, _PADDING, -NEAR, 0)
        painter.setClipRect(area)
        if column == RULE:
            inner.adjust(0, paint_items(painter, inner, self._checklists[rule.leaf]), 0, 0)
            painter.setFont(_smaller(self.font()))
            painter.setPen(QColor(theme.warning))
            paint_items(painter, inner, _doubts(rule))
        else:
            for place, line in enumerate(self.columns[column].entry(rule).lines):
                if column == CLASS and not place:
                    self._paint_class(painter, inner, line, self._colours[rule.answer])
                else:
                    painter.drawText(inner, _side(column), line)
                inner.adjust(0, painter.fontMetrics().height(), 0, 0)
                painter.setFont(_smaller(self.font()))
                painter.setPen(QColor(theme.muted))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_rules()

    def _paint_class(self, painter: QPainter, area: QRect, title: str, colour: str) -> None:
        metrics, words = painter.fontMetrics(), area.adjusted(_SWATCH, 0, 0, 0)
        # Less than the lines' length, since wrapping leaves their ends empty.
        room = words.width() * (_CLASS_LINES - 1)
        name = metrics.elidedText(" ".join(title.split()), Qt.TextElideMode.ElideRight, room)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        painter.drawText(QRectF(words), name, option)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        top = area.top() + metrics.height() / 2 - 5
        Shape(area.left(), top, 10, 10, colour, 2).paint(painter)

    def _report(self, row: int) -> None:
        self.picked.emit(self._rules[row].leaf)

    def _fit(self) -> None:
        for column in range(len(self.columns)):
            if column != RULE:
                self.setColumnWidth(column, self._width_of(column))
        self._fit_rules()
        self.updateGeometries()
        self.show_selection(self._selected, scroll=False)

    def _width_of(self, place: int) -> int:
        column, metrics, font = self.columns[place], self.fontMetrics(), self.font()
        entries = [column.entry(rule).lines for rule in self._rules]
        widths = [metrics.horizontalAdvance(text) for text in {lines[0] for lines in entries}]
        if place == CLASS:
            widths = [min(width + _SWATCH + 2, _WIDEST_CLASS) for width in widths]
        notes = {text for lines in entries for text in lines[1:]}
        widths += map(QFontMetrics(_smaller(font)).horizontalAdvance, notes)
        widths += map(bold_metrics(font).horizontalAdvance, (f"{column.title} ↓", column.source))
        return max(widths) + 2 * NEAR

    def _fit_rules(self) -> None:
        if not self._rules:
            return
        others = self.horizontalHeader().length() - self.columnWidth(RULE)
        width = max(self.viewport().width() - others, _NARROWEST_RULE)
        self.setColumnWidth(RULE, width)
        font, small, room = self.font(), _smaller(self.font()), width - 2 * NEAR
        figures = self.fontMetrics().height() + 2 * QFontMetrics(small).height()
        for row, rule in enumerate(self.rules):
            words = height_of(self._checklists[rule.leaf], font, room)
            doubts = height_of(_doubts(rule), small, room)
            self.setRowHeight(row, max(words + doubts, figures) + 2 * _PADDING + 1)


def _side(column: int) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignRight if column > CLASS else Qt.AlignmentFlag.AlignLeft


def _smaller(font: QFont) -> QFont:
    small = QFont(font)
    small.setPointSizeF(font.pointSizeF() * 0.9)
    return small
