"""Refuses an edit that does not fit the tree or the rows, with the reason."""

from trepan.engine.encoding import Encoding
from trepan.engine.state import State
from trepan.errors import TrepanError
from trepan.tree.columns import Kind, misfit
from trepan.tree.conditions import Condition, MOfN, value_text
from trepan.tree.edits import SetThreshold
from trepan.tree.nodes import Node


def grown_node(state: State, node_id: int, *, has_test: bool | None = None) -> Node:
    """The node as it was grown, which may hide splits whose sides agree."""
    shown = state.snapshot.tree.nodes.get(node_id)
    if shown is None:
        raise TrepanError(f"The tree has no node {node_id}. Choose one of those that it shows.")
    if has_test is not None and has_test != bool(shown.split):
        fault = "is a leaf. Choose a node with a test" if has_test else "has a test. Choose a leaf"
        raise TrepanError(f"Node {node_id} {fault}.")
    return next(node for node in state.growth.root.walk() if node.id == node_id)


def column_at(encoding: Encoding, name: str) -> int:
    """Return a column's position, or refuse a name that the tree was not given."""
    if name not in encoding.positions:
        raise TrepanError(f'The tree was given no column "{name}". Choose one of those it was.')
    return encoding.positions[name]


def with_threshold(node: Node, edit: SetThreshold, encoding: Encoding) -> MOfN:
    """Return a node's test with one threshold moved, or refuse the move."""
    assert node.split
    test = node.split.test
    conditions = dict(enumerate(test.conditions))
    old = conditions.get(edit.condition)
    if old is None or not old.thresholds:
        raise TrepanError(
            f"Condition {edit.condition + 1} of node {node.id} has no threshold. Choose a "
            "condition with ≤ or >."
        )
    ends, threshold = old.thresholds, float(edit.threshold)
    if edit.end not in (None, *range(len(ends))):
        raise TrepanError(f'"{old}" has no end {edit.end!r}. A range has the ends 0 and 1.')
    nearer = min(range(len(ends)), key=lambda end: abs(ends[end] - threshold))
    new = old.with_threshold(nearer if edit.end is None else edit.end, threshold)
    conditions[edit.condition] = new
    _check_condition(new, encoding)
    return MOfN(test.m, tuple(conditions.values()))


def check_test(test: MOfN, encoding: Encoding, kept_out: frozenset[int]) -> None:
    """Refuse a test that cannot part rows, or that uses a column which it may not."""
    if not 1 <= test.m <= len(test.conditions):
        raise TrepanError(
            f"No row can fail, or none can pass, a test of {test.m} of {len(test.conditions)} "
            "conditions. Choose another."
        )
    for condition in test.conditions:
        check_column(condition.column, encoding, kept_out)
        _check_condition(condition, encoding)


def check_column(name: str, encoding: Encoding, kept_out: frozenset[int]) -> None:
    """Refuse a column that the tree may not test."""
    if (column := column_at(encoding, name)) in kept_out:
        raise TrepanError(f'"{name}" is kept out of the tree. Let it in first.')
    if encoding.columns[column].kind is Kind.IGNORED:
        raise TrepanError(f'"{name}" is ignored. Make it a number or a category first.')


def _check_condition(condition: Condition, encoding: Encoding) -> None:
    name, levels = condition.column, encoding.levels[column_at(encoding, condition.column)]
    if fault := misfit(condition, levels.column.kind):
        raise TrepanError(f"The test {fault.format(name)}. Choose another.")
    for threshold in condition.thresholds:
        if not len(levels.numbers):
            raise TrepanError(f'"{name}" holds no numbers, so it can have no threshold.')
        lowest, highest = float(levels.numbers[0]), float(levels.numbers[-1])
        if not lowest <= threshold < highest:
            raise TrepanError(
                f"A threshold of {value_text(threshold)} leaves all rows used on one side: "
                f'"{name}" runs from {value_text(lowest)} to {value_text(highest)}. Choose one in '
                "between."
            )
    if len(set(map(levels.ranks_up_to, condition.thresholds))) < len(condition.thresholds):
        low, high = map(value_text, condition.thresholds)
        raise TrepanError(f'No row used has {low} < "{name}" ≤ {high}. Choose a wider range.')
    for value in condition.named:
        if value not in levels.values:
            raise TrepanError(
                f'No row used holds "{value_text(value)}" in "{name}". Choose another test.'
            )
