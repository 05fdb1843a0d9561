"""The search for short rules that guarantee a class."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from trepan.network.charts import search_chart, search_title
from trepan.network.results import MORE_TIME, WHY_HARD_TO_PROVE, RuleSearch, SearchEnding, duration
from trepan.tree.names import class_text
from trepan.wording import counted
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.document import Document
from trepan_gui.features.network.search_state import RuleSearchState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import Label
from trepan_gui.kit.layouts import STRETCH, column, row
from trepan_gui.kit.status import WAITING_FOR_WORKER, QueueStatus
from trepan_gui.kit.theme import NEAR, TIGHT

_LIMITS = {
    "positive": (
        "Most conditions that name a category or a range",
        [(str(count), count) for count in (1, 2, 3, 4, 5, 6, 8, 10, 12, 16)],
    ),
    "negated": (
        "Most conditions that rule a category out",
        [(str(count), count) for count in range(5)],
    ),
    "rules": ("Most rules", [(counted(count, "rule"), count) for count in (5, 20, 100, 500)]),
    "seconds": ("Time limit", [(duration(each), each) for each in (2, 10, 30, 120, 600)]),
}
_INVITATION = (
    "Press Search. It tries rules from the general to the specific, and keeps those that can be "
    "proved and from which no condition can be dropped. It needs no tree."
)
_OTHER_LIMITS = "This search had other limits than those chosen now: press Search."


class SearchPart(QWidget):
    """The class and the limits of a rule search, over the rules that it found."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._state = document, document.state(RuleSearchState)
        self.label = Picker("The class to find rules for", self._state.choose)
        self.limits = {
            field: Picker(name, partial(self._state.limit, field))
            for field, (name, _) in _LIMITS.items()
        }
        for picker, width in zip(self.limits.values(), (56, 56, 104, 120), strict=True):
            picker.setFixedWidth(width)
        self.start = button("Search", self._start, "primary")
        self.cancel = button("Cancel", self._state.queue.cancel_all)
        positive, negated, rules, seconds = self.limits.values()
        muted = partial(Label, role="muted")
        shape = row(
            muted("A rule has up to"),
            positive,
            muted("conditions that name a category or a range, and up to"),
            negated,
            muted("that rule a category out."),
            STRETCH,
        )
        stop = (muted("Stop at"), rules, muted("or after"), seconds)
        first = row(muted("Class"), self.label, TIGHT, *stop, self.start, self.cancel, STRETCH)
        self.status = QueueStatus(self._state.queue, self._state.queue.cancel_all, self)
        self.card = ChartCard(document, appearance, self._start, fills=True)
        self.setLayout(column(column(first, shape), self.status, self.card, gap=NEAR + TIGHT))

    @property
    def finding(self) -> str:
        """The page's headline: how many rules the last search proved, or ""."""
        state = self._state
        if state.queue.busy or not state.found or state.label not in state.found:
            return ""
        rules, label = (
            state.found[state.label][1].rules,
            class_text(state.label, self._document.names),
        )
        return f"{counted(len(rules), 'rule')} proved for {label}"

    def refresh(self) -> None:
        """Show the class and limits, and the rules found or how the search stands."""
        state, queue = self._state, self._state.queue
        table, model = state.inputs.table, state.inputs.model
        if not (table and model):
            return
        names, label = self._document.names, state.label
        self.label.offer([(names.of_class(each), each) for each in model.classes], label)
        busy = "Waits for the search to end." if queue.busy else ""
        for field, picker in self.limits.items():
            picker.offer(_LIMITS[field][1], getattr(state.limits, field))
        for picker in (self.label, *self.limits.values()):
            enable(picker, busy, picker.accessibleName())
        enable(self.start, busy or state.waits(), "Search for rules that can be proved")
        if self.cancel.hasFocus() and not busy:
            self.setFocus()
        self.cancel.setVisible(queue.busy)
        self.status.refresh("Searching" if queue.problem else "")
        if busy:
            doing = f"Searching, for up to {duration(state.limits.seconds)}…"
            doing += " You can go on working meanwhile."
            self.card.show_nothing(
                search_title(label, names), doing if queue.running else WAITING_FOR_WORKER
            )
        elif label in state.found:
            limits, found = state.found[label]
            source = f"{model.name} on {table.name}."
            chart = replace(search_chart(found, limits, names), source=source)
            note = _OTHER_LIMITS if limits != state.limits else _advice(found)
            self.card.show_chart(chart, note)
        else:
            self.card.show_nothing(search_title(label, names), state.waits() or _INVITATION)

    def _start(self) -> None:
        # The button is about to be disabled, and would hand its focus to a setting.
        self.setFocus()
        self._state.start()


def _advice(found: RuleSearch) -> str:
    if found.rules:
        return ""
    if found.ending is SearchEnding.COMPLETE and not found.tried:
        return "Rules are built around the rows used, and the model gives none of them this class."
    first = MORE_TIME if found.ending is SearchEnding.OUT_OF_TIME else "More time would not help."
    return f"{first} Allowing more conditions might help. {WHY_HARD_TO_PROVE}"
