"""How a file is read: the options, over a preview that follows them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QGridLayout, QWidget

from trepan.study.table import Preview
from trepan.wording import counted
from trepan_gui.document.document import Document
from trepan_gui.document.loader import ImportQuestion
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import KIND_NAMES, KINDS_BY_NAME, Cell, FrameCells, any_of
from trepan_gui.kit.controls import Choice, TypedField, button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph
from trepan_gui.kit.layouts import column, row
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import APART, NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.tables.table import ReadOptions

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": "Western (1252)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "windows-1250": "Central European (1250)",
    "iso-8859-2": "Central European (ISO)",
    "windows-1257": "Baltic (1257)",
    "windows-1251": "Cyrillic (1251)",
    "koi8-r": "Cyrillic (KOI8)",
    "windows-1253": "Greek (1253)",
    "windows-1254": "Turkish (1254)",
    "windows-1255": "Hebrew (1255)",
    "windows-1256": "Arabic (1256)",
    "windows-1258": "Vietnamese (1258)",
    "cp874": "Thai (874)",
    "cp932": "Japanese (Shift JIS)",
    "euc-jp": "Japanese (EUC)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (949)",
}
_SEPARATORS = {
    **{",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar |", ":": "Colon"},
    **{sign: sign for sign in "~^#$@!/\\&*=+¦§"},
    "\x01": "Control-A",
}
_OPTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "encoding": ("Encoding", _ENCODINGS),
    "separator": ("Separator", _SEPARATORS),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "header_row": ("Header row", {0: "No header", **{n: f"Row {n}" for n in range(1, 201)}}),
    "sheet": ("Sheet or file", {}),
    "unclear_rows": ("Unclear rows", {"keep": "Keep", "drop": "Leave out"}),
}
_NO_SUCH_CHOICE = "This kind of file has no such choice."


class ImportDialog(Dialog):
    """Shows the options for reading a file, over a preview that follows them."""

    def __init__(self, document: Document, appearance: Appearance, window: QWidget) -> None:
        super().__init__("Reading options", window)
        self._document = document
        self._drawn: Preview | None = None
        self._settled: ReadOptions | None = None
        self.setProperty("role", "paper")
        self._title = Paragraph(role="headline")
        self.doubts, self.notes = Notes(2, most=4, box=(NEAR + TIGHT, NEAR)), Notes(2, most=6)
        self.options = {name: self._choice(name) for name in _OPTIONS}
        self.marks = TypedField("Marks of a missing value", "Only empty cells")
        self.marks.typed.connect(self._take_marks)
        self.grid = Grid("Preview. Space changes a kind.", appearance, of_rows=True)
        self.grid.cells.row_title = lambda at: f"{at:,}" if at else "Kind"
        self.grid.chosen.connect(self._choose_kind)
        self.size_text = ElidedLabel("muted")
        self.cancel = button("Cancel", self.reject)
        self.read = button("Open the table", self._read, "primary")
        self.read.setDefault(True)

        form = QGridLayout()
        form.setHorizontalSpacing(NEAR)
        form.setVerticalSpacing(TIGHT)
        for place, (name, choice) in enumerate(self.options.items()):
            form.addWidget(Label(_OPTIONS[name][0], "muted"), 0, place)
            form.addWidget(choice, 1, place)
            form.setColumnStretch(place, 1)
        marks = row(Label("Missing when a cell is empty or holds", "muted"), self.marks)
        foot = row((self.size_text, 1), self.cancel, self.read)
        parts = (self._title, self.doubts, form, marks, self.grid, self.notes, foot)
        self.setLayout(column(*parts, gap=NEAR + TIGHT, margins=(APART, APART)))
        self.resize(min(940, window.width() - 2 * APART), min(620, window.height() - 2 * APART))
        self.refresh()

    def refresh(self) -> None:
        """Show the import question as it stands now."""
        if not (question := self._document.import_question):
            return
        self._title.setText(f"How should {question.path.name} be read?")
        self.doubts.say(question.doubts)
        if question.preview and question.preview is not self._drawn:
            self._drawn = question.preview
            self._show_preview(question.preview)
            self._show_options(question, question.preview)
        waits = "" if question.preview else "Waits for the preview."
        doubt = "Waits for options that settle the doubt above." if question.doubts else ""
        enable(self.read, waits or doubt)

    def _choice(self, name: str) -> Choice:
        caption, values = _OPTIONS[name]
        choice = Choice(caption)
        choice.addItem("Guess")
        for value, text in values.items():
            choice.addItem(text, value)
        choice.view().setMinimumWidth(190)
        choice.activated.connect(partial(self._choose, name))
        return choice

    def _show_options(self, question: ImportQuestion, preview: Preview) -> None:
        # After a failure, the last reading still tells which options the file has.
        self._settled = settled = preview.table.options if preview.table else self._settled
        for sheet in preview.sheets:
            if self.options["sheet"].findData(sheet) < 0:
                self.options["sheet"].addItem(sheet, sheet)
        for name, choice in self.options.items():
            chosen, used = question.overrides.get(name), getattr(settled, name, None)
            # Any file can hold numbers as text, so the decimal mark always applies.
            unset = settled and used is None and name not in ("decimal", "unclear_rows")
            absent = not preview.sheets if name == "sheet" else unset
            guess = "Does not apply" if absent else "Ask" if name == "unclear_rows" else "Guess"
            if preview.table and chosen is None and used is not None:
                guess = f"{_OPTIONS[name][1].get(used, used)} (guessed)"
            choice.setItemText(0, guess)
            choice.setCurrentIndex(0 if chosen is None else choice.findData(chosen))
            enable(choice, _NO_SUCH_CHOICE if absent else "")
        marks = question.overrides.get("missing_marks", settled and settled.missing_marks)
        self.marks.show_text("; ".join(marks or ()))
        absent = settled and settled.missing_marks is None
        enable(self.marks, _NO_SUCH_CHOICE if absent else "", "Put ; between the marks.")

    def _show_preview(self, preview: Preview) -> None:
        self.notes.say(preview.table.notices if preview.table else ())
        if not preview.table:
            self.grid.fill((), 0, lambda *_: Cell())
            self.size_text.setText("There is nothing to show with these options.")
            return
        rows, values = len(preview.table.frame), FrameCells(preview.table.frame)
        self.grid.fill(values.titles, rows + 1, partial(_cell, preview, values))
        self.grid.fit_columns()
        columns = counted(len(values.titles), "column")
        self.size_text.setText(f"{columns}. The preview has the first {counted(rows, 'row')}.")

    def _choose(self, name: str, index: int) -> None:
        self._document.override_reading(name, self.options[name].itemData(index))

    def _take_marks(self, typed: str) -> None:
        marks = tuple(filter(None, (mark.strip() for mark in typed.split(";"))))
        self._document.override_reading("missing_marks", marks)

    def _choose_kind(self, _: int, at: int, choice: str) -> None:
        if question := self._document.import_question:
            chosen = {self.grid.cells.titles[at]: KINDS_BY_NAME[choice]}
            self._document.override_reading(
                "kinds", {**question.overrides.get("kinds", {}), **chosen}
            )

    def _read(self) -> None:
        self.marks.finish()
        self.accept()


def _cell(preview: Preview, values: FrameCells, at: int, place: int) -> Cell:
    if at:
        return values(at - 1, place)
    proposal = preview.proposals[place]
    choices = any_of(KINDS_BY_NAME)
    return Cell(KIND_NAMES[proposal.column.kind], tip=proposal.reason, choices=choices)
