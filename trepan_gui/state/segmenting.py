"""The segments of the Compare tab."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Segmenting:
    def __init__(self, session: Session) -> None:
        self._session = session
