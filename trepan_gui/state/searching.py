"""The search for valid rules of a class."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Searching:
    def __init__(self, session: Session) -> None:
        self._session = session
