"""Which of the table's columns each of the model's inputs is given."""

from functools import partial

from PySide6.QtWidgets import QHeaderView, QSizePolicy

from trepan.wording import counted
from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.steps.inputs import Inputs
from trepan_gui.widgets.boxes import button
from trepan_gui.widgets.card import Card
from trepan_gui.widgets.cells import Cell, any_of
from trepan_gui.widgets.fields import enable
from trepan_gui.widgets.frame_cells import FrameCells
from trepan_gui.widgets.grid import Grid

_TITLES = ("Model's input", "Table's column", "First values")
_EXAMPLES = 4


class MatchingCard(Card):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        self.reset = button("Reset", session.forget_picks, "link")
        self.grid = Grid("The model's inputs. Space changes a column.", appearance, of_rows=False)
        super().__init__("Matching", self.grid, beside=self.reset)
        self._session = session
        self._listed: Inputs | None = None
        self.grid.setMinimumHeight(170)
        self.grid.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.grid.horizontalHeader().setStretchLastSection(False)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.grid.chosen.connect(self._pick)
        session.work_changed.connect(self._refresh)

    def _pick(self, position: int, _: int, name: str) -> None:
        if self._session.inputs is self._listed:
            self._session.pick_column(position, name)

    def _refresh(self) -> None:
        inputs, waits = self._session.inputs, self._session.waits_for(Command.ADJUST)
        if not (inputs.table and inputs.matching):
            self._listed = None
            return
        enable(self.grid, waits)
        enable(self.reset, waits, "Forget the columns that you have chosen")
        self.reset.setVisible(bool(inputs.picks))
        if inputs is self._listed:
            return
        self._listed, feeds = inputs, inputs.matching.feeds
        head = inputs.table.frame.head(_EXAMPLES)
        self.grid.fill(_TITLES, len(feeds), partial(_cell, inputs, FrameCells(head), len(head)))
        self.about.setText(_about(inputs))


def _about(inputs: Inputs) -> str:
    assert inputs.matching
    feeds = inputs.matching.feeds
    count, gaps = counted(len(feeds), "input"), sum(feed.column is None for feed in feeds)
    if not inputs.matching.by_position:
        return f"{count}, matched by name." + (f" Choose a column for {gaps:,}." if gaps else "")
    if gaps:
        return (
            f"{count} without names. Choose a column for each, or choose the label and ignore "
            "the columns that the model never saw."
        )
    return f"{count} without names, matched by position. Check their order."


def _cell(inputs: Inputs, values: FrameCells, examples: int, position: int, part: int) -> Cell:
    assert inputs.matching
    feed = inputs.matching.feeds[position]
    if part == 0:
        return Cell(feed.title)
    if part == 1:
        free = inputs.matching.by_position or feed.column is None or position in inputs.picks
        choices = any_of(inputs.columns) if free else None
        if feed.column is None:
            return Cell("Choose…", "error", choices=choices)
        return Cell(feed.source, choices=choices)
    if feed.column is None:
        return Cell()
    at = values.titles.index(feed.column)
    return Cell(", ".join(values(row, at).text for row in range(examples)), "muted")
