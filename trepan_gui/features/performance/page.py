"""The Performance page: Gini, KS, gains, calibration, and a cut-off to drag."""

from functools import partial

from PySide6.QtCore import Qt

from trepan.explain.performance import ABOVE, BELOW, Performance, Side
from trepan.study.inputs import Inputs
from trepan.study.performance import (
    NEEDS_LABEL,
    outcomes_of,
    performance_of,
    score_position,
)
from trepan.tree.conditions import Value
from trepan_gui.document.actions import Actions
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.performance import PERFORMANCE_PAGE
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import Label
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, frame, row, scrolling
from trepan_gui.kit.status import QueryStatus

_QUESTION = "How well does it foretell the label?"
_SIDES = (("Up to the cut-off", BELOW), ("Above the cut-off", ABOVE))


class PerformancePage(PageWidget):
    """The model's and the tree's figures against the label, in four cards."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._query: PageQuery[Performance] = PageQuery(document, PERFORMANCE_PAGE)
        self._outcomes: tuple[Inputs | None, dict[Value, str]] = None, {}
        self._outcome: Value | None = None
        self._about: object = None
        """What the user's cut-off and side were chosen for."""
        self._chosen: tuple[float | None, str | None] = None, None
        self._steps: dict[float, list[Side]] = {}
        self._to_grow: tuple[float | None, ...] = ()
        document.changed.connect(self._grow_once_aimed, Qt.ConnectionType.QueuedConnection)
        self.status = QueryStatus(self._query, "This was cancelled.")
        self.cards = [ChartCard(document, appearance, self._query.try_again) for _ in range(4)]
        self.outcome = Picker("The outcome of interest", self._choose_outcome, 150)
        self.approved = Picker("The side that is approved", partial(self._choose, None), 160)
        self.approved.setPlaceholderText("Choose a side")
        self.explain = button("", self._explain)
        self._outcome_choice = frame(row(Label("Outcome", "muted"), self.outcome))
        self._cut_choice = frame(row(Label("Approved", "muted"), self.approved, self.explain))
        view = self.cards[1].view
        view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view.mark_dragged.connect(self._drag)
        view.mark_stepped.connect(self._step)
        halves = ((column(*self.cards[at::2], STRETCH, gap=CARD_GAP), 1) for at in (0, 1))
        controls = row(self._outcome_choice, STRETCH, self._cut_choice)
        self.set_body(column(controls, self.status, (scrolling(row(*halves, gap=CARD_GAP)), 1)))

    @property
    def found(self) -> Performance | None:
        """The figures at the user's cut-off, once they are there."""
        found = self._query.answer
        return found.at(*self._chosen) if found and found.cut_off is not None else found

    def let_go(self) -> None:
        document, inputs = self._document, self._document.inputs
        if self._outcomes[0] is not inputs:
            self._outcomes = inputs, outcomes_of(inputs)
        choices, rated = self._outcomes[1], document.presenter.presentation.rated_class
        self._outcome = rated if rated in choices else next(iter(choices), None)
        result, model = document.current_result, inputs.model
        question = inputs, result.tree if result else None, document.names, self._outcome
        can_work = model and inputs.label is not None
        self._query.follow(question, partial(performance_of, *question) if can_work else None)
        if (about := (model and model.name, inputs.label, self._outcome)) != self._about:
            self._about, self._chosen = about, (None, None)

    def refresh(self) -> None:
        document, found = self._document, self.found
        has_label, choices = document.inputs.label is not None, self._outcomes[1]
        about = found.source if found else ""
        if not has_label:
            about = f"{NEEDS_LABEL} Choose it under Label, at the left."
        elif found and not (found.tree or document.inputs.against):
            about += " Grow the tree to see its figures too."
        self.set_head(_QUESTION, found.finding if found else "", about)
        self.status.refresh("Measuring…" if has_label and not found else "")
        named = document.names.classes
        self.outcome.offer([(named.get(k, text), k) for k, text in choices.items()], self._outcome)
        # Otherwise it is chosen beside the label.
        self._outcome_choice.setVisible(len(choices.keys() - document.inputs.rated_outcomes) > 1)
        has_cut_off = bool(found and found.cut_off is not None)
        self._cut_choice.setVisible(has_cut_off)
        self._steps = found.steps if found and has_cut_off else {}
        self.cards[1].view.has_handle = has_cut_off
        charts = found.charts if found else ()
        for place, card in enumerate(self.cards):
            card.setVisible(place < len(charts))
            if place < len(charts):
                card.show_chart(charts[place])
        self._show_cut_off()

    def _show_cut_off(self) -> None:
        if not ((found := self.found) and found.cut_off is not None):
            return
        if chart := found.cut_off_chart(self._steps):
            self.cards[1].show_chart(chart, "Drag the cut-off, or move it with Left and Right.")
        self.explain.setText(f"Explain the {found.who} at this cut-off")
        self.approved.offer(_SIDES, found.approved)
        is_idle = not (found.below.rows.count and found.above.rows.count)
        waits = "Waits for a cut-off with rows on both sides." * is_idle
        if self._document.inputs.against:
            waits = "Waits for the second model to be removed."
        purpose = "Grow a tree of who falls on each side of it"
        enable(self.explain, waits or self._document.waits_for(Command.ANALYSE), purpose)

    def _choose_outcome(self, outcome: Value) -> None:
        self._document.presenter.present(rated_class=outcome)

    def _choose(self, cut_off: float | None, approved: str | None = None) -> None:
        before, side = self._chosen
        self._chosen = before if cut_off is None else cut_off, approved or side
        if approved:
            self.refresh()
        else:
            self._show_cut_off()

    def _drag(self, share: float) -> None:
        self._choose(min(self._steps, key=lambda cut: abs(self._steps[cut][0].rows.value - share)))

    def _step(self, right: int) -> None:
        found = self.found
        assert found
        now = (found.above if found.approved == ABOVE else found.below).rows.value
        shares = (right * sides[0].rows.value for sides in self._steps.values())
        self._drag(
            right * min((each for each in shares if each > right * now), default=right * now)
        )

    def _explain(self) -> None:
        document, found = self._document, self.found
        if found and document.inputs.model:
            scored = score_position(document.inputs.model, self._outcome)
            self._to_grow = (found.cut_off,)
            document.aim(edges=self._to_grow, scored=scored, probability=False)

    def _grow_once_aimed(self) -> None:
        document = self._document
        if self._to_grow and not document.is_adjusting:
            edges, self._to_grow = self._to_grow, ()
            if document.inputs.target.edges == edges:
                document.turn_to_tree()
                document.grow()
