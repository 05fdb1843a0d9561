"""The Explain tab's place in the window. Its content is built when it is first shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session
from trepan_gui.state.view import View
from trepan_gui.widgets.boxes import column

if TYPE_CHECKING:
    from trepan_gui.pages.explain.content import Content


class ExplainPage(QWidget):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self._session, self._appearance = session, appearance
        self.content: Content | None = None
        session.changed.connect(self._refresh)
        appearance.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if self._session.view is not View.EXPLAIN:
            return
        if not self.content:
            from trepan_gui.pages.explain.content import Content

            self.content = Content(self._session, self._appearance)
            self.setLayout(column(self.content))
        self.content.refresh()
