"""The readable classifiers of the Compare tab."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Comparing:
    def __init__(self, session: Session) -> None:
        self._session = session
