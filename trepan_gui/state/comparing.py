"""The readable classifiers of the Compare tab."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Part(Enum):
    CLASSIFIERS = "Classifiers"
    SEGMENTS = "Segments"


class Comparing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.part = Part.CLASSIFIERS

    def turn_to(self, part: Part) -> None:
        self.part = part
        self._session.announce()
