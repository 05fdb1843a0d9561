"""The rows on which tree and model disagree, other seeds, and kept runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Checking:
    def __init__(self, session: Session) -> None:
        self._session = session
