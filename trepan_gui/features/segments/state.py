"""The segments, their figures and their tree. The work goes on only while their page is shown."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING

from trepan.engine.settings import Settings
from trepan.errors import TrepanError
from trepan.evaluation.fidelity import ClassFidelity
from trepan.progress import Progress
from trepan.study.inputs import Inputs
from trepan.study.model import LoadedModel
from trepan.study.table import FIXED_SEED, LoadedTable
from trepan.tree.columns import Column, Kind
from trepan.tree.nodes import Tree
from trepan.tree.snapshots import Snapshot
from trepan.wording import counted
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery
from trepan_gui.features.segments import SEGMENTS_PAGE
from trepan_gui.kit.tasks import Query

if TYPE_CHECKING:
    import pandas as pd

    from trepan.engine.arrays import Indices
    from trepan.engine.oracle import Oracle
    from trepan.engine.state import State
    from trepan.readable.competitive import CompetitiveLearning
    from trepan.readable.segments import SegmentAnswers, SegmentProfile


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The segments of a table's rows, with a profile of each."""

    table: LoadedTable
    columns: tuple[Column, ...]
    learner: CompetitiveLearning
    profiles: tuple[SegmentProfile, ...]
    """The largest first."""
    held_back: Indices
    """Each held-back row's segment, from 0."""

    def predict(self, rows: pd.DataFrame) -> Indices:
        """Return each row's segment as the user knows it, counted from 1."""
        return self.learner.predict(rows) + 1

    @property
    def source(self) -> str:
        """The caption that says how many segments there are, and of what."""
        found = f"{len(self.profiles)} segments of {self.table.name}"
        return " ".join([f"{found}, on {counted(len(self.columns), 'column')}.", *self.notices])

    @property
    def notices(self) -> tuple[str, ...]:
        """The warnings that the clustering gave about the table, as sentences."""
        return self.learner.notices_


@dataclass(frozen=True, eq=False)
class PartialTree:
    """The describing tree so far."""

    oracle: Oracle
    state: State
    snapshots: tuple[Snapshot, ...]


@dataclass(frozen=True, eq=False)
class SegmentTree:
    """The finished tree that gives each row its segment."""

    tree: Tree
    fidelity: ClassFidelity
    """To the segments."""


def _segment_columns(inputs: Inputs) -> tuple[Column, ...]:
    """Return the model's own columns, since the table's others may hold an outcome."""
    given = dict.fromkeys(inputs.model.model.columns) if inputs.model else {}
    columns = (inputs.columns[name] for name in given if name != inputs.label)
    return tuple(column for column in columns if column.kind is not Kind.IGNORED)


def _segmentation_of(
    table: LoadedTable, columns: tuple[Column, ...], count: int, progress: Progress
) -> Segmentation:
    """Sort the rows used into `count` segments. It runs on the worker."""
    progress("Finding segments", None)
    from trepan.readable.competitive import CompetitiveLearning
    from trepan.readable.segments import profiles

    if not columns:
        raise TrepanError(
            "Each of the input columns is ignored or is the label, so there is nothing to form "
            "segments of. Make one a number or a category, in Inputs ▸ Columns."
        )
    rows = _used(table, columns)
    learner = CompetitiveLearning(count, columns=columns, random_state=FIXED_SEED)
    learner.fit(rows, progress=progress)
    learnt_from = {column.name for column in learner.columns_}
    columns = tuple(column for column in columns if column.name in learnt_from)
    found = profiles(rows, columns, learner.labels_, count, progress)
    return Segmentation(table, columns, learner, found, learner.predict(table.held_back_rows()))


def _measure_segments(
    segmentation: Segmentation, model: LoadedModel, tree: Tree | None, progress: Progress
) -> tuple[SegmentAnswers, ...]:
    """Return the model's answers, and the tree's agreement, in each segment."""
    progress("Measuring the segments", None)
    from trepan.readable.segments import answers_in, means_in
    from trepan.tree.routing import predict

    rows = segmentation.table.held_back_rows()[model.model.columns]
    given, count = model.oracle.labels(rows, progress), len(segmentation.profiles)
    measure = means_in if model.quantity else answers_in
    return measure(segmentation.held_back, count, given, predict(tree, rows) if tree else None)


def _grow_one_step(
    segmentation: Segmentation, settings: Settings, growth: PartialTree | None, progress: Progress
) -> PartialTree | SegmentTree:
    """Grow the describing tree by one step, so that other work never waits for all of it."""
    size, limit = growth.state.snapshot.size if growth else 0, settings.size_limit

    def report(activity: str, share_done: float | None) -> None:
        done = 0.8 * min(size / limit, 1) if limit else None
        progress("Describing the segments with a tree", done)

    report("", None)
    from trepan.engine.oracle import Oracle
    from trepan.engine.run import advance, start
    from trepan.evaluation.curves import suggested
    from trepan.evaluation.held_back import HeldBack

    table, columns = segmentation.table, segmentation.columns
    if growth is None:
        oracle = Oracle(segmentation)
        state = start(oracle, _used(table, columns), columns, settings, report)
        return PartialTree(oracle, state, (state.snapshot,))
    if not growth.state.snapshot.finished:
        state = advance(growth.state, growth.oracle, report)
        return PartialTree(growth.oracle, state, (*growth.snapshots, state.snapshot))
    tree = suggested((*growth.snapshots, *(each.snapshot for each in growth.state.sizes))).tree
    held_back = HeldBack(table.held_back_rows(), segmentation.held_back + 1)
    return SegmentTree(tree, held_back.class_fidelity(tree))


def _used(table: LoadedTable, columns: tuple[Column, ...]) -> pd.DataFrame:
    return table.frame[[column.name for column in columns]].iloc[table.used]


COUNTS = range(2, 13)


class SegmentsView(Enum):
    """The three views of the segments."""

    PROFILES = "Profiles"
    TREE = "Their tree"
    RULES = "Its rules"


class SegmentsState:
    """Finds the segments, asks the model about them, and grows the tree that describes them."""

    def __init__(self, document: Document) -> None:
        self.count, self.chosen, self.view = 4, 0, SegmentsView.PROFILES
        self.wants_tree = False
        self.finding: Query[Segmentation] = PageQuery(document, SEGMENTS_PAGE)
        self.measuring: Query[tuple[SegmentAnswers, ...]] = PageQuery(document, SEGMENTS_PAGE)
        self.describing: Query[PartialTree | SegmentTree] = PageQuery(document, SEGMENTS_PAGE)
        self.growth: PartialTree | None = None
        self._document = document
        self._inputs: Inputs | None = None
        self._columns: tuple[Column, ...] = ()
        self._described: object = None
        document.changed.connect(self._follow)

    @property
    def description(self) -> SegmentTree | None:
        """The finished tree that describes the segments, or None."""
        answer = self.describing.answer
        return answer if isinstance(answer, SegmentTree) else None

    def set_count(self, count: int) -> None:
        """Set how many segments to find."""
        self.count = count
        self._document.announce()

    def choose(self, segment: int) -> None:
        """Show the profile of this segment, counted from 0."""
        self.chosen = segment
        self._document.announce()

    def turn_to(self, view: SegmentsView) -> None:
        """Show this view, and grow the describing tree if the view needs it."""
        self.view, self.wants_tree = view, self.wants_tree or view is not SegmentsView.PROFILES
        self._document.announce()

    def cancel_tree(self) -> None:
        """Drop the describing tree, grown or not, and go back to the profiles."""
        self._forget_tree()
        self._document.announce()

    def _follow(self) -> None:
        document = self._document
        inputs, settings = document.inputs, document.choices.settings
        if inputs is not self._inputs:
            self._inputs, self._columns = inputs, _segment_columns(inputs)
        in_view = document.page == SEGMENTS_PAGE.path
        table, model, result = inputs.table, inputs.model, document.current_result
        point = result.point if result else None

        work = partial(_segmentation_of, table, self._columns, self.count) if table else None
        self.finding.follow((table, self._columns, self.count), work)
        found = self.finding.answer
        if not found:
            self.chosen = 0
        if (found, settings) != self._described:
            self._described, self.growth = (found, settings), None
            # A user who changes the size while looking at the tree wants to see the new one.
            if not (found and in_view) or self.view is SegmentsView.PROFILES:
                self._forget_tree()
            self.describing.follow(None, None)

        tree = point.snapshot.tree if point else None
        measure = partial(_measure_segments, found, model, tree) if found and model else None
        self.measuring.follow((found, model and model.oracle, point), measure)

        if self.wants_tree and isinstance(self.describing.answer, PartialTree):
            self.growth = self.describing.answer
        grow = partial(_grow_one_step, found, settings, self.growth) if found else None
        question = (found, settings, self.growth) if self.wants_tree else None
        self.describing.follow(question, grow if self.wants_tree else None)

    def _forget_tree(self) -> None:
        self.wants_tree, self.view, self.growth = False, SegmentsView.PROFILES, None
