"""How each of the model's inputs is made from the table, and the choice where that is in doubt."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QFrame, QHeaderView, QPlainTextEdit, QWidget

from trepan.errors import TrepanError
from trepan.evaluation.shares import percent
from trepan.study.inputs import Inputs
from trepan.wording import counted
from trepan_gui.document.commands import Command
from trepan_gui.document.inputs import InputDocument
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell, FrameCells, any_of
from trepan_gui.kit.controls import Choice, button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, Card, column, frame, row
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.models.feeds import Feed
    from trepan.models.preparation import Preparation, PreparationEditor


class TypingDialog(Dialog):
    """Asks for a few lines of text, and stays open until they can be used."""

    def __init__(
        self, title: str, about: str, text: str, take: Callable[[str], None], window: QWidget
    ) -> None:
        """`take` refuses the text by raising `TrepanError`."""
        super().__init__(title, window)
        self._take = take
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setPlainText(text)
        self.text.setAccessibleName(title)
        self.fault = Paragraph(role="error")
        self.fault.hide()
        self.use = button("Use these", self._use, "primary")
        parts = Paragraph(title, "headline"), Paragraph(about), self.text, self.fault
        self.set_body(*parts, accept=self.use)
        self.resize(440, 380)

    def _use(self) -> None:
        try:
            self._take(self.text.toPlainText())
        except TrepanError as error:
            self.fault.say(str(error))
        else:
            self.accept()


_TITLES = ("Model's input", "Table's column", "Empty cells", "Codes", "Scaling", "Source")
_INPUT, _COLUMN, _FILL, _CODES, _SCALE, _SOURCE = range(len(_TITLES))
_STEPS = {_FILL: "fill", _CODES: "codes", _SCALE: "scale"}
_SHOWN = {_FILL: ("fill",), _CODES: ("codes", "indicator", "as_read"), _SCALE: ("log", "scale")}
_TYPE = {"codes": "Type the codes…", "scale": "Type the figures…", "fill": "Type a value…"}
_SCALE_ALL = {"No scaling": None, "Standard": "standard", "Min-max": "min-max", "Robust": "robust"}
_EXAMPLES, _ROWS_IN_VIEW = 4, 12


def _size_columns(grid: Grid, *widths: int) -> None:
    """Columns with a width keep it, and the others share the rest."""
    header = grid.horizontalHeader()
    header.setStretchLastSection(False)
    for at, width in enumerate(widths):
        mode = QHeaderView.ResizeMode.Fixed if width else QHeaderView.ResizeMode.Stretch
        header.setSectionResizeMode(at, mode)
        header.resizeSection(at, width or header.sectionSize(at))
    rows = min(grid.cells.rows, _ROWS_IN_VIEW) * grid.verticalHeader().defaultSectionSize()
    grid.setFixedHeight(rows + header.sizeHint().height() + 2 * grid.frameWidth() + 2)


class TransformChoice(QFrame):
    """Says what a regressor answers with, such as the amount's logarithm, and changes that."""

    def __init__(self, document: InputDocument) -> None:
        super().__init__()
        self.choice = Choice("What the model answers with")
        self.choice.setMinimumContentsLength(36)
        self.choice.activated.connect(self._choose)
        self.setLayout(row(Label("The model answers with"), self.choice, STRETCH))
        self._document = document
        self._editor: PreparationEditor | None = None
        self._options: dict[str, Preparation] = {}

    def show_for(self, inputs: Inputs, editor: PreparationEditor) -> None:
        """List the choices for these inputs, or hide if their model gives classes."""
        from trepan.models.target_transform import amounts_in, in_words

        table, host, present = inputs.table, inputs.host, editor.preparation
        self.setVisible(present.gives_number)
        if table and host and present.gives_number:
            amounts = amounts_in(table.frame, inputs.label)[table.used]
            saved = [part.title for part in host.process.parts if part.may_be_targets]
            self._editor, shown = editor, in_words(present.transform)
            self._options = editor.transforms(amounts, saved) | {shown: present}
            self.choice.clear()
            self.choice.addItems([*self._options, _TYPE["scale"]])
            self.choice.setCurrentText(shown)

    def _choose(self) -> None:
        editor, document, words = self._editor, self._document, self.choice.currentText()
        assert editor
        if words in self._options:
            document.prepare_with(self._options[words])
            return

        def take(text: str) -> None:
            document.prepare_with(editor.typed_transform(text))

        # Until figures are typed, the choice stays as it was.
        self.choice.setCurrentIndex([*self._options.values()].index(editor.preparation))
        TypingDialog(
            "Scaling of the target", *editor.transform_prompt(), take, self.window()
        ).open()


class PreparationCard(Card):
    """Lists how each of the model's inputs is made from the table, and lets the user change it."""

    def __init__(self, document: InputDocument, appearance: Appearance) -> None:
        self.reset = button("Reset", document.forget_preparation, "link")
        self.scale_all = Choice("Scale every number")
        self.scale_all.setPlaceholderText("Scale all…")
        self.scale_all.addItems(list(_SCALE_ALL))
        self.scale_all.setMinimumContentsLength(10)
        self.scale_all.activated.connect(self._scale_all)
        self.grid = Grid("The model's inputs. Space changes a step.", appearance)
        self.grid.setSelectionBehavior(Grid.SelectionBehavior.SelectItems)
        self.transform = TransformChoice(document)
        body = frame(column(self.transform, self.grid))
        super().__init__("Preparation", body, beside=frame(row(self.reset, self.scale_all)))
        self._document = document
        self._listed: Inputs | None = None
        self._editor: PreparationEditor | None = None
        self.grid.chosen.connect(self._choose)
        document.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        if not (inputs.table and (preparation := inputs.preparation)):
            self._listed = self._editor = None
            return
        waits = document.waits_for(Command.ADJUST) or (
            "Waits for the last change." if document.is_adjusting else ""
        )
        enable(self.grid, document.waits_for(Command.ADJUST))
        enable(self.reset, waits, "Forget your choices, and let Trepan find the preparation")
        for choice in (self.scale_all, self.transform.choice):
            gaps = "Waits for a column for each input." if preparation.problems else ""
            enable(choice, waits or gaps)
        self.reset.setVisible(bool(inputs.picks or preparation.lines) or preparation.is_accepted)
        if inputs is self._listed:
            return
        from trepan.models.preparation import PreparationEditor

        self._listed, self._editor = inputs, PreparationEditor(preparation, inputs.table.frame)
        head = FrameCells(inputs.table.frame.head(_EXAMPLES))
        self.grid.fill(_TITLES, len(preparation.feeds), partial(self._cell, inputs, head))
        _size_columns(self.grid, 0, 0, 120, 0, 112, 0)
        self.transform.show_for(inputs, self._editor)
        self.about.setText(_about(preparation))

    def _cell(self, inputs: Inputs, head: FrameCells, position: int, part: int) -> Cell:
        from trepan.models.feeds import POSITION, RECONSTRUCTED, SET_BY_USER
        from trepan.models.preparation import file_of

        assert inputs.preparation
        assert inputs.table
        feed = inputs.preparation.feeds[position]
        if part == _INPUT:
            return Cell(feed.title)
        if feed.column is None:
            choose = Cell("Choose…", "error", choices=any_of(inputs.columns))
            return choose if part == _COLUMN else Cell()
        if part == _COLUMN:
            at, rows = head.titles.index(feed.column), min(_EXAMPLES, len(inputs.table.frame))
            first = ", ".join(head(each, at).text for each in range(rows))
            is_free = feed.source in (POSITION, RECONSTRUCTED, SET_BY_USER) and not feed.indicator
            choices = any_of(inputs.columns) if is_free else None
            return Cell(feed.column, tip=f"{feed.column}: {first}, …", choices=choices)
        if part == _SOURCE:
            files = dict.fromkeys(map(file_of, [s.source for s in feed.steps] or feed.sources))
            look = "warning" if RECONSTRUCTED in feed.sources else "muted"
            return Cell(", ".join(files), look, "\n".join(feed.sources))
        shown = [step for name in _SHOWN[part] if (step := getattr(feed, name))]
        tip = "\n".join(f"{step} ({step.source})" for step in shown)
        may_change = self._editor and self._editor.may_change(feed, _STEPS[part])
        choices = partial(self._choices, feed, _STEPS[part]) if may_change else None
        # A scaling's figures stand in the tip.
        text = ", ".join(str(s).partition(":")[0] if part == _SCALE else str(s) for s in shown)
        return Cell(text or "–", "" if shown else "muted", tip, choices=choices)

    def _choices(self, feed: Feed, step: str) -> dict[str, str]:
        assert self._editor
        return dict.fromkeys([*self._editor.options(feed, step), _TYPE[step]], "")

    def _choose(self, position: int, part: int, choice: str) -> None:
        editor, document = self._editor, self._document
        if not editor or document.inputs is not self._listed or document.is_adjusting:
            return
        if part == _COLUMN:
            document.pick_column(position, choice)
            return
        feed, step = editor.preparation.feeds[position], _STEPS[part]
        if choice != _TYPE[step]:
            document.prepare_with(editor.options(feed, step)[choice])
            return

        def take(text: str) -> None:
            document.prepare_with(editor.typed(feed, step, text))

        about, text = editor.prompt(feed, step)
        TypingDialog(f'{_TITLES[part]} of "{feed.column}"', about, text, take, self.window()).open()

    def _scale_all(self) -> None:
        method = _SCALE_ALL[self.scale_all.currentText()]
        self.scale_all.setCurrentIndex(-1)
        if self._editor:
            self._document.prepare_with(self._editor.all_scaled(method))


def _about(preparation: Preparation) -> str:
    feeds = preparation.feeds
    count, gaps = counted(len(feeds), "input"), sum(feed.column is None for feed in feeds)
    if gaps and preparation.by_position:
        return (
            f"{count} without names. Choose a column for each, or choose the label and ignore "
            "the columns that the model never saw."
        )
    if gaps:
        return f"{count}, matched by name. Choose a column for {gaps:,}."
    how = " without names" if preparation.by_position else ", matched by name"
    return f"{count}{how}. {preparation.summary}"


class PreparationChoice(QFrame):
    """Why no tree can be grown yet, and what each likely preparation does to the answers."""

    def __init__(
        self, document: InputDocument, appearance: Appearance, add: Callable[[], None]
    ) -> None:
        """`add` lets the user choose the model's other files."""
        super().__init__()
        self.setProperty("role", "warning box")
        self.doubts = Notes(4)
        self.grid = Grid("Likely preparations. Click one to show it.", appearance)
        self.grid.clicked.connect(self._show)
        self.grid.activated.connect(self._show)
        self.use = button("Use this preparation", document.accept_preparation, "primary")
        self.add = button("Add its scaler or encoders…", add)
        self.as_is = button("The table is right as it is", document.take_as_is)
        self.caption = Paragraph(role="muted")
        buttons = row(self.use, self.add, self.as_is, STRETCH)
        parts = column(self.doubts, self.grid, self.caption, buttons, margins=(NEAR + TIGHT, NEAR))
        self.setLayout(parts)
        self._document = document
        self._listed: Preparation | None = None
        document.work_changed.connect(self._refresh)

    def _refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        preparation = inputs.preparation
        self.setVisible(bool(preparation and preparation.doubts))
        waits = document.waits_for(Command.ADJUST)
        enable(self.use, waits, "Grow trees with the preparation that is shown below")
        enable(self.add, waits, "Choose files that were saved with the model")
        enable(self.as_is, waits, "Give the model the table's columns with nothing reconstructed")
        if not (preparation and preparation.doubts) or preparation is self._listed:
            return
        self._listed, others = preparation, preparation.alternatives
        self.doubts.say(preparation.doubts)
        self.as_is.setVisible(preparation.may_run_as_is)
        self.grid.setVisible(len(others) > 1)
        titles = (
            "Preparation",
            "Explained" if preparation.gives_number else "Correct",
            "Other answers",
        )
        self.grid.fill(titles, len(others), partial(_alternative, preparation))
        _size_columns(self.grid, 0, 90, 120)
        self.grid.setColumnHidden(1, preparation.accuracy is None)
        self.caption.setText(_caption(preparation, inputs.label))

    def _show(self, index: QModelIndex) -> None:
        if (preparation := self._listed) and preparation is self._document.inputs.preparation:
            chosen = preparation.alternatives[index.row()]
            changed = replace(preparation, feeds=chosen.feeds, variant=chosen.variant)
            self._document.prepare_with(replace(changed, transform=chosen.transform))


def _caption(preparation: Preparation, label: str | None) -> str:
    if label is None:
        return "Choose the label on the left, if the table has one: it is the best evidence."
    if preparation.accuracy is None:
        answers = "amounts" if preparation.gives_number else "the model's classes"
        return f'The values of "{label}" are not {answers}.'
    share = percent(preparation.accuracy)
    merit = f"is correct on {share} of the rows tried"
    if preparation.gives_number:
        merit = f'explains {share} of the variation in "{label}" on the rows tried'
    return (
        f"With the one below, the model {merit}. The owner's need not be the most correct, so ask "
        "them if you can."
    )


def _alternative(preparation: Preparation, at: int, part: int) -> Cell:
    other = preparation.alternatives[at]
    if part == 0:
        is_shown = (other.feeds, other.variant) == (preparation.feeds, preparation.variant)
        is_shown &= other.transform == preparation.transform
        return Cell(
            other.words[:1].upper() + other.words[1:], tag=("shown below" if is_shown else "")
        )
    if part == 1:
        return Cell("" if other.accuracy is None else percent(other.accuracy), right=True)
    tip = "The share of rows that it answers otherwise than the best guess"
    return Cell(percent(other.changed) if at else "", tip=tip, right=True)
