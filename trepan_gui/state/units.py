"""The network of the Network tab, and the rules of its units."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from trepan_gui.state.view import View

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Part(Enum):
    UNITS = "Units"
    CHAINED = "Chained rules"
    LEAVES = "Leaf proofs"
    SEARCH = "Rule search"


class Units:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.part = Part.UNITS

    def turn_to(self, part: Part) -> None:
        self.part = part
        self._session.turn_to(View.NETWORK)
