"""The run: its timeline, the tree that is shown, and the chain of steps that extends it."""

from functools import partial

from trepan.extraction.settings import Settings
from trepan_gui.state.lane import Lane, Place
from trepan_gui.steps import growth
from trepan_gui.steps.model import LoadedModel
from trepan_gui.steps.table import LoadedTable
from trepan_gui.steps.timeline import Point, Timeline

TO_THE_END = -1


class Growing:
    def __init__(self, lane: Lane) -> None:
        self.timeline: Timeline | None = None
        self.shown: Point | None = None
        self._lane = lane
        self._steps_left = 0
        self._following = True

    @property
    def busy(self) -> bool:
        return self._lane.busy

    def begin(self, table: LoadedTable, model: LoadedModel, settings: Settings, steps: int) -> None:
        """The old tree stays until the new run has one to show."""
        self._steps_left = steps
        self._lane.run(Place.TREE, partial(growth.begin, table, model, settings), self._has_begun)

    def go_on(self, steps: int) -> None:
        self._steps_left, self._following = steps, True
        self._continue()

    def polish(self) -> None:
        if not (self.timeline and self.shown):
            return
        if known := self.timeline.polished_from(self.shown):
            self.shown = known
        else:
            work = partial(growth.polished, self.timeline.run, self.shown)
            self._lane.run(Place.TREE, work, self._has_polished)

    def pause(self) -> None:
        self._lane.cancel()

    def show(self, point: Point) -> None:
        if self.timeline and point in self.timeline.points:
            self.shown = point
            # Somebody who has gone back to look at a step is not pulled away by the next one.
            self._following = point is self.timeline.latest

    def _continue(self) -> None:
        if self.timeline and self._steps_left and not self.timeline.finished:
            self._steps_left -= 1
            self._lane.run(Place.TREE, partial(growth.next_step, self.timeline), self._has_stepped)

    def _has_begun(self, timeline: Timeline) -> None:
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
