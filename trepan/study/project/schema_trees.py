"""The declared shape of a project's `points/N.json`: one tree, with what was measured of it.

A point stores only what differs from its base: the tree that it was polished from, or else the
step before. So a node is stored once, however many trees share it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from difflib import SequenceMatcher
from operator import attrgetter
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from trepan.errors import TrepanError
from trepan.evaluation.fidelity import Accuracy, ClassFidelity, Fidelity, Tally
from trepan.evaluation.number_fidelity import NumberAccuracy, NumberFidelity, NumberTally
from trepan.evaluation.shares import Estimate, Share
from trepan.export.tree_json import (
    COMPARISONS,
    LAST_ID,
    MOST_COLUMNS,
    MOST_CONDITIONS,
    MOST_DEPTH,
    MOST_NODES,
)
from trepan.progress import Progress
from trepan.study.project.archive import (
    AtMostOne,
    Count,
    EstimateRecord,
    Finite,
    NotNegative,
    Packer,
    Positive,
    Proportion,
    Record,
    ShareRecord,
    TooLarge,
    Unpacker,
    as_value,
    checked,
    copied,
    is_distinct,
    require,
)
from trepan.study.project.migration import is_whole_tree, migrated_point, without_repeats
from trepan.study.timeline import Move, Point, StepKind, Timeline
from trepan.tree import edits
from trepan.tree.columns import Column, Kind, Reading, misfit
from trepan.tree.conditions import Condition, MOfN, Value
from trepan.tree.nodes import MOST_CLASSES, Node, Scatter, Split, Tree
from trepan.tree.rules import values_to_name
from trepan.tree.snapshots import Event, Snapshot

# A small file could otherwise name more trees than memory holds. Ten figures count as a node.
MOST_NODES_IN_ALL = 5_000_000

_Id = Annotated[int, Meta(ge=0, le=LAST_ID)]
_SPELLINGS = {comparison: spelling for spelling, comparison in COMPARISONS.items()}
_figures_of = attrgetter(*(each.name for each in fields(Node) if each.name != "split"))
_EDITS: dict[str, type[edits.Edit]] = {
    "split": edits.SplitLeaf,
    "split_on": edits.SplitOn,
    "round": edits.RoundThresholds,
    "cut": edits.CutBack,
    "unpin": edits.Unpin,
    "test": edits.UseTest,
    "threshold": edits.SetThreshold,
    "keep_out": edits.KeepOut,
    "let_in": edits.LetIn,
}


class ColumnRecord(Record):
    """A column, and what a tree may do with it."""

    name: str
    kind: Kind
    special_values: tuple[float, ...] = ()
    has_empty: bool = True
    values: tuple[Value, ...] = ()


class _Reading(Record):
    written_name: str = ""
    twin: str = ""
    marks: tuple[str, ...] = ()
    trimmed: bool = False
    quoted: bool = False
    spellings: tuple[tuple[str, str], ...] = ()
    convertible: bool = False
    nan_for: tuple[str, ...] = ()
    decimal: Literal[".", ","] = "."
    thousands: str = ""
    whole: bool = False
    forced: bool = False


class _Condition(Record):
    column: str
    comparison: str
    value: Value | tuple[Value, ...] | None = None
    or_empty: bool = False

    def __post_init__(self) -> None:
        require(self.comparison in COMPARISONS, "has a comparison that Trepan does not know")
        needs_none = self.comparison.endswith("empty")
        require(needs_none == (self.value is None), "lacks its value, or has one too many")
        require(not (needs_none and self.or_empty), "speaks of empty cells twice")


class _Test(Record):
    m: Positive
    conditions: Annotated[tuple[_Condition, ...], Meta(max_length=MOST_CONDITIONS)]

    def __post_init__(self) -> None:
        require(self.m <= len(self.conditions), "needs more conditions than it has")

    @staticmethod
    def of(test: MOfN) -> "_Test":
        conditions = test.conditions
        spelt = (copied(_Condition, c, comparison=_SPELLINGS[c.comparison]) for c in conditions)
        return _Test(test.m, tuple(spelt))

    def value(self) -> MOfN:
        conditions = self.conditions
        read = (copied(Condition, c, comparison=COMPARISONS[c.comparison]) for c in conditions)
        return MOfN(self.m, tuple(read))


class _Tally(Record):
    model: tuple[tuple[Value, Positive], ...] = ()
    labels: tuple[tuple[Value, Positive], ...] = ()
    probability_sums: tuple[tuple[Value, Finite], ...] = ()


class _NumberTally(Record):
    rows: Count
    total: Finite
    squared_error: NotNegative
    squared_baseline_error: NotNegative
    labelled: Count
    label_total: Finite


class _Scatter(Record):
    spread: NotNegative
    real_spread: NotNegative
    explained: Finite


class _Node(Record):
    id: _Id
    label: Value = field(name="class")
    reach: Proportion
    class_shares: tuple[tuple[Value, Proportion], ...]
    """Like `real_counts`, only for the classes where it is not 0."""
    real_counts: tuple[tuple[Value, Count], ...]
    made_up_rows: Count = 0
    pinned: bool = False
    test: _Test | None = None
    yes: _Id | None = None
    no: _Id | None = None
    held_back: _Tally | None = None
    scatter: _Scatter | None = None
    held_back_numbers: _NumberTally | None = None

    def __post_init__(self) -> None:
        tallies = self.held_back, self.held_back_numbers
        own, other = reversed(tallies) if self.scatter else tallies
        is_number = isinstance(self.label, float)
        require(not other and (is_number or not self.scatter), "mixes classes with numbers")
        given = {self.test is None, self.yes is None, self.no is None, bool(own)}
        require(len(given) == 1, "is neither a test with two children nor a leaf with its figures")

    @staticmethod
    def of(node: Node, point: Point) -> "_Node":
        classes, split = point.snapshot.tree.classes, node.split
        tally = point.fidelity.leaves.get(node.id)
        counts: Iterable[Any] = ()
        if isinstance(tally, Tally):
            counts = tally.model, tally.labels, tally.probability_sums
        # A tree of numbers counts all rows as one class, which is stored as the node's own.
        counted = (classes[node.label],) if node.scatter else classes
        return copied(
            _Node,
            node,
            label=classes[node.label],
            class_shares=_sparse(counted, node.class_shares),
            real_counts=_sparse(counted, node.real_counts),
            test=split and _Test.of(split.test),
            yes=split and split.yes.id,
            no=split and split.no.id,
            held_back=_Tally(*(tuple(each.items()) for each in counts)) if counts else None,
            held_back_numbers=tally if node.scatter else None,
        )


def _sparse(classes: tuple[Value, ...], figures: Iterable[float]) -> tuple[Any, ...]:
    return tuple(pair for pair in zip(classes, figures, strict=True) if pair[1])


class _Move(Record):
    kind: str
    node: _Id = 0
    test: _Test | None = None
    condition: Count = 0
    threshold: float = field(default=0, name="value")
    end: Literal[0, 1] | None = None
    column: str = ""

    def __post_init__(self) -> None:
        require(self.kind in (*StepKind, *_EDITS), "is of no kind that Trepan knows")
        require((self.kind == "test") == bool(self.test), "lacks its test, or has one too many")

    @staticmethod
    def of(move: Move) -> "_Move":
        if isinstance(move, StepKind):
            return _Move(move)
        kind = next(name for name, edit in _EDITS.items() if isinstance(move, edit))
        test = _Test.of(move.test) if isinstance(move, edits.UseTest) else None
        return copied(_Move, move, kind=kind, test=test)

    def value(self) -> Move:
        if self.test:
            return edits.UseTest(self.node, self.test.value())
        return copied(_EDITS[self.kind], self) if self.kind in _EDITS else StepKind(self.kind)


class _Accuracy(Record):
    model: ShareRecord
    tree: ShareRecord
    baseline: ShareRecord


class _HeldBack(Record):
    agreement: ShareRecord
    commonest_class: Value
    baseline: ShareRecord
    accuracy: _Accuracy | None = field(default=None, name="correct")


class _NumberAccuracy(Record):
    model: EstimateRecord
    tree: EstimateRecord


class _HeldBackNumbers(Record):
    agreement: EstimateRecord
    error: EstimateRecord
    accuracy: _NumberAccuracy | None = None


class _Point(Record):
    move: _Move
    step: Count
    event: Event
    story: str
    estimated_fidelity: AtMostOne
    root: _Id
    nodes: Annotated[tuple[_Node, ...], Meta(max_length=MOST_NODES)]
    held_back: _HeldBack | None = None
    held_back_numbers: _HeldBackNumbers | None = None
    polished_from: Count | None = None
    remark: str = ""
    newest: _Id | None = None
    validation_fidelity: AtMostOne | None = None
    validation_rows: Count = 0
    queries: Count = 0
    finished: bool = False
    edits: tuple[str, ...] = ()
    kept_out: tuple[str, ...] = ()
    is_suggested: bool = False
    is_whole: bool = False
    """It takes nothing from its base."""
    classes: Annotated[tuple[Value, ...], Meta(max_length=MOST_CLASSES)] | None = None
    columns: Annotated[tuple[ColumnRecord, ...], Meta(max_length=MOST_COLUMNS)] | None = None
    readings: tuple[tuple[str, _Reading | None], ...] = ()
    left_line: tuple[_Id, ...] = ()
    joined_line: Annotated[tuple[tuple[_Id, _Id], ...], Meta(max_length=MOST_NODES)] = ()
    """The place and id of each leaf that has joined the line of those waiting to be split."""

    def __post_init__(self) -> None:
        require(bool(self.held_back) != bool(self.held_back_numbers), "lacks its held-back figures")
        is_paired = (self.validation_fidelity is None) == (not self.validation_rows)
        require(is_paired, "has validation rows without their figure, or the reverse")
        require(is_distinct([node.id for node in self.nodes]), "has two nodes of one id")
        require(is_distinct(self.classes or ()), "holds one class twice")
        require(is_distinct([each.name for each in self.columns or ()]), "holds one column twice")


def pack_points(timeline: Timeline, packer: Packer, progress: Progress) -> None:
    """Write a part for each step, and then for each tree that was polished on request."""
    points = (*timeline.steps, *timeline.asides)
    worded = {name for point in points for name in _worded_by_values(point.snapshot.tree)}
    for place, point in enumerate(points):
        progress("Writing the project's trees", place / len(points))
        origin = points.index(point.origin) if point.origin else None
        base = point.origin or (points[place - 1] if place else None)
        packer.add_record(f"points/{place}.json", _record(point, base, origin, worded))


def _worded_by_values(tree: Tree) -> list[str]:
    """The columns whose values the rules need. A project is shared, so it holds no others."""
    conditions, tested = tree.root.conditions, set(tree.root.tested_columns)
    return [c.name for c in tree.columns if c.name in tested and values_to_name(c, conditions)]


def _record(point: Point, base: Point | None, origin: int | None, worded: set[str]) -> _Point:
    snapshot, tree = point.snapshot, point.snapshot.tree
    before = base.snapshot.tree if base else None
    readings = before.readings if before else {}
    left, joined = _line_changes(base.snapshot.waiting if base else (), snapshot.waiting)
    changed = (node for node in tree.nodes.values() if not (base and _shares(base, point, node)))
    columns = (each if each.name in worded else replace(each, values=()) for each in tree.columns)
    return copied(
        _Point,
        snapshot,
        move=_Move.of(point.move),
        polished_from=origin,
        held_back=None if tree.root.scatter else copied(_HeldBack, point.fidelity),
        held_back_numbers=copied(_HeldBackNumbers, point.fidelity) if tree.root.scatter else None,
        root=tree.root.id,
        nodes=tuple(_Node.of(node, point) for node in changed),
        is_whole=not base,
        classes=None if before and before.classes == tree.classes else tree.classes,
        columns=None if before and before.columns == tree.columns else tuple(columns),
        readings=tuple(
            (name, tree.readings.get(name))
            for name in sorted({*readings, *tree.readings})
            if readings.get(name) != tree.readings.get(name)
        ),
        left_line=left,
        joined_line=joined,
    )


def _shares(base: Point, point: Point, node: Node) -> bool:
    """Return whether the base has this very node, whatever has happened below it."""
    before = base.snapshot.tree
    if (other := before.nodes.get(node.id)) is None:
        return False
    if before.classes != point.snapshot.tree.classes:
        return _Node.of(other, base) == _Node.of(node, point)

    def own(node: Node, point: Point) -> object:
        split = node.split and (node.split.test, node.split.yes.id, node.split.no.id)
        return _figures_of(node), split, point.fidelity.leaves.get(node.id)

    return own(other, base) == own(node, point)


def _line_changes(
    before: tuple[int, ...], after: tuple[int, ...]
) -> tuple[list[int], list[tuple[int, int]]]:
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    stayed = {leaf for run in runs for leaf in before[run.a : run.a + run.size]}
    joined = [(place, leaf) for place, leaf in enumerate(after) if leaf not in stayed]
    return [leaf for leaf in before if leaf not in stayed], joined


def unpack_points(
    steps: int, asides: int, unpacker: Unpacker, progress: Progress
) -> tuple[Point, ...]:
    """Read the steps, and then the trees that were polished on request."""
    points: list[Point] = []
    size, migrated = 0, None
    for place in range(steps + asides):
        progress("Reading the project's trees", place / (steps + asides))
        part = f"points/{place}.json"
        data = unpacker.json(part)
        before, migrated = migrated, migrated_point(data, part) if is_whole_tree(data) else None
        record = checked(without_repeats(migrated, before) if migrated else data, _Point, part)
        try:
            _check_place(record, place, steps)
            origin = None if record.polished_from is None else points[record.polished_from]
            base = None if record.is_whole or not points else origin or points[-1]
            builder = _TreeBuilder(record, base)
            points.append(builder.point(origin))
        except TrepanError as error:
            raise TrepanError(f"{part}: {error}") from error
        if (size := size + builder.size) > MOST_NODES_IN_ALL:
            raise TooLarge(f"its trees have more than {MOST_NODES_IN_ALL:,} nodes in all")
    return tuple(points)


def _check_place(record: _Point, place: int, steps: int) -> None:
    kind, origin = record.move.kind, record.polished_from
    require((kind == StepKind.START) == (place == 0), 'the first move, and no other, is "start"')
    if place >= steps:
        fits = kind in (StepKind.POLISH, StepKind.SIZE) and origin is not None and origin < steps
    else:
        fits = origin == (place - 1 if record.event is Event.POLISH else None)
    require(fits, "polished_from does not name the step that it was polished from")


class _TreeBuilder:
    """Puts a point together from its record and its base, whose nodes it shares."""

    def __init__(self, record: _Point, base: Point | None) -> None:
        self._record, self._base = record, base
        before = base.snapshot.tree if base else None
        self._classes = record.classes or (before.classes if before else ())
        self._columns = tuple(copied(Column, each) for each in record.columns or ())
        self._changed = {node.id: node for node in record.nodes}
        self._before: Mapping[int, Node] = before.nodes if before else {}
        self._readings: dict[str, Any] = dict(before.readings if before else {})
        self._readings |= {name: each and copied(Reading, each) for name, each in record.readings}
        if before and record.columns is None:
            self._columns = before.columns
        if base and before and (self._classes, self._columns) != (before.classes, before.columns):
            # Their figures stand in another order now, and their tests need checking again.
            self._changed = {n.id: _Node.of(n, base) for n in before.nodes.values()} | self._changed
        self._labels = {label: place for place, label in enumerate(self._classes)}
        self._kinds = {column.name: column.kind for column in self._columns}
        self._tallies: dict[int, Any] = {}
        self._seen: set[int] = set()

    @property
    def size(self) -> int:
        """The memory that the point takes, in nodes."""
        figures = len(self._changed) * len(self._classes) + len(self._kinds) + len(self._readings)
        return len(self._seen) + figures // 10

    def point(self, origin: Point | None) -> Point:
        record = self._record
        root = self._node(record.root, 0)
        require(root.real_rows, "the root counts no row")
        readings = {name: each for name, each in self._readings.items() if each}
        tree = Tree(root, self._columns, self._classes, readings=readings)
        left, before = set(record.left_line), self._base.snapshot.waiting if self._base else ()
        line = [leaf for leaf in before if leaf not in left]
        for place, leaf in record.joined_line:
            line.insert(place, leaf)
        is_known = is_distinct(line) and {*line, record.newest} <= {*self._seen, None}
        require(is_known, "the newest node, or one in line, is not in the tree")
        snapshot = copied(Snapshot, record, tree=tree, waiting=tuple(line))
        return Point(snapshot, self._fidelity(root), record.move.value(), None, origin)

    def _fidelity(self, root: Node) -> Fidelity:
        figures, numbers = self._record.held_back, self._record.held_back_numbers
        is_alike = all(bool(node.scatter) == bool(numbers) for node in root.walk())
        require(is_alike, "the tree mixes classes with numbers")
        fault = "the leaves do not add up to the agreement"
        if numbers:
            agreement, error = copied(Estimate, numbers.agreement), copied(Estimate, numbers.error)
            accuracy = as_value(NumberAccuracy, numbers.accuracy) if numbers.accuracy else None
            measured = NumberFidelity(agreement, error, self._tallies, accuracy)
            require(measured.whole.rows == measured.agreement.total, fault)
            return measured
        assert figures
        fidelity = ClassFidelity(
            copied(Share, figures.agreement),
            figures.commonest_class,
            copied(Share, figures.baseline),
            self._tallies,
            as_value(Accuracy, figures.accuracy) if figures.accuracy else None,
        )
        require(fidelity.at(root) == fidelity.agreement, fault)
        return fidelity

    def _node(self, node_id: int, depth: int) -> Node:
        require(node_id not in self._seen, f"node {node_id} has two parents")
        require(depth <= MOST_DEPTH, f"the tree is more than {MOST_DEPTH} tests deep")
        self._seen.add(node_id)
        require(len(self._seen) <= MOST_NODES, f"the tree has more than {MOST_NODES:,} nodes")
        if record := self._changed.get(node_id):
            return self._new_node(record, depth)
        require(node_id in self._before, f"node {node_id} is missing")
        node = self._before[node_id]
        if not node.split:
            assert self._base
            self._tallies[node_id] = self._base.fidelity.leaves[node_id]
            return node
        yes, no = self._node(node.split.yes.id, depth + 1), self._node(node.split.no.id, depth + 1)
        if yes is node.split.yes and no is node.split.no:
            return node
        return replace(node, split=Split(node.split.test, yes, no))

    def _new_node(self, record: _Node, depth: int) -> Node:
        named = {record.label, *dict(record.class_shares), *dict(record.real_counts)}
        require(named <= self._labels.keys(), f"node {record.id} names an unknown class")
        split = None
        if tally := record.held_back:
            counts = dict(tally.model), dict(tally.labels), dict(tally.probability_sums)
            self._tallies[record.id] = Tally(record.label, *counts)
        elif record.held_back_numbers:
            self._tallies[record.id] = copied(NumberTally, record.held_back_numbers)
        elif record.test and record.yes is not None and record.no is not None:
            test = record.test.value()
            for condition in test.conditions:
                fault = misfit(condition, self._kinds.get(condition.column))
                require(not fault, f"node {record.id} has a test that fits no column")
            split = Split(test, self._node(record.yes, depth + 1), self._node(record.no, depth + 1))
        shares, counts_by_class = dict(record.class_shares), dict(record.real_counts)
        counted = (record.label,) if record.scatter else self._classes
        return copied(
            Node,
            record,
            scatter=record.scatter and copied(Scatter, record.scatter),
            label=self._labels[record.label],
            class_shares=tuple(shares.get(label, 0.0) for label in counted),
            real_counts=tuple(counts_by_class.get(label, 0) for label in counted),
            split=split,
        )
