"""The network of the Network tab, and the rules of its units."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Units:
    def __init__(self, session: Session) -> None:
        self._session = session
