"""What the inspector and the rules need beyond the tree itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Inspecting:
    def __init__(self, session: Session) -> None:
        self._session = session
