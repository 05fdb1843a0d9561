"""The table's columns: what each holds, and what the tree may do with it."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.evaluation.shares import percent
from trepan.study.inputs import Inputs
from trepan.study.model import encoded_columns
from trepan.study.table import with_kind, with_special
from trepan.tree.columns import Kind
from trepan.tree.conditions import value_text
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice, PageWidget
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import KIND_NAMES, KINDS_BY_NAME, Cell
from trepan_gui.kit.controls import TypedField, button, enable
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.theme import NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.tables.profile import Profile

_WIDTHS = {"Column": 220, "Kind": 116, "Missing": 84, "Distribution": 136, "Values": 100}
_SPECIAL_HELP = (
    "Codes such as −999 that are no amounts. The model gets them unchanged, no made-up row "
    "strays from one, and the tree can test for each by name."
)


class ColumnsPage(PageWidget):
    """Lists the table's columns, and lets the user change what the tree may do with each."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._listed: Inputs | None = None
        self._names: list[str] = []
        self._edited: str | None = None
        self.notice = Notice(document, Place.COLUMNS)
        self.grid = Grid("Columns. Space changes a kind.", appearance)
        self.grid.chosen.connect(self._choose_kind)
        self.grid.selectionModel().currentRowChanged.connect(self._show_current)

        self._name = ElidedLabel("strong")
        self.special = TypedField("Special values", "such as -999; 9999")
        self.special.setFixedWidth(190)
        self.special.typed.connect(self._declare_special)
        self.fault = Paragraph(role="error")
        self.as_label = button("", self._toggle_label)
        self.as_label.setMinimumWidth(140)
        line = row(
            (self._name, 1), Label("Special values", "muted"), self.special, NEAR, self.as_label
        )
        editor = frame(column(line, self.fault, gap=TIGHT, margins=(NEAR + TIGHT, NEAR)), "well")
        self.set_body(column(self.notice, self.grid, editor))
        self.fault.hide()

    def refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        if inputs is not self._listed:
            first, self._listed, self._names = not self._listed, inputs, list(inputs.columns)
            self.grid.fill(tuple(_WIDTHS), len(self._names), partial(_cell, inputs, self._names))
            for place, width in enumerate(_WIDTHS.values() if first else ()):
                self.grid.setColumnWidth(place, width)
            if not self.grid.currentIndex().isValid():
                self.grid.selectRow(0)
            self.title.setText(_kinds_text(inputs))
            self.about.setText(
                "The tree never tests an ignored column. "
                + (
                    "A model that needs one still gets it."
                    if inputs.host
                    else "One that gives the answer away can be let in under Answers."
                    if inputs.answers
                    else "A network that is trained here leaves it out, and learns again after "
                    "each change."
                )
            )
        enable(self.grid, document.waits_for(Command.ADJUST))
        self._show_current()

    def _show_current(self) -> None:
        document, inputs, at = self._document, self._listed, self.grid.currentIndex().row()
        if not inputs or not 0 <= at < len(self._names):
            return
        name, waits = self._names[at], document.waits_for(Command.ADJUST)
        chosen = inputs.columns[name]
        special = "; ".join(f"{value:.15g}" for value in chosen.special_values)
        if name != self._edited or chosen.kind is not Kind.NUMBER:
            self.special.finish()
            self._edited = name
            self.fault.say("")
            self.special.setText(special)
        elif not (document.is_adjusting or self.fault.text()):
            self.special.show_text(special)
        self._name.setText(name)
        no_number = "" if chosen.kind is Kind.NUMBER else "Waits for a column of numbers."
        enable(self.special, waits or no_number, _SPECIAL_HELP)
        self.as_label.setText("Not the label" if name == inputs.label else "Use as the label")
        enable(self.as_label, waits, "The label is the column with the true classes.")

    def _choose_kind(self, at: int, _: int, choice: str) -> None:
        inputs = self._document.inputs
        if inputs.table and self._names[at] in inputs.columns:
            self._document.change_column(
                with_kind(inputs.table, self._names[at], KINDS_BY_NAME[choice])
            )

    def _declare_special(self, typed: str) -> None:
        inputs = self._document.inputs
        if not inputs.table or self._edited not in inputs.columns:
            return
        try:
            changed = with_special(inputs.table, str(self._edited), typed)
        except TrepanError as error:
            self.fault.say(str(error))
        else:
            self.fault.say("")
            self._document.change_column(changed)

    def _toggle_label(self) -> None:
        is_label = self._edited == self._document.inputs.label
        self._document.choose_label(None if is_label else self._edited)


def _kinds_text(inputs: Inputs) -> str:
    kinds = [each.kind for each in inputs.columns.values()]
    words = {Kind.NUMBER: "of numbers", Kind.CATEGORY: "of categories", Kind.IGNORED: "ignored"}
    parts = [f"{kinds.count(kind):,} {word}" for kind, word in words.items() if kind in kinds]
    return f"{counted(len(kinds), 'column')}: {', '.join(parts)}"


def _cell(inputs: Inputs, names: list[str], at: int, part: int) -> Cell:
    assert inputs.table
    name = names[at]
    kind, profile = inputs.columns[name].kind, inputs.table.profiles[name]
    look = "muted" if kind is Kind.IGNORED else ""
    tags = {inputs.label: "label", inputs.answers and inputs.answers.column: "answers"}
    match part:
        case 0:
            return Cell(name, look, tag=tags.get(name, ""))
        case 1:
            return Cell(KIND_NAMES[kind], look, choices=partial(_kinds_for, inputs, name))
        case 2:
            tip = f"{profile.missing:,} of {counted(profile.rows, 'row')}"
            text = percent(profile.missing_share) if profile.missing else "none"
            return Cell(text, look if profile.missing else "disabled", tip, right=True)
        case 3:
            return Cell("", look, _bars_text(profile), bars=profile.counts)
    reason = inputs.table.proposals[name].reason if kind is Kind.IGNORED else ""
    return Cell(_left_out(inputs).get(name) or reason or _values_text(profile), "muted")


def _left_out(inputs: Inputs) -> dict[str, str]:
    return inputs.model.recorded.left_out if inputs.model and inputs.model.recorded else {}


def _kinds_for(inputs: Inputs, name: str) -> dict[str, str]:
    is_fixed = inputs.answers and name in (inputs.answers.column, *_left_out(inputs))
    choices = dict.fromkeys(KINDS_BY_NAME, "Change this under Answers." if is_fixed else "")
    if name in encoded_columns(inputs.model):
        choices[KIND_NAMES[Kind.NUMBER]] = "The model takes this column's values as categories."
    return choices


def _number(value: float) -> str:
    return value_text(value if value.is_integer() else float(f"{value:.6g}"))


def _values_text(profile: Profile) -> str:
    if profile.distinct is not None:
        more = ", …" if profile.other else ""
        return f"{counted(profile.distinct, 'value')}: {', '.join(profile.labels)}{more}"
    parts = (
        [f"{_number(profile.edges[0])} to {_number(profile.edges[-1])}"] if profile.edges else []
    )
    if special := profile.column.special_values:
        listed = "; ".join(_number(float(value)) for value in special)
        parts.append(f"special: {listed} ({counted(profile.special, 'row')})")
    return ", and ".join(parts)


def _bars_text(profile: Profile) -> str:
    edges = [_number(edge) for edge in profile.edges]
    names = profile.labels or [f"{a} to {b}" for a, b in pairwise(edges)]
    return "\n".join(
        f"{name}: {count:,}" for name, count in zip(names, profile.counts, strict=True)
    )
