"""The Stability page: whether other seeds give the same tree."""

from PySide6.QtCore import Qt

from trepan.evaluation.shares import Share, percent
from trepan.evaluation.stability import MOST_SEEDS, Recurrence, Stability, Trial
from trepan.study.result import Result
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import Notice
from trepan_gui.features.check.common import (
    BarCard,
    CheckPage,
    low_scrolling,
    set_shares,
    splitter_of,
)
from trepan_gui.features.check.state import PLACE, PURPOSE, StabilityState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import BarChart, ShareBar
from trepan_gui.kit.chart import KeyEntry
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, Card, column, frame, row
from trepan_gui.kit.plot_saving import PlotSheet
from trepan_gui.kit.theme import APART, DARK, NEAR, TIGHT

_SEED_COUNTS = [(str(count), count) for count in range(2, MOST_SEEDS + 1)]
_QUESTION = "Would another seed give the same tree?"
_INVITATION = (
    "The made-up rows are drawn by chance, so another seed can give another tree. Grow a few, to "
    "see how much the agreement varies, and which columns and first tests come back. They have "
    "the settings and kept-out columns of the tree shown, and at most its size. Pins and edits "
    "are not carried over. You can go on working meanwhile."
)


class StabilityPage(CheckPage):
    """Grows the tree under other seeds, and shows what varies and what recurs."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(StabilityState)
        self._drawn: object = None
        self.seeds = Picker("How many other seeds", self._state.set_seed_count, width=64)
        self.start = button("Grow them", self._start, "primary")
        self.cancel = button("Cancel", self._state.queue.cancel_all)
        self.status = ElidedLabel("muted")
        self.notice = Notice(document, PLACE, actions.choose_python)
        self.stale = Paragraph(role="warning")
        self.back = button("Show that tree", self._show_compared, "link")
        marked = row((self.stale, 1), self.back, margins=(NEAR, TIGHT))
        self._stale_frame = frame(marked, "warning box")
        self._invitation = Paragraph(_INVITATION, "muted")
        self._invitation.setMaximumWidth(640)

        self.spread = BarChart("Agreement under each seed", appearance, "dots")
        self.columns = BarChart("Columns that recur", appearance)
        self._spread_card, self._columns_card = BarCard(self.spread), BarCard(self.columns)
        self._columns_card.about.setText("Those that your tree tests are in colour.")
        self.first_tests = [(Paragraph(role="strong"), Paragraph()) for _ in range(MOST_SEEDS + 1)]
        self._entries = [frame(column(*entry, gap=0)) for entry in self.first_tests]
        tests = Card("First tests that recur", low_scrolling(*self._entries))
        tests.about.setText("Tests that differ only a little in a threshold count as one.")
        left = splitter_of(Qt.Orientation.Vertical, self._spread_card, tests)
        set_shares(left, 1, 1)
        self._cards = frame(row((left, 3), (self._columns_card, 2), gap=NEAR + TIGHT))

        controls = row(
            Label("Other seeds"), self.seeds, self.start, self.cancel, TIGHT, (self.status, 1)
        )
        above = controls, self.notice, self._stale_frame, self._invitation
        self.set_body(column(*above, (self._cards, 1000), STRETCH, gap=APART - TIGHT))

    def refresh(self) -> None:
        result = self._document.result
        assert result
        state, stability = self._state, self._state.stability
        grown, busy = len(stability.trials) if stability else 0, state.queue.busy
        if stability and grown:
            again = stability.among_trees(stability.first_tests[0].trees)
            self.say(stability.spread, result, f"{_QUESTION} Your first test comes back {again}.")
        else:
            self.say(_QUESTION, result)
        if self.seeds.hasFocus() if busy else self.cancel.hasFocus():
            self.setFocus()
        self.seeds.offer(_SEED_COUNTS, state.seeds)
        enable(self.seeds, state.waits() if busy else "", "How many other trees to grow")
        enough = "" if state.missing else "These are grown. Choose more seeds, or another tree."
        enable(self.start, state.waits() or enough, PURPOSE)
        more = 0 < state.missing < state.seeds and not busy
        self.start.setText(f"Grow {state.missing} more" if more else "Grow them")
        self.cancel.setVisible(busy)
        progress = f"{grown} of {state.seeds} grown. You can go on working meanwhile."
        self.status.setText(progress if busy else state.waits())
        self._invitation.setVisible(not grown)
        self._cards.setVisible(bool(grown))
        self._stale_frame.setVisible(bool(grown) and not state.is_of_shown)
        if not (stability and grown):
            return
        self.back.setVisible(state.compared is not None)
        self.stale.setText(
            f"These figures are for another tree than the one shown: yours with "
            f"{counted(stability.own.size, 'condition')}, as it was when the seeds were grown."
        )
        if (drawn := (stability, result.tree.names)) != self._drawn:
            self._drawn = drawn
            self._draw(stability, result)

    def _draw(self, stability: Stability, result: Result) -> None:
        names, provenance = result.tree.names, result.timeline.run.provenance
        source, terms = f"{provenance.model.name} on {provenance.table.name}.", _terms(stability)
        self._spread_card.about.setText(terms)
        bars = [
            _seed_bar(each, each is stability.own) for each in (stability.own, *stability.trials)
        ]
        words = PlotSheet(
            caption=f"{source} {stability.spread} {terms}",
            x_name=f"{stability.measure} on the held-back rows, with 95% interval",
        )
        self.spread.show_bars(bars, words)

        own, trees = stability.own.columns, len(stability.trials)
        bars = [
            ShareBar(
                names.of_column(name),
                stability.among_trees(count),
                Share(count, trees),
                DARK.accent if name in own else DARK.edge,
                ("only yours" if not count else ""),
                has_interval=False,
            )
            for name, count in stability.columns.items()
        ]
        key = [
            KeyEntry("The chosen tree tests it", DARK.accent),
            KeyEntry("It does not", DARK.edge),
        ]
        caption = f"{source} How many of the other seeds' trees test each column. {terms}"
        self.columns.show_bars(bars, PlotSheet(caption=caption, key=key))

        found = stability.first_tests
        for place, entry in enumerate(self._entries):
            entry.setVisible(place < len(found))
        for (heading, test), each in zip(self.first_tests, found, strict=False):
            heading.setText(_heading(each, stability))
            test.setText(_test_text(each, names))

    def _start(self) -> None:
        # The button is about to be disabled, and would hand its focus to a setting.
        self.setFocus()
        self._state.start()

    def _show_compared(self) -> None:
        if point := self._state.compared:
            self.setFocus()
            self._document.show(point)


def _terms(stability: Stability) -> str:
    kept_out = f", without the {counted(len(stability.kept_out), 'column')} kept out"
    return (
        f"Each has at most {counted(stability.own.size, 'condition')} and is "
        f"{'refined' if stability.settings.polish else 'not refined'}, as yours"
        f"{kept_out if stability.kept_out else ''}."
        + (" Your pins are not carried over." if stability.has_pins else "")
    )


def _seed_bar(trial: Trial, is_own: bool) -> ShareBar:
    agreement, name = trial.agreement, "Yours" if is_own else f"Seed {trial.seed}"
    return ShareBar(
        f"{name}, {counted(trial.size, 'condition')}",
        agreement.text,
        agreement,
        DARK.accent if is_own else DARK.muted,
    )


def _heading(found: Recurrence, stability: Stability) -> str:
    among = stability.among_trees(found.trees)
    heading = f"Yours, {among}" if found.is_own else among.capitalize()
    return heading + (", with small differences" if found.varies else "")


def _test_text(found: Recurrence, names: Names) -> str:
    if not found.test:
        return "No test: the tree is one leaf."
    text, alike = str(names.in_test(found.test)), found.parted_alike
    if alike and not found.is_own:
        text += f"\nIt splits {percent(alike.value)} of {alike.total:,} real rows as yours does."
    return text
