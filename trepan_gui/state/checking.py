"""The rows on which tree and model disagree, other seeds, and kept runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trepan.evaluation.kept_runs import KeptRun

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Checking:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.kept_runs: tuple[KeptRun, ...] = ()
