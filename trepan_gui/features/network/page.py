"""The Network page and its four parts, each of which is made on first use."""

from pkgutil import resolve_name
from typing import Any

from PySide6.QtWidgets import QSizePolicy, QWidget

from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.network.unit_state import NetworkPart, UnitsState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import SegmentedButtons
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, Stack, column, frame
from trepan_gui.kit.status import StatusLine
from trepan_gui.kit.theme import NEAR

# Each part's widget, its question and its method.
_PARTS = {
    NetworkPart.UNITS: (
        "units:UnitsPart",
        "What does each unit respond to?",
        "It is on where its weighted sum exceeds 0. Click one.",
    ),
    NetworkPart.CHAINED: (
        "units:ChainedPart",
        "What do the units' rules add up to?",
        "They take units as on or off, and are not proofs.",
    ),
    NetworkPart.LEAVES: (
        "leaves:LeavesPart",
        "Which of the tree's rules always hold?",
        "A proof covers every row within the table's ranges.",
    ),
    NetworkPart.SEARCH: (
        "search:SearchPart",
        "What guarantees a class?",
        "A proof covers every row within the table's ranges.",
    ),
}


class NetworkPage(PageWidget):
    """Switches between the units, the chained rules, the leaf proofs and the rule search."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(UnitsState)
        self.which = SegmentedButtons([part.value for part in NetworkPart])
        self.which.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.which.chosen.connect(lambda place: self._state.turn_to(list(NetworkPart)[place]))
        self.status = StatusLine(self._state.survey.try_again)
        self._waiting = frame(column(self.status, STRETCH, margins=(CARD_GAP, NEAR)), "outline")
        self._made: dict[NetworkPart, QWidget] = {}
        self._stack = Stack()
        self._stack.addWidget(self._waiting)
        self.set_body(column(self._stack), self.which)

    def widget_of(self, part: NetworkPart) -> Any:
        """Return a part's widget, making it if need be."""
        if part not in self._made:
            make = resolve_name(f"{__package__}.{_PARTS[part][0]}")
            self._made[part] = make(self._document, self._appearance)
            self._stack.addWidget(self._made[part])
        return self._made[part]

    def refresh(self) -> None:
        part, survey = self._state.part, self._state.survey
        self.which.show_chosen(list(NetworkPart).index(part))
        _, question, about = _PARTS[part]
        # The wait for the weights also gives the worker time to import what these two need.
        if part in (NetworkPart.UNITS, NetworkPart.CHAINED) and not survey.answer:
            self._stack.setCurrentWidget(self._waiting)
            self.status.say_why_not(survey, "Reading the network's weights…")
            self.set_head(question, "", about)
        else:
            self._stack.setCurrentWidget(shown := self.widget_of(part))
            shown.refresh()
            self.set_head(question, shown.finding, about)
