"""The later table that the user has chosen, what it shows, and any new tree that grew on it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trepan.progress import Progress
from trepan.study.exports import detached
from trepan.study.opener import ModelOptions
from trepan.study.project.contents import Project, SavedRun
from trepan.study.study import Study
from trepan.study.table import Overrides
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery
from trepan_gui.document.problems import Place
from trepan_gui.features.later_table import LATER_PAGE

if TYPE_CHECKING:
    from trepan.study.drift.new_tree import NewTree
    from trepan.study.drift.results import Drift

_HOW_TO_TRUST = 'If you trust it, press "Trust the model…".'


class LaterTableState:
    """Measures the tree shown on a later table, while the page is looked at."""

    def __init__(self, document: Document) -> None:
        self.path: Path | None = None
        self.measuring: PageQuery[tuple[Study, Drift]] = PageQuery(document, LATER_PAGE)
        """The study comes along, since it owns any model that it had to open."""
        self.growing: PageQuery[NewTree] = PageQuery(document, LATER_PAGE)
        self.is_tree_wanted = False
        self._document, self._saving = document, document.runner()
        self._overrides: Overrides = {}
        self._first: object = None
        self._opened, self._turns_to_page = 0, False
        document.changed.connect(self._follow)
        document.closing.connect(self._close)

    @property
    def drift(self) -> Drift | None:
        """What the later table shows, once that is known."""
        return self.measuring.answer[1] if self.measuring.answer else None

    def open(self, path: Path, overrides: Overrides, *, at_start: bool = False) -> None:
        """Read this table anew. `at_start`, the page is shown once there is a tree."""
        self.path, self._overrides, self._turns_to_page = path, overrides, at_start
        self._opened += 1
        self._document.announce()

    def ask_how_to_read(self) -> None:
        """Show the table's first rows, with the options for reading it."""
        if path := self.path:
            given = {name: value for name, value in self._overrides.items() if value is not None}
            self._document.ask_how_to_read(path, given, partial(self.open, path))

    def grow(self) -> None:
        """Grow a new tree on the later table. The one that is shown stays."""
        self.is_tree_wanted = True
        self.growing.try_again()

    def take_up(self) -> None:
        """Open the new tree and the later table as unsaved work, in place of the present."""
        if new := self.growing.answer:
            # The window opens the model for itself, and joins the tree to it as for a project.
            stored = detached(new.result, "")
            run = SavedRun(new.project.recipe, stored.timeline, stored.point)
            self._document.project.open_unsaved(replace(new.project, run=run))

    def save_rows(self, path: Path) -> None:
        """Write the later rows with their answers, on the worker."""
        if drift := self.drift:
            told = self._document.told.emit
            work = partial(drift.save_rows, path)
            self._saving.run(Place.SAVING, work, lambda note: told(f"Saved {path.name}. {note}"))
            self._document.announce()

    def _close(self) -> None:
        if self.measuring.answer:
            self.measuring.answer[0].close()

    def _follow(self) -> None:
        document, timeline = self._document, self._document.timeline
        first = timeline.run.provenance.table if timeline else None
        if self._first not in (None, first):
            # It was chosen for other work.
            self.path = None
        self._first, path = first, self.path
        result, work = document.result if path else None, None
        if self._turns_to_page and result and not (document.is_opening or document.is_growing):
            self._turns_to_page = False
            document.turn_to(LATER_PAGE.path)
            return
        question = None
        if result and path:
            trusted = document.project.restorer.trusted
            shown = result.point, result.tree.names, result.presentation.rated_class
            question = self._opened, result.timeline.run, *shown, document.inputs.table, trusted
            if document.page == LATER_PAGE.path:
                options = ModelOptions(trusted, document.python, how_to_trust=_HOW_TO_TRUST)
                project = document.project.contents()
                work = partial(_measured, project, options, path, self._overrides)
        if question != self.measuring.question:
            self.is_tree_wanted = False
        self.measuring.follow(question, work)
        drift = self.drift
        self.growing.follow(
            drift, partial(_grown, drift) if drift and self.is_tree_wanted else None
        )


def _measured(
    project: Project, options: ModelOptions, path: Path, overrides: Overrides, progress: Progress
) -> tuple[Study, Drift]:
    study = Study.of(project, replace(options, progress=progress))
    drift = study.on_new_rows(path, **overrides)
    # Worded here, since a large tree's rules take a while.
    assert drift.charts
    return study, drift


def _grown(drift: Drift, progress: Progress) -> NewTree:
    from trepan.study.drift.new_tree import new_tree

    return new_tree(drift.rows, progress)
