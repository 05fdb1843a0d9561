"""The project that is open: its file, whether there is unsaved work, opening and saving."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan.study.inputs import Choices
from trepan.study.presentation import ViewState
from trepan.study.project.contents import (
    ModelRecipe,
    Project,
    Recipe,
    SavedRun,
    SecondRecipe,
    TableRecipe,
    change_between,
    preparation_in,
)
from trepan.study.project.file import ChangedOnDisk, FileVersion, read_project, write_project
from trepan.study.project.locating import found_paths
from trepan.study.project.pointers import folder_of
from trepan.study.request import SUFFIX, is_project
from trepan.study.study import Study
from trepan.study.target import Target
from trepan_gui.document.problems import Place
from trepan_gui.document.recovery import DraftOffer, Recovery
from trepan_gui.document.reopening import InputRestorer, Reconnector
from trepan_gui.document.run import RunController, TreeDocument
from trepan_gui.kit.tasks import TaskRunner


@dataclass(frozen=True, eq=False)
class PendingProject:
    """A project that has been read, and is about to take the place of the present work."""

    project: Project
    seen: FileVersion | None
    """The file that it belongs in."""
    trusted: bool = False
    offer: DraftOffer | None = None

    @property
    def path(self) -> Path | None:
        """The project's file, or None for work that was never saved."""
        return self.seen.path if self.seen else None


@dataclass(frozen=True, eq=False)
class Conflict:
    """A save that was held up, since the file has changed. `then` follows once it is saved."""

    path: Path
    found: FileVersion
    then: Callable[[], object] | None


class ProjectState:
    """Opens and saves the window's project, and knows whether there is unsaved work."""

    def __init__(
        self, document: TreeDocument, growing: RunController, draft_runner: TaskRunner
    ) -> None:
        self.conflict: Conflict | None = None
        """It waits for the user's choice."""
        self.incoming: PendingProject | None = None
        """It waits for the user's word on the unsaved work."""
        self.restorer = InputRestorer(document, self._forget_saving)
        self.reconnector = Reconnector(document, growing, lambda: self.restorer.recipe)
        self.recovery = Recovery(draft_runner, self._work, document.told.emit)
        self._document, self._growing = document, growing
        self._reading, self._saving = document.runner(), document.runner()
        self._saved: object = None
        self._seen: FileVersion | None = None
        self._has_written = False
        self._is_recovered = self.is_given_up = False

    # What there is

    @property
    def path(self) -> Path | None:
        """The file that the work was opened from or last saved to, if any."""
        return self._seen.path if self._seen else None

    @property
    def is_opening(self) -> bool:
        """Whether the file is being read, its inputs loaded or its tree checked."""
        return self._reading.busy or self.restorer.busy or self.reconnector.busy

    @property
    def is_saving(self) -> bool:
        """Whether the project's file is being written."""
        return self._saving.busy

    @property
    def is_empty(self) -> bool:
        """Whether there is neither a table nor a tree to save."""
        return not (self.restorer.recipe.table or self._document.timeline)

    @property
    def is_unsaved(self) -> bool:
        """Whether closing would lose more than files that can be opened again."""
        if self.path is None and not self._is_recovered:
            return self._is_more_than_files
        return self._fingerprint() != self._saved

    @property
    def title(self) -> str:
        """The name of the project's file, or else of the table, or ""."""
        table = self._document.inputs.table
        return self.path.name if self.path else table.name if table else ""

    @property
    def may_return_to_tree_inputs(self) -> bool:
        """Whether to offer the stored tree's own inputs, which the user has not left."""
        if not (run := self.reconnector.stored_run) or self.restorer.has_moved_on:
            return False
        return bool(self.reconnector.change()) and bool(
            change_between(self.reconnector.recipe_for(run), self.restorer.recipe)
        )

    def study(self, *other_files: Path) -> Study:
        """Return the work as it is now. No save may replace its inputs or `other_files`."""
        others = [*found_paths(self.restorer.findings), *other_files]
        return Study.of(self.contents(), inputs=self._document.inputs, other_files=others)

    def contents(self) -> Project:
        """Return all that a project file would store of the present work."""
        document, run = self._document, None
        if (timeline := document.timeline) and document.shown:
            recipe = self.reconnector.recipe_for(timeline.run)
            run = SavedRun(recipe, timeline, document.shown)
        return Project(
            recipe=self.restorer.recipe,
            choices=document.choices.values,
            network_settings=document.network_settings,
            presentation=document.presenter.presentation,
            run=run,
            kept_runs=document.kept_runs,
        )

    # Opening

    def open(self, path: Path, *, trusted: bool = False) -> None:
        """Read a project on the worker. What is open stays until it has been read whole."""

        def work(progress: Progress) -> PendingProject:
            # In this order, a change between the two is noticed by the next save.
            seen = FileVersion.now(path)
            return PendingProject(read_project(path, progress), seen, trusted)

        self._read(work)

    def open_unsaved(self, project: Project) -> None:
        """Take up work that has no file yet, and whose model has been running here already."""
        self._read(lambda _: PendingProject(project, None, trusted=True))

    def start_new(self) -> None:
        """Put an empty project in the place of the present work, saved or not."""
        self._reading.cancel()
        self.incoming = None
        self._take_up(PendingProject(Project(), None))
        self._document.told.emit("")
        self._document.announce()

    def recover(self) -> None:
        """Open the draft that a crash has left, if one is on offer."""
        if offer := self.recovery.offer:
            path, seen = offer.draft.path, offer.seen
            self._read(
                lambda progress: PendingProject(read_project(path, progress), seen, offer=offer)
            )

    def answer(self, *, replace: bool) -> None:
        """Settle `incoming`: let it `replace` the unsaved work, or drop it."""
        incoming, self.incoming = self.incoming, None
        if incoming and replace:
            self._take_up(incoming)
        self._document.announce()

    def open_after_saving(self, incoming: PendingProject) -> None:
        """Open a project that waited for the save, unless that has overwritten its file."""
        if incoming.path and incoming.path == self.path and not incoming.offer:
            # What was read is what has just been saved over.
            return
        self._take_up(incoming)

    def return_to_tree_inputs(self) -> None:
        """Load the table and the model that the stored tree was grown on."""
        if run := self.reconnector.stored_run:
            self.restorer.begin(
                self.reconnector.recipe_for(run), self.path and folder_of(self.path)
            )
            self._document.announce()

    # Saving

    def save(
        self, path: Path, then: Callable[[], object] | None = None, over: FileVersion | None = None
    ) -> None:
        """Write the project on the worker, and call `then` once it is saved.

        A file that has changed on disk gives a `conflict`, unless it is the version `over`, which
        the user has agreed to replace.
        """
        study, fingerprint = self.study(), self._fingerprint()
        seen, self.conflict = over or self._seen, None

        def work(progress: Progress) -> FileVersion | Conflict:
            if not is_project(path):
                raise TrepanError(
                    f"A project's name ends in {SUFFIX}. Save it as {path.name}{SUFFIX}."
                )
            study.check_target(path)
            content, _ = study.content(path, progress=progress)
            progress(f"Saving {path.name}", None)
            try:
                return write_project(path, content, seen)
            except ChangedOnDisk:
                return Conflict(path, FileVersion.now(path), then)

        def done(outcome: FileVersion | Conflict) -> None:
            if isinstance(outcome, Conflict):
                self.conflict = outcome
                return
            self._seen, self._saved, self._has_written = outcome, fingerprint, True
            # A draft that is still needed belongs in this file now.
            self.recovery.mark_stale()
            self._document.told.emit(f"Saved {path.name}.")
            if then:
                then()

        def came_late(outcome: FileVersion | Conflict) -> None:
            # Cancelled too late to stop the writing, which is not another window's change.
            if (
                isinstance(outcome, FileVersion)
                and self._seen is seen
                and outcome.path == self.path
            ):
                self._seen = outcome

        self._saving.run(Place.SAVING, work, done, discard=came_late)
        self._document.announce()

    def notice_overwriting(self) -> None:
        """Count the work as unsaved if something else has replaced the file since the save."""
        if self._has_written and self._seen and self._seen.has_changed:
            self._forget_saving()

    def give_up(self) -> None:
        """Delete the draft and keep no more, since the user is discarding the work."""
        self.is_given_up = True
        self.recovery.clear()

    # For the document

    def follow(self) -> None:
        """Keep a draft while there is unsaved work. Call it at every change."""
        self.restorer.follow()
        if self.is_unsaved and not self.is_given_up:
            self.recovery.keep(self._fingerprint())
        else:
            self.recovery.clear()

    def cancel_reopening(self) -> None:
        """Stop loading the project's inputs and checking its tree against them."""
        self.restorer.cancel()
        self.reconnector.cancel()

    def cancel(self) -> None:
        """Stop reading or writing the project's file."""
        self._reading.cancel()
        self._saving.cancel()

    def close(self) -> None:
        """Let go of the draft, which stays on disk only if there is unsaved work."""
        if not self.is_unsaved:
            self.recovery.clear()
        self.recovery.close()

    def _read(self, work: Callable[[Progress], PendingProject]) -> None:
        def done(incoming: PendingProject) -> None:
            self.notice_overwriting()
            if self.is_unsaved:
                self.incoming = incoming
            else:
                self._take_up(incoming)

        self.incoming = None
        self._reading.run(Place.PROJECT, work, done)
        self._document.announce()

    def _take_up(self, incoming: PendingProject) -> None:
        document, project, path = self._document, incoming.project, incoming.path
        self._saving.cancel()
        document.start_over(Choices(project.choices), project.network_settings)
        if run := project.run:
            self.reconnector.remember(run.timeline.run, run.recipe)
        self._growing.take_up(run.timeline if run else None, run.shown if run else None)
        document.presenter.presentation = project.presentation
        document.kept_runs = project.kept_runs
        document.second.problems.clear()
        self.restorer.begin(project.recipe, path and folder_of(path), trusted=incoming.trusted)
        self._seen, self._is_recovered = incoming.seen, incoming.offer is not None
        self._has_written, self.conflict = False, None
        self._saved = None if incoming.offer else self._fingerprint()
        if incoming.offer and incoming.offer is self.recovery.offer:
            self.recovery.take_offer()

    def _forget_saving(self) -> None:
        self._saved = None

    def _work(self) -> tuple[Project, str, FileVersion | None]:
        return self.contents(), self.title, self._seen

    def _fingerprint(self) -> object:
        """Equal for equal work. It is quick, since values that are one object are not compared."""
        document, timeline = self._document, self._document.timeline
        recipe = self.restorer.recipe
        return (
            recipe,
            _own_preparation(recipe),
            _own_preparation(recipe.against),
            document.choices.values,
            document.network_settings,
            timeline and (timeline.run.settings, [point.snapshot for point in timeline.points]),
            # Selecting and folding are saved, but nobody would mind losing them.
            replace(document.presenter.presentation, viewing=ViewState()),
            document.kept_runs,
        )

    @property
    def _is_more_than_files(self) -> bool:
        """Files that were only opened can as well be opened again."""
        document = self._document
        shown, model = document.presenter.presentation, document.inputs.model
        is_fairer = any(m and m.is_fairer for m in (model, document.second.inputs.model))
        has_edits = shown.graph.arrows is not None or shown.graph.forbidden
        if document.timeline or document.kept_runs or shown.charts or is_fairer or has_edits:
            return True
        recipe = self.restorer.recipe
        return bool(
            recipe.columns
            or (recipe.answers and recipe.answers.let_in)
            or recipe.target != Target()
            or (isinstance(recipe.model, ModelRecipe) and recipe.model.picks)
            or _own_preparation(recipe)
            or (isinstance(recipe.table, TableRecipe) and recipe.table.overrides)
        )


def _own_preparation(recipe: Recipe | SecondRecipe | None) -> object:
    """The preparation, if the user has had a hand in it."""
    preparation = preparation_in(recipe)
    return (
        preparation if preparation and (preparation.is_accepted or preparation.is_edited) else None
    )
