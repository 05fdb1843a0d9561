"""Every tree that a run has passed through."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from trepan.evaluation.suggestion import suggested
from trepan.extraction.settings import Settings
from trepan.tree.snapshots import Event, Snapshot
from trepan_gui.steps.inputs import Inputs
from trepan_gui.steps.model import LoadedModel
from trepan_gui.steps.table import LoadedTable

if TYPE_CHECKING:
    from trepan.evaluation.held_back import Fidelity, HeldBack
    from trepan.extraction.state import State


@dataclass(frozen=True, eq=False)
class Run:
    """What stays the same from step to step."""

    table: LoadedTable
    model: LoadedModel
    settings: Settings
    held_back: HeldBack

    def change(self, inputs: Inputs, settings: Settings) -> str:
        """What is no longer as it was for this run, if anything."""
        table, model = inputs.table, inputs.model
        if not table or table.source is not self.table.source:
            return "table"
        if table is not self.table and table.columns != self.table.columns:
            return "columns"
        if (table.second and table.second.source) is not (
            self.table.second and self.table.second.source
        ):
            return "held-back rows"
        if model and model.oracle is self.model.oracle:
            return "" if settings == self.settings else "settings"
        same_model = model and model.classifier is self.model.classifier
        return "choice of what to explain" if same_model else "model"


@dataclass(frozen=True, eq=False)
class Point:
    """One tree, and one point on the fidelity curve."""

    state: State
    fidelity: Fidelity
    origin: Point | None = None
    """The tree that this one was polished from."""

    @property
    def snapshot(self) -> Snapshot:
        return self.state.snapshot

    @property
    def polished(self) -> bool:
        return self.snapshot.event is Event.POLISH


@dataclass(frozen=True, eq=False)
class Timeline:
    run: Run
    steps: tuple[Point, ...]
    asides: tuple[Point, ...] = ()
    """Trees polished on request. Growth never goes on from one of these."""

    @property
    def latest(self) -> Point:
        return self.steps[-1]

    @property
    def finished(self) -> bool:
        return self.latest.snapshot.finished

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """The steps in order, each followed by the tree polished from it."""
        return tuple(
            point
            for step in self.steps
            for point in (step, *(aside for aside in self.asides if aside.origin is step))
        )

    @cached_property
    def suggested(self) -> Point:
        best = suggested([point.snapshot for point in self.points])
        return next(point for point in self.points if point.snapshot is best)

    def polished_from(self, origin: Point) -> Point | None:
        return next((point for point in self.points if point.origin is origin), None)

    def with_step(self, point: Point) -> Timeline:
        return replace(self, steps=(*self.steps, point))

    def with_aside(self, point: Point) -> Timeline:
        return replace(self, asides=(*self.asides, point))
