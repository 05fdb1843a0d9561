"""The proof of the selected leaf: the button that starts it, the work, and how it came out."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from trepan.evaluation.fidelity import ClassFidelity
from trepan.study.result import Result
from trepan.tree.nodes import Node
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import LeafSection
from trepan_gui.features.network.proof_state import Attempt, Claim, ProofState
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, row
from trepan_gui.kit.status import QueueStatus
from trepan_gui.kit.theme import TIGHT

if TYPE_CHECKING:
    from trepan_gui.features.network.verdict import VerdictView

_PURPOSE = "Check from the model's weights whether this rule holds for every row within the ranges"
_OTHER_INPUTS = (
    "About the model and the table that the tree was grown on, which have since changed."
)


class ProofSection(LeafSection):
    """The inspector's section that proves the selected leaf."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._state = document, document.state(ProofState)
        self._claim: Claim | None = None
        self._shown: tuple[object, ...] = ()
        self._has_view = False
        self.prove = button("Prove this leaf", self._prove)
        self.prove.setStyleSheet("QPushButton { padding: 4px 10px }")
        self.note = Paragraph(role="muted")
        self.status = QueueStatus(self._state.queue, self._cancel, self)
        head = row(Label("Does it always hold?", "section"), STRETCH, self.prove)
        self._box = column(head, self.note, self.status, gap=TIGHT)
        self.setLayout(self._box)

    @cached_property
    def outcome(self) -> VerdictView:
        """The view of a verdict, which is made on first use since its imports are slow."""
        from trepan_gui.features.network.verdict import VerdictView

        view, self._has_view = VerdictView(self._document, self.status, self), True
        self._box.addWidget(view)
        return view

    def show_leaf(self, result: Result, leaf: Node) -> None:
        state, queue, fidelity = self._state, self._state.queue, result.point.fidelity
        if not isinstance(fidelity, ClassFidelity):
            # A proof is that the model gives a class.
            self.hide()
            return
        before, self._claim = self._claim, state.claim_of(result.tree, leaf)
        verdict, attempts = state.verdicts.get(self._claim), state.attempts_at(self._claim)
        obstacle, waits, is_stale = state.obstacle, state.waits(), state.is_of_other_inputs
        work = (attempts, queue.running, queue.problem)
        shown = (verdict, work, waits, is_stale, verdict and result.presentation)
        if shown == self._shown:
            return
        is_news = before == self._claim and verdict is not None and verdict is not self._shown[0]
        self._shown = shown
        is_next = bool(attempts) and (attempts[0] == queue.tasks[0] or bool(queue.problem))
        self.prove.setVisible(not verdict and not is_next)
        enable(self.prove, waits, _PURPOSE)
        # It stands beside every leaf, so the way out is left to the button's tooltip.
        cause, stop, _ = obstacle.partition(". ")
        self.note.say(
            cause + stop.strip() or (_OTHER_INPUTS if is_stale and verdict is not None else "")
        )
        if verdict:
            self.outcome.show_verdict(verdict, fidelity.at(leaf), result.tree.names)
            kinds = {attempt.narrows for attempt in attempts}
            self.outcome.show_work(proves=False in kinds, narrows=True in kinds)
        elif self._box.indexOf(self.status) < 0:
            self._box.insertWidget(2, self.status)
        if self._has_view:
            self.outcome.setVisible(verdict is not None)
        self.status.refresh(_doing(attempts[0], is_next=is_next) if attempts else "")
        if is_news:
            self.answered.emit()

    def _prove(self) -> None:
        if (result := self._document.result) and result.selected:
            # The button is about to go, and would hand its focus to a setting.
            self.setFocus()
            self._state.prove([result.selected], self._state.seconds)

    def _cancel(self) -> None:
        if self._claim:
            self._state.queue.cancel(self._state.attempts_at(self._claim))


def _doing(attempt: Attempt, *, is_next: bool) -> str:
    from trepan.network.results import duration

    if not is_next:
        return "Waits for its turn among the leaves."
    return f"{'Looking' if attempt.narrows else 'Proving'}, for up to {duration(attempt.seconds)}…"
