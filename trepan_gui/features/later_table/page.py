"""The Later table page: whether the tree still holds, and what a new tree would be."""

from trepan_gui.document.actions import TABLE_FILES, Actions
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.document import Document
from trepan_gui.document.trust import ask_for_trust
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.later_table.state import LaterTableState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, WidgetPool, column, row, scrolling
from trepan_gui.kit.status import Notes, QueryStatus

_QUESTION = "Does the tree still hold on a later table?"
_INVITATION = (
    "Open the next period's rows, to see each leaf then and now, and what has shifted. The tree "
    "stays as it is."
)
_GROWS = "Grow a tree on the later table with the same model and settings. This one stays."
_TAKES_UP = "Go on with the new tree and the later table. A saved project stays as it is."


class LaterTablePage(PageWidget):
    """The finding on a later table, over its charts and those of any new tree."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = state = document.state(LaterTableState)
        self._dialogs = actions.dialogs
        self.open = button("Open a later table…", self._ask_for_table)
        self.options = button("Reading options…", state.ask_how_to_read, "link")
        self.save_rows = button("Save scored rows…", self._ask_to_save, "link")
        self.trust = button("Trust the model…", self._ask_for_trust, "primary")
        self.grow = button("Grow a new tree", self._grow, "primary")
        self.take_up = button("Take up the new tree", state.take_up, "primary")
        self.status = QueryStatus(state.measuring, "This was cancelled.")
        self.growth = QueryStatus(state.growing, "The new tree was cancelled.")
        self.notes = Notes(3)
        self.cards = WidgetPool(lambda: ChartCard(document, appearance, self.refresh), CARD_GAP)
        self._area = scrolling(self.cards, self.notes)
        steps = self.trust, self.grow, self.take_up
        buttons = row(self.open, *steps, STRETCH, self.options, self.save_rows)
        self.set_body(column(buttons, self.status, self.growth, (self._area, 1)))

    def refresh(self) -> None:
        state = self._state
        drift, new = state.drift, state.growing.answer
        self.set_head(_QUESTION, drift.finding if drift else "", "" if drift else _INVITATION)
        self.status.refresh(f"Comparing {state.path.name}…" if state.path and not drift else "")
        is_growing = state.is_tree_wanted and not new
        self.growth.refresh("Growing a new tree…" if is_growing else "")
        self.options.setVisible(bool(state.path))
        self.save_rows.setVisible(bool(drift))
        is_untrusted = bool(drift and self._document.project.restorer.untrusted)
        self.trust.setVisible(is_untrusted)
        is_of_two = bool(drift and drift.rows.result.subject.changes)
        self.grow.setVisible(bool(drift) and not (new or is_untrusted or is_of_two))
        waits = "" if drift and drift.rows.model else "Waits for the model: see what is missing."
        enable(self.grow, "Waits for the new tree." if state.growing.busy else waits, _GROWS)
        self.take_up.setVisible(bool(new))
        enable(self.take_up, state.growing.waits, f"{_TAKES_UP} {new.notice if new else ''}")
        self.notes.say(drift.notices if drift else ())
        charts = [*(new.charts if new else ()), *(drift.charts if drift else ())]
        for card, chart in zip(self.cards.take(len(charts)), charts, strict=True):
            card.show_chart(chart)
            # The headline says it already.
            card.status.setVisible(not (drift and chart is drift.charts[0] and chart.bars))

    def _ask_for_table(self) -> None:
        self._dialogs.ask_to_open(
            "Open a later table", TABLE_FILES, lambda path: self._state.open(path, {})
        )

    def _ask_for_trust(self) -> None:
        restorer = self._document.project.restorer

        def take(trusted: bool, _with_found: bool) -> None:
            if files and trusted:
                for fingerprint in files.fingerprints.values():
                    self._document.preferences.trust(fingerprint)
                restorer.go_on()

        if files := restorer.untrusted:
            ask_for_trust(self.window(), files, take)

    def _ask_to_save(self) -> None:
        assert self._state.path
        stem, formats = f"{self._state.path.stem} scored", {".csv": "Scored rows"}
        self._dialogs.ask_to_save("Save the scored rows", stem, formats, self._state.save_rows)

    def _grow(self) -> None:
        # The button is about to be disabled, and would hand its focus to a setting.
        self.setFocus()
        self._area.verticalScrollBar().setValue(0)
        self._state.grow()
