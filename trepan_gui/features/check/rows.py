"""The held-back rows on which tree and model disagree, beside the path of the one in hand."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from trepan.evaluation.fidelity import ClassFidelity
from trepan.evaluation.number_fidelity import NumberFidelity
from trepan.study.result import Result
from trepan.study.timeline import LiveRun
from trepan.tree.bands import band_named
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.document.document import Document, Row
from trepan_gui.features.check.state import AgreementState, held_back_frame
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell, FrameCells
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import ElidedLabel, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.row_path import PathView
from trepan_gui.kit.theme import NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.evaluation.held_back import HeldBackAnswers, Pair

_MOST_PAIRS, _WIDEST_ANSWER = 200, 130
_NO_ROWS = "Waits for the project's model and table: a project holds no rows."


class _Listing(NamedTuple):
    """Which rows are listed, and what else could be."""

    heading: str
    """It follows the name of the rows."""
    rows: list[int]
    nothing: str
    """What to say if there are none."""
    choices: list[tuple[str, object]]
    chosen: object


def _disagreements(
    fidelity: ClassFidelity, names: Names, answers: HeldBackAnswers | None, part: Pair | int | None
) -> _Listing:
    """Among many classes, the choices are how the commonest mistakes are found."""
    confusion, name = fidelity.confusion, names.of_class
    pair = part if isinstance(part, tuple) else None
    wrong = [each for each, _ in confusion.most_common() if each[0] != each[1]]
    count = sum(confusion[each] for each in wrong)
    choices: list[tuple[str, object]] = [
        (("All " if count > 1 else "") + counted(count, "disagreement"), None)
    ]
    for given, own in dict.fromkeys([*wrong[:_MOST_PAIRS], *filter(None, [pair])]):
        rows = counted(confusion[given, own], "row")
        choices.append(
            (f'{rows}: {names.source} "{name(given)}", tree "{name(own)}"', (given, own))
        )
    heading = f"on which they {'agree' if pair and pair[0] == pair[1] else 'disagree'}"
    nothing = "No held-back row has these two classes." if pair else "There are none."
    return _Listing(heading, answers.rows(pair) if answers else [], nothing, choices, pair)


def _largest_errors(
    fidelity: NumberFidelity, answers: HeldBackAnswers | None, part: Pair | int | None
) -> _Listing:
    sizes = {leaf: tally.rows for leaf, tally in sorted(fidelity.leaves.items()) if tally.rows}
    chosen = part if isinstance(part, int) and part in sizes else None
    choices: list[tuple[str, object]] = [
        (f"All leaves: {counted(sum(sizes.values()), 'row')}", None)
    ]
    choices += [(f"Leaf {leaf}: {counted(rows, 'row')}", leaf) for leaf, rows in sizes.items()]
    rows = answers.by_error(chosen) if answers else []
    return _Listing("with the largest errors", rows, "", choices, chosen)


class RowsPanel(QWidget):
    """Lists the held-back rows that the tree gets wrong, and shows the chosen row's path."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._appearance = document, appearance
        self._state = document.state(AgreementState)
        self.listed: list[int] = []
        """Positions among the held-back rows."""
        self._drawn: tuple[object, ...] = ()
        self._traced: tuple[object, ...] = ()
        self._following = False
        self._live: LiveRun | None = None

        self.title, self.empty = ElidedLabel("section"), Paragraph(role="muted")
        self.which = Picker("Which rows to list", self._state.narrow, width=None)
        self.which.setMinimumWidth(280)
        self.grid = Grid("Held-back rows", appearance)
        self.grid.horizontalHeader().setStretchLastSection(False)
        self.grid.set_row_padding(10)
        self.grid.selectionModel().currentRowChanged.connect(self._light)
        self.grid.clicked.connect(self._light)
        self.grid.doubleClicked.connect(document.turn_to_tree)

        self.row_title, self.hint = ElidedLabel("section"), Paragraph(role="muted")
        self.to_tree = button("Show in the tree", document.turn_to_tree, "link")
        self.explain = button("Explain this row", self._explain, "link")
        self.path = PathView()
        trail = column(
            self.row_title,
            self.hint,
            (self.path, 1000),
            STRETCH,
            row(self.to_tree, NEAR, self.explain, STRETCH),
            gap=TIGHT,
            margins=(NEAR + TIGHT, NEAR),
        )
        self._trail = frame(trail, "well")
        listing = column(
            row(self.title, self.which), self.empty, (self.grid, 1000), STRETCH, gap=TIGHT
        )
        self.setLayout(row((listing, 5), (self._trail, 3), gap=NEAR + TIGHT))

    def show_result(self, result: Result) -> None:
        """List the rows for the tree shown, and trace the lit row through it."""
        # A row that the list picks for itself is not the user's choice.
        self._following = True
        drawn = self._state.answers, result.tree.names, self._state.part, result.point.fidelity
        if drawn != self._drawn:
            self._drawn = drawn
            self._list(result, self._state.answers)
        self._select(self._state.lit)
        self._following = False
        self._trace(result)
        waits = self._document.explaining_waits(self._live.table if self._live else None)
        no_row = "Waits for a row: click one." if self._state.lit is None else ""
        enable(self.explain, waits or no_row, "See why the model answers this row as it does")

    def let_go_unless(self, live: LiveRun | None) -> None:
        """Empty the list unless it is of this run, or it would keep an old table in memory."""
        if live is not self._live:
            self._live, self._drawn, self._traced, self.listed = live, (), (), []
            self.grid.fill((), 0, lambda row, column: Cell())

    def _list(self, result: Result, answers: HeldBackAnswers | None) -> None:
        part, live, fidelity = self._state.part, result.timeline.run.live, result.point.fidelity
        if isinstance(fidelity, NumberFidelity):
            listing = _largest_errors(fidelity, answers, part)
        else:
            listing = _disagreements(fidelity, result.tree.names, answers, part)
        self.which.offer(listing.choices, listing.chosen)
        before, self.listed = self.listed, listing.rows
        second = result.timeline.run.provenance.held_back_table
        rows = f"Rows of {second.name}" if second else "Held-back rows"
        self.title.setText(f"{rows} {listing.heading}")
        self.empty.say("" if self.listed else listing.nothing if live else _NO_ROWS)
        enable(self.which, "" if live else _NO_ROWS, "Narrow the list")
        self.grid.setVisible(bool(self.listed))
        self._trail.setVisible(live is not None)
        if not (answers and live):
            return
        cells = _HeldBackCells(result, live, answers, self.listed)
        titles = self.grid.cells.titles
        self.grid.fill(cells.titles, len(self.listed), cells)
        if titles != cells.titles or not before:
            self.grid.fit_columns()
            for place in range(len(cells.titles[:5])):
                self.grid.setColumnWidth(place, min(self.grid.columnWidth(place), _WIDEST_ANSWER))

    def _select(self, lit: int | None) -> None:
        if lit is None or lit not in self.listed:
            self.grid.clearSelection()
        elif (place := self.listed.index(lit)) != self.grid.selected_row:
            self.grid.selectRow(place)

    def _trace(self, result: Result) -> None:
        lit, theme = result.viewing.lit_row, self._appearance.theme
        if (traced := (self._drawn, lit, theme)) == self._traced:
            return
        self._traced = traced
        self.row_title.setText(result.tree.names.in_sentence(lit.title) if lit else "A row's path")
        hint = "Click a row to see its way through the tree, with each condition that it meets."
        self.hint.say("" if lit else hint)
        self.path.setVisible(lit is not None)
        enable(self.to_tree, "" if lit else "Waits for a row: click one.", "See its path lit")
        if lit:
            self.path.show_path(result, theme)

    def _light(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._state.light(self.listed[index.row()])

    def _explain(self) -> None:
        if self._live and (held := self._state.lit) is not None:
            table = self._live.table
            self._document.explain_row.emit(Row(int(table.held_back[held]), bool(table.second)))


class _HeldBackCells:
    """The row's number, the answers and the label, and then the columns: those tested first."""

    def __init__(
        self, result: Result, live: LiveRun, answers: HeldBackAnswers, listed: list[int]
    ) -> None:
        self._answers, self._listed, self._live = answers, listed, live
        self._names, self._cells = result.tree.names, FrameCells(held_back_frame(live))
        places = {title: place for place, title in enumerate(self._cells.titles)}
        tested = (each.column for test in result.tree.root.tests for each in test.conditions)
        label = [live.label] if live.label is not None else []
        order = list(dict.fromkeys((*label, *tested, *places)))
        self._columns = [places[name] for name in order if name in places]
        self._label = places.get(live.label) if live.label is not None else None
        error = ["Error"] if self._names.quantity else []
        self._own = ["Row", self._names.source.capitalize(), "Tree", *error, "Leaf"]
        self.titles = self._own + [
            "Label" if at == self._label else self._names.of_column(self._cells.titles[at])
            for at in self._columns
        ]

    def __call__(self, row: int, column: int) -> Cell:
        held = self._listed[row]
        place = int(self._live.table.held_back[held])
        if column == 0:
            return Cell(f"{place + 1:,}", "muted", right=True)
        names, answers, is_number = self._names, self._answers, bool(self._names.quantity)
        if column in (1, 2):
            return _answer_cell(names, answers.pair(held)[column - 1])
        if column == len(self._own) - 1:
            return Cell(str(answers.leaves[held]), right=True)
        if column < len(self._own):
            error = float(answers.by_tree[held] - answers.by_model[held])
            tip = f"The tree's number less the {names.source}'s"
            return Cell(f"{'+' if error > 0 else ''}{names.of_error(error)}", tip=tip, right=True)
        at, labels = self._columns[column - len(self._own)], self._live.held_back.labels
        if at == self._label and not is_number and labels is not None and labels[held] is not None:
            return _answer_cell(names, labels[held])
        return self._cells(place, at)


def _answer_cell(names: Names, answer: Value) -> Cell:
    """A band is shown by its edges, which a narrow column would cut off."""
    name = names.of_class(answer)
    band = band_named(name)
    return Cell(band.short, tip=name) if band else Cell(name, right=bool(names.quantity))
