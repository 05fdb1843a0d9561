"""The run, its undo history, and the part of the document that holds the trees."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QUndoStack

from trepan.engine.settings import Settings
from trepan.evaluation.curves import KeptRun
from trepan.models.network_settings import NetworkSettings
from trepan.study import growth
from trepan.study.inputs import Choices, Inputs
from trepan.study.result import Result
from trepan.study.timeline import LiveRun, Point, Timeline
from trepan.tree import edits
from trepan.tree.snapshots import Snapshot
from trepan_gui.document.inputs import TREE_PAGE, InputDocument
from trepan_gui.document.presenter import Presenter, SwapCommand
from trepan_gui.document.problems import Place
from trepan_gui.document.saving import ResultSaver
from trepan_gui.document.second_model import SecondDocument
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.tasks import TaskRunner

MOST_UNDOS = 100
TO_THE_END = -1

_NEW_TREE = "new tree"
_EDITS = {
    edits.SplitLeaf: "split",
    edits.SplitOn: "split on a column",
    edits.RoundThresholds: "rounding",
    edits.CutBack: "cut",
    edits.UseTest: "runner-up test",
    edits.SetThreshold: "threshold",
    edits.Unpin: "unpin",
    edits.KeepOut: "keep out",
    edits.LetIn: "let in",
}

_Spot = tuple[Timeline, Point]


class RunController:
    """Holds the timeline and the tree that is shown, and runs the steps and edits that follow."""

    def __init__(
        self, runner: TaskRunner, history: QUndoStack, tell: Callable[[str], None]
    ) -> None:
        self.timeline: Timeline | None = None
        self.shown: Point | None = None
        self._runner, self._history, self._tell = runner, history, tell
        self._steps_left = 0
        self._following = True
        self._may_be_undone = False

    @property
    def busy(self) -> bool:
        """Whether a step, an edit or Polish is under way."""
        return self._runner.busy

    def begin(
        self, inputs: Inputs, settings: Settings, earlier: Snapshot | None, steps: int
    ) -> None:
        """The old tree stays until the new run has one to show."""
        self._steps_left = steps
        work = partial(growth.begin, inputs, settings, earlier)
        self._runner.run(Place.TREE, work, self._has_begun)

    def take_up(self, timeline: Timeline | None, shown: Point | None) -> None:
        """Another piece of work altogether, such as a project's. Nothing before it is undone."""
        self.pause()
        self._history.clear()
        self.timeline, self.shown, self._may_be_undone = timeline, shown, False

    def go_on(self, steps: int) -> None:
        """From the tree that is shown."""
        assert self.timeline
        assert self.shown
        while steps and (known := self.timeline.grown_from(self.shown)):
            self.shown, steps = known, steps - 1
        if self.timeline.ends_at(self.shown):
            return
        if steps and self.shown is not self.timeline.latest:
            self._change("growth from an earlier tree", self.timeline.up_to(self.shown))
            self._tell("The later steps have made way for new ones. Undo brings them back.")
        self._steps_left, self._following = steps, True
        self._continue()

    def polish(self) -> None:
        """Show the polished form of the shown tree, making it if need be."""
        if not (self.timeline and self.shown):
            return
        if known := self.timeline.polished_from(self.shown):
            self.shown = known
        else:
            work = partial(growth.polished, self.timeline.run, self.shown)
            self._runner.run(Place.TREE, work, self._has_polished)

    def edit(self, edit: edits.Edit) -> None:
        """Make an edit to the shown tree on the worker, as a step that can be undone."""
        assert self.timeline
        assert self.shown
        before = self.timeline.up_to(self.shown)
        self._runner.run(
            Place.TREE,
            partial(growth.edited, before.run, self.shown, edit),
            lambda point: self._change(_EDITS[type(edit)], before.with_step(point)),
        )

    def relabel(self, inputs: Inputs) -> None:
        """Measure every tree again, against the label in these inputs."""
        assert self.timeline
        work = partial(growth.relabelled, self.timeline, inputs)
        self._runner.run(Place.TREE, work, self._has_relabelled)

    def pause(self) -> None:
        """Cancel the step that is under way."""
        self._runner.cancel()

    def show(self, point: Point) -> None:
        """Show one of the trees of the timeline."""
        if self.timeline and point in self.timeline.points:
            self.shown = point
            # Somebody who has gone back to look at a step is not pulled away by the next one.
            self._following = point is self.timeline.latest

    def _change(self, text: str, timeline: Timeline) -> None:
        self._may_be_undone = True
        self._history.push(SwapCommand(text, (timeline, timeline.latest), self._trade))

    def _trade(self, other: _Spot) -> _Spot:
        assert self.timeline
        assert self.shown
        self.pause()
        present = self.timeline, self.shown
        self.timeline, self.shown = other
        return present

    def _continue(self) -> None:
        timeline = self.timeline
        if timeline and self._steps_left and not timeline.finished:
            self._steps_left -= 1
            self._runner.run(Place.TREE, partial(growth.next_step, timeline), self._has_stepped)

    def _has_begun(self, timeline: Timeline) -> None:
        # A tree without edits can be grown again, so a row of such runs is kept as one.
        in_a_row = self._history.undoText() == _NEW_TREE and not self._history.canRedo()
        if self.timeline and (self.timeline.is_edited or (self._may_be_undone and not in_a_row)):
            self._change(_NEW_TREE, timeline)
        else:
            self.timeline, self.shown = timeline, timeline.latest
        self.go_on(self._steps_left)

    def _has_stepped(self, point: Point) -> None:
        assert self.timeline
        self.timeline = self.timeline.with_step(point)
        if self._following:
            self.shown = point
        self._continue()

    def _has_polished(self, point: Point) -> None:
        assert self.timeline
        self.timeline, self.shown = self.timeline.with_aside(point), point

    def _has_relabelled(self, timeline: Timeline) -> None:
        assert self.timeline
        self.shown = timeline.points[self.timeline.points.index(self.shown)]
        self.timeline = timeline


class TreeDocument(InputDocument):
    """The inputs, with the settings and the trees grown from them. `Document` adds the commands."""

    def __init__(self, preferences: Preferences, choices: Choices, python: Path | None) -> None:
        super().__init__(preferences, python)
        self._choices = choices
        self._result: Result | None = None
        self.kept_runs: tuple[KeptRun, ...] = ()
        self.history = QUndoStack(undoLimit=MOST_UNDOS)
        self._growing = RunController(self.runner(), self.history, self.told.emit)
        self.presenter = Presenter(
            lambda: self.result.tree if self.result else None, self.history, self.announce
        )
        self.saving = ResultSaver(self.runner(), self.told.emit)
        self._reloading = self.runner()
        self.second = SecondDocument(self)

    @property
    def choices(self) -> Choices:
        """The settings that the user has set."""
        if self._choices.is_recorded != (is_recorded := self.inputs.answers is not None):
            self._choices = replace(self._choices, is_recorded=is_recorded)
        return self._choices

    @property
    def timeline(self) -> Timeline | None:
        """The run's trees, or None before the first run."""
        return self._growing.timeline

    @property
    def live(self) -> LiveRun | None:
        return self.timeline.run.live if self.timeline else None

    @property
    def shown(self) -> Point | None:
        """The timeline's point that is on view."""
        return self._growing.shown

    @property
    def result(self) -> Result | None:
        """The shown tree with the user's names and presentation, if there is one."""
        timeline, shown, presentation = self.timeline, self.shown, self.presenter.presentation
        self._result = (
            Result.of(timeline, shown, presentation, self._result) if timeline and shown else None
        )
        return self._result

    @property
    def out_of_date(self) -> str:
        """What has changed since the tree was grown: "table", "model", "settings", or nothing."""
        return self.timeline.run.change(self.inputs, self.choices.settings) if self.timeline else ""

    @property
    def is_growing(self) -> bool:
        """Whether a step, an edit or Polish is under way."""
        return self._growing.busy

    @property
    def is_saving(self) -> bool:
        """Whether a file is being written."""
        return self.saving.busy

    @property
    def is_reloading(self) -> bool:
        """Whether the model's process is being started again."""
        return self._reloading.busy

    @property
    def activity(self) -> tuple[str, float | None] | None:
        """What the worker is doing and the share done, or None while it rests."""
        job = next((job for job in self.worker.jobs if not job.quiet), None)
        if job is None:
            return None
        return ("Stopping", None) if job.cancelled.is_set() else (job.activity, job.share_done)

    def start_over(self, choices: Choices, network_settings: NetworkSettings) -> None:
        """Stop all work and take up these settings, before another project takes over."""
        self._reloading.cancel()
        self.worker.cancelling.emit()
        self.problems.clear()
        self._choices, self._trainer.settings, self.page = choices, network_settings, TREE_PAGE
