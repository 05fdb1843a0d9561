"""Proves every leaf of the tree shown, and lists how each came out."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from trepan.charts import Chart
from trepan.evaluation.fidelity import ClassFidelity
from trepan.network import charts
from trepan.network.charts import LeafLine
from trepan.network.results import Outcome, duration
from trepan.study.result import Result, size_text
from trepan.tree.names import Names
from trepan.tree.rules import rule_for, rule_text
from trepan.wording import counted
from trepan_gui.document.chart_card import KeepButton
from trepan_gui.document.document import Document
from trepan_gui.features.network.proof import ProofSection
from trepan_gui.features.network.proof_state import TIME_LIMITS, ProofState
from trepan_gui.features.network.verdict import marked_heading
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.checklist import Checklist, checklist
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, keep_scroll_room, row, scrolling
from trepan_gui.kit.status import WAITING_FOR_WORKER, QueueStatus
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_TITLES = ("Leaf", "Class", "Agrees", "Outcome", "A narrower rule covers", "Proved if also")
_LOOKS = {Outcome.PROVED: "accent", Outcome.REFUTED: "warning", Outcome.UNDECIDED: "muted"}
_WIDTH_FOR_ALL_COLUMNS = 800
_WIDEST_CLASS = 110


class LeafGrid(Grid):
    """Lists each leaf with the outcome of its proof, and any narrower rule that is proved."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("The leaves and their proofs", appearance, opens=True)

    def show_lines(self, lines: Sequence[LeafLine], names: Names) -> None:
        """Show one row for each leaf, in the user's names."""
        self.fill(_TITLES, len(lines), lambda at, place: _cell(lines[at], place, names))
        self.fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_columns()

    def fit_columns(self) -> None:
        super().fit_columns()
        is_wide = self.width() >= _WIDTH_FOR_ALL_COLUMNS
        self.setColumnWidth(1, min(self.columnWidth(1), _WIDEST_CLASS))
        self.setColumnHidden(len(_TITLES) - 1, not is_wide)
        # The last that is in view takes what room is left.
        self.setColumnWidth(len(_TITLES) - (1 if is_wide else 2), 1)


def _cell(line: LeafLine, place: int, names: Names) -> Cell:
    verdict, share = line.verdict, line.agreement
    match place:
        case 0:
            return Cell(str(line.id), tip=rule_text(line.rule, names), right=True)
        case 1:
            return Cell(names.of_class(line.label))
        case 2:
            return Cell(charts.share_cell(share), "" if share else "muted", right=True)
        case 3 if verdict:
            return Cell(
                marked_heading(verdict), _LOOKS[verdict.proof.outcome], verdict.sentence(names)
            )
        case 3:
            return Cell(charts.NOT_TRIED, "muted")
    added, covers = charts.narrower_cells(verdict, names)
    if verdict and verdict.narrower:
        tip = f"Proved if also {added}\n{verdict.narrower_sentence()}"
        return Cell(covers if place == 4 else added, tip=tip)
    why = verdict.narrower_words() if verdict and added else ""
    return Cell(added if place == 4 else "", "muted", why)


_DETAIL_WIDTH = 310
_USUAL = "A refuted leaf is usual, since one row is enough. Its agreement says how much it matters."
_PURPOSE = "Prove each leaf, and look for a narrower rule where that fails"
_ALL_TRIED = (
    "Every leaf is settled, or has been tried for this long. Waits for another tree or limit."
)


class LeavesPart(QWidget):
    """Starts the proofs of all leaves, and lists their verdicts."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._state = document, document.state(ProofState)
        self._lines: Sequence[LeafLine] = ()
        self._listed: tuple[object, ...] = ()
        self._chart: Chart | None = None
        self.start = button("Prove all leaves", self._start, "primary")
        self.seconds = Picker("The time limit for each leaf", self._state.set_time_limit, width=130)
        self.cancel = button("Cancel", self._state.queue.cancel_all)
        self.status = ElidedLabel("muted")
        self.keep = KeepButton(document)
        limit = Label("Time for each leaf", "muted")
        controls = row(
            limit, self.seconds, self.start, self.cancel, TIGHT, (self.status, 1), self.keep
        )
        self.problem = QueueStatus(self._state.queue, self._state.queue.cancel_all, self)
        self.stale, self.counts = Paragraph(role="warning"), Paragraph(role="strong")

        self.grid = LeafGrid(appearance)
        self.grid.row_selected.connect(self._pick)
        self.grid.opened.connect(document.turn_to_tree)
        self.title, self.rule = ElidedLabel("section"), Checklist("Rule")
        self.in_tree = button("Show in the tree", document.turn_to_tree, "link")
        self.proof = ProofSection(document)
        head = row((self.title, 1), self.in_tree)
        rule = column(Label("Rule", "section"), self.rule, gap=2)
        self._leaf = frame(column(head, self.proof, rule, gap=APART - TIGHT))
        self.hint = Paragraph("Choose a leaf to see its rule and its proof.", "muted")
        self.detail = scrolling(row(column(self.hint, self._leaf), TIGHT))
        self.detail.setFixedWidth(_DETAIL_WIDTH)
        keep_scroll_room(self.detail)
        self.usual = Paragraph(role="muted")
        summary = column(self.counts, self.usual, gap=2)
        self._both = frame(row(column(summary, self.grid), self.detail, gap=APART))
        layout = column(
            controls, self.problem, self.stale, (self._both, 1000), STRETCH, gap=NEAR + TIGHT
        )
        self.setLayout(layout)

    @property
    def finding(self) -> str:
        """The page's headline: how many leaves are proved, or "" before any has been tried."""
        tried = [line.verdict for line in self._lines if line.verdict]
        if self._state.obstacle or not tried:
            return ""
        proved = sum(verdict.is_proved for verdict in tried)
        return f"Proved to hold always: {proved:,} of {counted(len(tried), 'rule')} tried"

    def refresh(self) -> None:
        """Show the verdicts so far on the tree shown, and the selected leaf's in full."""
        document, state, queue = self._document, self._state, self._state.queue
        result, obstacle = document.result, state.obstacle
        self.seconds.offer([(duration(each), each) for each in TIME_LIMITS], state.seconds)
        waits = state.waits()
        if result and not waits:
            left = state.attempts_for(result.tree, result.tree.root.leaves, state.seconds)
            if not left:
                waits = _ALL_TRIED
            elif queue.busy and set(left) <= set(queue.tasks):
                waits = "Waits for the proofs to end."
        enable(self.start, waits, _PURPOSE)
        if self.cancel.hasFocus() and not queue.busy:
            self.setFocus()
        self.cancel.setVisible(queue.busy)
        working = "You can go on working meanwhile." if queue.running else WAITING_FOR_WORKER
        self.status.setText(working if queue.busy else "")
        change = document.out_of_date if state.is_of_other_inputs else ""
        stale = f"The tree was grown before the {change} changed. Its proofs are about how it was."
        self.stale.say(obstacle or (stale if change else ""))
        self._both.setVisible(not obstacle)
        if result and not obstacle:
            self._list(result)
            self._show_selected(result)
        is_untold = queue.problem and not self.proof.status.isVisibleTo(self)
        self.problem.refresh("Proving" if is_untold else "")
        self.keep.offer(None if obstacle else self._chart)

    def _list(self, result: Result) -> None:
        tree, state, fidelity = result.tree, self._state, result.point.fidelity
        assert isinstance(fidelity, ClassFidelity)
        leaves, busy = tree.root.leaves, state.queue.busy
        verdicts = [state.verdicts.get(state.claim_of(tree, leaf)) for leaf in leaves]
        if (listed := (tree, verdicts, busy)) == self._listed:
            return
        if not self._listed or self._listed[0] is not tree:
            self._lines = [
                LeafLine(
                    each.id, tree.classes[each.label], rule_for(tree, each.id), fidelity.at(each)
                )
                for each in leaves
            ]
        self._listed = listed
        self._lines = lines = [
            replace(line, verdict=verdict)
            for line, verdict in zip(self._lines, verdicts, strict=True)
        ]
        self.counts.setText(charts.leaves_sentence(verdicts))
        any_refuted = any(each and each.proof.counterexample for each in verdicts)
        self.usual.say(_USUAL if any_refuted else "")
        self.grid.show_lines(lines, tree.names)
        source = f"{state.source} Tree: {size_text(tree)}."
        chart = charts.leaves_chart(lines, tree.names) if any(verdicts) and not busy else None
        self._chart = chart and replace(chart, source=source)

    def _show_selected(self, result: Result) -> None:
        node = result.selected
        place = next(
            (at for at, each in enumerate(self._lines) if node and each.id == node.id), None
        )
        self.hint.setVisible(place is None)
        self._leaf.setVisible(place is not None)
        with QSignalBlocker(self.grid):
            if place is None:
                self.grid.clearSelection()
            elif not self.grid.selectionModel().isRowSelected(place):
                self.grid.selectRow(place)
        if node and place is not None:
            self.title.setText(f"Leaf {node.id}: {result.tree.class_name(node.label)}")
            self.rule.show_lines(checklist(self._lines[place].rule, result.tree.names))
            self.proof.show_leaf(result, node)

    def _pick(self, place: int) -> None:
        self.detail.verticalScrollBar().setValue(0)
        self._document.presenter.select(self._lines[place].id)

    def _start(self) -> None:
        if result := self._document.result:
            # The button is about to be disabled, and would hand its focus to a setting.
            self.grid.setFocus()
            self._state.prove(result.tree.root.leaves, self._state.seconds)
