"""The curves that are kept for comparison, and edits that are made one after another."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from trepan.evaluation.curves import MOST_KEPT_RUNS, KeptRun, Yardstick
from trepan.study.timeline import Timeline, curve_of, yardstick_of
from trepan.tree.edits import Edit
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document


class CurveState:
    """The present run's curve, and the commands that keep and forget one."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._timeline: Timeline | None = None
        self._yardstick: Yardstick | None = None
        self._curve: KeptRun | None = None
        document.changed.connect(self._follow)

    @property
    def curve(self) -> KeptRun | None:
        """The present run as it would be kept. It stays one object while the timeline does."""
        self._follow()
        if self._timeline and not self._curve:
            self._yardstick = self._yardstick or yardstick_of(self._timeline)
            self._curve = curve_of(self._timeline, self._yardstick)
        return self._curve

    def keeping_waits(self) -> str:
        """Return why the run cannot be kept now, or "" if it can."""
        document = self._document
        if document.is_growing:
            return "Waits for the run to end or be paused."
        if not (curve := self.curve) or len(curve.points) < 2:
            return document.waits_for(Command.LOOK) or "Waits for a curve: press Grow."
        if any(
            (run.settings, run.points) == (curve.settings, curve.points)
            and not run.yardstick.unlike(curve.yardstick)
            for run in self._document.kept_runs
        ):
            return "This run is kept. Change a setting and press Grow, to compare the curves."
        if len(self._document.kept_runs) >= MOST_KEPT_RUNS:
            return f"Waits for room: {MOST_KEPT_RUNS} runs can be kept, so forget one."
        return ""

    def keep_run(self) -> None:
        """Keep the present curve, under the lowest free number."""
        if (curve := self.curve) and not self.keeping_waits():
            number = min(
                set(range(1, MOST_KEPT_RUNS + 1)) - {r.number for r in self._document.kept_runs}
            )
            self._document.kept_runs = (*self._document.kept_runs, replace(curve, number=number))
            self._document.told.emit(f"Kept as run {number}. Change a setting, and press Grow.")
            self._document.announce()

    def forget_run(self, number: int) -> None:
        """Drop the kept run with this number."""
        self._document.kept_runs = tuple(
            run for run in self._document.kept_runs if run.number != number
        )
        self._document.announce()

    def _follow(self) -> None:
        timeline, before = self._document.timeline, self._timeline
        if timeline is not before:
            self._timeline, self._curve = timeline, None
            if not (timeline and before and timeline.run is before.run):
                self._yardstick = None


class EditQueue:
    """Makes several edits, each once the one before it has ended."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._edits: deque[Edit] = deque()
        """The first is under way."""
        document.changed.connect(self._go_on_editing)
        document.worker.cancelling.connect(self._drop_edits)

    def edit_in_turn(self, edits: Iterable[Edit]) -> None:
        """Each is a step of its own. One that fails, or is cancelled, ends the row."""
        if not self._document.waits_for(Command.STEER):
            self._edits = deque(edits)
            if self._edits:
                self._document.edit(self._edits[0])

    def _drop_edits(self) -> None:
        self._edits.clear()

    def _go_on_editing(self) -> None:
        document = self._document
        if self._edits and not document.is_growing:
            done = document.shown and document.shown.move is self._edits.popleft()
            rest, self._edits = self._edits, deque()
            if done:
                self.edit_in_turn(rest)
