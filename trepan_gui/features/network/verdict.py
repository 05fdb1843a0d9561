"""How a leaf's proof came out: the outcome, the row that refutes it, and a narrower rule."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QWidget

from trepan.evaluation.shares import Share
from trepan.network.charts import verdict_chart
from trepan.network.results import Outcome, Verdict, duration
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.rules import rule_of, rule_text
from trepan.wording import counted
from trepan_gui.document.chart_card import KeepButton
from trepan_gui.document.document import Document, Row
from trepan_gui.features.network.proof_state import ProofState, longer_than
from trepan_gui.kit.checklist import Checklist, ChecklistLine, checklist
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.labels import Label, Paragraph, set_role, spreadsheet_text
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import NEAR, TIGHT

_MARKS = {Outcome.PROVED: "✓", Outcome.REFUTED: "✕", Outcome.UNDECIDED: "?"}
_ROLES = {Outcome.PROVED: "chosen", Outcome.REFUTED: "warning", Outcome.UNDECIDED: "muted"}
_FEWEST_CELLS, _MOST_CELLS, _MOST_UNFOLDED = 3, 8, 200
_OTHER_INPUTS = "Waits for a tree grown on the present model and table: press Grow."


def marked_heading(verdict: Verdict) -> str:
    """Return a verdict's headline with its mark."""
    return f"{_MARKS[verdict.proof.outcome]} {verdict.heading}"


class VerdictView(QWidget):
    """Shows a proof's outcome, the row that refutes it, and a narrower rule."""

    def __init__(self, document: Document, status: QWidget, home: QWidget) -> None:
        """`status` tells of work under way. `home` takes the focus of a button that goes."""
        super().__init__()
        self._state = document.state(ProofState)
        self._document, self._home, self._status = document, home, status
        self._verdict: Verdict | None = None
        self._shown: object = None
        self._names, self._unfolded = Names(), False
        self.heading, self.sentence, self.context = Label(), Paragraph(), Paragraph(role="muted")
        self.heading.setStyleSheet("font-weight: 600")
        self.longer = button("", self._try_for_longer, "link")
        self.cells = Checklist("The row")
        self.more = button("", self._toggle, "link")
        self.copy = button("Copy the row", self._copy_row, "link")
        self.copy.setToolTip("Copy its columns and cells, for a spreadsheet")
        self.explain = button("Explain it", self._explain, "link")
        links = row(self.copy, self.explain, STRETCH, gap=NEAR + TIGHT)
        self._row = frame(column(self.cells, row(self.more, STRETCH), links, gap=0))
        self._first = column(self.heading, self.sentence, self._row, gap=TIGHT)

        self.added, self.coverage = Checklist("Added conditions"), Paragraph(role="muted")
        self.narrow = button("", self._narrow, "link")
        self.copy_rule = button("Copy the rule", self._copy_rule, "link")
        self.copy_rule.setToolTip("Copy the whole narrower rule, with the leaf's own conditions")
        self.narrower_heading = Label(role="strong")
        self._second = column(self.narrower_heading, self.added, self.coverage, gap=TIGHT)
        links = row(self.narrow, self.copy_rule, STRETCH)
        self.narrower = _card(self._second, links)
        self.keep = KeepButton(document)
        outcome = _card(self._first, row(self.longer, STRETCH))
        self.setLayout(column(outcome, self.context, self.narrower, row(self.keep, STRETCH)))
        for words in (self.sentence, self.context, self.coverage):
            words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def show_verdict(self, verdict: Verdict, agreement: Share | None, names: Names) -> None:
        """Show a verdict, beside the leaf's `agreement` on the held-back rows."""
        if (shown := (id(verdict), agreement, names)) != self._shown:
            same_row = self._verdict and self._verdict.proof is verdict.proof
            self._unfolded &= bool(same_row)
            self._shown, self._verdict, self._names = shown, verdict, names
            self._chart = replace(
                verdict_chart(verdict, agreement, names), source=self._state.source
            )
            self._draw(verdict, agreement)
        self.keep.offer(self._chart)
        purpose = "Open it in Explain ▸ One row"
        enable(self.explain, _OTHER_INPUTS if self._state.is_of_other_inputs else "", purpose)

    def show_work(self, *, proves: bool, narrows: bool) -> None:
        """Offer more time, unless a proof or a narrowing is queued for this leaf already."""
        verdict, waits = self._verdict, self._state.waits()
        assert verdict
        longer, wider = longer_than(verdict.limit), self._narrowing_seconds(verdict)
        self.longer.setVisible(verdict.is_undecided and bool(longer) and not proves)
        self.longer.setText(f"Try for {duration(longer or 0)}")
        enable(self.longer, waits, "Start again, with more time")
        self.narrow.setVisible(verdict.lacks_narrower and bool(wider) and not narrows)
        again = f"Look for {duration(wider or 0)}"
        self.narrow.setText(again if verdict.narrowing_limit else "Look for one")
        enable(self.narrow, waits, "Look for conditions to add, with which the rule can be proved")
        self.coverage.setVisible(not narrows)
        # The words about the work stand where its answer will.
        place = self._first if proves or verdict.is_proved else self._second
        if place.indexOf(self._status) < 0:
            place.addWidget(self._status)

    def _draw(self, verdict: Verdict, agreement: Share | None) -> None:
        names, narrower = self._names, verdict.narrower
        self.heading.setText(marked_heading(verdict))
        set_role(self.heading, _ROLES[verdict.proof.outcome])
        self.sentence.setText(verdict.sentence(names))
        self.context.say(verdict.context(agreement))
        self._row.setVisible(verdict.proof.counterexample is not None)
        self._draw_cells(verdict)
        self.narrower.setVisible(not verdict.is_proved)
        self.narrower_heading.setText(
            "✓ A narrower rule is proved" if narrower else "A narrower rule"
        )
        set_role(self.narrower_heading, "chosen" if narrower else "strong")
        self.coverage.setText(verdict.narrower_words())
        for part in (self.added, self.copy_rule):
            part.setVisible(narrower is not None)
        if narrower:
            first, *rest = checklist(rule_of(narrower.added.conditions), names)
            self.added.show_lines(
                [ChecklistLine("The leaf's rule"), ChecklistLine(f"and {first.text}"), *rest]
            )

    def _draw_cells(self, verdict: Verdict) -> None:
        cells = verdict.cell_texts(self._names)
        folded = min(max(len(verdict.tested), _FEWEST_CELLS), _MOST_CELLS)
        folded += len(cells) == folded + 1
        shown = cells[: _MOST_UNFOLDED if self._unfolded else folded]
        lines = [ChecklistLine(f"{name}: {cell}", bullet=True) for name, cell in shown]
        if self._unfolded and len(cells) > len(shown):
            lines.append(ChecklistLine(f"Copy the row for the other {len(cells) - len(shown):,}."))
        self.cells.show_lines(lines)
        more = counted(len(cells) - folded, "more cell")
        self.more.setText("Fewer cells" if self._unfolded else more)
        self.more.setVisible(len(cells) > folded)

    def _toggle(self) -> None:
        assert self._verdict
        self._unfolded = not self._unfolded
        self._draw_cells(self._verdict)

    def _narrowing_seconds(self, verdict: Verdict) -> float | None:
        tried = verdict.narrowing_limit
        return longer_than(tried) if tried else self._state.seconds

    def _try_for_longer(self) -> None:
        assert self._verdict
        self._prove(longer_than(self._verdict.limit), only_narrow=False)

    def _narrow(self) -> None:
        assert self._verdict
        self._prove(self._narrowing_seconds(self._verdict), only_narrow=True)

    def _prove(self, seconds: float | None, *, only_narrow: bool) -> None:
        if seconds and (result := self._document.result) and result.selected:
            self._home.setFocus()
            self._state.prove([result.selected], seconds, only_narrow=only_narrow)

    def _explain(self) -> None:
        if self._verdict and (found := self._verdict.proof.counterexample):
            cells = tuple(sorted(found.cells, key=lambda cell: cell[0]))
            self._document.explain_row.emit(Row(edits=cells))

    def _copy_row(self) -> None:
        """Under the table's own names, so that it can be pasted beside the table's rows."""
        if self._verdict and (found := self._verdict.proof.counterexample):
            lines = ("\t".join(map(_pasted, line)) for line in zip(*found.cells, strict=True))
            QGuiApplication.clipboard().setText("\n".join(lines))
            self._document.told.emit("Copied the row.")

    def _copy_rule(self) -> None:
        if (verdict := self._verdict) and verdict.narrower:
            rule, names = verdict.narrower.whole, self._names
            text = f"If {rule_text(rule, names)}, then {names.of_class(verdict.label)}"
            QGuiApplication.clipboard().setText(text)
            self._document.told.emit("Copied the narrower rule.")


def _card(words: QBoxLayout, links: QBoxLayout) -> QWidget:
    return frame(column(words, links, gap=0, margins=(NEAR, NEAR)), "card")


def _pasted(cell: Value | None) -> str:
    if isinstance(cell, str):
        return spreadsheet_text(cell)
    return "" if cell is None else str(cell).removesuffix(".0")
