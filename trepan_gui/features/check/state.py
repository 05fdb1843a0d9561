"""What the Check step knows: the rows that tree and model differ on, and other seeds' trees."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from trepan.evaluation.stability import Stability
from trepan.models.recorded import NEEDS_QUESTIONS
from trepan.progress import Progress
from trepan.study.inputs import Inputs
from trepan.study.presentation import LitRow
from trepan.study.timeline import LiveRun, Point, Timeline
from trepan.tree.names import gives_text
from trepan.tree.snapshots import Event, Snapshot
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.check import STABILITY_PAGE
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.tasks import TaskQueue

if TYPE_CHECKING:
    import pandas as pd

    from trepan.engine.state import State
    from trepan.evaluation.held_back import HeldBackAnswers, Pair
    from trepan.evaluation.seed_trials import TrialInputs


PURPOSE = "Grow the tree again under other seeds, to see how much of it is chance"
PLACE = "stability"
"""Where an error under another seed is shown."""


@dataclass(frozen=True, eq=False)
class _SeedProgress:
    """All that the next job needs. Only the chain holds it, so its rows and state end with it."""

    stability: Stability
    wanted: int
    live: LiveRun
    inputs: TrialInputs | None = None
    state: State | None = None


class StabilityState:
    """Grows the tree shown again under other seeds, one step to a task."""

    def __init__(self, document: Document) -> None:
        self.seeds = 5
        """How many the user wants."""
        self.stability: Stability | None = None
        self._document = document
        self._compared: Snapshot | None = None
        self._start: Snapshot | None = None
        """It stands for the run, and stays the same under another label."""
        self.queue: TaskQueue[_SeedProgress, _SeedProgress] = TaskQueue(
            document, lambda so_far: partial(_advanced, so_far), self._has_advanced
        )
        document.changed.connect(self._follow)

    @property
    def is_of_shown(self) -> bool:
        """Whether the other seeds' trees were grown for the tree that is shown."""
        shown = self._document.shown
        return shown is not None and shown.snapshot is self._compared

    @property
    def compared(self) -> Point | None:
        """The tree that the others are compared with, while it is on the timeline."""
        points = self._document.timeline.points if self._document.timeline else ()
        return next((point for point in points if point.snapshot is self._compared), None)

    @property
    def missing(self) -> int:
        """How many trees a start would grow."""
        grown = len(self.stability.trials) if self.stability and self.is_of_shown else 0
        return max(self.seeds - grown, 0)

    def waits(self) -> str:
        """Return why no seeds can be grown now, or "" if they can."""
        shown, timeline = self._document.shown, self._document.timeline
        if timeline and timeline.run.provenance.is_recorded:
            return f"Another seed makes up other rows. {NEEDS_QUESTIONS}"
        if self.queue.busy:
            return "Waits for the other seeds to be grown."
        if waits := self._document.waits_for(Command.STEER):
            return waits
        return "" if shown and shown.snapshot.size else "Waits for a tree with at least one test."

    def set_seed_count(self, seeds: int) -> None:
        """Set how many other trees `start` is to grow in all."""
        self.seeds = seeds
        self._document.announce()

    def start(self) -> None:
        """Grow the trees that are still missing for the tree shown."""
        timeline, shown = self._document.timeline, self._document.shown
        if self.waits() or not (self.missing and timeline and shown and timeline.run.live):
            return
        if not (self.stability and self.is_of_shown):
            events = (step.snapshot.event for step in reversed(timeline.up_to(shown).steps))
            polished = next(event for event in events if event is not Event.EDIT) is Event.POLISH
            self.stability = Stability.around(
                shown.snapshot, shown.fidelity.agreement, timeline.run.settings, polished=polished
            )
            self._compared, self._start = shown.snapshot, timeline.steps[0].snapshot
        self._document.problems.forget(PLACE)
        self.queue.start([_SeedProgress(self.stability, self.seeds, timeline.run.live)])

    def _follow(self) -> None:
        timeline = self._document.timeline
        if self._start and not (timeline and timeline.steps[0].snapshot is self._start):
            self.queue.drop_all()
            self.stability = self._compared = self._start = None
            self._document.problems.forget(PLACE)
        if problem := self.queue.problem:
            self._document.problems[PLACE] = problem
            self.queue.drop_all()
        self.queue.follow()

    def _has_advanced(self, _: _SeedProgress, so_far: _SeedProgress) -> None:
        self.stability = so_far.stability
        if len(so_far.stability.trials) < so_far.wanted:
            self.queue.tasks.append(so_far)
        else:
            self._document.told.emit("The other seeds are grown: see Check ▸ Stability.")


class StabilityCommands(QObject):
    """Adds Check stability to the Run menu."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        state = document.state(StabilityState)

        def check() -> None:
            state.start()
            document.turn_to(STABILITY_PAGE.path)

        self.check_stability = actions.add(
            "Check stabilit&y", check, "", state.waits, purpose=PURPOSE, sections=[Section.CHECKING]
        )


def _advanced(so_far: _SeedProgress, progress: Progress) -> _SeedProgress:
    """A step that gives way is made again later. The model's answers so far are remembered."""
    grown, size = len(so_far.stability.trials), so_far.stability.own.size
    part = 0.8 * min(so_far.state.snapshot.size / size, 1) if so_far.state else 0

    def report(activity: str, share_done: float | None) -> None:
        done = (grown + part) / so_far.wanted
        progress(f"Other seeds: tree {grown + 1} of {so_far.wanted}", done)

    from trepan.evaluation.seed_trials import advance_trial

    inputs = so_far.inputs or _trial_inputs(so_far.live)
    report("", None)
    stability, state = advance_trial(so_far.stability, so_far.state, inputs, report)
    return replace(so_far, stability=stability, inputs=inputs, state=state)


def _trial_inputs(live: LiveRun) -> TrialInputs:
    from trepan.evaluation.seed_trials import TrialInputs

    table, names = live.table, live.model.model.columns
    columns = Inputs(table, live.label, live.model).columns
    rows = table.frame[names].iloc[table.used]
    tested = [columns[name] for name in names]
    return TrialInputs(live.model.oracle, rows, tested, live.held_back, bool(live.model.changes))


def held_back_frame(live: LiveRun) -> pd.DataFrame:
    """Return the whole table that the held-back rows are in."""
    return live.table.second.frame if live.table.second else live.table.frame


class AgreementState:
    """The answers on the held-back rows, and which of those rows are listed and lit."""

    def __init__(self, document: Document) -> None:
        self.part: Pair | int | None = None
        """What the rows are narrowed to: a cell of the confusion matrix, or a leaf's id."""
        self._document = document
        self._timeline: Timeline | None = None
        self._answers: tuple[object, HeldBackAnswers] | None = None
        self._lit: tuple[int, LitRow] | None = None
        document.changed.connect(self._follow)

    @property
    def answers(self) -> HeldBackAnswers | None:
        """Model's and tree's answers on the held-back rows, or None without the inputs."""
        self._follow()
        shown, live = self._document.shown, self._timeline and self._timeline.run.live
        if not (shown and live):
            return None
        if not self._answers or self._answers[0] is not shown.fidelity:
            from trepan.evaluation.held_back import HeldBackAnswers

            self._answers = shown.fidelity, HeldBackAnswers.of(shown.snapshot.tree, live.held_back)
        return self._answers[1]

    @property
    def lit(self) -> int | None:
        """The held-back row whose path is lit."""
        is_lit = self._lit and self._lit[1] is self._document.presenter.viewing.lit_row
        return self._lit[0] if self._lit and is_lit else None

    def narrow(self, part: Pair | int | None) -> None:
        """List only the rows with this pair of answers or in this leaf, or all for None."""
        if part != self.part and self.answers:
            self.part = part
            self._document.announce()

    def light(self, row: int) -> None:
        """Highlight the path of the held-back row at this position."""
        result, answers = self._document.result, self.answers
        if not (result and answers and (live := result.timeline.run.live)) or row == self.lit:
            return
        place, given = int(live.table.held_back[row]), answers.pair(row)[0]
        source = f" of {live.table.second.source.path.name}" if live.table.second else ""
        title = f"Row {place + 1:,}{source}: {gives_text(given, result.tree.names)}"
        self._lit = row, LitRow(title, held_back_frame(live).iloc[[place]])
        self._document.presenter.light(self._lit[1])

    def _follow(self) -> None:
        timeline, before = self._document.timeline, self._timeline
        if timeline is before:
            return
        self._timeline = timeline
        if timeline and before and timeline.run is before.run:
            return
        self._answers = None
        live, earlier = timeline and timeline.run.live, before and before.run.live
        if not (live and earlier and _table_and_oracle(live) == _table_and_oracle(earlier)):
            # The cell and the row belong to another model's answers, or to another table.
            was_lit, self._lit, self.part = self.lit is not None, None, None
            if was_lit:
                self._document.presenter.light(None)


def _table_and_oracle(live: LiveRun) -> tuple[object, object]:
    return live.table, live.model.oracle
