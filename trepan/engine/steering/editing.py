"""Carries out an edit as one more step of a run, and finds other tests for a node."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, assert_never

import numpy as np

from trepan.engine import stories
from trepan.engine.bins import Bins
from trepan.engine.encoding import RankTest
from trepan.engine.growth import best_test_for
from trepan.engine.oracle import AnswerSource
from trepan.engine.rows import Leaf, Rows
from trepan.engine.search import MOST_LITERALS, Search
from trepan.engine.state import Growth, State
from trepan.engine.steering.adopting import Retracer
from trepan.engine.steering.edit_checks import (
    check_column,
    check_test,
    column_at,
    grown_node,
    with_threshold,
)
from trepan.engine.steering.rounding import rounded_root
from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tree import edits
from trepan.tree.columns import Kind
from trepan.tree.conditions import Condition, MOfN, value_text
from trepan.tree.nodes import Node, Split, with_node
from trepan.wording import counted

MOST_RUNNER_UPS = 4
NOTHING_TO_ROUND = "Nothing is left to round: no threshold has a rounder number close to it."


@dataclass(frozen=True)
class RatedTest:
    """A test, with how well it does at one node."""

    test: MOfN
    gain: float
    """The share of the doubt about the model's class (its entropy) that the test alone removes."""


@dataclass(frozen=True)
class RivalTests:
    """A node's present test, and the best others for it."""

    present: RatedTest
    runner_ups: tuple[RatedTest, ...]
    """The best first. None is longer than the present test, and each parts the rows its own way."""


def runner_ups_at(
    state: State, node_id: int, oracle: AnswerSource, progress: Progress = unwatched
) -> RivalTests:
    """Search for the other tests that a node could have had."""
    node, encoding = grown_node(state, node_id, has_test=True), state.setup.encoding
    retracer = Retracer(state, oracle, progress)
    leaf = retracer.topped_up(retracer.leaf_at(state.growth.root, node_id))
    present = encoding.on_ranks(node.tests[0])
    seen, others = {_parting(present, leaf.rows)}, []
    for test in _rivals(present, leaf, state, retracer):
        if (parting := _parting(test, leaf.rows)) not in seen:
            seen.add(parting)
            readable = encoding.readable(encoding.plainer_way_round(test))
            others.append(RatedTest(readable, _gain(test, leaf.rows)))
    others.sort(key=lambda rated: -rated.gain)
    rated = RatedTest(node.tests[0], _gain(present, leaf.rows))
    return RivalTests(rated, tuple(others[:MOST_RUNNER_UPS]))


def _rivals(present: RankTest, leaf: Leaf, state: State, retracer: Retracer) -> Iterator[RankTest]:
    """The best of its length, the best single condition, and the best without certain columns."""

    def best(room: int, barred: frozenset[int]) -> RankTest | None:
        retracer.labeller.progress("Searching for other tests", None)
        barred |= state.growth.kept_out
        return best_test_for(leaf, room, barred, state.setup, retracer.labeller)

    room, used = len(present.literals), frozenset(x.column for x in present.literals)
    yield from filter(None, (best(length, frozenset()) for length in sorted({1, room})))
    if len(used) > 1:
        columns = sorted(used)[:MOST_RUNNER_UPS]
        yield from filter(None, (best(room, frozenset([column])) for column in columns))
    for _ in range(MOST_RUNNER_UPS if room == 1 else 1):
        if not (test := best(room, used)):
            break
        yield test
        used |= {literal.column for literal in test.literals}


@dataclass(frozen=True)
class ColumnSplit(RatedTest):
    """The best single condition on one column, and what `SplitOn` would do with it."""

    fidelity: float
    """What the whole tree's `real_fidelity` would then be."""


def column_splits_at(
    state: State, node_id: int, oracle: AnswerSource, progress: Progress = unwatched
) -> dict[str, ColumnSplit | None]:
    """Try each column that a node may test, the best first. None: it parts no classes there."""
    grown_node(state, node_id)
    encoding, retracer = state.setup.encoding, Retracer(state, oracle, progress)
    leaf = retracer.topped_up(retracer.leaf_at(state.growth.root, node_id))
    found: dict[str, ColumnSplit | None] = {}
    for at, column in enumerate(encoding.columns):
        progress("Trying each column", at / len(encoding.columns))
        if at not in state.growth.kept_out and column.kind is not Kind.IGNORED:
            found[column.name] = None
            if plan := _planned_on(at, leaf, state):
                gain = _gain(encoding.on_ranks(plan.tests[0]), leaf.rows)
                fidelity = with_node(state.growth.root, plan).real_fidelity
                found[column.name] = ColumnSplit(plan.tests[0], gain, fidelity)
    return dict(sorted(found.items(), key=lambda pair: -pair[1].gain if pair[1] else 1))


def _planned_on(column: int, leaf: Leaf, state: State) -> Node | None:
    """The leaf, split on this column whether or not the model heeds it: the user has chosen it."""
    setup, encoding = state.setup, state.setup.encoding
    # Bins of this column alone: barring the others would count their rows each time.
    bins, block = Bins(encoding, [column], round_edges=setup.settings.is_short), leaf.rows.block
    rows = Rows(replace(block, bins=bins, binned=bins.of_rows(block.ranks)), leaf.rows.at)
    search = setup.source.suited(Search(max_literals=1, min_leaf_rows=setup.least_leaf_rows), leaf)
    if not (test := search.best_test(rows)):
        return None
    test = encoding.plainer_way_round(test)
    sides = enumerate(rows.parted(test), state.growth.next_id)
    children = (side.as_leaf(node_id, 0, leaf.node.label) for node_id, side in sides)
    return replace(leaf.node, split=Split(encoding.readable(test), *children), pinned=True)


@dataclass(frozen=True)
class Rounding:
    """What `RoundThresholds` would do."""

    changes: tuple[tuple[int, Condition, Condition], ...]
    """Each node's id, with one of its conditions as it is and as it would be."""
    fidelity: float
    """What the tree's `real_fidelity` would then be. For numbers it is a close estimate."""


def rounding_of(state: State, progress: Progress = unwatched) -> Rounding:
    """Return what rounding all thresholds would change and cost. It asks no model."""
    root = rounded_root(state, progress)
    changes = tuple(
        (node.id, old, new)
        for node, rounded in zip(state.growth.root.walk(), root.walk(), strict=True)
        if node.split and rounded.split
        for old, new in zip(node.split.test.conditions, rounded.split.test.conditions, strict=True)
        if old != new
    )
    return Rounding(changes, _fidelity_of(root, state))


def _parting(test: RankTest, rows: Rows) -> bytes:
    passed = rows.passes(test)
    return np.packbits(passed ^ passed[0]).tobytes()


def _gain(test: RankTest, rows: Rows) -> float:
    left = sum(side.impurity for side in rows.parted(test))
    return max(0.0, 1 - left / rows.impurity) if rows.impurity > 1e-9 else 0.0


class _Change(NamedTuple):
    growth: Growth
    sentence: str
    node: int | None = None


def edited(
    state: State, edit: edits.Edit, oracle: AnswerSource, progress: Progress = unwatched
) -> State:
    """Return the state after an edit. The run goes on from there, even if it had ended."""
    retracer = Retracer(state, oracle, progress)
    growth, sentence, node_id = _change(state, edit, retracer)
    story = f"{sentence} {stories.of_gain(state.growth.root, growth.root)}"
    return retracer.step_to(replace(growth, edits=(*growth.edits, sentence)), story, node_id)


def fidelity_with_threshold(state: State, edit: edits.SetThreshold) -> float:
    """Return what the tree's `real_fidelity` would be, or for numbers about. It asks no model."""
    return _fidelity_of(with_node(state.growth.root, _moved(state, edit)), state)


def _fidelity_of(plan: Node, state: State) -> float:
    root, rows = state.growth.root, state.setup.real_rows
    # A mean also follows made-up rows, which are not at hand. Their pull is taken to stay as it is.
    before = _errors(root, rows) if root.scatter else (1 - root.real_fidelity) * root.real_rows
    return min(1.0, root.real_fidelity + (before - _errors(plan, rows)) / root.real_rows)


def _errors(node: Node, rows: Rows) -> float:
    if node.split:
        sides = rows.parted(rows.block.bins.encoding.on_ranks(node.split.test))
        return sum(map(_errors, node.children, sides))
    objective, labels = rows.block.objective, rows.labels
    if not node.scatter:
        return float(np.count_nonzero(objective.errors(labels, node.label)))
    mean = objective.answer(labels, np.ones(len(labels)), node.label)
    return float(objective.errors(labels, mean).sum())


def _change(state: State, edit: edits.Edit, retracer: Retracer) -> _Change:
    match edit:
        case edits.SplitLeaf():
            return _split(state, edit, retracer)
        case edits.UseTest():
            return _use_test(state, edit, retracer)
        case edits.SetThreshold():
            return _set_threshold(state, edit, retracer)
        case edits.SplitOn():
            return _split_on(state, edit, retracer)
        case edits.RoundThresholds():
            return _round_thresholds(state, retracer)
        case edits.CutBack():
            node = grown_node(state, edit.node, has_test=True)
            size = counted(state.snapshot.tree.nodes[node.id].size, "condition")
            sentence = f"Cut node {node.id} back to a leaf, which took away {size}."
            return _with(state, replace(node, split=None, pinned=True), sentence)
        case edits.Unpin():
            node = grown_node(state, edit.node)
            if not node.pinned:
                raise TrepanError(f"Node {node.id} is not pinned. Choose one that you have edited.")
            return _with(state, replace(node, pinned=False), f"Unpinned node {node.id}.")
        case edits.KeepOut() | edits.LetIn():
            return _bar(state, edit.column, barred=isinstance(edit, edits.KeepOut))
        case _:
            assert_never(edit)


def _with(state: State, node: Node, sentence: str) -> _Change:
    growth = state.growth
    return _Change(replace(growth, root=with_node(growth.root, node)), sentence, node.id)


def _split(state: State, edit: edits.SplitLeaf, retracer: Retracer) -> _Change:
    node, setup = grown_node(state, edit.node, has_test=False), state.setup
    sentence = f"Split leaf {node.id} by hand."
    if node.split:
        return _with(state, replace(node, pinned=True), sentence)
    leaf = retracer.topped_up(retracer.leaf_at(state.growth.root, node.id))
    room = setup.settings.max_literals or MOST_LITERALS
    if leaf.rows.is_pure:
        given = value_text(retracer.labeller.ledger.answer_of(int(leaf.rows.labels[0])))
        raise TrepanError(
            f'All {len(leaf.rows):,} rows behind leaf {node.id} have the answer "{given}", so '
            "there is nothing to split. Choose another leaf."
        )
    test = best_test_for(leaf, room, state.growth.kept_out, setup, retracer.labeller)
    if test is None:
        raise TrepanError(
            f"No test tells the answers apart at leaf {node.id}. Choose another leaf."
        )
    plainer = setup.encoding.readable(setup.encoding.plainer_way_round(test))
    return _with_test(state, leaf, plainer, sentence, retracer)


def _split_on(state: State, edit: edits.SplitOn, retracer: Retracer) -> _Change:
    node, encoding = grown_node(state, edit.node), state.setup.encoding
    check_column(edit.column, encoding, state.growth.kept_out)
    leaf = retracer.topped_up(retracer.leaf_at(state.growth.root, node.id))
    if not (plan := _planned_on(encoding.positions[edit.column], leaf, state)):
        raise TrepanError(
            f'No condition on "{edit.column}" tells the answers apart at node {node.id}. '
            "Choose another column."
        )
    sentence = f'Split node {node.id} on "{edit.column}".'
    return _with_split(state, retracer.measured(plan, leaf), sentence)


def _use_test(state: State, edit: edits.UseTest, retracer: Retracer) -> _Change:
    node = grown_node(state, edit.node)
    check_test(edit.test, state.setup.encoding, state.growth.kept_out)
    leaf = retracer.topped_up(retracer.leaf_at(state.growth.root, node.id))
    columns = ", ".join(dict.fromkeys(f'"{each.column}"' for each in edit.test.conditions))
    return _with_test(state, leaf, edit.test, f"Gave node {node.id} a test on {columns}.", retracer)


def _with_test(state: State, leaf: Leaf, test: MOfN, sentence: str, retracer: Retracer) -> _Change:
    yes, no = retracer.sides(leaf, test, state.growth.next_id)
    if not (yes and no):
        raise _one_sided(leaf.node)
    node = replace(leaf.node, split=Split(test, yes.node, no.node), pinned=True)
    return _with_split(state, node, sentence)


def _with_split(state: State, node: Node, sentence: str) -> _Change:
    change = _with(state, node, sentence)
    order = (*state.growth.expansion_order, node.id)
    return change._replace(growth=replace(change.growth, expansion_order=order))


def _set_threshold(state: State, edit: edits.SetThreshold, retracer: Retracer) -> _Change:
    plan = _moved(state, edit)
    node = retracer.measured(plan, retracer.leaf_at(state.growth.root, plan.id))
    if node.id != plan.id:
        raise _one_sided(plan)
    moves, name = _moves(grown_node(state, plan.id), plan), plan.conditions[edit.condition].column
    old = moves[0][0] if moves else edit.threshold
    sentence = (
        f'Moved the threshold of "{name}" in node {node.id} from {value_text(old)} to '
        f"{value_text(edit.threshold)}."
    )
    if lost := len(plan.tests) - len(node.tests):
        sentence += f" That left {counted(lost, 'test')} below it with no rows to part."
    return _with(state, node, sentence)


def _round_thresholds(state: State, retracer: Retracer) -> _Change:
    plan = rounded_root(state, retracer.labeller.progress)
    if not (count := len(_moves(state.growth.root, plan))):
        raise TrepanError(NOTHING_TO_ROUND)
    root = retracer.measured(plan, retracer.first_leaf())
    return _Change(replace(state.growth, root=root), f"Rounded {counted(count, 'threshold')}.")


def _moves(before: Node, after: Node) -> list[tuple[float, float]]:
    """The thresholds that differ between two trees of one shape, each as it was and as it is."""
    ends = (
        [end for each in root.conditions for end in each.thresholds] for root in (before, after)
    )
    return [(old, new) for old, new in zip(*ends, strict=True) if old != new]


def _moved(state: State, edit: edits.SetThreshold) -> Node:
    node = grown_node(state, edit.node, has_test=True)
    test = with_threshold(node, edit, state.setup.encoding)
    return replace(node, split=Split(test, *node.children), pinned=True)


def _one_sided(node: Node) -> TrepanError:
    return TrepanError(
        f"That would send every row at node {node.id} the same way. Choose another threshold or "
        "test, or cut the node back."
    )


def _bar(state: State, name: str, *, barred: bool) -> _Change:
    growth, column = state.growth, column_at(state.setup.encoding, name)
    if barred == (column in growth.kept_out):
        raise TrepanError(f'"{name}" is {"" if barred else "not "}kept out of the tree as it is.')
    if not barred:
        return _Change(replace(growth, kept_out=growth.kept_out - {column}), f'Let "{name}" in.')
    root = _cut_at(name, growth.root)
    growth = replace(growth, root=root, kept_out=growth.kept_out | {column})
    cut = ", and cut back the tests on it" if root != state.growth.root else ""
    return _Change(growth, f'Kept "{name}" out of the tree{cut}.')


def _cut_at(column: str, node: Node) -> Node:
    if node.split and any(condition.column == column for condition in node.split.test.conditions):
        return replace(node, split=None, pinned=False)
    return node.map_children(lambda child: _cut_at(column, child))
