"""Every tree that a run has passed through."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from trepan.engine.settings import Settings
from trepan.evaluation.curves import KeptPoint, KeptRun, Yardstick, suggested
from trepan.evaluation.fidelity import ClassFidelity, Fidelity
from trepan.export.subject import Provenance, Source
from trepan.study.inputs import Inputs
from trepan.study.model import LoadedModel
from trepan.study.table import LoadedTable
from trepan.tree.edits import Edit, SplitLeaf
from trepan.tree.snapshots import Event, Snapshot

if TYPE_CHECKING:
    from trepan.engine.state import State
    from trepan.evaluation.held_back import HeldBack
    from trepan.export.readings import KnownReadings


class StepKind(StrEnum):
    """What made a tree from the one before, where it was no edit by hand."""

    START = "start"
    ADVANCE = "advance"
    POLISH = "polish"
    """On request. The Polish that ends a run is an advance."""
    SIZE = "size"
    """The Polish that ends a short method's run, which gives the best tree at every size."""
    ADOPT = "adopt"
    """Takes up a tree from another run."""


Move = StepKind | Edit
"""What made a tree from the one before."""


@dataclass(frozen=True, eq=False)
class LiveRun:
    """The table, the model and the held-back answers that a run needs to go on."""

    table: LoadedTable
    label: str | None
    model: LoadedModel
    held_back: HeldBack
    adopted: WeakKeyDictionary[Point | Run, State] = field(default_factory=WeakKeyDictionary)
    """For a project: the run's first state, and that of each tree which the engine has adopted."""
    readings: KnownReadings = field(default_factory=dict)

    def recognised_in(self, inputs: Inputs) -> Inputs:
        """Inputs that have come back to this run's get its very table and oracle again.

        The run is then up to date, as if the user had never tried something else.
        """
        table, model, own = inputs.table, inputs.model, self.model.first
        if not (table and model and table.equals(self.table) and model.answers_as(own)):
            return inputs
        table = table if table.files == self.table.files else self.table
        return replace(inputs, table=table, model=replace(model, oracle=own.oracle))

    def network_for(self, inputs: Inputs) -> LoadedModel | None:
        """This run's network, if it was trained on just that table and need not be again."""
        is_back = inputs.table and inputs.table.equals(self.table)
        fits = is_back and inputs.label in (None, self.label)
        return self.model.first if fits and self.model.first.network else None


@dataclass(frozen=True, eq=False)
class Run:
    """What stays the same from step to step: the provenance, the settings and the inputs."""

    provenance: Provenance
    settings: Settings
    live: LiveRun | None
    """None for a project whose model and table are not at hand."""

    def state_at(self, point: Point) -> State | None:
        """Return the engine's state at a point, unless it is a project's and not adopted yet."""
        return point.state or (self.live.adopted.get(point) if self.live else None)

    def change(self, inputs: Inputs, settings: Settings) -> str:
        """What is no longer as it was for this run, if anything."""
        table, model, live = inputs.table, inputs.model, self.live
        if not live:
            return "table" if table and model else ""
        if not table or table.source is not live.table.source:
            return "table"
        if table is not live.table and table.columns != live.table.columns:
            return "columns"
        if table.files != live.table.files:
            return "held-back rows"
        if inputs.explained and inputs.explained.oracle is live.model.oracle:
            return "" if settings == self.settings else "settings"
        if model and model.oracle is live.model.first.oracle:
            return "second model"
        same_model = model and model.has_estimator_of(live.model.first)
        if not same_model and model and model.is_recorded and live.model.is_recorded:
            return "choice of columns"
        if not same_model and inputs.host and inputs.host is live.model.first.host:
            return "preparation"
        return "choice of what to explain" if same_model else "model"


@dataclass(frozen=True, eq=False)
class Point:
    """One tree, and one point on the fidelity curve."""

    snapshot: Snapshot
    fidelity: Fidelity
    move: Move
    state: State | None
    """None for a tree from a project."""
    origin: Point | None = None
    """The tree that this one was polished from."""
    other_sizes: tuple[Point, ...] = ()
    """The best trees of the other sizes, on their way into a timeline with this one."""

    @property
    def polished(self) -> bool:
        """Whether Polish made this tree."""
        return self.snapshot.event is Event.POLISH

    @property
    def is_best_at_size(self) -> bool:
        """Whether it is one of the trees with which a short method's run ended."""
        return self.move is StepKind.SIZE


@dataclass(frozen=True, eq=False)
class Timeline:
    """A run's trees in order, with those that were polished on request."""

    run: Run
    steps: tuple[Point, ...]
    """Each was made from the one before."""
    asides: tuple[Point, ...] = ()
    """Trees polished on request, and the best trees of the sizes that were not chosen.

    One becomes a step when growth or an edit goes on from it.
    """

    @property
    def latest(self) -> Point:
        """The last step."""
        return self.steps[-1]

    @property
    def finished(self) -> bool:
        """Whether growth has nothing more to do."""
        return self.ends_at(self.latest)

    @property
    def is_edited(self) -> bool:
        """Whether any edit by hand has led to the last step."""
        return bool(self.latest.snapshot.edits)

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """The steps in order, each followed by the trees polished from it, the smallest first."""
        polished = sorted(self._branches, key=lambda each: each.snapshot.size)
        return tuple(
            point
            for step in self.steps
            if not step.is_best_at_size
            for point in (step, *(each for each in polished if each.origin is step))
        )

    @property
    def _branches(self) -> tuple[Point, ...]:
        return (*self.asides, *(step for step in self.steps if step.is_best_at_size))

    @cached_property
    def superseded(self) -> frozenset[Point]:
        """The trees on the way to the last search of every size, which has bettered them."""
        origin = next((p.origin for p in reversed(self.points) if p.is_best_at_size), None)
        return frozenset(self.points[1 : self.points.index(origin) + 1] if origin else ())

    @cached_property
    def suggested(self) -> Point:
        """Among the trees that hold the user's edits, but for last splits that change nothing."""
        edits = len(self.latest.snapshot.edits)
        for before, step in reversed(list(pairwise(self.steps))):
            if step.snapshot.edits == before.snapshot.edits:
                continue
            is_idle = step.snapshot.tree.outline == before.snapshot.tree.outline
            if not (isinstance(step.move, SplitLeaf) and is_idle):
                break
            edits = len(before.snapshot.edits)
        best = suggested([p.snapshot for p in self.points if len(p.snapshot.edits) >= edits])
        return next(point for point in self.points if point.snapshot is best)

    def ends_at(self, point: Point) -> bool:
        """A small tree that was polished on request can grow on."""
        tree = point.snapshot.tree
        has_room = self.run.settings.has_room_after(tree.size, tree.test_count)
        return point.snapshot.finished and not (point.move is StepKind.POLISH and has_room)

    def polished_from(self, origin: Point) -> Point | None:
        """Return the tree that Polish has made from a point within its size, if it has."""
        made = (point for point in self.points if point.origin is origin)
        return next((point for point in made if not point.is_best_at_size), None)

    def grown_from(self, point: Point) -> Point | None:
        """The step that growth makes from this point, where it has made it already."""
        if point not in self.steps[:-1]:
            return None
        later = self.steps[self.steps.index(point) + 1]
        return later if later.move in (StepKind.ADVANCE, StepKind.SIZE) else None

    def up_to(self, point: Point) -> Timeline:
        """The timeline that ends at this point."""
        if point in self.steps:
            steps = self.steps[: self.steps.index(point) + 1]
        else:
            steps = (*self.steps[: self.steps.index(point.origin) + 1], point)
        others = (each for each in self._branches if each.origin in steps and each not in steps)
        asides = tuple(a for a in others if not (a.is_best_at_size and a.origin is point))
        return Timeline(self.run, steps, asides)

    def mapped(self, live: LiveRun | None, change: Callable[[Point], Point]) -> Timeline:
        """Return the timeline with other inputs, and with each point changed."""
        points: dict[Point | None, Point] = {}
        for point in self.points:
            points[point] = replace(change(point), origin=points.get(point.origin), other_sizes=())
        steps, asides = (tuple(map(points.__getitem__, each)) for each in (self.steps, self.asides))
        return Timeline(replace(self.run, live=live), steps, asides)

    def with_step(self, point: Point) -> Timeline:
        """Return the timeline one step longer."""
        return replace(self, steps=(*self.steps, point), asides=self.asides + point.other_sizes)

    def with_aside(self, point: Point) -> Timeline:
        """Return the timeline with a tree that was polished on request."""
        return replace(self, asides=(*self.asides, point))


def yardstick_of(timeline: Timeline) -> Yardstick:
    """Return what a timeline was measured against, to tell whether two curves compare."""
    provenance, fidelity, answers = timeline.run.provenance, timeline.latest.fidelity, ""
    if live := timeline.run.live:
        from pandas import factorize

        # By their order of appearance, since a name for a class changes no answer.
        given = live.held_back.model_answers
        codes = given.astype("<f4") if provenance.quantity else factorize(given)[0].astype("<i2")
        answers = hashlib.sha256(codes.tobytes()).hexdigest()
    by_class = fidelity.by_class if isinstance(fidelity, ClassFidelity) else {}
    return Yardstick(
        table=_identity(provenance.table),
        held_back_table=_identity(provenance.held_back_table),
        held_back_rows=fidelity.agreement.total,
        model=_identity(provenance.model) + _identity(provenance.second_model),
        explains=provenance.explains,
        class_counts=tuple(share.total for share in by_class.values()),
        answers=answers,
    )


def curve_of(timeline: Timeline, yardstick: Yardstick) -> KeptRun:
    """Return a timeline as a curve to keep: a point for each of its own, and no number yet."""
    places = {point: place for place, point in enumerate(timeline.points)}
    before = dict(zip(timeline.steps[1:], timeline.steps, strict=False))
    points = []
    smaller: dict[Point | None, Point] = {}
    for point in timeline.points:
        snapshot, source = point.snapshot, point.origin or before.get(point)
        if point.is_best_at_size:
            source, smaller[point.origin] = smaller.get(point.origin, timeline.steps[0]), point
        # These go back to a tree that is on the curve already.
        repeats = snapshot.event in (Event.END, Event.CHOICE)
        points.append(
            KeptPoint(
                snapshot.size,
                point.fidelity.agreement,
                polished=point.polished and not point.is_best_at_size,
                edited=snapshot.event is Event.EDIT,
                source=places[source] if source and not repeats else None,
                superseded=point in timeline.superseded,
            )
        )
    last = timeline.latest.snapshot
    settings = timeline.run.settings
    return KeptRun(0, settings, last.kept_out, len(last.edits), yardstick, tuple(points))


def _identity(source: Source | None) -> str:
    return (source.sha256 or source.name) if source else ""
