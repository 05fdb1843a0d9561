"""The projects, and the tables with their models, that were opened last, and their menu."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from trepan.study.request import Request, is_project
from trepan_gui.document.document import Document
from trepan_gui.kit.labels import menu_text, plain_tip

MOST_RECENT = 8


@dataclass(frozen=True)
class RecentEntry:
    """A project, or a table with its model, that was opened."""

    path: Path
    """A project or a table."""
    model: Path | None = None

    @property
    def title(self) -> str:
        """The names of its files, for a menu."""
        return f"{self.path.name} with {self.model.name}" if self.model else self.path.name

    @property
    def places(self) -> str:
        """The paths of its files, one a line."""
        return "\n".join(map(str, filter(None, (self.path, self.model))))


class RecentFiles(QObject):
    """The list of recent entries, kept in the preferences."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._noted: RecentEntry | None = None
        document.work_changed.connect(self._note)

    @property
    def entries(self) -> list[RecentEntry]:
        """The entries, the latest first."""
        stored = self._document.preferences.recent
        return [RecentEntry(Path(path), Path(model) if model else None) for path, model in stored]

    def open(self, entry: RecentEntry) -> None:
        """Open an entry's project, or its table and model."""
        if is_project(entry.path):
            self._document.open_files([entry.path])
        else:
            self._document.open(Request(table=entry.path, model=entry.model))

    def clear(self) -> None:
        """Forget every entry."""
        self._store([])

    def _note(self) -> None:
        now = self._noted if self._document.is_opening else self._in_use()
        if now and now != self._noted:
            # A table that has got its model is the same piece of work.
            others = [each for each in self.entries if each not in (now, RecentEntry(now.path))]
            self._store([now, *others][:MOST_RECENT])
        self._noted = now

    def _in_use(self) -> RecentEntry | None:
        table, host = self._document.inputs.table, self._document.inputs.host
        if project := self._document.project.path:
            return RecentEntry(project.absolute())
        if table and table.path:
            return RecentEntry(table.path.absolute(), host.path.absolute() if host else None)
        return None

    def _store(self, entries: list[RecentEntry]) -> None:
        self._document.preferences.recent = [(str(e.path), str(e.model or "")) for e in entries]
        self.changed.emit()


class RecentMenu(QMenu):
    """The menu of recent files."""

    def __init__(self, recent: RecentFiles, window: QWidget) -> None:
        super().__init__("Open rece&nt", window, toolTipsVisible=True)
        self._recent = recent
        self.aboutToShow.connect(self._fill)
        recent.changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        waits = "" if self._recent.entries else "Waits for a file to be opened."
        self.menuAction().setEnabled(not waits)
        self.menuAction().setToolTip(waits or "Open a project, or a table with its model, again")

    def _fill(self) -> None:
        self.clear()
        for place, entry in enumerate(self._recent.entries, 1):
            opening = partial(self._recent.open, entry)
            action = self.addAction(f"&{place}  {menu_text(entry.title)}", opening)
            action.setToolTip(plain_tip(entry.places))
        self.addSeparator()
        self.addAction("&Clear the list", self._recent.clear)
